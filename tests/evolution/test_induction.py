import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn.errors import CairnError
from cairn.evolution.induction import induce
from cairn.graph.checks import check
from cairn.guidance.routes import Routes
from tests.builders import training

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
    assert decision.label.startswith("Decide: ")
    assert len(learned.edges) <= 12
    assert offers(learned, "pay_bill") == {*actions, ""}


@given(st.lists(st.lists(st.sampled_from(TOOLS), min_size=1, max_size=6), min_size=1, max_size=9))
def test_a_learned_graph_passes_every_check(logs):
    assert check(induce(training(*((" ".join(tools), 1.0, 1) for tools in logs))), TOOLS) == []


@pytest.mark.parametrize(
    ("runs", "cause"), [((), "no training runs"), ((("a", 0.0, 3),), "Every training run failed")]
)
def test_with_nothing_to_learn_it_says_why(runs, cause):
    with pytest.raises(CairnError, match=cause):
        induce(training(*runs))
