"""Goals, the five links between them, and the experiences that bear on them."""

from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, StringConstraints

from cairn.text import slug
from cairn.values import Value

MAX_GOALS = 20_000
MAX_LINKS = 100_000
MAX_DESCRIPTION = 2_000
_NEVER = datetime.max.replace(tzinfo=UTC)


class _LenientEnum(StrEnum):
    """Read in any case, with spaces, hyphens or underscores."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return next((word for word in cls if slug(word) == slug(str(value))), None)


class GoalStatus(_LenientEnum):
    ACTIVE = "active"
    BLOCKED = "blocked"
    COMPLETED = "completed"
    DORMANT = "dormant"
    ABANDONED = "abandoned"


class Horizon(_LenientEnum):
    IMMEDIATE = "immediate"
    SHORT = "short"
    MEDIUM = "medium"
    LONG = "long"
    ASPIRATIONAL = "aspirational"


class Origin(_LenientEnum):
    DRIVE = "drive"
    CONVERSATION = "conversation"
    REFLECTION = "reflection"
    EXPERIENCE = "experience"


class Resolution(_LenientEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class LinkType(_LenientEnum):
    DECOMPOSES_INTO = "decomposes-into"
    REQUIRES = "requires"
    BLOCKS = "blocks"
    ENABLES = "enables"
    CONTRIBUTES_TO = "contributes-to"

    @property
    def phrase(self) -> str:
        return self.replace("-", " ")


BUDGETS = {
    Horizon.IMMEDIATE: timedelta(hours=4),
    Horizon.SHORT: timedelta(days=1),
    Horizon.MEDIUM: timedelta(days=7),
    Horizon.LONG: timedelta(days=30),
    Horizon.ASPIRATIONAL: timedelta(days=365),
}
_HALF_URGENT = timedelta(days=7)  # the time left at urgency 0.5, with no horizon


def read_time(given: Any) -> datetime:
    """ISO 8601 only, since 01/02 is ambiguous. A time with no zone is in UTC."""
    try:
        time = given if isinstance(given, datetime) else datetime.fromisoformat(given.strip())
    except (ValueError, AttributeError):
        raise ValueError("should be a time such as 2027-03-31 or 2027-03-31T17:00+01:00") from None
    if not 1900 <= time.year < 3000:
        raise ValueError("should be between the years 1900 and 2999")
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


Time = Annotated[datetime, BeforeValidator(read_time)]
Id = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Prose = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_DESCRIPTION)
]
Share = Annotated[float, Field(ge=0, le=1, allow_inf_nan=False)]
Feeling = Annotated[float, Field(ge=-1, le=1, allow_inf_nan=False)]
Inheritable = Literal["deadline", "horizon", "urgency"]


class WrittenGoal(Value):
    """What a file or a request may say of a goal."""

    id: Id
    description: Prose
    status: GoalStatus = GoalStatus.ACTIVE
    horizon: Horizon | None = None  # None unless someone chose one
    origin: Origin = Origin.CONVERSATION
    resolution: Resolution = Resolution.LOW
    urgency: Share = 0  # a floor under what the deadline gives
    feasibility: Share = 0.5
    deadline: Time | None = None
    derived: bool = False  # if not, it is a person's, and sleep never removes it
    visited: Time | None = None  # when it was last edited or worked on
    pleasure: Feeling = 0
    arousal: Feeling = 0
    dominance: Feeling = 0


class ExportedGoal(WrittenGoal):
    """With what else a file must hold for the goal to behave as it did."""

    status_since: Time | None = None
    inherited: tuple[Inheritable, ...] = ()  # the fields in which it follows its parents
    own_status: GoalStatus | None = None  # to return to, while it has the status of its parents
    place: tuple[FiniteFloat, FiniteFloat] | None = None  # on the canvas; no part of its meaning


class Goal(ExportedGoal):
    waited: bool = False  # blocked by a link, so freed when the link goes
    worked_on: Time | None = None  # its latest experience, or that of a sub-goal
    aliases: tuple[str, ...] = ()  # the ids of goals that were merged into it
    evidence: tuple[str, ...] = ()  # the experiences from which it was recognized
    pressure: float = 0  # its urgency when it was last appraised
    importance: float = 0
    priority: float = 0  # 0 unless it is active
    avoided: bool = False

    @property
    def is_open(self) -> bool:
        return self.status not in (GoalStatus.COMPLETED, GoalStatus.ABANDONED)

    @property
    def is_recognized(self) -> bool:
        return bool(self.evidence) or (self.derived and self.origin is Origin.EXPERIENCE)

    @property
    def valence(self) -> float:
        return (self.pleasure + self.dominance + 2) / 4

    @property
    def terms(self) -> dict[str, float]:
        """What an active goal's priority is the sum of."""
        return {
            "urgency": 0.3 * self.pressure,
            "feasibility": 0.2 * self.feasibility,
            "valence": 0.2 * self.valence,
            "importance": 0.3 * self.importance,
        }

    def horizon_at(self, now: datetime) -> Horizon:
        """If it has none, the shortest whose budget reaches its deadline. Urgency ignores that."""
        if self.horizon or not self.deadline:
            return self.horizon or Horizon.MEDIUM
        left = self.deadline - now
        return next((h for h, budget in BUDGETS.items() if left <= budget), Horizon.ASPIRATIONAL)

    def deadline_urgency(self, now: datetime) -> float:
        if not self.deadline:
            return 0
        left = max(self.deadline - now, timedelta(0))
        if self.horizon:
            return round(max(0, 1 - left / BUDGETS[self.horizon]), 6)
        return round(1 / (1 + left / _HALF_URGENT), 6)

    def is_deadline_in_view(self, now: datetime) -> bool:
        return self.deadline is not None and self.deadline - now < BUDGETS[self.horizon_at(now)]

    def urgency_at(self, now: datetime) -> float:
        return max(self.urgency, self.deadline_urgency(now))


class GoalLink(Value):
    source: Id
    target: Id
    type: LinkType


class Merge(Value):
    """All that is needed to part two goals again."""

    kept: str
    dropped: Goal
    removed: tuple[GoalLink, ...]
    added: tuple[GoalLink, ...]
    kept_deadline: Time | None
    kept_urgency: Share
    kept_inherited: tuple[Inheritable, ...] = ()


class GoalGraph(Value):
    """Its links join goals that it has, and close no forbidden cycle: the editor sees to that."""

    goals: tuple[Goal, ...] = ()
    links: tuple[GoalLink, ...] = ()
    merges: tuple[Merge, ...] = ()
    dismissed: tuple[str, ...] = ()  # the keys of suggestions that a person has answered
    recognized_from: str = ""  # a digest of the experiences that the recognizer last read

    @cached_property
    def by_id(self) -> dict[str, Goal]:
        return {goal.id: goal for goal in self.goals}

    @cached_property
    def ranking(self) -> list[Goal]:
        """The active goals, most pressing first. Of equals, the one that is due first."""
        active = (goal for goal in self.goals if goal.status is GoalStatus.ACTIVE)
        return sorted(active, key=lambda goal: (-goal.priority, goal.deadline or _NEVER))


class WrittenExperience(Value):
    """What a file or a request may say of something that happened."""

    id: Id
    text: Prose
    time: Time
    outcome: Share | None = None  # below one half is a setback
    goals: tuple[Id, ...] = Field(default=(), max_length=100)  # if none, it links by its words
    related: tuple[Id, ...] = Field(default=(), max_length=100)  # other experiences


class Experience(WrittenExperience):
    """A finished run, or a text that was posted."""

    is_run: bool = False  # so its text is a customer's
    private: bool = False  # it moves affect, but its text reaches no agent
