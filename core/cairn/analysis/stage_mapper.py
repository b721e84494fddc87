"""Reads runs as stages, on a graph that is widened to whatever they do."""

from collections.abc import Sequence
from dataclasses import dataclass

from cairn.analysis.paths import StepMapper
from cairn.analysis.stages.finding import find_stages, least_support, nodes_for_new_tools
from cairn.graph.model import END, LONE_START, START, Edge, Graph, Node
from cairn.guidance.routes import FINISH
from cairn.runs.model import Run, Step, succeeded
from cairn.runs.stage_paths import StagePath, StageStep

_MOST_NEW_TOOLS = 500


class StageMapper:
    def __init__(self, graph: Graph | None, runs: Sequence[Run]) -> None:
        graph = graph or LONE_START
        if not any(node.is_step for node in graph.nodes):
            graph = _with(graph, find_stages(graph, runs, least_support(runs)))
        self.graph = _with(graph, nodes_for_new_tools(graph, runs, 1, failed_too=True))
        self._mapper = StepMapper(self.graph)

    def stage_path(self, run: Run, success_mark: float) -> StagePath:
        stops = (StageStep(visit.target, visit.ok) for visit in self._mapper.path(run).visits[:-1])
        return StagePath(run, succeeded(run.score, success_mark), tuple(stops))

    def name(self, stage: str) -> str:
        return self.graph.name_of(stage)

    def ends(self, move: Sequence[str]) -> tuple[str, str]:
        return self.name(move[0]) or START.label, self.name(move[1]) or END.label


def _with(graph: Graph, nodes: Sequence[Node]) -> Graph:
    return Graph(
        nodes=(*graph.nodes, *nodes[:_MOST_NEW_TOOLS]), edges=graph.edges, rules=graph.rules
    )


@dataclass(frozen=True)
class MappedStep:
    """One step of a run against a graph. The last moment is the finish, and has no step."""

    step: Step | None
    source: str  # where the run stood
    node: Node | None = None
    edges: tuple[Edge, ...] = ()  # that led here
    left_graph: bool = False  # by a move that the graph does not offer, or a tool that it lacks
    looped: bool = False  # came back to a node, or made the very same call again
    skipped: tuple[str, ...] = ()  # prerequisites not yet done


def mapped_steps(graph: Graph, run: Run) -> list[MappedStep]:
    found: list[MappedStep] = []
    last = None
    for visit in StepMapper(graph).path(run).visits:
        for step in run.steps[len(found) : visit.at]:
            repeated = _is_repeat(step, last)
            found.append(
                MappedStep(step, visit.source, left_graph=bool(step.tool), looped=repeated)
            )
            last = step if step.tool else last
        taken = run.steps[visit.at] if visit.target != FINISH else None
        came_back = visit.target in visit.done and visit.target != visit.source
        found.append(
            MappedStep(
                taken,
                visit.source,
                graph.node_by_id.get(visit.target),
                visit.edges,
                left_graph=visit.target not in visit.offered,
                looped=came_back or _is_repeat(taken, last),
                skipped=visit.skipped,
            )
        )
        last = taken
    return found


def _is_repeat(step: Step | None, last: Step | None) -> bool:
    if not (step and step.tool and last):
        return False
    return (last.tool, last.arguments) == (step.tool, step.arguments)
