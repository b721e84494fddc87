"""What autopilot may do, and where it stands."""

from dataclasses import dataclass, field
from datetime import timedelta

from pydantic import Field

from cairn.evolution.plan import RefinerKind
from cairn.records.experiments import MOST_RUNS
from cairn.values import Value

BUDGET_PERIOD = timedelta(days=30)


class AutopilotSettings(Value):
    new_runs: int = Field(default=200, ge=20, le=1_000_000)  # with outcomes, before each cycle
    share: float = Field(default=0.1, ge=0.01, le=0.5)
    cycles: int = Field(default=4, ge=1, le=100)  # in the budget's period
    max_runs: int | None = Field(default=None, ge=20, le=MOST_RUNS)  # of one experiment
    refiner: RefinerKind = RefinerKind.STATISTICAL


@dataclass(frozen=True, kw_only=True)
class AutopilotStatus:
    is_on: bool = False
    settings: AutopilotSettings = field(default_factory=AutopilotSettings)
    doing: str = "Autopilot is off."
    last_cycle: str = ""  # how it ended
    evolution_id: int | None = None  # of the cycle under way, as is the next
    experiment_id: int | None = None
