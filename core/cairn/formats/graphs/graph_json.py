"""Cairn's graph JSON, a superset of the format of the Procedural Graphs paper."""

import json
from typing import Any, TypeVar

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.formats.files import File, read_json, tidy_fields
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import too_big
from cairn.graph.model import MAX_EDGES, MAX_NODES, Edge, Graph, Node, number_twins
from cairn.text import listed, slug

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
    if len(nodes) > MAX_NODES or len(edges) > MAX_EDGES:
        raise too_big(file.name)
    unknown: set[str] = set()
    try:
        graph = Graph(
            nodes=tuple(_read_all(Node, nodes, unknown)),
            edges=number_twins(_read_all(Edge, edges, unknown)),
        )
    except ValueError as error:
        problem = explain_invalid(error) if isinstance(error, ValidationError) else error
        raise CairnError(f"{file.name}: {problem}. Fix that and import it again.") from error
    warnings = []
    if fields:
        warnings.append(f"Left out, as neither nodes nor edges: {listed(fields)}.")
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
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _written(element: Node | Edge, always: str) -> dict[str, Any]:
    return {name: value for name, value in element if value or name == always}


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
