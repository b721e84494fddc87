import pytest

from benchmarks import evolution_errors
from cairn.gate.decision import decide
from cairn.gate.evidence import Evidence
from cairn.gate.statistics import Comparison, estimate
from cairn.gate.validation import TaskScores, Validation
from cairn.graph.edits import apply, update
from cairn.graph.ownership import all_learned
from tests.builders import graph

DRAWN = graph("start>open>verify>pay>end", "pay needs verify")
WAY_ROUND = graph("start>open>verify>pay>end", "pay needs verify", "open>pay")
WITHOUT_RULE = graph("start>open>verify>pay>end")
LONGER = graph("start>open>verify>pay>end", "pay needs verify", "pay>thank>end")
BETTER, UNCLEAR, TIES, WORSE = (0.1, 0.3), (-0.2, 0.3), (-0.01, 0.01), (-0.3, -0.1)


def validation(evidence, effect, fit=None, **more):
    def compared(interval):
        return interval and Comparison.of(100, sum(interval) / 2, interval, 0.05)

    scores = {"base": estimate([]), "candidate": estimate([]), "tasks": ()}
    return Validation(
        evidence=evidence, comparison=compared(effect), fit=compared(fit), **scores, **more
    )


@pytest.mark.parametrize("candidate", [WAY_ROUND, WITHOUT_RULE])
def test_on_logs_only_a_reviewer_overrules_a_person_and_only_for_better_outcomes(candidate):
    clear = decide(DRAWN, candidate, validation("replay", BETTER, BETTER))
    assert (clear.outcome, clear.is_challenge, clear.closes) == ("inconclusive", True, False)
    for effect in (UNCLEAR, TIES):
        by_fit = decide(DRAWN, candidate, validation("replay", effect, BETTER))
        assert (by_fit.outcome, by_fit.closes, by_fit.carries) == ("inconclusive", True, False)


def test_an_agents_better_outcomes_overrule_a_person_and_its_ties_do_not():
    assert decide(DRAWN, WITHOUT_RULE, validation("live", BETTER)).outcome == "passed"
    tied = decide(DRAWN, WITHOUT_RULE, validation("live", TIES))
    assert (tied.outcome, tied.carries) == ("inconclusive", False)
    assert decide(all_learned(DRAWN), WITHOUT_RULE, validation("live", TIES)).outcome == "passed"


@pytest.mark.parametrize("evidence", Evidence)
def test_dropping_a_prerequisite_of_a_high_risk_step_always_waits(evidence):
    base, candidate = (
        all_learned(apply(each, [update(each.node_by_id["pay"], high_risk=True)]))
        for each in (DRAWN, WITHOUT_RULE)
    )
    decision = decide(base, candidate, validation(evidence, BETTER))
    assert (decision.outcome, decision.is_challenge) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("evidence", "outcome"),
    [("live", "inconclusive"), ("production", "passed"), ("simulated traffic", "passed")],
)
def test_missing_scores_put_pairs_in_doubt_but_not_an_experiments_win(evidence, outcome):
    assert decide(DRAWN, LONGER, validation(evidence, BETTER, missing=(3, 20))).outcome == outcome


def test_better_fit_passes_unless_outcomes_may_be_harmed():
    assert decide(DRAWN, LONGER, validation("replay", UNCLEAR, BETTER)).outcome == "passed"
    doubted = decide(DRAWN, LONGER, validation("replay", UNCLEAR, BETTER, may_harm=True))
    assert (doubted.outcome, doubted.carries) == ("inconclusive", False)


@pytest.mark.parametrize(("evidence", "closes"), [("replay", False), ("live", True)])
def test_replay_never_rejects_a_persons_edit(evidence, closes):
    decision = decide(DRAWN, LONGER, validation(evidence, WORSE), by_person=True, in_a_round=False)
    assert (decision.outcome, decision.closes) == ("rejected", closes)


def test_what_the_gate_could_not_judge_is_not_carried():
    assert not decide(DRAWN, LONGER, Validation.abstention(Evidence.SIMULATED)).carries


@pytest.mark.parametrize(("ties", "carries"), [(10, False), (60, True)])
def test_an_agents_tie_is_carried_only_if_it_cannot_hide_a_large_loss(ties, carries):
    tasks = [TaskScores(task=str(n), base=1, candidate=1) for n in range(ties)]
    tied = validation("live", UNCLEAR).model_copy(update={"tasks": tasks})
    assert decide(DRAWN, LONGER, tied).carries is carries


def test_eight_rounds_of_useless_edits_share_one_error_rate():
    assert evolution_errors.simulate(evolution_errors.with_an_agent, 0, 120, trials=60)[0] <= 0.05
