"""Lays an imported graph over the one that it replaces: what the file cannot hold stays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from cairn.formats.graphs.labels import one_line
from cairn.formats.graphs.result import PREREQUISITES, RULES
from cairn.graph.adding import unused_id
from cairn.graph.model import Edge, Graph, Node
from cairn.graph.rules import Rule

Element = TypeVar("Element", Node, Edge)
_KEY_FIELDS = ("id", "source", "target", "twin")
_MOSTLY = 0.7


def laid_over(current: Graph, imported: Graph, holds: frozenset[str] | None) -> Graph:
    if holds is None:
        return imported
    matches = _matches(current, imported, has_ids="id" in holds)
    kept = {node.id for node in matches.values()}
    taken = kept | imported.node_by_id.keys()
    nodes: dict[str, Node] = {}
    for node in imported.nodes:
        if node.id in matches:
            nodes[node.id] = _merged(matches[node.id], node, holds)
        elif node.id in kept:
            fields = {"id": unused_id(node.id, taken), "label": node.name}
            nodes[node.id] = node.model_copy(update=fields)
            taken.add(fields["id"])
        else:
            nodes[node.id] = node
    edges = [
        edge.model_copy(update={"source": nodes[edge.source].id, "target": nodes[edge.target].id})
        for edge in imported.edges
    ]
    among_kept = [edge for edge in current.edges if edge.source in kept and edge.target in kept]
    return Graph(
        nodes=tuple(nodes.values()),
        edges=tuple(_edges(among_kept, edges, holds)),
        rules=imported.rules if RULES in holds else _rules(current, imported),
    )


def _rules(current: Graph, imported: Graph) -> tuple[Rule, ...]:
    """All stay, but for the sentences that a new edition of their document no longer has."""

    def document(element: Node | Edge | Rule) -> str:
        return str(element.metadata.get("source", "")).rpartition(", ")[0]

    documents = set(map(document, imported.elements)) - {""}
    kept = [
        rule
        for rule in current.rules
        if rule.locked or document(rule) not in documents or imported.find(rule)
    ]
    return (*kept, *(rule for rule in imported.rules if not current.find(rule)))


def is_edition_of(current: Graph, imported: Graph) -> bool:
    """Whether the two have most of their nodes in common."""
    shared = len(_matches(current, imported, has_ids=False))
    return shared >= _MOSTLY * max(len(current.nodes), len(imported.nodes))


def _matches(current: Graph, imported: Graph, *, has_ids: bool) -> dict[str, Node]:
    """The current node for each imported id. Any two diagrams may have an "A", so names count."""
    same_id = [(current.node_by_id[n.id], n) for n in imported.nodes if n.id in current.node_by_id]
    agreeing = [_name(old) == _name(new) for old, new in same_id if old.is_step]
    ids_agree = has_ids or 2 * sum(agreeing) > len(agreeing)
    matches = {new.id: old for old, new in same_id if ids_agree or _name(old) == _name(new)}
    old_names = _by_name(node for node in current.nodes if node.id not in matches)
    for name, new in _by_name(n for n in imported.nodes if n.id not in matches).items():
        if len(new) == len(old_names[name]):
            matches |= {node.id: old for node, old in zip(new, old_names[name], strict=True)}
    return matches


def _name(node: Node) -> tuple[str, bool]:
    return one_line(node.name).casefold(), node.is_start


def _by_name(nodes: Iterable[Node]) -> dict[tuple[str, bool], list[Node]]:
    found = defaultdict(list)
    for node in nodes:
        found[_name(node)].append(node)
    return found


def _edges(old: list[Edge], new: list[Edge], holds: frozenset[str]) -> Iterator[Edge]:
    """Parallel edges are paired by their conditions, and else in order."""
    waiting: dict[tuple[object, ...], dict[int, Edge]] = defaultdict(dict)
    pairs: dict[int, Edge] = {}
    unpaired = dict(enumerate(old))
    for detail in (3, 2, 0):
        waiting.clear()
        for number, edge in reversed(unpaired.items()):
            waiting[_likeness(edge, detail)][number] = edge
        for at, edge in enumerate(new):
            if at not in pairs and (alike := waiting[_likeness(edge, detail)]):
                pairs[at] = unpaired.pop(alike.popitem()[0])
    merged = [_merged(pairs[at], e, holds) if at in pairs else e for at, e in enumerate(new)]
    if PREREQUISITES not in holds:
        merged += [edge for edge in unpaired.values() if not edge.is_flow]
    reserved = {edge.key for edge in pairs.values()}
    for at, edge in enumerate(merged):
        if at not in pairs or pairs[at].key != edge.key:
            key = edge.key
            while key in reserved:
                key = key._replace(twin=key.twin + 1)
            reserved.add(key)
            merged[at] = edge.model_copy(update={"twin": key.twin})
    yield from merged


def _likeness(edge: Edge, detail: int) -> tuple[object, ...]:
    details = (one_line(edge.condition), edge.relation, one_line(edge.guidance))
    return edge.source, edge.target, edge.is_flow, *details[:detail]


def _merged(old: Element, new: Element, holds: frozenset[str]) -> Element:
    changes: dict[str, Any] = {}
    for name, value in new:
        was = getattr(old, name)
        if name in _KEY_FIELDS or _flat(value) == _flat(was):
            continue
        if name in holds:
            changes[name] = value
        elif name == "metadata":
            changes[name] = was | value
        elif name == "actor":  # it is only guessed from the words
            changes[name] = was or value
        elif value != type(new).model_fields[name].default:
            changes[name] = value
    if isinstance(old, Node) and isinstance(new, Node):
        changes["label"] = old.label if _flat(old.name) == _flat(new.name) else new.name
    return old.model_copy(update=changes)


def _flat(value: object) -> object:
    """Files lose line breaks and outer spaces, which is no change of meaning."""
    if isinstance(value, tuple):
        return tuple(filter(None, map(_flat, value)))
    return one_line(value) if isinstance(value, str) else value
