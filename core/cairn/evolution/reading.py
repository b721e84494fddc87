"""A validation in plain words."""

from cairn.evolution.gate import CONFIDENCE, Estimate, Verdict
from cairn.evolution.validation import Validation
from cairn.text import count

_VERDICTS = {Verdict.BETTER: "Better", Verdict.WORSE: "Worse", Verdict.INCONCLUSIVE: "Inconclusive"}


def headline(validation: Validation) -> str:
    if not validation.measurable:
        return f"Not measurable: {validation.evidence} cannot score a change of wording."
    return (
        f"{_VERDICTS[validation.verdict]}: helped on {len(validation.helped)} and hurt on "
        f"{len(validation.hurt)} of {count(validation.comparison.n, 'held-out task')}."
    )


def figures(validation: Validation) -> str:
    low, high = validation.comparison.interval
    return (
        f"{validation.comparison.gain * 100:+.1f} points, {CONFIDENCE:.0%} interval "
        f"{low * 100:+.1f} to {high * 100:+.1f} ({validation.evidence}, "
        f"{count(validation.comparison.n, 'task')})."
    )


def points(estimate: Estimate) -> str:
    low, high = estimate.interval
    return (
        f"{estimate.mean * 100:.1f} ({CONFIDENCE:.0%} interval {low * 100:.1f} to "
        f"{high * 100:.1f}, {count(estimate.n, 'task')})"
    )
