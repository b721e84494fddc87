"""A validation in plain words."""

from cairn.gate.statistics import Comparison, Estimate, Verdict
from cairn.gate.validation import Difference, Validation
from cairn.gate.variants import VariantResult
from cairn.guidance.effects import UNLIKE
from cairn.runs.rates import CONFIDENCE
from cairn.text import count, listed, shorten

_VERDICTS = {Verdict.BETTER: "Better", Verdict.WORSE: "Worse", Verdict.INCONCLUSIVE: "Inconclusive"}
FIT_WORDS = {
    Verdict.BETTER: "It fits the logs better.",
    Verdict.WORSE: "It fits the logs less well.",
    Verdict.INCONCLUSIVE: "Its fit is not clearly different.",
}


def summary(validation: Validation) -> str:
    return f"{headline(validation)} {figures(validation)}".strip()


def headline(validation: Validation) -> str:
    if validation.abstained:
        return f"Not measurable: {validation.evidence} evidence cannot judge a change of wording."
    if validation.must_pass.broken:
        return f"It breaks {must_pass_tasks(validation.must_pass.broken)}."
    if not validation.evidence.kind.is_held_out:
        return _effect_on_real_runs(validation)
    if validation.rules and not validation.differing:
        return validation.rules.sentence
    if validation.fit:
        said = f"{_effect_in_logs(validation)} {FIT_WORDS[validation.fit.verdict]}"
        return f"{validation.rules.sentence} {said}" if validation.rules else said
    verdict = _VERDICTS[Verdict.INCONCLUSIVE if _is_in_doubt(validation) else validation.verdict]
    if validation.by_published_rule:
        verdict += " by the paper's rule"
    words = (
        f"{verdict}: helped on {len(validation.scored_higher)} and hurt on "
        f"{len(validation.scored_lower)} of {count(validation.comparison.n, 'held-out task')}."
    )
    if any(validation.missing):
        base, candidate = validation.missing
        words += (
            f" The agent gave no score in {count(candidate, 'run')} with it and {base} without."
        )
    if validation.must_pass.unknown:
        words += f" No score for {must_pass_tasks(validation.must_pass.unknown)}."
    return words


def _effect_on_real_runs(validation: Validation) -> str:
    if validation.verdict is Verdict.WORSE and validation.comparison.interval[1] >= 0:
        without, with_it = validation.missing
        return (
            f"Worse: {with_it:,} of {count(with_it + validation.candidate.n, 'run')} that got it "
            f"never had an outcome, against {without:,} of {without + validation.base.n:,} others."
        )
    if not validation.measurable:
        return "Inconclusive: too few runs got an outcome."
    return {
        Verdict.BETTER: "Better: runs that got it ended better than those on the live version.",
        Verdict.WORSE: "Worse: runs that got it ended worse than those on the live version.",
        Verdict.INCONCLUSIVE: "Inconclusive: runs that got it did not clearly end better or worse.",
    }[validation.verdict]


def _effect_in_logs(validation: Validation) -> str:
    if validation.differing is None:
        return "Its effect on outcomes was not estimated."
    if not validation.differing:
        return "No effect to measure: it changes no first suggestion in the held-out runs."
    if not validation.measurable:
        return "Effect not measurable: too few comparable runs went both ways."
    return {
        Verdict.BETTER: "Better: held-out runs that did as it advises ended better.",
        Verdict.WORSE: "Worse: held-out runs that did as it advises ended worse.",
        Verdict.INCONCLUSIVE: "Inconclusive: held-out runs show no clear effect on outcomes.",
    }[validation.verdict]


def difference(found: Difference) -> str:
    """It names the step that each rate is of, since "with it" could be read as either."""
    step, other, counts = found.candidate, found.base, found.counts
    if step:
        change = f"advises “{step}”" + (f" in place of “{other}”" if other else "")
    else:
        change, step, counts = f"no longer advises “{other}”", other, counts.swapped()
    return (
        f"After “{found.place}” it {change}. Of {count(counts.runs, 'held-out run')} that took "
        f"“{step}” there, {counts.successes / counts.runs:.0%} succeeded. Of "
        f"{counts.other_runs:,} that did not, {counts.other_successes / counts.other_runs:.0%} did."
    ) + f" {UNLIKE}" * counts.are_unlike


def _is_in_doubt(validation: Validation) -> bool:
    return validation.is_incomplete and validation.verdict is Verdict.BETTER


def must_pass_tasks(names: tuple[str, ...]) -> str:
    shown = [f"“{shorten(name, 60)}”" for name in names[:3]]
    more = [f"{len(names) - 3:,} more"] if names[3:] else []
    return f"the must-pass task{'s' if names[1:] else ''} {listed([*shown, *more])}"


def figures(validation: Validation) -> str:
    evidence = validation.evidence
    tasks = count(validation.comparison.n, "task" if evidence.kind.is_held_out else "run")
    if validation.abstained or not (validation.measurable or evidence.kind.is_held_out):
        return ""
    if validation.must_pass.broken:
        return f"No other task was run ({evidence})."
    if not validation.fit:
        labelled = of_which(validation.model_labelled)
        return f"{gain(validation.comparison)} ({evidence}, {tasks}{labelled})."
    if validation.rules and not validation.differing and not validation.fit.gain:
        return f"Warnings on recorded runs ({evidence}). No agent was there to heed them."
    fit = f"Fit: {gain(validation.fit)} ({evidence}, {count(validation.fit.n, 'task')})."
    if validation.model_labelled:
        fit += f" Model-labelled: {count(validation.model_labelled, 'outcome')}."
    if not validation.measurable:
        return fit
    return f"Effect: {gain(validation.comparison)} ({evidence}, {tasks}). {fit}"


def of_which(model_labelled: int) -> str:
    return f", {model_labelled:,} of them model-labelled" * bool(model_labelled)


def effect_on_test(effect: Comparison | None) -> str:
    if effect is None:
        return "The effect on outcomes could not be measured on the test tasks."
    return f"Effect on outcomes: {gain(effect)} ({count(effect.n, 'test task')})."


def gain(comparison: Comparison) -> str:
    low, high = comparison.interval
    return (
        f"{round(comparison.gain * 100, 1) + 0.0:+.1f} points, "  # adding 0.0 turns -0.0 into 0.0
        f"{round(comparison.confidence * 100, 1):g}% interval "
        f"{low * 100:+.1f} to {high * 100:+.1f}"
    )


def points(estimate: Estimate) -> str:
    low, high = estimate.interval
    return (
        f"{estimate.mean * 100:.1f} ({CONFIDENCE:.0%} interval {low * 100:.1f} to "
        f"{high * 100:.1f}, {count(estimate.n, 'task')})"
    )


def variant_result(side: VariantResult) -> str:
    missing = f", {count(side.missing, 'run')} with no score" if side.missing else ""
    return (
        f"{side.name}: {points(side.score)}, {side.steps:.1f} steps and {side.tokens:,.0f} "
        f"tokens a run{missing} ({side.evidence})"
    )
