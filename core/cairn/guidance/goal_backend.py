"""All that an agent sees of its goals, and all that it says back."""

from datetime import UTC, datetime
from typing import Annotated, Protocol, runtime_checkable
from uuid import uuid4

from pydantic import Field, StringConstraints

from cairn.runs.model import Score
from cairn.values import Value

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class RankedGoal(Value):
    id: str
    description: str
    priority: float


class ActiveGoals(Value):
    text: str = ""  # for the prompt; empty if there is nothing to pursue
    goals: tuple[RankedGoal, ...] = ()  # the active ones, most pressing first


class Memory(Value):
    id: str
    text: str
    outcome: float | None
    weight: float  # 1, 0.7 or 0.4, by its distance from a pursued goal
    score: float


class ExperienceLinks(Value, extra="forbid"):
    """The goals that an experience bears on, and the experiences or runs that it goes with."""

    goals: tuple[Name, ...] = Field(default=(), max_length=100)
    related: tuple[Name, ...] = Field(default=(), max_length=100)


class Note(ExperienceLinks):
    """Any text worth remembering. Sent twice with one id, it is stored once."""

    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2_000)]
    outcome: Score | None = None
    id: Name = Field(default_factory=lambda: uuid4().hex)
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Query(Value):
    query: str = Field(default="", max_length=2_000)
    goal: Name | None = None  # if none, every active one is pursued
    limit: int = Field(default=5, ge=1, le=100)


@runtime_checkable
class GoalBackend(Protocol):
    """Where a guide gets goals, and where what the agent wants remembered goes."""

    def active_goals(self) -> ActiveGoals: ...

    def note(self, note: Note) -> None: ...

    def recall(self, asked: Query) -> list[Memory]: ...


class NoGoals:
    """An agent on trial has no goals, and leaves no trace on the project's."""

    def active_goals(self) -> ActiveGoals:
        return ActiveGoals()

    def note(self, note: Note) -> None:
        pass

    def recall(self, asked: Query) -> list[Memory]:
        return []
