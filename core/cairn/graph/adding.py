"""Adds one graph to another as a named group."""

from collections.abc import Container, Iterator
from itertools import count

from cairn.errors import CairnError
from cairn.graph.edits import add, apply, update
from cairn.graph.model import START, Edge, Element, Graph, Node, NodeType, number_twins
from cairn.graph.rules import Rule
from cairn.text import slug

SEPARATOR = " / "  # between a group and a part of it, such as a file and one of its lanes


def group_path(*names: str) -> str:
    return SEPARATOR.join(dict.fromkeys(filter(None, names)))


def enclosing_groups(node: Node) -> list[str]:
    """Its group and those that it is a part of, the outermost first."""
    parts = node.group.split(SEPARATOR) if node.group else []
    return [SEPARATOR.join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def unused_id(wanted: str, taken: Container[str]) -> str:
    ids = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
    return next(each for each in ids if each not in taken)


def is_loose(node: Node) -> bool:
    return not (node.group or node.is_start or node.is_end)


def opening_title(graph: Graph) -> str:
    """The name of a state that alone follows the start, such as "Path 1: No service"."""
    firsts = graph.edges_from(graph.start.id) if graph.start else []
    first = graph.node_by_id.get(firsts[0].target) if len(firsts) == 1 else None
    return first.name if first and first.type is NodeType.STATE and not first.is_end else ""


def group_the_rest(graph: Graph, name: str) -> Graph:
    """Puts the nodes that have no group in this one."""
    loose = (node for node in graph.nodes if is_loose(node))
    return apply(graph, [update(node, group=name) for node in loose])


def add_as_group(base: Graph, added: Graph, name: str) -> Graph:
    """Nothing of the base is changed or removed, and its start leads into the group."""
    name = " ".join(name.split())
    if not name:
        raise CairnError("Give the group a name.")
    if any(name.casefold() in map(str.casefold, enclosing_groups(node)) for node in base.nodes):
        raise CairnError(
            f"There is a group “{name}” already. If this is another procedure, give it another "
            "name. If it is a new edition, delete the old group's steps first."
        )
    base = _with_start(base)
    start = (base.start or START).id
    merged = _redundant_start(added, base.name_of(start))
    ids = {merged.id: start} if merged else {}
    taken = {*base.node_by_id, *added.node_by_id}
    nodes = []
    for node in added.nodes:
        if node is not merged:
            is_free = node.id not in base.node_by_id and not node.is_start
            ids[node.id] = node.id if is_free else unused_id(f"{slug(name)}_{node.id}", taken)
            taken.add(ids[node.id])
            nodes.append(_member(node, ids[node.id], name))
    ways_in = [Edge(source=start, target=ids[n.id]) for n in _entries(added) if n is not merged]
    edges = [
        edge.model_copy(update={"source": ids[edge.source], "target": ids[edge.target]})
        for edge in added.edges
    ]
    new: list[Element] = [*nodes, *number_twins(ways_in + edges), *_new_rules(base, added)]
    return apply(base, map(add, new))


def _new_rules(base: Graph, added: Graph) -> Iterator[Rule]:
    known = {rule.sentence for rule in base.rules}
    taken = {rule.id for rule in base.rules}
    for rule in added.rules:
        if rule.sentence not in known:
            taken.add(rule_id := unused_id(rule.id, taken))
            yield rule.model_copy(update={"id": rule_id})


def _with_start(graph: Graph) -> Graph:
    if graph.start:
        return graph
    start = START.model_copy(update={"id": unused_id(START.id, graph.node_by_id)})
    ways_in = [Edge(source=start.id, target=node.id) for node in _entries(graph)]
    return apply(graph, [add(start), *map(add, ways_in)])


def _entries(graph: Graph) -> list[Node]:
    """Where its runs begin."""
    if starts := [node for node in graph.nodes if node.is_start]:
        return starts
    led_to = {edge.target for edge in graph.edges if edge.is_flow}
    return [node for node in graph.nodes if node.id not in led_to] or list(graph.nodes[:1])


def _redundant_start(graph: Graph, other_name: str) -> Node | None:
    """A start that says nothing of its own. Any other stays, as the way into the group."""
    start = graph.start
    if start is None or start.is_step or start.description or start.locked:
        return None
    edges = [edge for edge in graph.edges if start.id in (edge.source, edge.target)]
    is_plain = slug(start.name) in ("start", "begin", slug(other_name))
    is_bare = len(edges) < 2 and all(edge.target != start.id for edge in edges)
    return start if is_plain and is_bare else None


def _member(node: Node, node_id: str, group: str) -> Node:
    """An id can make a node a start or an end, or name it. A new one must not change its role."""
    fields: dict[str, object] = {"id": node_id, "group": group_path(group, node.group)}
    if node_id != node.id:
        fields["label"] = node.name
        if slug(node.name) == "start" and node.is_start:
            fields["label"] = group if slug(group) != "start" else "Way in"
        if not node.is_step and node.type is NodeType.ACTION:
            fields["type"] = NodeType.STATE
    return node.model_copy(update=fields)
