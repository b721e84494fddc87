"""Training runs laid over a graph, and the findings that come of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from scipy import stats

from cairn.evolution.traffic import Move, Traffic, least_support, walk_runs
from cairn.graph.edits import Edit
from cairn.graph.model import END, Graph
from cairn.guidance.routes import Routes
from cairn.runs.model import Run
from cairn.runs.splits import Training

SIGNIFICANCE = 0.01  # strict, since many contrasts are tried; the gate has the last word
_FEWEST_CHANCES = 5  # in one run, for its share of a move to be a habit


@dataclass(frozen=True)
class Finding:
    """The smallest change that makes sense alone."""

    edits: tuple[Edit, ...]
    why: str
    runs: Sequence[Run]
    weight: float  # roughly, how many training steps it would have changed


@dataclass(frozen=True)
class Contrast:
    """How often something went wrong in two groups."""

    bad: int
    of: int
    bad_otherwise: int
    of_others: int

    @property
    def is_clear(self) -> bool:
        """Whether the first group does worse, by Fisher's exact test."""
        if not self.of_others or self.excess <= 0:
            return False
        total, all_bad = self.of + self.of_others, self.bad + self.bad_otherwise
        return bool(stats.hypergeom.sf(self.bad - 1, total, all_bad, self.of) < SIGNIFICANCE)

    @property
    def excess(self) -> float:
        return self.bad - self.of * self.bad_otherwise / max(1, self.of_others)

    def __str__(self) -> str:
        return (
            f"{self.bad} of {self.of}, against {self.bad_otherwise} of {self.of_others} otherwise"
        )


@dataclass(frozen=True)
class Habit:
    """A move's share of those from its source, as a mean over runs."""

    in_failed: float
    in_good: float

    @property
    def excess(self) -> float:
        return self.in_failed - self.in_good


class Study:
    def __init__(self, graph: Graph, training: Training) -> None:
        self.graph = graph
        self.training = training
        self.routes = Routes(graph)
        self.support = least_support(training.exemplary)
        self.walks = walk_runs(graph, training.runs)
        self.good = Traffic.of(walk for walk in self.walks if not self.failed(walk[0]))
        self.bad = Traffic.of(walk for walk in self.walks if self.failed(walk[0]))

    @cached_property
    def bad_habits(self) -> dict[Move, Habit]:
        """The move, if any, that failed runs overuse most, by a rank test.

        Only one, since its side effects make harmless moves look bad until it is gone.
        """
        choices: dict[str, list[tuple[bool, Counter[str]]]] = defaultdict(list)
        for run, visits in self.walks:
            targets: dict[str, Counter[str]] = defaultdict(Counter)
            for visit in visits[:-1]:
                targets[visit.source][visit.target] += visit.ok
            for source, taken in targets.items():
                if taken.total() >= _FEWEST_CHANCES:
                    choices[source].append((self.failed(run), taken))
        habits = {}
        for source, target in self.bad.steps:
            failed, good = (
                [taken[target] / taken.total() for bad, taken in choices[source] if bad is side]
                for side in (True, False)
            )
            if failed and good and fmean(failed) > fmean(good):
                test = stats.mannwhitneyu(failed, good, alternative="greater")
                if test.pvalue < SIGNIFICANCE:
                    habits[source, target] = Habit(fmean(failed), fmean(good))
        worst = sorted(habits, key=lambda m: habits[m].excess * self.bad.exits[m[0]])[-1:]
        return {move: habits[move] for move in worst}

    def failed(self, run: Run) -> bool:
        return self.training.succeeded(run) is False

    def name(self, key: str) -> str:
        return f"“{self.graph.name_of(key) if key else END.label}”"
