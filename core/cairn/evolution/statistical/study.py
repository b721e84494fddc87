"""Training runs laid over a graph, and the findings that come of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from scipy import stats

from cairn.evolution.statistical.habits import Habit, telling_habit
from cairn.evolution.traffic import Move, Traffic, least_support, walks
from cairn.graph.edits import Edit
from cairn.graph.model import END, Graph
from cairn.guidance.routes import FINISH, Routes
from cairn.runs.model import Run
from cairn.runs.splits import Training

SIGNIFICANCE = 0.01  # strict, since many contrasts are tried; the gate has the last word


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


class Study:
    def __init__(self, graph: Graph, training: Training) -> None:
        self.graph = graph
        self.training = training
        self.routes = Routes(graph)
        self.support = least_support(training.exemplary)
        self.walks = list(walks(graph, training.runs))
        self.good = Traffic.of(walk for walk in self.walks if not self.failed(walk[0]))
        self.bad = Traffic.of(walk for walk in self.walks if self.failed(walk[0]))

    @cached_property
    def habit(self) -> Habit | None:
        return telling_habit([(self.failed(run), visits) for run, visits in self.walks], self.good)

    def is_against_habit(self, move: Move) -> bool:
        habit = self.habit
        return (
            habit is not None
            and move[0] == habit.move[0]
            and move[1] not in (habit.move[1], FINISH)
        )

    def failed(self, run: Run) -> bool:
        return self.training.succeeded(run) is False

    def name(self, key: str) -> str:
        return f"“{self.graph.name_of(key) if key else END.label}”"
