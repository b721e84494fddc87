"""What a graph offers at each node, worked out once and only where it is asked."""

from collections import deque
from dataclasses import dataclass

from cairn.graph.model import Edge, Graph, Node

NOWHERE = ""  # the position before the first step, in a graph with no start node
FINISH = ""  # the key of the option to finish; no node has an empty id


@dataclass(frozen=True)
class Option:
    """A step that can come next, and the edges to it through any reasoning and state nodes."""

    node: Node | None  # None means finish
    path: tuple[Edge, ...] = ()

    @property
    def key(self) -> str:
        return self.node.id if self.node else FINISH


class Routes:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.origin = graph.start.id if graph.start else NOWHERE
        self._options: dict[str, dict[str, Option]] = {}

    def options(self, position: str) -> dict[str, Option]:
        """By key, nearest first and otherwise in the order in which the edges were drawn."""
        if position not in self._options:
            self._options[position] = self._search(position)
        return self._options[position]

    def prerequisites(self, node_id: str) -> list[Edge]:
        """The `DEPENDS_ON` edges of a node. Their targets come first."""
        return [edge for edge in self.graph.edges_from(node_id) if not edge.is_flow]

    def _search(self, position: str) -> dict[str, Option]:
        nodes = self.graph.node_by_id
        waiting: deque[tuple[Node, tuple[Edge, ...]]] = deque(
            [(node, ()) for node in self._entries()]
            if position == NOWHERE
            else [(nodes[edge.target], (edge,)) for edge in self._flow_from(position)]
        )
        if not waiting and position != self.origin:
            return {FINISH: Option(None)}
        found: dict[str, Option] = {}
        passed = set()
        while waiting:
            node, path = waiting.popleft()
            if node.is_step:
                found.setdefault(node.id, Option(node, path))
            elif node.id not in passed:
                passed.add(node.id)
                onward = self._flow_from(node.id)
                if node.is_end or not onward:
                    found.setdefault(FINISH, Option(None, path))
                waiting.extend((nodes[edge.target], (*path, edge)) for edge in onward)
        return found

    def _flow_from(self, node_id: str) -> list[Edge]:
        edges = self.graph.edges_from(node_id)
        return [edge for edge in edges if edge.is_flow and edge.target in self.graph.node_by_id]

    def _entries(self) -> list[Node]:
        led_to = {edge.target for edge in self.graph.edges if edge.is_flow}
        entries = [node for node in self.graph.nodes if node.id not in led_to and not node.is_end]
        return entries or list(self.graph.nodes[:1])
