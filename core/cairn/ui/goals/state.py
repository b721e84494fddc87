"""What one tab of the Goals page remembers, and what the canvas's gestures mean for goals."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st
from pydantic import TypeAdapter

from cairn.errors import CairnError, OutageError
from cairn.formats.goal_pictures import drawing
from cairn.goals import editing
from cairn.goals.editor import ForbiddenCycleError, GoalGraphEditor
from cairn.goals.model import GoalLink, LinkType
from cairn.graph.gestures import Add, Command, Connect, Delete, Gesture, Move, Rename
from cairn.graph.layout import Layout
from cairn.text import listed
from cairn.workspace.goals.editing import GoalEdit, can_undo_and_redo, edit, undo
from cairn.workspace.project import Project

_GESTURES = TypeAdapter(list[Gesture])


class Panel(StrEnum):
    RANKING = "Ranking"
    DETAILS = "Details"
    SUGGESTIONS = "Suggestions"
    SLEEP = "Sleep"
    BLOCKED = "Blocked"
    AFFECT = "Affect"
    TRADEOFFS = "Trade-offs"
    RECALL = "Recall"


@dataclass
class GoalsTabState:
    project: Project
    panel: Panel = Panel.RANKING
    selection: list[str] = field(default_factory=list)
    folded: set[str] = field(default_factory=set)
    link_type: LinkType = LinkType.DECOMPOSES_INTO  # of the next link drawn
    layout: Layout = field(default_factory=Layout)  # as last shown
    refusal: str = ""
    cycle: list[GoalLink] = field(default_factory=list)  # that was just refused
    fit_requests: int = 0  # when it goes up, the canvas fits the graph anew
    previews: int = 0  # when it goes up, the date is cleared
    note_id: str = field(default_factory=lambda: uuid4().hex)  # so a double click posts once
    _missed: bool = False
    _jump: dict[str, Any] | None = None
    _acknowledged: dict[str, Any] = field(default_factory=lambda: {"message": "", "gestures": []})

    @classmethod
    def of(cls, project: Project) -> "GoalsTabState":
        tab: GoalsTabState = st.session_state.setdefault(
            f"goals-{project.id}-{project.person}", cls(project)
        )
        return tab

    def receive(self, message: dict[str, Any]) -> None:
        """A refused gesture is acknowledged too; one that the database missed is sent again."""
        gestures = _GESTURES.validate_python(message.get("gestures", []))
        self._missed = False
        for gesture in gestures:
            self.attempt(partial(self._make, gesture))
            if self._missed:
                return
        if gestures and self.cycle:
            self.select([])
            self.jump_to()  # a selection would hide the cycle's colour
        elif message.get("selection") is not None:
            self.select(message["selection"])
        self._acknowledged = {"message": message.get("id"), "gestures": [g.id for g in gestures]}

    def select(self, element_ids: list[str]) -> None:
        self.selection = element_ids
        if self.panel not in (Panel.AFFECT, Panel.TRADEOFFS, Panel.RECALL):
            if len(element_ids) == 1:
                self.panel = Panel.DETAILS
            elif self.panel is Panel.DETAILS:
                self.panel = Panel.RANKING

    def show(self, panel: Panel) -> None:
        self.panel = panel

    def end_preview(self) -> None:
        self.previews += 1

    def jump_to(self, *element_ids: str) -> None:
        self.selection = list(element_ids)
        self._jump = {"id": uuid4().hex, "elements": self.selection}

    def attempt(self, action: Callable[[], object]) -> None:
        """A refusal is kept for the page to show."""
        try:
            action()
        except CairnError as refusal:
            self.refusal = str(refusal)
            self.cycle = refusal.links if isinstance(refusal, ForbiddenCycleError) else []
            self._missed = isinstance(refusal, OutageError)

    def edit(self, work: GoalEdit) -> None:
        self.clear_refusal()
        self.attempt(partial(edit, self.project, work))

    def clear_refusal(self) -> None:
        self.refusal, self.cycle = "", []

    def for_canvas(self) -> dict[str, Any]:
        can_undo, can_redo = can_undo_and_redo(self.project)
        return {
            "noun": "goal",
            "edge_question": "Type of link",
            "acknowledged": self._acknowledged,
            "selection": self.selection,
            "jump": self._jump,
            "tidyings": self.fit_requests,
            "can_undo": can_undo,
            "can_redo": can_redo,
        }

    def _make(self, gesture: Gesture) -> None:
        if not isinstance(gesture, Move):
            self.clear_refusal()
        if isinstance(gesture, Command) and gesture.kind != "tidy":
            undo(self.project, gesture.id, redo=gesture.kind == "redo")
        else:
            edit(self.project, partial(self._work, gesture), gesture.id)

    def _work(self, gesture: Gesture, editor: GoalGraphEditor) -> None:
        for goal in editor:  # what is being drawn on stays where it is
            editor.set(goal.id, place=goal.place or self.layout.centres.get(goal.id))
        match gesture:
            case Add():
                editing.write(editor, gesture.node, description=gesture.name, place=gesture.at)
                self._connect(editor, gesture.after or "", gesture.node)
            case Connect():
                self._connect(editor, gesture.source, gesture.target)
            case Rename() if gesture.element in editor.goals:
                editing.write(editor, gesture.element, description=gesture.name)
            case Rename() if link := _links(editor).get(gesture.element):
                relink(editor, link, type=_link_type(gesture.name))
            case Move():
                for goal_id in gesture.to.keys() & editor.goals.keys():
                    editor.set(goal_id, place=gesture.to[goal_id])
            case Delete():
                for link in filter(None, map(_links(editor).get, gesture.elements)):
                    editor.unlink(link)
                for element in gesture.elements:
                    editing.delete(editor, element)
            case Command():
                self.fit_requests += 1
                for goal in editor:
                    editor.set(goal.id, place=None)

    def _connect(self, editor: GoalGraphEditor, source: str, target: str) -> None:
        if source in editor.goals and target in editor.goals:
            editor.link(GoalLink(source=source, target=target, type=self.link_type))


def relink(editor: GoalGraphEditor, link: GoalLink, **changed: object) -> None:
    editor.unlink(link)
    editor.link(link.model_copy(update=changed))


def _links(editor: GoalGraphEditor) -> dict[str, GoalLink]:
    return drawing(editor, editor.links)[1]


def _link_type(name: str) -> LinkType:
    try:
        return LinkType(name)
    except ValueError:
        choices = listed((kind.phrase for kind in LinkType), "or")
        raise CairnError(f"There is no link type “{name}”. Choose {choices}.") from None
