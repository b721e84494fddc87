"""Reads runs as stages, on a graph that is widened to whatever they do."""

from collections.abc import Sequence
from dataclasses import dataclass

from cairn.evolution.induction import find_stages
from cairn.evolution.traffic import least_support, nodes_for_new_tools
from cairn.graph.model import END, LONE_START, START, Edge, Graph, Node
from cairn.guidance.localize import Localizer
from cairn.guidance.routes import FINISH, Routes
from cairn.guidance.trail import Trail
from cairn.runs.courses import Course, Stop
from cairn.runs.model import Run, Step, succeeded

_MOST_NEW_TOOLS = 500


class Lens:
    def __init__(self, graph: Graph | None, runs: Sequence[Run]) -> None:
        graph = graph or LONE_START
        if not any(node.is_step for node in graph.nodes):
            graph = _with(graph, find_stages(graph, runs, least_support(runs)))
        self.graph = _with(graph, nodes_for_new_tools(graph, runs, 1, failed_too=True))
        self._localizer = Localizer(Routes(self.graph))

    def course(self, run: Run, success_mark: float) -> Course:
        trail = Trail(self._localizer)
        stops = (Stop(node.id, step.ok) for step in run.steps if (node := trail.follow(step)))
        return Course(run, succeeded(run.score, success_mark), tuple(stops))

    def name(self, stage: str) -> str:
        return self.graph.name_of(stage)

    def ends(self, move: Sequence[str]) -> tuple[str, str]:
        return self.name(move[0]) or START.label, self.name(move[1]) or END.label


def _with(graph: Graph, nodes: Sequence[Node]) -> Graph:
    return Graph(nodes=(*graph.nodes, *nodes[:_MOST_NEW_TOOLS]), edges=graph.edges)


@dataclass(frozen=True)
class Moment:
    """One step of a run against a graph. The last moment is the finish, and has no step."""

    step: Step | None
    source: str  # where the run stood
    node: Node | None = None
    edges: tuple[Edge, ...] = ()  # that led here
    left_graph: bool = False  # by a move that the graph does not offer, or a tool that it lacks
    looped: bool = False  # came back to a node, or made the very same call again
    skipped: tuple[str, ...] = ()  # prerequisites not yet done


def moments(graph: Graph, run: Run) -> list[Moment]:
    trail, found = Trail(Localizer(Routes(graph))), []
    for step in run.steps:
        source, last = trail.position, trail.last
        offered, node = trail.offered(), trail.locate(step)
        option = offered.get(node.id) if node else None
        again = last is not None and (last.tool, last.arguments) == (step.tool, step.arguments)
        came_back = node is not None and node.id in trail.done and node.id != source
        found.append(
            Moment(
                step,
                source,
                node,
                option.path if option else (),
                left_graph=bool(node or step.tool) and option is None,
                looped=came_back or (again and bool(step.tool)),
                skipped=tuple(rule.target for rule in trail.unmet(node.id)) if node else (),
            )
        )
        trail.follow(step)
    finish = trail.routes.options(trail.position).get(FINISH)
    return [*found, Moment(None, trail.position, None, finish.path if finish else (), not finish)]
