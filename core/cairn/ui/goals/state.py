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
from cairn.goals.board import Board, ForbiddenCycleError
from cairn.goals.model import Link, LinkType
from cairn.graph.gestures import Add, Command, Connect, Delete, Gesture, Move, Rename
from cairn.graph.layout import Layout
from cairn.text import listed
from cairn.workspace.goals.editing import Work, can_undo_and_redo, edit, undo
from cairn.workspace.project import Project

_GESTURES = TypeAdapter(list[Gesture])


class View(StrEnum):
    RANKING = "Ranking"
    DETAILS = "Details"
    SUGGESTIONS = "Suggestions"
    SLEEP = "Sleep"
    BLOCKED = "Blocked"
    AFFECT = "Affect"
    TRADEOFFS = "Trade-offs"
    RECALL = "Recall"


@dataclass
class Tab:
    project: Project
    view: View = View.RANKING
    selection: list[str] = field(default_factory=list)
    folded: set[str] = field(default_factory=set)
    link_type: LinkType = LinkType.DECOMPOSES_INTO  # of the next link drawn
    layout: Layout = field(default_factory=Layout)  # as last shown
    refusal: str = ""
    cycle: list[Link] = field(default_factory=list)  # that was just refused
    framings: int = 0  # when it goes up, the canvas fits the graph anew
    previews: int = 0  # when it goes up, the date is cleared
    note_id: str = field(default_factory=lambda: uuid4().hex)  # so a double click posts once
    _missed: bool = False
    _jump: dict[str, Any] | None = None
    _acknowledged: dict[str, Any] = field(default_factory=lambda: {"message": "", "gestures": []})

    @classmethod
    def of(cls, project: Project) -> "Tab":
        tab: Tab = st.session_state.setdefault(f"goals-{project.id}-{project.person}", cls(project))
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
        if self.view not in (View.AFFECT, View.TRADEOFFS, View.RECALL):
            if len(element_ids) == 1:
                self.view = View.DETAILS
            elif self.view is View.DETAILS:
                self.view = View.RANKING

    def show(self, view: View) -> None:
        self.view = view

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

    def edit(self, work: Work) -> None:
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
            "tidyings": self.framings,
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

    def _work(self, gesture: Gesture, board: Board) -> None:
        for goal in board:  # what is being drawn on stays where it is
            board.set(goal.id, place=goal.place or self.layout.centres.get(goal.id))
        match gesture:
            case Add():
                editing.write(board, gesture.node, description=gesture.name, place=gesture.at)
                self._connect(board, gesture.after or "", gesture.node)
            case Connect():
                self._connect(board, gesture.source, gesture.target)
            case Rename() if gesture.element in board.goals:
                editing.write(board, gesture.element, description=gesture.name)
            case Rename() if link := _links(board).get(gesture.element):
                relink(board, link, type=_link_type(gesture.name))
            case Move():
                for goal_id in gesture.to.keys() & board.goals.keys():
                    board.set(goal_id, place=gesture.to[goal_id])
            case Delete():
                for link in filter(None, map(_links(board).get, gesture.elements)):
                    board.unlink(link)
                for element in gesture.elements:
                    editing.delete(board, element)
            case Command():
                self.framings += 1
                for goal in board:
                    board.set(goal.id, place=None)

    def _connect(self, board: Board, source: str, target: str) -> None:
        if source in board.goals and target in board.goals:
            board.link(Link(source=source, target=target, type=self.link_type))


def relink(board: Board, link: Link, **changed: object) -> None:
    board.unlink(link)
    board.link(link.model_copy(update=changed))


def _links(board: Board) -> dict[str, Link]:
    return drawing(board, board.links)[1]


def _link_type(name: str) -> LinkType:
    try:
        return LinkType(name)
    except ValueError:
        choices = listed((kind.phrase for kind in LinkType), "or")
        raise CairnError(f"There is no link type “{name}”. Choose {choices}.") from None
