"""Training runs laid over a graph, and the findings that come of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import scipy  # loads each of its parts on first use

from cairn.analysis.effects import estimate_effects
from cairn.analysis.paths import Move, paths
from cairn.analysis.stages.finding import least_support, nodes_for_new_tools
from cairn.analysis.traffic import Traffic
from cairn.evolution.binding import DrawnSteps
from cairn.evolution.pitfalls import hurts_everywhere
from cairn.evolution.statistical.habits import Habit, telling_habit
from cairn.graph.edits import Edit, add, apply
from cairn.graph.model import Graph, Node
from cairn.guidance.effects import Effect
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
    by_outcome: bool = False  # if not, it rests on what runs usually do, or never do
    worth_a_trial: bool = False  # even so: an agent's outcomes could settle it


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
        return bool(scipy.stats.hypergeom.sf(self.bad - 1, total, all_bad, self.of) < SIGNIFICANCE)

    @property
    def excess(self) -> float:
        return self.bad - self.of * self.bad_otherwise / max(1, self.of_others)

    def __str__(self) -> str:
        return (
            f"{self.bad} of {self.of}, against {self.bad_otherwise} of {self.of_others} otherwise"
        )


class TrainingStats:
    def __init__(self, graph: Graph, training: Training) -> None:
        self.graph = graph
        self.training = training
        self.routes = Routes(graph)
        self.support = least_support(training.exemplary)
        self.paths = paths(graph, training.runs)
        self.good = Traffic.of(path for path in self.paths if not self.failed(path.run))
        self.bad = Traffic.of(path for path in self.paths if self.failed(path.run))

    @cached_property
    def drawn_steps(self) -> DrawnSteps:
        return DrawnSteps(self.graph, self.training.exemplary)

    def new_steps(self, fewest_runs: int) -> list[Node]:
        """None for a tool that belongs to a step which is not yet bound."""
        new = nodes_for_new_tools(self.graph, self.training.exemplary, fewest_runs)
        return [node for node in new if node.tools[0] not in self.drawn_steps.by_tool]

    @cached_property
    def widened(self) -> "TrainingStats":
        """With a node for each tool that good runs call and the graph lacks."""
        new = self.new_steps(self.support)
        return TrainingStats(apply(self.graph, map(add, new)), self.training) if new else self

    @cached_property
    def effects(self) -> list[Effect]:
        """The clear ones, of any move that runs make."""
        found = estimate_effects(
            self.widened.paths,
            self.training.success_mark,
            self.training.customers,
            offered_only=False,
        )
        return [effect for effect in found if effect.is_clear]

    def hurts(self, move: Move) -> bool:
        return any(
            (effect.position, effect.worse) == move and hurts_everywhere(effect, self.effects)
            for effect in self.effects
        )

    def failures(self, moves: Iterable[Move]) -> tuple[int, int]:
        """How many of the runs that made one of these moves failed, and how many there are."""
        moves = list(moves)
        bad, good = (
            len({id(run) for move in moves for run in traffic.runs.get(move, ())})
            for traffic in (self.bad, self.good)
        )
        return bad, bad + good

    @cached_property
    def habit(self) -> Habit | None:
        return telling_habit([(self.failed(run), visits) for run, visits in self.paths], self.good)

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
        return self.routes.quoted_name(key)
