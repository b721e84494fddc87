"""What a Mermaid or DOT export cannot draw rides along as JSON, so that it imports whole.

What is drawn has the last word: a label changed in another tool is not changed back.
"""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from pydantic_core import from_json

from cairn.errors import CairnError
from cairn.formats.graphs.graph_json import read_rule, written_rule
from cairn.formats.graphs.labels import one_line
from cairn.formats.graphs.result import PREREQUISITES
from cairn.graph.model import EDGE_TEXTS, Edge, Graph, Node, Relation
from cairn.graph.rules import Rule

# Escaped quotes and backslashes confuse DOT; "%%" and line breaks end a Mermaid comment.
_RISKY = re.compile(r'\\["\\]|[%<>\x7f-\x9f\u2028\u2029\ufffe\uffff]')

VERSION = 2
_IN_VERSION_1 = frozenset(
    {*Node.model_fields, *Edge.model_fields, PREREQUISITES} - {"actor", "group", "test"}
)

# An edge's condition is drawn as its label. These texts are not.
UNDRAWN_TEXTS = tuple(name for name in EDGE_TEXTS if name != "condition")


def holds(version: object) -> frozenset[str] | None:
    """The fields that an export of this version has. None is all."""
    return None if str(version) == str(VERSION) else _IN_VERSION_1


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
    if node.group == one_line(node.group):
        drawn.add("group")
    return _encode(node, drawn)


def of_edge(edge: Edge) -> str:
    is_drawn = edge.condition == one_line(edge.condition)
    return _encode(edge, {"source", "target"} | ({"condition"} if is_drawn else set()))


def node_fields(name: str, carried: str, alias: str, drawn: str, frame: str) -> dict[str, Any]:
    fields = {"id": alias} | decode(name, carried)
    if one_line(str(fields.get("group", ""))) != frame:
        fields["group"] = frame
    if one_line(str(fields.get("label") or fields["id"])) != drawn:
        fields["label"] = drawn
    return {"label": ""} | fields


def edge_fields(name: str, carried: str, drawn: str) -> dict[str, Any]:
    fields = decode(name, carried)
    if phrase := str(fields.get("relation", "")).replace("_", " ").lower():
        drawn = "" if drawn == phrase else drawn.removeprefix(f"{phrase}: ")
    if one_line(str(fields.get("condition", ""))) != drawn:
        fields["condition"] = drawn
    return {"condition": ""} | fields


def _encode(element: Node | Edge, drawn: set[str]) -> str:
    fields = element.model_dump(mode="json", exclude_defaults=True, exclude=drawn)
    return encode(fields | test_of(element) if isinstance(element, Edge) else fields)


def test_of(edge: Edge) -> dict[str, Any]:
    """With its kind, which is a default and yet needed."""
    return {"test": edge.test.model_dump(mode="json")} if edge.test else {}


def of_rules(rules: Iterable[Rule]) -> str:
    written = [written_rule(rule) for rule in rules]
    return encode({"rules": written} if written else {})


def rules(name: str, carried: str) -> list[Rule]:
    try:
        records = decode(name, carried).get("rules", ())
        return [read_rule(record, number) for number, record in enumerate(records, 1)]
    except (ValueError, TypeError) as error:
        raise CairnError(f"{name}: {error}. Fix or delete its note “cairn”.") from error


def encode(fields: dict[str, Any]) -> str:
    text = json.dumps(fields, ensure_ascii=False) if fields else ""
    return _RISKY.sub(lambda risky: f"\\u{ord(risky[0][-1]):04x}", text)


def decode(name: str, carried: str) -> dict[str, Any]:
    try:
        return {**from_json(carried or "{}")}
    except (ValueError, TypeError) as error:
        raise CairnError(
            f"{name}: the note “cairn {carried[:40]}” is damaged. Fix or delete it."
        ) from error
