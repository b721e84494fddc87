"""What follows from a validation. All of the gate's policy is here."""

from dataclasses import dataclass
from enum import StrEnum

from cairn.gate.statistics import ERROR_SHARE_OF_A_LOSS, LARGE_LOSS, Verdict, compare_all
from cairn.gate.validation import Validation
from cairn.graph.edits import diff
from cairn.graph.model import Graph
from cairn.graph.ownership import drops_a_safeguard, overruled


class GateOutcome(StrEnum):
    PASSED = "passed"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class GateDecision:
    outcome: GateOutcome
    why: str = ""  # where the verdict alone does not say
    closes: bool = False  # the proposal does not wait for a reviewer
    carries: bool = False  # it is gated again together with the next round
    is_challenge: bool = False  # only a reviewer's reason can make it live


def decide(
    base: Graph,
    candidate: Graph,
    validation: Validation,
    *,
    by_person: bool = False,
    in_a_round: bool = True,
) -> GateDecision:
    """`by_person` if a person wrote any of it; `in_a_round` if it comes straight from a refiner."""
    kind, against = validation.evidence.kind, tuple(overruled(base, candidate))
    if by_person:  # their renaming or rewording takes no step away, so it holds nothing back
        against = tuple(each for each in against if each.how != "changes")
    is_better = validation.verdict is Verdict.BETTER and not validation.is_incomplete
    needs_a_person = not by_person and (
        (bool(against) and not kind.is_controlled) or drops_a_safeguard(base, candidate)
    )

    def decision(outcome: GateOutcome, why: str = "", **more: bool) -> GateDecision:
        return GateDecision(outcome, why, is_challenge=needs_a_person, **more)

    if validation.verdict is Verdict.WORSE or validation.must_pass.broken:
        # A person's edit may add the very step that agents skip, for a reason that no log shows.
        return decision(GateOutcome.REJECTED, closes=kind.is_controlled or in_a_round)
    if against and not by_person and not kind.is_controlled:
        if is_better:
            why = "It overrules a person, and logs can hide a common cause, so a reviewer decides."
            return decision(GateOutcome.INCONCLUSIVE, why)
        why = "It overrules a person, and held-out runs show no clearly better outcomes."
        return decision(GateOutcome.INCONCLUSIVE, why, closes=in_a_round)
    if needs_a_person:
        why = "It drops a safeguard of a high-risk step, so a reviewer decides."
        return decision(GateOutcome.INCONCLUSIVE, why)
    if (rules := validation.rules) and (rules.does_harm or rules.verdict is Verdict.WORSE):
        why = "Its rules would have done more harm than good on the held-out runs."
        if by_person:  # agents may break a new rule in every run, and still be wrong
            why = "Good runs go against this change of rules, so a reviewer decides."
        elif rules.verdict is Verdict.WORSE:
            return decision(GateOutcome.REJECTED, why, closes=in_a_round)
        return decision(GateOutcome.INCONCLUSIVE, why)
    if is_better:
        return decision(GateOutcome.PASSED)
    if against:
        shows_nothing = not validation.abstained and validation.comparison.gain <= 0
        why = "Only better outcomes overrule what people drew."
        return decision(GateOutcome.INCONCLUSIVE, why, closes=in_a_round and shows_nothing)
    if validation.abstained or validation.is_incomplete:
        return decision(GateOutcome.INCONCLUSIVE)
    return _for_want_of_a_gain(base, candidate, validation)


def _for_want_of_a_gain(base: Graph, candidate: Graph, validation: Validation) -> GateDecision:
    fit, outcomes = validation.fit, validation.comparison
    if validation.may_harm:
        why = "Fit cannot pass it, since the outcomes do not rule out harm."
        is_moot = fit is None or fit.verdict is not Verdict.BETTER
        return GateDecision(GateOutcome.INCONCLUSIVE, "" if is_moot else why)
    if fit and fit.verdict is Verdict.BETTER:
        why = "It passes because it fits the logs better, and no outcome speaks against it."
        return GateDecision(GateOutcome.PASSED, why)
    if (
        fit
        and validation.rules
        and validation.rules.verdict is Verdict.BETTER
        and (fit.gain >= 0 or all(edit.kind == "rule" for edit in diff(base, candidate)))
    ):
        why = "It passes because its warnings tell held-out mistakes from good calls and runs."
        return GateDecision(GateOutcome.PASSED, why)
    measures = [outcomes, fit] if fit else [outcomes]
    is_no_worse = all(each.interval[0] >= -validation.evidence.kind.margin for each in measures)
    if is_no_worse and all(edit.action == "remove" for edit in diff(base, candidate)):
        why = "It passes because it is simpler, and shown to be no worse."
        return GateDecision(GateOutcome.PASSED, why)
    carries = fit.gain >= 0 if fit else outcomes.gain >= 0 and _rules_out_a_large_loss(validation)
    return GateDecision(GateOutcome.INCONCLUSIVE, carries=carries)


def _rules_out_a_large_loss(validation: Validation) -> bool:
    """What is carried goes live with a later edit, whose gain could hide its harm."""
    error_rate = ERROR_SHARE_OF_A_LOSS * (1 - validation.comparison.confidence) / 2
    pairs = [(task.base, task.candidate) for task in validation.tasks]
    return compare_all(pairs, error_rate).interval[0] > -LARGE_LOSS
