import json

import pytest

from cairn.analysis.breaches import breaches, records
from cairn.graph.edits import add, apply, update
from cairn.graph.rules import Confirmation, Duty, Policy, Repeat, Rule, Shape, Source, State
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.settings import GuideSettings
from cairn.runs.model import Run, Step
from tests.builders import graph
from tests.orders import call

DELIVERED = Rule.of(State(argument="order_id", field="status", values=["delivered"]), "refund")
SHOP = graph("start>get_order>refund>end", "get_order>end", "refund>notify>end")


def order(number, status, **more):
    return call("get_order", {"order_id": number, "status": status, **more}, order_id=number)


def said(actor, text="Yes"):
    return Step(actor=actor, text=text)


def session(rules, *steps, on=SHOP, task="Refund my order", **settings):
    advisor = Advisor(apply(on, map(add, rules)), settings=GuideSettings(**settings))
    return AdviceSession(advisor, task, steps)


def warns(check, steps, **arguments):
    rule = check if isinstance(check, Rule) else Rule.of(check, "refund")
    return session([rule], *steps).check("refund", arguments).warnings


def test_a_state_rule_warns_of_the_order_that_is_named_and_does_not_refuse():
    run = session([DELIVERED], order("W1", "pending"), order("W2", "delivered"))
    answer = run.check("Refund", {"order_id": "W1"})
    assert answer and answer.warnings == [
        "Use refund only if the status of its order_id, when last looked up, was “delivered”. "
        "Here the status of “W1” was “pending”."
    ]
    assert run.check("refund", {"order_id": "W2"}).warnings == []
    assert run.check("refund", '{"order_id": "W1"}').warnings == answer.warnings


@pytest.mark.parametrize(
    "lookup",
    [
        call("get_order", {"status": "pending"}, order_id=17),
        call("get_order", {"id": 17, "status": "pending"}, id=17),
        call("get_order", {"user_id": "u1", "order_id": "17", "status": "pending"}, order_id=17),
        call("get_order", {"order": {"id": 17, "status": "pending"}}, id=17),
        call("search", [{"id": 16, "status": "delivered"}, {"id": 17, "status": "pending"}], q="x"),
        call("search", {"orders": {"17": {"status": "pending"}}}, user_id="u1"),
    ],
)
def test_a_record_is_found_however_the_result_holds_it(lookup):
    assert warns(DELIVERED, [lookup], order_id=17)


def test_customer_17_is_not_order_17():
    customer = call("get_customer", {"customer_id": 17, "status": "active"}, customer_id=17)
    assert not warns(DELIVERED, [customer], order_id=17)
    assert not warns(DELIVERED, [order(17, "delivered"), customer], order_id=17)


@pytest.mark.parametrize(
    "result",
    ["status: pending", '{"status": "pend', "[" * 5_000, json.dumps({"status": "x" * 300_000})],
    ids=["text", "cut", "deep", "huge"],
)
def test_a_result_that_cannot_be_read_makes_the_state_unknown(result):
    steps = [order("W1", "pending"), call("get_order", result, order_id="W1")]
    assert not warns(DELIVERED, steps, order_id="W1")
    assert "Last seen" not in session([DELIVERED], *steps).advise().text


@pytest.mark.parametrize("arguments", [None, 5, "x", [1], {"order_id": {"a": [None]}}, {}])
def test_odd_arguments_never_warn(arguments):
    checks = [Source(argument="order_id"), Shape(argument="order_id", test="at_most", limit=1)]
    run = session([DELIVERED, *(Rule.of(c, "refund") for c in checks)], order("W1", "pending"))
    assert run.check("refund", arguments).warnings == []


def test_a_value_must_have_come_up_and_an_error_that_repeats_it_does_not_count():
    rule = Source(argument="card", origin="result")
    steps = [
        order("W1", "x", cards="visa_77\nvisa_12"),
        call("pay", "No visa_9", False, c="visa_9"),
    ]
    assert not warns(rule, steps, card="visa_12")
    assert warns(rule, steps, card="visa_9") and warns(rule, steps, card="visa_7")
    assert not warns(rule, [*steps, call("dump", "x" * 300_000)], card="visa_9")


def test_a_value_may_have_to_belong_with_another():
    rule = Source(argument="items", beside="order_id")
    steps = [order("W1", "x", items=["A1", "A2"]), order("W2", "x", items=["B1"])]
    assert not warns(rule, steps, order_id="W1", items=["A2", "A1"])
    assert warns(rule, steps, order_id="W1", items=["A2", "B1"])
    assert not warns(rule, steps, order_id="W3", items=["B1"])


def test_what_the_user_may_have_said_is_unknown_where_no_message_is_recorded():
    assert not warns(Source(argument="amount"), [], amount=1200.5)
    assert warns(Source(argument="amount", origin="task"), [], amount=1200.5)
    assert warns(Source(argument="amount"), [said("user"), said("agent", "1200.5")], amount=1200.5)
    assert not warns(Source(argument="amount"), [said("user", "It was $1,200.50.")], amount=1200.5)
    assert not warns(Confirmation(), [said("agent")])
    assert warns(Confirmation(), [said("user"), said("agent")])
    assert not warns(Confirmation(), [said("agent"), said("user"), order("W1", "x")])


@pytest.mark.parametrize(
    ("shape", "fine", "wrong"),
    [
        ({"test": "at_most", "limit": 500}, 500, "500.01"),
        ({"test": "at_least", "limit": 0}, 0, -1),
        ({"test": "one_of", "values": ["Lost", True]}, "lost", False),
        ({"test": "looks_like", "values": ["#A00"]}, "#W12", "#12"),
        ({"test": "as_long_as", "other": "b"}, [3, 4], []),
        ({"test": "differs_from", "other": "b"}, [2, 1], [3, 2]),
        ({"test": "given"}, 0, []),
    ],
)
def test_shapes(shape, fine, wrong):
    assert not warns(Shape(argument="a", **shape), [], a=fine, b=[1, 2])
    assert warns(Shape(argument="a", **shape), [], a=wrong, b=[1, 2])


def test_a_failed_call_is_not_to_be_repeated_until_something_has_changed():
    failed = call("refund", "Error", False, a=1, b=2)
    assert warns(Repeat(), [failed], b=2, a=1)
    assert not warns(Repeat(), [failed], a=2, b=2)
    assert not warns(Repeat(), [failed, order("W1", "x")], a=1, b=2)


def test_an_open_duty_is_said_and_puts_finishing_last():
    duty = Rule.of(Duty(then=["notify"]), "refund")
    run = session([duty], order("W1", "x"), call("refund"))
    assert [step.tool for step in run.advise().next] == ["notify", None]
    assert "Applies now: After refund, use notify before finishing." in run.advise().text
    assert run.check("finish").warnings == [duty.sentence]
    run.follow(call("notify"))
    assert not run.check("finish").warnings


def test_a_duty_that_only_the_user_can_meet_says_so():
    duty = Rule.of(Duty(then=["notify"]), "refund")
    theirs = apply(SHOP, [update(SHOP.node_by_id["notify"], actor="user", tools=("notify",))])
    for on in (SHOP, theirs):
        text = session([duty], call("refund"), on=on).advise().text
        assert ("before finishing. Ask the user to do that." in text) == (on is theirs)


def test_a_duty_begins_with_what_a_result_shows_and_lapses_with_it():
    duty = Rule.of(Duty(then=["switch_on"], shows="Roaming: No"), "status")
    off, on = call("status", "Data: Yes\nRoaming: No"), call("status", "Roaming: None needed")
    assert [b.at for b in breaches([duty], Run(steps=[on, off, off]))] == [1]
    assert not breaches([duty], Run(steps=[off, on]))
    assert not breaches([duty], Run(steps=[off, call("switch_on")]))


def test_the_boundary_refuses_a_broken_rule_of_a_high_risk_step_only():
    risky = apply(SHOP, [update(SHOP.node_by_id["refund"], high_risk=True)])
    for on, approved_only, allowed in [
        (risky, True, False),
        (risky, False, True),
        (SHOP, True, True),
    ]:
        run = session([DELIVERED], order("W1", "pending"), on=on, approved_only=approved_only)
        answer = run.check("refund", {"order_id": "W1"})
        assert (bool(answer), len(answer.warnings)) == (allowed, 1)


def test_advice_shows_rules_with_their_values_and_policies_within_its_budget():
    policies = [Rule.of(Policy(text=f"Policy {n} about parcels holds.")) for n in range(100)]
    policies.append(Rule.of(Policy(text="Deny a refund that is against this policy.")))
    text = session([DELIVERED, *policies], order("W1", "pending")).advise().text
    assert "Last seen: “W1” is “pending”." in text and "Deny a refund" in text
    assert len(text) <= 1_500


def test_a_step_whose_condition_does_not_hold_goes_last_and_is_still_shown():
    edge = SHOP.edges_from("get_order")[0]
    tested = apply(SHOP, [update(edge, test=State(field="status", values=["delivered"]))])
    advice = session([], order("W1", "pending"), on=tested).advise()
    assert [step.tool for step in advice.next] == [None, "refund"]
    assert "The condition for refund does not hold: it was “pending”." in advice.text
    assert session([], order("W1", "delivered"), on=tested).advise().next[0].tool == "refund"


def test_a_step_goes_last_while_all_that_was_looked_up_breaks_its_rule():
    def first(*steps):
        return session([DELIVERED], *steps).advise().next[0].tool

    pending = [order(f"W{n}", "pending") for n in range(5)]
    assert first(order("W9", "delivered"), pending[0]) == "refund"
    assert first(*pending[:2]) is None
    assert first(order("W9", "delivered"), *pending) == "refund"  # it is no longer at hand
    assert first(call("get_order", "Not JSON", order_id="W1")) == "refund"


def test_the_only_step_is_not_called_likeliest_while_it_breaks_its_rule():
    line = graph("start>get_order>refund>end")
    assert "likeliest" in session([DELIVERED], order("W1", "delivered"), on=line).advise().text
    advice = session([DELIVERED], order("W1", "pending"), on=line).advise()
    assert advice.next[0].tool == "refund" and "likeliest" not in advice.text


def test_the_likeliest_step_is_read_after_the_rules():
    text = session([Rule.of(Policy(text="Be brief."))]).advise().text
    assert text.endswith("Rules:\n- Be brief.\nThe likeliest next step is get_order.")


def test_a_rule_s_record_tells_caught_from_bothered():
    def ran(status, ok, score):
        return Run(steps=[order("W1", status), call("refund", ok=ok, order_id="W1")], score=score)

    runs = [
        ran("new", False, 1),
        ran("new", True, 0),
        ran("new", True, 1),
        ran("delivered", True, 1),
    ]
    [record] = records([DELIVERED], runs)
    groups = (record.caught_calls, record.caught_runs, record.bothered, record.good)
    assert [[runs.index(case.run) for case in group] for group in groups] == [[0], [1], [2], [2, 3]]


def test_a_step_stays_open_while_any_way_to_it_may_hold():
    edge = SHOP.edges_from("get_order")[0]
    first, second = (State(field="status", values=[value]) for value in ("delivered", "lost"))
    twin = edge.model_copy(update={"twin": 1, "test": second})
    tested = apply(SHOP, [update(edge, test=first), add(twin)])
    advice = session([], order("W1", "lost"), on=tested).advise()
    assert advice.next[0].tool == "refund" and "The condition for refund holds." in advice.text
