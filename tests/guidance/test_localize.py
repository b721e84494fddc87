import pytest

from cairn.graph.model import Graph, Node
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Step
from tests.builders import graph, step


def with_nodes(base, **changes):
    nodes = [Node(**dict(node) | changes.get(node.id, {})) for node in base.nodes]
    return Graph(nodes=nodes, edges=base.edges)


def after(drawn, *steps):
    advice_session = AdviceSession(Advisor(drawn), "a task")
    for each in steps:
        advice_session.follow(step(each) if isinstance(each, str) else each)
    return advice_session.advise()


def test_a_tool_is_found_however_it_is_spelled():
    assert after(graph("start>get_order>refund"), "getOrder").node == "get_order"


def test_a_failed_call_does_not_advance():
    advice = after(graph("start>a>b>c"), "a", "b!")
    assert (advice.node, advice.next[0].tool) == ("a", "b")


def test_an_unknown_tool_keeps_the_position_and_never_brings_the_whole_graph():
    advice = after(graph("start>a>b>c>d>far_away"), "a", "mystery")
    assert (advice.node, advice.confidence) == ("a", 0.5)
    assert "far_away" not in advice.text


def test_the_path_decides_between_nodes_that_share_a_tool():
    drawn = with_nodes(
        graph("start>before>edit>afterwards>end"),
        before={"tools": ["test"]},
        afterwards={"tools": ["test"]},
    )
    assert after(drawn, "test").node == "before"
    assert after(drawn, "test", "edit", "test").node == "afterwards"


def test_advice_passes_through_reasoning_nodes():
    advice = after(graph("start>a>paid?>ship", "paid?>end"), "a")
    assert [each.tool for each in advice.next] == ["ship", None]


@pytest.mark.parametrize(
    ("command", "node"),
    [("pytest -q", "test"), ("open the fridge door", "open"), ("ls -l", "look")],
)
def test_a_generic_tool_goes_by_pattern_then_by_phrase(command, node):
    drawn = with_nodes(
        graph("start>open>test>look"),
        look={"tools": ["bash"]},
        test={"tools": ["bash"], "patterns": ["pytest*"]},
        open={"tools": ["bash"], "phrases": ["open the fridge"]},
    )
    assert after(drawn, Step(tool="bash", arguments={"command": command})).node == node
    assert "1. bash (open). Then: “bash (test)”." in after(drawn).text


@pytest.mark.parametrize(
    ("message", "node"),
    [
        ("Thanks for waiting. Could you give me your order number, please?", "ask"),
        ("I am sorry for the trouble!", "apologize"),
        ("The weather is lovely in Lisbon", "start"),
    ],
)
def test_a_message_goes_by_phrase(message, node):
    drawn = with_nodes(
        graph("start>ask>apologize"),
        ask={"phrases": ["Can you give me your order number?"]},
        apologize={"phrases": ["Sorry for the trouble"]},
    )
    assert after(drawn, Step(text=message)).node == node


def test_talk_of_an_unbound_step_moves_the_position_but_meets_no_prerequisite():
    drawn = with_nodes(
        graph("start>n1>refund", "refund needs n1"), n1={"label": "Check airplane mode"}
    )
    advice = after(drawn, Step(text="Please check airplane mode."))
    assert (advice.node, advice.confidence) == ("n1", 0.5)
    assert advice.next[-1].needs == ("Check airplane mode",)
    assert after(drawn, Step(text="Check airplane mode", actor="user")).node == "start"
