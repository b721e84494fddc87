"""An evolution without its rounds, and a comparison."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from cairn.evolution.plan import Plan
from cairn.evolution.refiner import Idea, Replies
from cairn.gate.evidence import Evidence
from cairn.gate.statistics import Comparison, Estimate
from cairn.gate.variants import ComparisonPlan, VariantResult


class Progress(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    FAILED = "failed"


@dataclass(frozen=True, kw_only=True)
class EvolutionSummary:
    id: int
    project_id: int
    created_at: datetime
    job_id: str
    author: str
    most_rounds: int
    auto_approve: bool
    evidence: Evidence
    plan: Plan
    progress: Progress
    note: str  # what it is doing, or why it ended
    repeats: int
    replies: Replies
    pending: Idea | None
    start_score: Estimate | None
    test_before: Estimate | None
    test_after: Estimate | None
    test_effect: Comparison | None

    @property
    def is_running(self) -> bool:
        return self.progress is Progress.RUNNING


@dataclass(frozen=True, kw_only=True)
class ComparisonRecord:
    id: int
    created_at: datetime
    author: str
    plan: ComparisonPlan
    results: tuple[VariantResult, ...] | None  # None until it has finished
