"""A run reduced to the stages that it went through, which is all that the analyses need."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

from rapidfuzz.distance import Indel, Prefix

from cairn.runs.model import Run

EDGE = ""  # stands for the start before a run's first stage, and the finish after its last
Path = tuple[str, ...]


class StageStep(NamedTuple):
    stage: str
    ok: bool = True


@dataclass(frozen=True, eq=False)
class StagePath:
    run: Run
    succeeded: bool | None
    stops: tuple[StageStep, ...]

    @cached_property
    def path(self) -> Path:
        """The stages that worked, with repeats in a row given once."""
        return tuple(stage for stage, _ in groupby(s.stage for s in self.stops if s.ok))

    @cached_property
    def moves(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys(pairwise([EDGE, *self.path, EDGE])))

    @property
    def before_any_error(self) -> Path:
        return tuple(stop.stage for stop, _ in groupby(takewhile(lambda s: s.ok, self.stops)))

    @cached_property
    def turns(self) -> list[StageStep]:
        """Failed calls too."""
        return [stop for stop, _ in groupby(self.stops)]

    def likeness(self, other: "StagePath") -> float:
        return Indel.normalized_similarity(self.path, other.path)

    def parts_from(self, other: "StagePath") -> int | None:
        """How many turns the two share before they differ. None if they never do."""
        return None if self.turns == other.turns else Prefix.similarity(self.turns, other.turns)
