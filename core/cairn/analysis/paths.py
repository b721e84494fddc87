"""Lays runs over a graph. Whatever counts, fits or draws what runs did starts from here."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cairn.graph.model import Edge, Graph, Node
from cairn.guidance.localize import Localizer
from cairn.guidance.routes import FINISH, Routes
from cairn.guidance.run_state import RunState
from cairn.runs.model import Run, Step

Move = tuple[str, str]  # from a position to an option's key
_MOST_SHAPES = 5_000


class Visit(NamedTuple):
    """A step that belongs to a node, with where the run stood before it. Finishing is the last."""

    at: int  # the index of the step; for finishing, the number of steps
    source: str
    target: str
    ok: bool
    is_direct: bool  # with no call of an unknown tool since the last node
    number: int  # of this choice among those that the run made at its source, from 1
    offered: tuple[str, ...]
    edges: tuple[Edge, ...]  # that led to the target
    skipped: tuple[str, ...]  # prerequisites of the target that were not yet done
    done: frozenset[str]
    previous: str
    stay: int
    last: int | None  # the index of the last call, or message with a node, before it

    @property
    def move(self) -> Move:
        return self.source, self.target


class RunPath(NamedTuple):
    run: Run
    visits: Sequence[Visit]

    def step_before(self, visit: Visit) -> Step | None:
        return None if visit.last is None else self.run.steps[visit.last]


class StepMapper:
    """Runs that went the same way share their visits, so a large log costs little more."""

    def __init__(self, graph: Graph) -> None:
        self.routes = Routes(graph)
        self._localizer = Localizer(self.routes)
        self._visits: dict[object, tuple[Visit, ...]] = {}

    def path(self, run: Run) -> RunPath:
        matches = [self._localizer.matches(step) for step in run.steps]
        shape = tuple(
            (step.ok, step.tool, *[node.id for node in nodes])
            for step, nodes in zip(run.steps, matches, strict=True)
        )
        if (visits := self._visits.get(shape)) is None:
            visits = tuple(self._follow(run.steps, matches))
            if len(self._visits) < _MOST_SHAPES:
                self._visits[shape] = visits
        return RunPath(run, visits)

    def _follow(self, steps: Sequence[Step], matches: list[list[Node]]) -> Iterator[Visit]:
        run_state = RunState(self._localizer)
        done, direct = frozenset[str](), True
        last: int | None = None

        def visit(at: int, target: str, ok: bool) -> Visit:
            offered = run_state.offered()
            return Visit(
                at,
                run_state.position,
                target,
                ok,
                direct,
                run_state.choices[run_state.position] + 1,
                tuple(offered),
                offered[target].path if target in offered else (),
                tuple(rule.target for rule in run_state.unmet(target)),
                done,
                run_state.previous,
                run_state.stay,
                last,
            )

        for at, (step, nodes) in enumerate(zip(steps, matches, strict=True)):
            if node := self._localizer.choose(nodes, run_state.position, run_state.left):
                yield visit(at, node.id, step.ok)
            if run_state.follow_to(step, node) or step.tool:
                last = at
                direct = node is not None if step.ok else direct
                done = done if len(done) == len(run_state.done) else frozenset(run_state.done)
        yield visit(len(steps), FINISH, True)


def paths(graph: Graph, runs: Iterable[Run]) -> list[RunPath]:
    return [*map(StepMapper(graph).path, runs)]


def alike(paths: Iterable[RunPath]) -> list[tuple[Sequence[Visit], list[Run]]]:
    """The runs that share their visits, and so call the same tools in the same order."""
    groups: dict[int, tuple[Sequence[Visit], list[Run]]] = {}
    for run, visits in paths:
        groups.setdefault(id(visits), (visits, []))[1].append(run)
    return list(groups.values())
