"""The panel's fields as the browser shows them, and the gesture that fills one in."""

from typing import Any, Literal

from cairn.graph.draft import Draft
from cairn.graph.gestures import BaseGesture, SetFields, find_element
from cairn.graph.model import EDGE_TEXTS, Edge, Node
from cairn.runs.model import as_text
from cairn.ui.canvas.scene import element_id

_OF_A_NODE = ("label", "type", "description", "actor", "group", "high_risk", "patterns", "phrases")


def shown_fields(element: Node | Edge) -> dict[str, str | bool]:
    own = _OF_A_NODE if isinstance(element, Node) else EDGE_TEXTS
    return {field: _shown(element, field) for field in (*own, "locked", "metadata")}


class Fill(BaseGesture):
    """Sent at each pause in typing. Those from one visit to a field are one step of undo."""

    kind: Literal["fill"] = "fill"
    element: str
    field: str
    value: str | bool
    before: str | bool | None = None  # what the field held when the typing began

    def make(self, draft: Draft) -> None:
        if self._continues_last_step(draft):
            draft.undo()
            draft.keep(redo=())
        element = find_element(draft.graph, self.element)
        if element and self.field in shown_fields(element):
            SetFields(element=self.element, fields={self.field: self._read(element)}).make(draft)

    def _continues_last_step(self, draft: Draft) -> bool:
        match draft.state.undo[-1].edits if draft.state.undo else ():
            case [back] if isinstance(old := back.after, Node | Edge):
                is_same = (element_id(old), back.changed_fields) == (self.element, [self.field])
                return is_same and _shown(old, self.field) == self.before
        return False

    def _read(self, element: Node | Edge) -> Any:
        if isinstance(self.value, bool):
            return self.value
        lines = [line.strip() for line in self.value.splitlines() if line.strip()]
        match self.field:
            case "label" if self.value.strip() == _shown(element, "label"):
                return ""  # which changes nothing, even if it is named by its id
            case "label" | "group":
                return " ".join(self.value.split())
            case "actor":
                return self.value or None
            case "patterns" | "phrases":
                return lines
            case "metadata":
                # A line that is left alone keeps its value exactly, even if that is not text.
                old, typed = _notes(element), {line: line.partition(":") for line in lines}
                return dict(
                    old.get(line, (name.strip(), rest.strip()))
                    for line, (name, _, rest) in typed.items()
                )
        return self.value


def _shown(element: Node | Edge, field: str) -> str | bool:
    value = getattr(element, "name" if field == "label" else field)
    if field == "metadata":
        return "\n".join(_notes(element))
    return "\n".join(value) if isinstance(value, tuple) else "" if value is None else value


def _notes(element: Node | Edge) -> dict[str, tuple[str, Any]]:
    return {
        f"{name}: {' '.join(as_text(value).split())}".strip(): (name, value)
        for name, value in element.metadata.items()
    }
