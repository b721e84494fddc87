"""What one tab of the Editor remembers between reruns. The draft itself is in the database."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st
from pydantic import TypeAdapter

from cairn.errors import CairnError
from cairn.graph.draft import Draft
from cairn.graph.edits import diff
from cairn.graph.gestures import BaseGesture, Gesture, find_element
from cairn.graph.model import Node
from cairn.text import shorten
from cairn.ui.editor.filling import Fill, shown_fields
from cairn.workspace.graphs import drafts
from cairn.workspace.project import Project

_GESTURES = TypeAdapter(list[Gesture | Fill])
_TYPED_IN_PANEL = {"description", "guidance", "pitfalls"}


@dataclass
class Tab:
    project: Project
    selection: list[str] = field(default_factory=list)
    refusal: str = ""
    is_drawing: bool = False  # the whole Editor is, and not the canvas alone
    drawn: Draft | None = None  # as the side panel last showed it
    _id: str = field(default_factory=lambda: uuid4().hex)
    _jump: dict[str, Any] | None = None
    _acknowledged: dict[str, Any] = field(default_factory=lambda: {"message": "", "gestures": []})

    @classmethod
    def of(cls, project: Project) -> "Tab":
        key = f"editor-{project.id}-{project.person}"
        tab: Tab = st.session_state.setdefault(key, cls(project))
        tab.project = project
        return tab

    def receive(self, message: dict[str, Any]) -> None:
        """The canvas sends a message again until it is acknowledged, which is once it is saved."""
        gestures = _GESTURES.validate_python(message.get("gestures", []))
        if gestures:
            self.make(*gestures)
        if self.refusal:
            return
        is_before_jump = self._jump and message.get("jump") != self._jump["id"]
        if message.get("selection") is not None and not is_before_jump:
            self.selection = message["selection"]
        self._acknowledged = {"message": message.get("id"), "gestures": [g.id for g in gestures]}

    def resume(self, last_message: dict[str, Any]) -> None:
        """After an outage the session is a new one. The panel stays open on what was selected."""
        if self.drawn is None:
            self.selection = self.selection or last_message.get("selected", [])

    def follow_address(self) -> None:
        """`?node=ID` selects that node. It is used up, so a reload keeps a later selection."""
        if (asked := st.query_params.pop("node", None)) is None:
            return
        if asked in drafts.get(self.project).graph.node_by_id:
            self.jump_to(asked)
        else:
            self.refusal = f"Your draft has no node “{shorten(asked, 80)}”."

    def make(self, *gestures: BaseGesture) -> None:
        try:
            drafts.make(self.project, gestures)
        except CairnError as refusal:
            self.refusal = str(refusal)

    def jump_to(self, *element_ids: str) -> None:
        """Selects elements and brings them into view."""

        def show(draft: Draft) -> None:
            found = filter(None, (find_element(draft.graph, each) for each in element_ids))
            nodes = tuple(e.id if isinstance(e, Node) else e.source for e in found)
            if draft.is_windowed and nodes:
                draft.show_around(nodes)

        drafts.change(self.project, show)
        self.selection = list(element_ids)
        self._jump = {"id": uuid4().hex, "elements": self.selection}

    def for_canvas(self, draft: Draft) -> dict[str, Any]:
        element = find_element(draft.graph, self.selection[0]) if self.selection else None
        return {
            "fields": element and {"element": self.selection[0], "values": shown_fields(element)},
            "noun": "step",
            "has_groups": True,
            "session": self._id,
            "acknowledged": self._acknowledged,
            "selection": self.selection,
            "jump": self._jump,
            "is_page_stale": self._is_panel_stale(draft),
            "tidyings": draft.state.tidyings,
            "can_undo": bool(draft.state.undo),
            "can_redo": bool(draft.state.redo),
        }

    def _is_panel_stale(self, draft: Draft) -> bool:
        """Positions do not show there, and the texts that are typed there look after themselves."""
        drawn = self.drawn
        if self.is_drawing:
            return False
        if drawn is None or self.refusal or drawn.state.conflicts != draft.state.conflicts:
            return True
        changed = (set(edit.changed_fields) for edit in diff(drawn.graph, draft.graph))
        only_texts = all(fields and fields <= _TYPED_IN_PANEL for fields in changed)
        return not only_texts or len(drawn.state.edits) != len(draft.state.edits)
