"""A project's goals as they were last saved, and what became of them over time."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from cairn.goals.changes import GoalChange
from cairn.goals.model import GoalGraph, GoalStatus
from cairn.values import Value


class GoalSettings(Value):
    in_advice: bool = False
    use_model: bool = False  # the refiner's, to decompose and to recognize
    decompositions: dict[str, tuple[str, ...]] = Field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SavedGoals:
    graph: GoalGraph
    settings: GoalSettings
    posted: dict[str, GoalStatus]
    briefing: str
    revision: int
    runs_stamp: int
    saved_at: datetime
    edited_at: datetime
    slept_at: datetime | None


class GoalRank(Value):
    id: str
    description: str
    priority: float


@dataclass(frozen=True, kw_only=True)
class SleepRecord:
    id: int | None  # None unless it was stored
    time: datetime  # that it took to be the present
    person: str
    changes: tuple[GoalChange, ...]
    problems: tuple[str, ...]
    before: tuple[GoalRank, ...]  # the top of the ranking
    after: tuple[GoalRank, ...]


@dataclass(frozen=True, kw_only=True)
class Mood:
    time: datetime
    pleasure: float
    arousal: float
    dominance: float
