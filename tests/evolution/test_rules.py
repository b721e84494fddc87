import random

import pytest

from cairn.analysis.rules.mining import mine_rules
from cairn.analysis.rules.vocabulary import Vocabulary
from cairn.errors import CairnError
from cairn.evolution.binding import DrawnSteps
from cairn.evolution.by_model.reply import RefinerReply, edits_of
from cairn.evolution.induction import induce
from cairn.evolution.memory import RejectionMemory
from cairn.evolution.relearning import relearn
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.gate.decision import GateOutcome, decide
from cairn.gate.replay import replay
from cairn.gate.verdict_text import headline
from cairn.graph.edits import add, apply, remove
from cairn.graph.ownership import apply_learned
from cairn.graph.rules import Rule, State
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Run
from tests.builders import as_training, learned
from tests.orders import call, order_runs

SHOP = learned("start>get_order>refund>notify>end")
DELIVERED = Rule.of(State(argument="order_id", field="status", values=["delivered"]), "refund")
EXPRESS = Rule.of(State(argument="order_id", field="shipping", values=["express"]), "refund")
TRAINING = as_training(order_runs())


def sentences(runs):
    return {record.rule.sentence for record in mine_rules(as_training(runs))}


def test_planted_rules_are_found_among_noise_and_no_others():
    assert sentences(order_runs(400, mistakes=("state", "source", "amount", "duty"))) == {
        DELIVERED.sentence,
        "Use refund only if its card_id has come up in a result.",
        "Use refund only if its amount is at most 500.",
        "After refund, use notify before finishing.",
    }


def test_failures_by_chance_seldom_give_a_rule():
    found = [sentences(order_runs(80, seed, mistakes=(), noise=0.3)) for seed in range(20)]
    assert sum(map(bool, found)) <= 2


def test_rules_on_calls_need_no_outcomes():
    unscored = [run.model_copy(update={"score": None}) for run in order_runs()]
    assert sentences(unscored) == {DELIVERED.sentence}


def test_a_fault_that_good_runs_see_mended_becomes_a_duty():
    def one(n, chance=random.Random(0)):  # noqa: B008
        steps = [call("check", "Signal: good\nRoaming: " + ("no" if n % 2 else "yes"))]
        forgets = n % 2 and chance.random() < 0.4
        steps += [call("enable_roaming", "Done")] * (n % 2 and not forgets)
        return Run(steps=steps, task_id=str(n), score=float(not forgets))

    assert sentences(map(one, range(80))) == {
        "After check shows “Roaming: no”, use enable_roaming before finishing."
    }


@pytest.mark.parametrize("field", ["owner", "label", "customer_name", "Zelda Quist"])
def test_no_customer_s_value_becomes_part_of_a_rule(field):
    def one(n):
        name = "Zelda Quist" if n % 3 else "Yusuf Okoro"
        found = {
            "order_id": n,
            "customer_name": name,
            field: name if field[0] != "Z" else n % 3 > 0,
        }
        steps = [call("get", found, order_id=n), call("pay", ok=n % 3 > 0, order_id=n, to=name)]
        return Run(steps=steps, task_id=str(n), score=float(n % 3 > 0))

    said = " ".join(sentences(map(one, range(60)))).casefold()
    assert "zelda" not in said and "okoro" not in said


def test_induction_learns_rules_and_relearning_keeps_a_person_s():
    induced = induce(TRAINING)
    assert induced.rules == (DELIVERED,) and DELIVERED.key in induced.learned
    assert relearn(apply(induced, [add(EXPRESS)]), TRAINING).rules == (DELIVERED, EXPRESS)
    assert relearn(apply_learned(induced, [add(EXPRESS)]), TRAINING).rules == (DELIVERED,)


def test_a_rule_is_kept_when_agents_have_stopped_making_its_mistake():
    heeding = as_training(order_runs(mistakes=()))
    assert relearn(induce(TRAINING), heeding).rules == (DELIVERED,)


def rule_edits(graph):
    ideas = StatisticalRefiner().propose(graph, TRAINING, RejectionMemory(graph))
    return {edit for idea in ideas for edit in map(str, idea.edits) if "kind='rule'" in edit}


def test_the_refiner_adds_rules_and_drops_only_learned_ones():
    assert rule_edits(apply(SHOP, [add(EXPRESS)])) == {str(add(DELIVERED))}
    both = apply_learned(SHOP, [add(DELIVERED), add(EXPRESS)])
    assert rule_edits(both) == {str(remove(EXPRESS))}


def gated(base, edit, by_person=False):
    candidate = (apply if by_person else apply_learned)(base, [edit])
    validation = replay(order_runs(60, seed=1), Advisor(base), Advisor(candidate))
    return validation, decide(
        base, candidate, validation, by_person=by_person, in_a_round=not by_person
    )


def test_replay_passes_a_rule_that_catches_failing_calls():
    validation, decision = gated(SHOP, add(DELIVERED))
    held_out = order_runs(60, seed=1)
    wrong = sum("delivered" not in run.steps[0].result for run in held_out)
    good = sum(run.score == 1 for run in held_out)
    assert decision.outcome is GateOutcome.PASSED
    assert headline(validation) == (
        f"In 60 held-out tasks, it would have caught {wrong} failing calls, "
        f"and bothered 0 of {good} good calls."
    )


def test_replay_rejects_a_refiner_s_rule_that_bothers_but_never_a_person_s():
    assert gated(SHOP, add(EXPRESS))[1].outcome is GateOutcome.REJECTED
    decision = gated(SHOP, add(EXPRESS), by_person=True)[1]
    assert decision.outcome is GateOutcome.INCONCLUSIVE and not decision.closes


def test_replay_judges_the_removal_of_a_rule():
    both = apply_learned(SHOP, [add(DELIVERED), add(EXPRESS)])
    assert gated(both, remove(EXPRESS))[1].outcome is GateOutcome.PASSED
    assert gated(both, remove(DELIVERED))[1].outcome is GateOutcome.REJECTED
    assert gated(apply(SHOP, [add(EXPRESS)]), remove(EXPRESS))[1].outcome is not GateOutcome.PASSED


def by_model(**fields):
    rule = {"kind": "state", "tool": "refund", "argument": "order_id", "field": "status"} | fields
    reply = RefinerReply(rationale="", edits=[], rules=[rule])
    words = Vocabulary(TRAINING.runs, TRAINING.customers)
    return edits_of(reply, SHOP, set(), lambda: words, DrawnSteps(SHOP, TRAINING.runs))


def test_a_model_proposes_a_rule():
    assert by_model(values=["Delivered"]) == [add(DELIVERED)]


@pytest.mark.parametrize(
    "fields",
    [
        {"values": ["lost"]},
        {"values": []},
        {"field": "customer_name", "values": ["Zelda Quist"]},
        {"kind": "at_most", "argument": "amount", "limit": 412.35},
        {"kind": "duty", "other": "teleport"},
    ],
)
def test_a_model_s_rule_names_only_what_runs_show_and_is_nobody_s(fields):
    with pytest.raises(CairnError):
        by_model(**fields)
