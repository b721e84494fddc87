"""What one tab of the Editor remembers between reruns. The draft itself is in the database."""

from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import streamlit as st
from pydantic import TypeAdapter

from cairn.errors import CairnError
from cairn.graph.draft import Draft
from cairn.graph.gestures import Gesture, find_element
from cairn.graph.model import Node
from cairn.workspace.graphs import drafts
from cairn.workspace.project import Project

_GESTURES = TypeAdapter(list[Gesture])


@dataclass
class Tab:
    project: Project
    selection: list[str] = field(default_factory=list)
    refusal: str = ""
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
        if message.get("selection") is not None:
            self.selection = message["selection"]
        self._acknowledged = {"message": message.get("id"), "gestures": [g.id for g in gestures]}

    def make(self, *gestures: Gesture) -> None:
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
        return {
            "noun": "step",
            "has_groups": True,
            "acknowledged": self._acknowledged,
            "selection": self.selection,
            "jump": self._jump,
            "tidyings": draft.state.tidyings,
            "can_undo": bool(draft.state.undo),
            "can_redo": bool(draft.state.redo),
        }
