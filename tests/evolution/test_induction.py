import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn.errors import CairnError
from cairn.evolution.induction import induce
from cairn.evolution.relearning import relearn
from cairn.graph.checks import check
from cairn.graph.groups import groups_of
from cairn.guidance.routes import Routes
from tests.builders import graph, training

TOOLS = ["a", "b", "c", "d", "start", "end", "finish", "decision_1"]


def offers(graph, at):
    return set(Routes(graph).options(at))


def test_it_learns_from_good_and_unscored_runs_but_not_from_failures():
    learned = induce(training(("a b", 1.0, 6), ("a oops! c", None, 6), ("a wrong", 0.0, 6)))
    assert {node.id for node in learned.nodes} == {"start", "a", "b", "c", "end"}
    assert offers(learned, "a") == {"b", "c"}


def test_a_tangle_becomes_one_decision():
    actions = ["cancel_order", "return_item", "change_address", "pay_bill"]
    learned = induce(training(*((f"login {a} {b}", 1.0, 3) for a in actions for b in actions)))
    (decision,) = [node for node in learned.nodes if node.type == "REASONING"]
    assert decision.label == "What next?"
    assert len(learned.edges) <= 12
    assert offers(learned, "pay_bill") == {*actions, ""}


def test_a_decision_asks_about_what_its_choices_share():
    actions = ["cancel_order", "return_order_items", "get_order", "pay_bill"]
    learned = induce(training(*((f"login {a} {b}", 1.0, 3) for a in actions for b in actions)))
    assert learned.node_by_id["decision_1"].label == "What next for the order?"


TOPICS = [
    "get_bill send_bill pay_bill close_bill",
    "check_sim_card eject_sim_card clean_sim_card reboot",
    "check_wifi toggle_wifi reset_wifi run_speed_test",
]


def topic_runs(*topics):
    return training(*((f"{a} {b}", 1.0, 3) for a in topics for b in topics if a != b))


def members(learned):
    return {name: {node.id for node in nodes} for name, nodes in groups_of(learned).items()}


def test_related_steps_are_grouped_and_named_once_there_are_many():
    names = ["Bill", "Sim card and reboot", "Wifi and speed test"]
    assert members(induce(topic_runs(*TOPICS))) == {
        name: set(topic.split()) for name, topic in zip(names, TOPICS, strict=True)
    }
    assert members(induce(topic_runs(*TOPICS[:2]))) == {}


def test_learning_again_renames_no_group_and_groups_nothing_round_a_drawing():
    first, more = induce(topic_runs(*TOPICS)), topic_runs(f"{TOPICS[0]} email_receipt", *TOPICS[1:])
    assert "Bill" not in members(induce(more))
    bills = members(first)["Bill"] | {"email_receipt"}
    assert members(relearn(first, more)) == members(first) | {"Bill": bills}
    assert members(relearn(graph("start>get_bill"), more)) == {}


@given(st.lists(st.lists(st.sampled_from(TOOLS), min_size=1, max_size=6), min_size=1, max_size=9))
def test_a_learned_graph_passes_every_check(logs):
    assert check(induce(training(*((" ".join(tools), 1.0, 1) for tools in logs))), TOOLS) == []


@pytest.mark.parametrize(
    ("runs", "cause"), [((), "no training runs"), ((("a", 0.0, 3),), "Every training run failed")]
)
def test_with_nothing_to_learn_it_says_why(runs, cause):
    with pytest.raises(CairnError, match=cause):
        induce(training(*runs))
