"""What a Mermaid or DOT export cannot draw rides along as JSON, so that it imports whole.

What is drawn has the last word: a label changed in another tool is not changed back.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from pydantic_core import from_json

from cairn.errors import CairnError
from cairn.formats.graphs.labels import one_line
from cairn.graph.model import EDGE_TEXTS, Edge, Graph, Node, Relation

# Escaped quotes and backslashes confuse DOT; "%%" and line breaks end a Mermaid comment.
_RISKY = re.compile(r'\\["\\]|[%<>\x7f-\x9f\u2028\u2029\ufffe\uffff]')

# An edge's condition is drawn as its label. These texts are not.
UNDRAWN_TEXTS = tuple(name for name in EDGE_TEXTS if name != "condition")


def undrawn_facts(edge: Edge) -> dict[str, str]:
    """By their titles."""
    return {name.capitalize(): getattr(edge, name) for name in UNDRAWN_TEXTS}


def aliases(graph: Graph, is_usable: Callable[[str], bool]) -> dict[str, str]:
    """A name for each node that the language accepts: its own id where possible."""
    names = {}
    for number, node in enumerate(graph.nodes, 1):
        name = node.id
        if not is_usable(name):
            name = f"n{number}"
            while name in graph.node_by_id:
                name += "_"
        names[node.id] = name
    return names


def arrow_label(edge: Edge) -> str:
    relation = "" if edge.relation is Relation.LEADS_TO else edge.relation.phrase
    return ": ".join(filter(None, (relation, one_line(edge.condition))))


def of_node(node: Node, alias: str) -> str:
    drawn = {"type"} | ({"id"} if alias == node.id else set())
    if node.label == one_line(node.label) != one_line(node.id):
        drawn.add("label")
    return _encode(node, drawn)


def of_edge(edge: Edge) -> str:
    is_drawn = edge.condition == one_line(edge.condition)
    return _encode(edge, {"source", "target"} | ({"condition"} if is_drawn else set()))


def node_fields(name: str, carried: str, alias: str, drawn: str) -> dict[str, Any]:
    fields = {"id": alias} | _decode(name, carried)
    if one_line(str(fields.get("label") or fields["id"])) != drawn:
        fields["label"] = drawn
    return {"label": ""} | fields


def edge_fields(name: str, carried: str, drawn: str) -> dict[str, Any]:
    fields = _decode(name, carried)
    if phrase := str(fields.get("relation", "")).replace("_", " ").lower():
        drawn = "" if drawn == phrase else drawn.removeprefix(f"{phrase}: ")
    if one_line(str(fields.get("condition", ""))) != drawn:
        fields["condition"] = drawn
    return {"condition": ""} | fields


def _encode(element: Node | Edge, drawn: set[str]) -> str:
    fields = element.model_dump(mode="json", exclude_defaults=True, exclude=drawn)
    text = json.dumps(fields, ensure_ascii=False) if fields else ""
    return _RISKY.sub(lambda risky: f"\\u{ord(risky[0][-1]):04x}", text)


def _decode(name: str, carried: str) -> dict[str, Any]:
    try:
        return {**from_json(carried or "{}")}
    except (ValueError, TypeError) as error:
        raise CairnError(
            f"{name}: the note “cairn {carried[:40]}” is damaged. Fix or delete it."
        ) from error
