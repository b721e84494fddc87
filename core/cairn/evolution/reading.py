"""A validation in plain words."""

from cairn.evolution.contest import Standing
from cairn.evolution.gate import CONFIDENCE, Estimate, Verdict
from cairn.evolution.validation import Evidence, Validation
from cairn.text import count, listed, shorten

EVIDENCE_MEANINGS = {
    Evidence.REPLAY: "Replay measures fit to recorded runs, not how an agent would do.",
    Evidence.SIMULATED: "Simulated: a scripted agent in a sandbox, not a real one.",
    Evidence.LIVE: "Live: the agent ran each task under both graphs.",
}
_VERDICTS = {Verdict.BETTER: "Better", Verdict.WORSE: "Worse", Verdict.INCONCLUSIVE: "Inconclusive"}


def headline(validation: Validation) -> str:
    if not validation.measurable:
        return f"Not measurable: {validation.evidence} cannot score a change of wording."
    if validation.must_pass.broken:
        return f"It breaks {must_pass_tasks(validation.must_pass.broken)}."
    verdict = _VERDICTS[Verdict.INCONCLUSIVE if _is_in_doubt(validation) else validation.verdict]
    if validation.by_published_rule:
        verdict += " by the paper's rule"
    words = (
        f"{verdict}: helped on {len(validation.helped)} and hurt on "
        f"{len(validation.hurt)} of {count(validation.comparison.n, 'held-out task')}."
    )
    if any(validation.missing):
        base, candidate = validation.missing
        words += (
            f" The agent gave no score in {count(candidate, 'run')} with it and {base} without."
        )
    if validation.must_pass.unknown:
        words += f" No score for {must_pass_tasks(validation.must_pass.unknown)}."
    return words


def _is_in_doubt(validation: Validation) -> bool:
    return validation.is_incomplete and validation.verdict is Verdict.BETTER


def must_pass_tasks(names: tuple[str, ...]) -> str:
    shown = [f"“{shorten(name, 60)}”" for name in names[:3]]
    more = [f"{len(names) - 3:,} more"] if names[3:] else []
    return f"the must-pass task{'s' if names[1:] else ''} {listed([*shown, *more])}"


def figures(validation: Validation) -> str:
    if validation.must_pass.broken:
        return f"No other task was run ({validation.evidence})."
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


def standing(side: Standing) -> str:
    missing = f", {count(side.missing, 'run')} with no score" if side.missing else ""
    return (
        f"{side.name}: {points(side.score)}, {side.steps:.1f} steps and {side.tokens:,.0f} "
        f"tokens a run{missing} ({side.evidence})"
    )
