"""Writing a rule from menus, reviewing it, and finding where a run broke it."""

import pytest

from cairn.graph.edits import add, apply
from cairn.graph.rules import Duty, Policy, Rule, Shape, Source, State
from cairn.workspace.graphs import drafts, rules
from cairn.workspace.review import proposals
from tests.builders import graph, project_with
from tests.orders import order_runs
from tests.workspace.helpers import propose

SHOP = graph("start>get_order>refund>notify>end")
DELIVERED = Rule.of(State(argument="order_id", field="status", values=["delivered"]), "refund")


@pytest.fixture
def project(user_context):
    project = project_with(user_context, order_runs(150))
    propose(project, SHOP)
    return project


def test_an_expert_writes_a_rule_from_menus_and_the_gate_shows_its_runs(visit, project):
    page = visit("editor")
    page.click("Rules")
    page.click("Write a rule")
    page.set("Before a call of", ["refund"])
    page.set("What it is about", "order_id")
    assert "customer_name" not in page.widget("Field").options
    page.set("Field", "status")
    assert sorted(page.widget("Values").options) == ["cancelled", "delivered", "pending"]
    page.set("Values", ["delivered"])
    page.sees(DELIVERED.sentence, "failing calls, and bothered 0 of", "step 2: Error: refused")
    page.click("Save the rule")
    assert drafts.get(project).graph.rules == (DELIVERED,)

    submitted = drafts.submit(project, "Only delivered orders")
    trial = proposals.get(project, submitted.proposal_id).validation.rules
    page = visit("proposal", proposal=submitted.proposal_id)
    page.sees(trial.sentence, trial.results[0].sentence, "In training runs: It would have caught")
    assert trial.new.failing_calls > 0


@pytest.mark.parametrize(
    "rule",
    [
        DELIVERED,
        Rule.of(State(tool="get_order", field="gift", values=["true"], negated=True), "refund"),
        Rule.of(State(tool="notify", values=["Sent"]), "refund", "unseen_tool"),
        Rule.of(Source(argument="card_id", origin="result", beside="order_id"), "refund"),
        Rule.of(Shape(argument="amount", test="at_most", limit=500), "refund", locked=True),
        Rule.of(Duty(then=["notify"], field="gift", shows="true"), "get_order", guidance="Say so."),
        Rule.of(Policy(text="Be *brief*.")),
    ],
    ids=lambda rule: rule.id,
)
def test_opening_a_rule_and_saving_it_changes_nothing(visit, user_context, rule):
    project = project_with(user_context, order_runs(12))
    propose(project, apply(SHOP, [add(rule)]))
    page = visit("editor")
    page.click("Rules")
    page.click("Edit")
    page.click("Save the rule")
    page.widget("Write a rule")
    assert not drafts.get(project).state.edits


def test_saving_twice_makes_one_rule_and_another_on_its_subject_replaces_nothing(project):
    other = Rule.of(DELIVERED.check.model_copy(update={"negated": True}), "refund")
    for rule in (DELIVERED, DELIVERED, other):
        rules.save(project, rule)
    assert [r.check for r in drafts.get(project).graph.rules] == [DELIVERED.check, other.check]
    rules.delete(project, DELIVERED.id)
    assert len(drafts.change(project, lambda draft: draft.undo()).graph.rules) == 2


def test_a_run_s_page_marks_where_a_rule_broke(visit, user_context):
    runs = [run for run in order_runs(40) if "pending" in run.steps[0].result]
    propose(project_with(user_context, runs), apply(SHOP, [add(DELIVERED)]))
    page = visit("run", run=1)
    page.sees("Broke a rule.", "was “pending”.", "broke a rule once")
    page.sees("No cause is known, but it broke a rule at step 2")
