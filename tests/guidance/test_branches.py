"""An expert's rare branch, among logs that never take it."""

import pytest

from cairn.analysis.fitting import fit_snapshot
from cairn.graph.edits import apply, update
from cairn.graph.rules import State
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Step
from tests.builders import as_training, claim_runs, graph, step, training

CLAIMS = (
    "start>open_case>verify_identity>assess>pay_out>close_case>end",
    "assess>escalate>close_case",
    "pay_out needs verify_identity",
)
FRAUD, IN_ORDER = '{"fraud": "suspected"}', '{"claim": "in order"}'


def advisor(*more, runs=300, test=None):
    drawn = graph(*CLAIMS, *more)
    edge = next(edge for edge in drawn.edges_from("assess") if edge.target == "escalate")
    drawn = apply(drawn, [update(edge, condition="fraud is suspected", test=test)])
    return Advisor(drawn, fit_snapshot(drawn, as_training(claim_runs(runs))))


def order(given, result, before="open_case verify_identity", task="Settle claim 7"):
    steps = [*map(step, before.split()), Step(tool="assess", result=result)]
    run = AdviceSession(given, task, steps)
    tools = [each.tool for each in run.advise().next]
    assert tools == [each.option.key for each in run.ranked()]  # replay judges the same order
    return tools


@pytest.mark.parametrize("test", [None, State(field="fraud", values=["suspected"])])
def test_habit_does_not_outrank_a_condition_that_holds(test):
    given = advisor(test=test)
    assert order(given, FRAUD) == ["escalate", "pay_out"]
    assert order(given, IN_ORDER) == ["pay_out", "escalate"]


def test_a_usual_step_that_was_drawn_just_before_the_branch_may_come_first():
    assert order(advisor("pay_out>escalate"), FRAUD) == ["pay_out", "escalate"]


def test_a_look_up_before_one_of_two_branches_that_hold_may_come_first():
    drawn = graph("start>order>refund>end", "order>exchange>end", "order>stock>exchange")
    branches = [edge for edge in drawn.edges_from("order") if edge.target != "stock"]
    drawn = apply(drawn, [update(edge, condition="it is delivered") for edge in branches])
    given = Advisor(drawn, fit_snapshot(drawn, training(("order stock exchange", 1.0, 300))))
    run = AdviceSession(given, "", [Step(tool="order", result="It is delivered.")])
    assert run.advise().next[0].tool == "stock"


@pytest.mark.parametrize("runs", [0, 300])
def test_asking_for_the_usual_step_does_not_get_round_the_branch(runs):
    given = advisor(runs=runs)
    assert order(given, FRAUD, task="Please pay out") == ["escalate", "pay_out"]
    assert order(given, IN_ORDER, task="Please pay out") == ["pay_out", "escalate"]


@pytest.mark.parametrize("runs", [0, 300])
def test_a_skipped_prerequisite_takes_the_place_of_the_step_that_waits(runs):
    given = advisor(runs=runs)
    assert order(given, IN_ORDER, "open_case") == ["verify_identity", "escalate", "pay_out"]
    assert order(given, FRAUD, "open_case") == ["escalate", "verify_identity", "pay_out"]


@pytest.mark.parametrize("runs", [0, 300])
def test_the_prerequisite_of_a_branch_leads_only_when_the_branch_does(runs):
    given = advisor("escalate needs call_manager", runs=runs)
    assert order(given, FRAUD)[0] == "call_manager"
    assert order(given, IN_ORDER)[0] == "pay_out"
