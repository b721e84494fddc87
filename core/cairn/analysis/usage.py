"""How training runs use each part of a graph, and what they do that it lacks."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import scipy  # loads each of its parts on first use

from cairn.analysis.paths import alike, paths
from cairn.analysis.traffic import Traffic
from cairn.graph.model import Edge, EdgeKey, Graph
from cairn.guidance.routes import FINISH, Routes
from cairn.runs.model import Run
from cairn.runs.rates import CONFIDENCE, ERROR_RATE
from cairn.runs.splits import Training


@dataclass(frozen=True)
class Tally:
    runs: Sequence[Run]
    scored: int
    successes: int

    @property
    def success_rate(self) -> float | None:
        return self.successes / self.scored if self.scored else None

    @property
    def interval(self) -> tuple[float, float]:
        """Jeffreys' interval for the success rate, at the gate's confidence."""
        shape = (self.successes + 0.5, self.scored - self.successes + 0.5)
        low, high = scipy.special.betaincinv(*shape, [ERROR_RATE, 1 - ERROR_RATE]).tolist()
        return (low if self.successes else 0, high if self.successes < self.scored else 1)

    @property
    def outcomes(self) -> str:
        if self.success_rate is None:
            return ""
        low, high = self.interval
        return (
            f"{self.successes:,} of {self.scored:,} succeeded ({self.success_rate:.0%}; "
            f"{CONFIDENCE:.0%} interval {low:.0%} to {high:.0%})."
        )


class GraphUsage:
    def __init__(self, graph: Graph, training: Training) -> None:
        self._training = training
        self._paths = paths(graph, training.runs)
        self._takers: dict[str | EdgeKey, dict[int, Run]] = defaultdict(dict)
        self.missing: list[tuple[Edge, Tally]] = []
        routes = Routes(graph)
        end = next((node.id for node in graph.nodes if node.is_end), None)
        traffic = Traffic.of(self._paths)
        for (source, target), runs in traffic.runs.items():
            option = routes.options(source).get(target)
            path = option.path if option else ()
            passed: list[str | EdgeKey] = [source, target, *(edge.target for edge in path)]
            for key in [*passed, *(edge.key for edge in path)]:
                self._takers[key].update((id(run), run) for run in runs)
            arrival = end if target == FINISH else target
            direct = traffic.direct.get((source, target))
            if option is None and source and arrival and direct:
                self.missing.append((Edge(source=source, target=arrival), self.tally(direct)))

    @property
    def run_count(self) -> int:
        return len(self._training.runs)

    @property
    def of_all(self) -> Tally:
        return self.tally(self._training.runs)

    def of(self, key: str | EdgeKey) -> Tally:
        """The runs that passed a node or took an edge."""
        return self.tally(list(self._takers.get(key, {}).values()))

    def was_tried(self, key: str | EdgeKey) -> bool:
        """Whether any run came to a node or tried an edge, even by a call that failed."""
        return key in self._tried or key in self._takers

    @cached_property
    def _tried(self) -> set[str | EdgeKey]:
        visits = [visit for shared, _ in alike(self._paths) for visit in shared]
        return {*(v.target for v in visits), *(edge.key for v in visits for edge in v.edges)}

    def breaking(self, first: str, then: str) -> Tally:
        """The runs that tried `then` before they had done `first`."""
        broken = []
        for run, visits in self._paths:
            met = (v.target for v in visits if v.target == then or (v.target == first and v.ok))
            if next(met, None) == then:
                broken.append(run)
        return self.tally(broken)

    def tally(self, runs: Sequence[Run]) -> Tally:
        outcomes = [self._training.succeeded(run) for run in runs]
        return Tally(runs, len(runs) - outcomes.count(None), outcomes.count(True))
