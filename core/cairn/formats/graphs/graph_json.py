"""Cairn's graph JSON, a superset of the format of the Procedural Graphs paper."""

import json
from typing import Any, TypeVar

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.formats.files import File, read_json, tidy_fields
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import too_big
from cairn.graph.model import MAX_EDGES, MAX_NODES, Edge, Graph, Node, number_twins
from cairn.graph.rules import MAX_RULES, Check, Rule
from cairn.text import listed, shorten, slug

Element = TypeVar("Element", Node, Edge)


def read(file: File) -> ReadGraph:
    document = read_json(file)
    fields = tidy_fields(document) if isinstance(document, dict) else {}
    nodes, edges = fields.pop("nodes", None), fields.pop("edges", [])
    if not isinstance(nodes, list) or not isinstance(edges, list):
        raise CairnError(
            f"{file.name} is not a graph: it needs a list of “nodes” and a list of “edges”. "
            "If it holds runs, import it as runs."
        )
    rules = fields.pop("rules", [])
    if not isinstance(rules, list) or len(rules) > MAX_RULES:
        raise CairnError(f"{file.name}: “rules” must be a list of at most {MAX_RULES:,} rules.")
    if len(nodes) > MAX_NODES or len(edges) > MAX_EDGES:
        raise too_big(file.name)
    unknown: set[str] = set()
    try:
        graph = Graph(
            nodes=tuple(_read_all(Node, nodes, unknown)),
            edges=number_twins(_read_all(Edge, edges, unknown)),
            rules=tuple(read_rule(record, number) for number, record in enumerate(rules, 1)),
        )
    except ValueError as error:
        problem = explain_invalid(error) if isinstance(error, ValidationError) else error
        raise CairnError(f"{file.name}: {problem}. Fix that and import it again.") from error
    warnings = []
    if fields:
        warnings.append(f"Left out, as not nodes, edges or rules: {listed(fields)}.")
    if unknown:
        warnings.append(
            f"Kept as metadata, since Cairn has no such field: {listed(sorted(unknown))}."
        )
    return ReadGraph(graph=graph, warnings=tuple(warnings))


def write(graph: Graph) -> str:
    document = {
        "nodes": [_written(node, always="type") for node in graph.nodes],
        "edges": [_written(edge, always="relation") for edge in graph.edges],
    }
    if graph.rules:
        document["rules"] = [written_rule(rule) for rule in graph.rules]
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def written_rule(rule: Rule) -> dict[str, Any]:
    return rule.model_dump(mode="json", exclude_defaults=True) | {"check": _check(rule.check)}


def _check(check: Check) -> dict[str, Any]:
    return {"kind": check.kind} | check.model_dump(mode="json", exclude_defaults=True)


def read_rule(record: Any, number: int) -> Rule:
    """Raises a `ValueError` that names it. A misspelt field would change what it means."""
    if not isinstance(record, dict):
        raise ValueError(f"rule {number} is not an object")
    fields = tidy_fields(record)
    name = f"the rule “{shorten(str(fields['id']), 60)}”" if "id" in fields else f"rule {number}"
    if isinstance(fields.get("check"), dict):
        fields["check"] = check = tidy_fields(fields["check"])
        check |= {key: slug(str(check[key])) for key in check.keys() & {"kind", "test", "origin"}}
    try:
        return Rule.model_validate({"id": f"rule_{number}"} | fields, extra="forbid")
    except ValidationError as error:
        raise ValueError(f"{name}, {explain_invalid(error)}") from error


def _written(element: Node | Edge, always: str) -> dict[str, Any]:
    fields = {name: value for name, value in element if value or name == always}
    return fields | {"test": _check(fields["test"])} if "test" in fields else fields


def _read_all(kind: type[Element], records: list[Any], unknown: set[str]) -> list[Element]:
    elements = []
    for number, record in enumerate(records, 1):
        place = f"{kind.__name__.lower()} {number}"
        if not isinstance(record, dict):
            raise ValueError(f"{place} is not an object")
        fields = tidy_fields(record)
        for name in fields.keys() & {"type", "relation"} & kind.model_fields.keys():
            fields[name] = slug(str(fields[name])).upper()
        for name in fields.keys() & {"tools", "patterns", "phrases"}:
            fields[name] = [fields[name]] if isinstance(fields[name], str) else fields[name]
        extra = {
            name: value for name, value in record.items() if slug(name) not in kind.model_fields
        }
        if extra and isinstance(metadata := fields.get("metadata", {}), dict):
            fields["metadata"] = extra | metadata
            unknown.update(extra)
        try:
            elements.append(kind.model_validate(fields))
        except ValidationError as error:
            raise ValueError(f"{place}, {explain_invalid(error)}") from error
    return elements
