"""What a graph offers at each node, worked out once and only where it is asked."""

from collections import Counter, deque
from dataclasses import dataclass, replace
from functools import cached_property

from cairn.graph.adding import SEPARATOR
from cairn.graph.callers import Callers
from cairn.graph.model import END, Edge, EdgeKey, Graph, Node, NodeType
from cairn.graph.ways_round import WaysRound

NOWHERE = ""  # the position before the first step, in a graph with no start node
FINISH = ""  # the key of the option to finish; no node has an empty id
_MOST_WAYS = 4  # to one step


@dataclass(frozen=True)
class Option:
    """A step that can come next, and the edges to it through any reasoning and state nodes."""

    node: Node | None  # None means finish
    path: tuple[Edge, ...] = ()
    other_paths: tuple[tuple[Edge, ...], ...] = ()  # as when both answers to a question end a run

    @property
    def paths(self) -> tuple[tuple[Edge, ...], ...]:
        return (self.path, *self.other_paths)

    def by_ending(self) -> list["Option"]:
        """Finishing, once for each node in which it ends."""
        endings: dict[str, list[tuple[Edge, ...]]] = {}
        for path in self.paths if self.other_paths and not self.node else ():
            endings.setdefault(path[-1].target if path else FINISH, []).append(path)
        return [Option(None, first, tuple(rest)) for first, *rest in endings.values()] or [self]

    @property
    def key(self) -> str:
        return self.node.id if self.node else FINISH


class Routes:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.origin = graph.start.id if graph.start else NOWHERE
        self._options: dict[str, dict[str, Option]] = {}
        self._rules: dict[str, list[Edge]] = {}
        self._skipped: dict[EdgeKey, frozenset[str]] = {}

    def options(self, position: str) -> dict[str, Option]:
        """By key, nearest first and otherwise in the order in which the edges were drawn."""
        if position not in self._options:
            found = self._search(position)
            others = self._other_sections(position).items()
            self._options[position] = found | {k: o for k, o in others if k not in found}
        return self._options[position]

    def prerequisites(self, node_id: str) -> list[Edge]:
        """The `DEPENDS_ON` edges of a node. Their targets come first."""
        if node_id not in self._rules:
            self._rules[node_id] = [e for e in self.graph.edges_from(node_id) if not e.is_flow]
        return self._rules[node_id]

    def quoted_name(self, key: str) -> str:
        return f"“{self.graph.name_of(key) if key != FINISH else END.label}”"

    def is_drawn(self, option: Option) -> bool:
        """Whether no edge on its way is learned."""
        return self.graph.learned.isdisjoint(edge.key for edge in option.path)

    def skipped_by(self, option: Option) -> frozenset[str]:
        """The steps of a person's paths that a learned option goes round."""
        learned = [edge for edge in option.path if edge.key in self.graph.learned]
        for edge in learned:
            if edge.key not in self._skipped:
                self._skipped[edge.key] = self._ways_round.skipped_by(edge)
        return frozenset().union(*(self._skipped[edge.key] for edge in learned))

    def section_of(self, option: Option) -> str:
        """The name of the section that it begins, where the start leads to several."""
        is_way_in = option.path and option.path[0].source == self.origin and self._sections
        return option.node.group.split(SEPARATOR)[-1] if option.node and is_way_in else ""

    @cached_property
    def _sections(self) -> dict[str, Option]:
        """The first steps of a drawn procedure that is made of several, such as one a file."""
        firsts = {
            key: option
            for key, option in self._search(self.origin).items()
            if option.node and option.node.group and key not in self.graph.learned
        }
        groups = {self.graph.node_by_id[key].group for key in firsts}
        return firsts if len(groups) > 1 else {}

    def _other_sections(self, position: str) -> dict[str, Option]:
        """A section that stops without an end, such as "Identify the customer", ends no run."""
        graph = self.graph
        node = graph.node_by_id.get(position)
        if node is None or not node.group or position in graph.learned or not self._sections:
            return {}
        is_continued = any(edge.key not in graph.learned for edge in self._flow_from(position))
        if is_continued or node.type is NodeType.STATE:
            return {}
        own = "" if position in self._sections else node.group
        return {
            key: option
            for key, option in self._sections.items()
            if key != position and graph.node_by_id[key].group != own
        }

    @cached_property
    def callers(self) -> Callers:
        return Callers(self.graph)

    @cached_property
    def has_prerequisites(self) -> bool:
        return not all(edge.is_flow for edge in self.graph.edges)

    @cached_property
    def has_drawn_edges(self) -> bool:
        return any(edge.is_flow and edge.key not in self.graph.learned for edge in self.graph.edges)

    @cached_property
    def has_two_owners(self) -> bool:
        learned = self.graph.learned
        return bool(learned) and any(n.is_step and n.id not in learned for n in self.graph.nodes)

    @cached_property
    def _ways_round(self) -> WaysRound:
        return WaysRound(self.graph)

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
        passed: Counter[str] = Counter()

        def reach(option: Option) -> None:
            first = found.setdefault(option.key, option)
            if first is not option and len(first.paths) < _MOST_WAYS:
                found[option.key] = replace(first, other_paths=(*first.other_paths, option.path))

        while waiting:
            node, path = waiting.popleft()
            if node.is_step:
                reach(Option(node, path))
            elif passed[node.id] < _MOST_WAYS and all(e.target != node.id for e in path[:-1]):
                passed[node.id] += 1
                onward = self._flow_from(node.id)
                if node.is_end or not onward:
                    reach(Option(None, path))
                waiting.extend((nodes[edge.target], (*path, edge)) for edge in onward)
        return found

    def _flow_from(self, node_id: str) -> list[Edge]:
        edges = self.graph.edges_from(node_id)
        return [edge for edge in edges if edge.is_flow and edge.target in self.graph.node_by_id]

    def _entries(self) -> list[Node]:
        led_to = {edge.target for edge in self.graph.edges if edge.is_flow}
        entries = [node for node in self.graph.nodes if node.id not in led_to and not node.is_end]
        return entries or list(self.graph.nodes[:1])
