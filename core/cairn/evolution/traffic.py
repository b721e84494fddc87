"""Counts the moves that runs make between the nodes of a graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from cairn.graph.model import Graph, Node
from cairn.guidance.localize import Localizer
from cairn.guidance.routes import FINISH, Routes
from cairn.guidance.trail import Trail
from cairn.runs.model import Run, Step
from cairn.text import humanize, slug

Move = tuple[str, str]  # from a position to an option's key


@dataclass(frozen=True)
class Visit:
    """One step of a run as the graph sees it. Finishing is the last, and has no step."""

    source: str
    target: str
    step: Step | None
    came_after: Step | None
    is_direct: bool = True  # with no call of an unknown tool on the way

    @property
    def move(self) -> Move:
        return self.source, self.target

    @property
    def ok(self) -> bool:
        return self.step is None or self.step.ok


@dataclass
class Traffic:
    """Moves that went through. A failed call is not a move."""

    steps: Counter[Move] = field(default_factory=Counter)
    exits: Counter[str] = field(default_factory=Counter)
    runs: dict[Move, list[Run]] = field(default_factory=lambda: defaultdict(list))
    direct: dict[Move, list[Run]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(cls, walks: Iterable[tuple[Run, Sequence[Visit]]]) -> "Traffic":
        traffic = cls()
        for run, visits in walks:
            moves = [visit.move for visit in visits if visit.ok]
            traffic.steps.update(moves)
            traffic.exits.update(source for source, _ in moves)
            for move in dict.fromkeys(moves):
                traffic.runs[move].append(run)
            for move in dict.fromkeys(v.move for v in visits if v.ok and v.is_direct):
                traffic.direct[move].append(run)
        return traffic

    def share(self, move: Move) -> float:
        """Of all moves that leave the same node."""
        return self.steps[move] / max(1, self.exits[move[0]])

    def support(self, move: Move) -> int:
        """The runs that made it directly. Others only seem to, as the graph lacks a step."""
        return len(self.direct.get(move, ()))


def walks(graph: Graph, runs: Iterable[Run]) -> Iterator[tuple[Run, list[Visit]]]:
    localizer = Localizer(Routes(graph))
    return ((run, _visits(Trail(localizer), run)) for run in runs)


def _visits(trail: Trail, run: Run) -> list[Visit]:
    visits, direct = [], True
    for step in run.steps:
        source, last = trail.position, trail.last
        if node := trail.follow(step):
            visits.append(Visit(source, node.id, step, last, direct))
        if step.ok and (node or step.tool):
            direct = node is not None
    return [*visits, Visit(trail.position, FINISH, None, trail.last, direct)]


def nodes_for_new_tools(
    graph: Graph, runs: Sequence[Run], fewest_runs: int, *, failed_too: bool = False
) -> list[Node]:
    """A node for each tool that works in enough runs and that the graph lacks, commonest first."""
    known = {tool for node in graph.nodes if node.is_step for tool in node.tool_slugs}
    spelling: dict[str, str] = {}
    used: Counter[str] = Counter()
    for run in runs:
        tools = {slug(s.tool): s.tool for s in run.steps if s.tool and (s.ok or failed_too)}
        spelling |= tools
        used.update(tools.keys())
    return [
        _node_for(spelling[tool], graph)
        for tool, number in used.most_common()
        if number >= fewest_runs and tool not in known
    ]


def _node_for(tool: str, graph: Graph) -> Node:
    node = Node(id=tool, label=humanize(tool), tools=(tool,))
    if node.is_start or slug(tool) == "end" or tool in graph.node_by_id:
        return Node(id=unused_id(graph, f"call_{tool}"), label=f"Call {tool}", tools=(tool,))
    return node


def unused_id(graph: Graph, wanted: str) -> str:
    candidates = (wanted if n == 1 else f"{wanted}_{n}" for n in range(1, len(graph.nodes) + 2))
    return next(node_id for node_id in candidates if node_id not in graph.node_by_id)


def least_support(runs: Sequence[Run]) -> int:
    """How many runs must show a thing before it is more than an accident."""
    return 1 if len(runs) < 10 else max(2, len(runs) // 200)
