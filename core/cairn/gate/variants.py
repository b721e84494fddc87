"""Versions, guidance arms and solver models, side by side on the same held-out tasks."""

from collections.abc import Sequence
from statistics import fmean

from cairn.agents.agent import Attempt
from cairn.gate.evidence import Evidence
from cairn.gate.statistics import Comparison, Estimate, compare_all, estimate_of_runs
from cairn.guidance.settings import Arm
from cairn.runs.model import Split
from cairn.values import Value


class Variant(Value):
    version: int  # its number
    arm: Arm = Arm.LOCAL_TEMPLATE
    model: str = ""  # on the solver's server; empty for the project's own agent

    def __str__(self) -> str:
        version = "" if self.arm in (Arm.NONE, Arm.RECALL) else f"Version {self.version}"
        return " · ".join(filter(None, [version, self.arm.label, self.model]))


class ComparisonPlan(Value):
    entrants: tuple[Variant, ...]
    split: Split
    tasks: int


class VariantResult(Value):
    """Its figures are over the tasks on which every variant got a score."""

    name: str
    evidence: Evidence
    score: Estimate
    against_first: Comparison
    successes: int
    steps: float  # a run
    tokens: float  # a run
    missing: int


def variant_results(
    sides: Sequence[tuple[str, Evidence]],
    rows: Sequence[Sequence[Attempt]],
    success_mark: float = 1,
) -> tuple[VariantResult, ...]:
    """`rows` has one attempt of each side for each task."""
    whole = [row for row in rows if all(attempt.score is not None for attempt in row)]
    scores = [[row[side].score or 0.0 for row in whole] for side in range(len(sides))]
    return tuple(
        VariantResult(
            name=name,
            evidence=evidence,
            score=estimate_of_runs(scores[side]),
            against_first=compare_all(list(zip(scores[0], scores[side], strict=True))),
            successes=sum(score >= success_mark for score in scores[side]),
            steps=fmean([row[side].steps for row in whole] or [0]),
            tokens=fmean([row[side].tokens for row in whole] or [0]),
            missing=sum(row[side].score is None for row in rows),
        )
        for side, (name, evidence) in enumerate(sides)
    )
