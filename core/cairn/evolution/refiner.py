"""What a refiner is, and what it offers."""

from collections.abc import Iterable
from typing import Protocol

from cairn.evolution.memory import RejectionMemory
from cairn.graph.edits import Edit
from cairn.graph.model import Graph
from cairn.runs.model import Run
from cairn.runs.splits import Training
from cairn.values import Value

MOST_RUNS_CITED = 12


class Idea(Value):
    """A few related edits, with the reason for them and the training runs that show it."""

    title: str
    rationale: str
    edits: tuple[Edit, ...]
    runs: tuple[int, ...] = ()


class Replies(Value):
    """What a model refiner was asked, and what came of it."""

    asked: int = 0
    tokens: int = 0
    refusals: tuple[str, ...] = ()  # for each reply that was not valid, why

    def __add__(self, other: "Replies") -> "Replies":
        return Replies(**{name: mine + getattr(other, name) for name, mine in self})

    def __str__(self) -> str:
        return f"{self.asked - len(self.refusals)} of the model's {self.asked} replies were valid."


class Refiner(Protocol):
    @property
    def name(self) -> str:
        """The author of its proposals."""

    def propose(self, graph: Graph, training: Training, memory: RejectionMemory) -> Iterable[Idea]:
        """Best first, lazily. The round takes the first that is sound, unlocked and no repeat."""


def cite(runs: Iterable[Run]) -> tuple[int, ...]:
    numbers = dict.fromkeys(run.number for run in runs if run.number is not None)
    return tuple(numbers)[:MOST_RUNS_CITED]
