"""Which ways back from a joined part a run may take: only those to a group that it was in."""

from collections.abc import Iterable, Iterator

from cairn.graph.adding import SEPARATOR
from cairn.graph.model import Edge, Graph, Node

CAME_FROM = "you came from"  # how the condition of a way back begins


class Callers:
    def __init__(self, graph: Graph) -> None:
        self._nodes = graph.node_by_id
        passed = set(map(self._group, _reached_unseen(graph)))  # a run cannot show that it was here
        self._ways_back = {
            edge.key: group
            for edge in graph.edges
            if edge.condition.startswith(CAME_FROM) and (group := self._group(edge.target))
            if group not in passed
        }
        self.groups = frozenset(self._ways_back.values())

    def entered(self, node_ids: Iterable[str]) -> frozenset[str]:
        return self.groups and self.groups.intersection(map(self._group, node_ids))

    def allow(self, path: Iterable[Edge], entered: frozenset[str]) -> bool:
        return all(self._ways_back[e.key] in entered for e in path if e.key in self._ways_back)

    def _group(self, node_id: str) -> str:
        node = self._nodes.get(node_id)
        return _outermost(node) if node else ""


def _reached_unseen(graph: Graph) -> Iterator[str]:
    """The nodes from which a run can leave their group before it has called a tool there."""
    nodes = graph.node_by_id
    flow = [e for e in graph.edges if e.is_flow and e.source in nodes and e.target in nodes]
    crossing = [e for e in flow if _outermost(nodes[e.source]) != _outermost(nodes[e.target])]
    onward = [e for e in crossing if not e.condition.startswith(CAME_FROM)]
    leaving = {e.source for e in onward if nodes[e.target].group}
    waiting = [*dict.fromkeys(e.target for e in onward)]
    seen = set(waiting)
    for at in waiting:
        if nodes[at].tools:
            continue
        if at in leaving:
            yield at
        for edge in graph.edges_from(at):
            if edge.is_flow and edge.target in nodes and edge.target not in seen:
                seen.add(edge.target)
                waiting.append(edge.target)


def _outermost(node: Node) -> str:
    return node.group.partition(SEPARATOR)[0]
