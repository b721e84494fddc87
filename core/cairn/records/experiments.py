"""Experiments, without their runs."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from pydantic import Field

from cairn.gate.evidence import Evidence
from cairn.values import Value

MOST_RUNS = 200_000


class ExperimentState(StrEnum):
    RUNNING = "running"
    BETTER = "better"
    WORSE = "worse"
    INCONCLUSIVE = "inconclusive"
    STOPPED = "stopped"


class Limits(Value, extra="forbid"):
    max_runs: int | None = Field(default=None, ge=20, le=MOST_RUNS)  # None: enough for 5 points
    max_days: float = Field(default=30, gt=0, le=365)
    wait_hours: float = Field(default=24, gt=0, le=24 * 90)  # from a run's start to its outcome


@dataclass(frozen=True, kw_only=True)
class ExperimentSummary:
    id: int
    created_at: datetime
    proposal_id: int
    author: str
    state: ExperimentState
    evidence: Evidence
    share: float
    max_runs: int
    until: datetime
    wait_hours: float
    is_full: bool  # it has reached a limit, and takes no more runs
    ended_at: datetime | None
    reason: str  # why it ended

    @property
    def is_running(self) -> bool:
        return self.state is ExperimentState.RUNNING
