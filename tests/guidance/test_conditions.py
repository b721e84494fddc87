"""An expert's branches, with no runs to rank by."""

import pytest

from cairn.graph.model import Edge, Graph, Node, NodeType
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Step


def branches(*conditions, question="", before="look"):
    """From one step to `way_0`, `way_1` and so on, through a decision if it has a question."""
    ways = [Node(id=f"way_{n}") for n in range(len(conditions))]
    decision = [Node(id="d", label=question, type=NodeType.REASONING)] * bool(question)
    edges = [Edge(source="start", target=before)]
    edges += [Edge(source=before, target="d")] * bool(question)
    edges += [
        Edge(source="d" if question else before, target=way.id, condition=condition)
        for way, condition in zip(ways, conditions, strict=True)
    ]
    return Graph(nodes=[Node(id="start"), Node(id=before), *decision, *ways], edges=edges)


def advice(drawn, task="", result="", *later):
    steps = [Step(tool=drawn.nodes[1].id, result=result), *later]
    return AdviceSession(Advisor(drawn), task, steps).advise()


def fitting(conditions, task="", result="", **shape):
    """The condition that comes first in whichever order they were drawn, if any does."""
    firsts = set()
    for order in (conditions, conditions[::-1]):
        first = advice(branches(*order, **shape), task, result).next[0]
        firsts.add(order[int(first.node[-1])])
    return firsts.pop() if len(firsts) == 1 else None


PAYMENT = ("payment succeeded", "payment failed")


@pytest.mark.parametrize(
    ("said", "fits"),
    [
        ("payment failed", "payment failed"),
        ("The payment was declined.", "payment failed"),
        ("Payment did not succeed", "payment failed"),
        ("The payment wasn't successful", "payment failed"),
        ("Payment unsuccessful", "payment failed"),
        ("No payment succeeded", "payment failed"),
        ('{"id": 7, "payment_succeeded": false}', "payment failed"),
        ('{"payment": {"id": 7}, "paymentStatus": "failed"}', "payment failed"),
        ("Login succeeded, but payment failed", "payment failed"),
        ("Payment succeeded", "payment succeeded"),
        ("The payment did not fail", "payment succeeded"),
        ('{"payment_failed": false}', "payment succeeded"),
        ("Login succeeded. Payment is pending.", None),
        ("Tell me if the payment succeeded", None),
        ("Has my payment succeeded?", None),
        ("The payment will be successful", None),
        ("Payment failed. Payment succeeded.", None),
    ],
)
def test_a_denial_never_favours_what_it_denies(said, fits):
    assert fitting(PAYMENT, result=said) == fitting(PAYMENT, task=said) == fits


WISHES = ("asked for a refund", "asked to cancel the order", "asked for a replacement")


@pytest.mark.parametrize(
    ("conditions", "task", "result", "fits"),
    [
        (WISHES, "I changed my mind, so cancel the order", "", WISHES[1]),
        (WISHES, "Can you replace the lamp? It failed.", "", WISHES[2]),
        (WISHES, "I don't want a refund, I would like a replacement", "", WISHES[2]),
        (WISHES, "No I would like a replacement instead of a refund", "", WISHES[2]),
        (WISHES, "Hello", "A refund is possible", None),
        (("Refund", "Cancellation"), "Cancel it", "The refund window is 30 days", "Cancellation"),
        (
            ("it is eligible", "it is not eligible"),
            "I am eligible",
            "Ineligible.",
            "it is not eligible",
        ),
        (("it is delivered", "it is lost"), "", "Delivery is delayed", None),
        (("it is paid", "it is unpaid"), "", "Paid: no", "it is unpaid"),
        (("in stock", "out of stock"), "", "The lamp is out of stock", "out of stock"),
        (("amount over 500", "amount under 500"), "It is over now", "amount: 20", None),
        (("fire or flood", "theft"), "We had a flood", "", "fire or flood"),
        (("Rückerstattung", "Stornierung"), "Bitte eine Stornierung", "", "Stornierung"),
    ],
)
def test_the_condition_that_clearly_fits_comes_first(conditions, task, result, fits):
    assert fitting(conditions, task, result) == fits


def test_a_result_is_about_its_tool():
    assert fitting(PAYMENT, result='{"status": "failed"}', before="take_payment") == PAYMENT[1]


@pytest.mark.parametrize(
    ("question", "result", "answer"),
    [
        ("Wi-Fi Calling ON?", "Wi-Fi Calling is currently turned OFF.", "No"),
        ("Wi-Fi Calling ON?", "Wi-Fi Calling is currently turned ON.", "Yes"),
        ("Can send MMS?", "Your app cannot send MMS messages.", "No"),
        ("MMS works?", "Your app cannot send MMS messages.", "No"),
        ("Is the SIM locked?", "Signal: none", None),
    ],
)
def test_a_question_is_answered_from_the_result(question, result, answer):
    assert fitting(("Yes", "No"), result=result, question=question) == answer


def test_a_complaint_does_not_answer_a_test_after_the_fix():
    shape = {"question": "Phone works?", "task": "My phone is not working"}
    assert fitting(("Yes", "No"), before="look_up_account", **shape) == "No"
    assert fitting(("Yes", "No"), before="restart", **shape) is None


def test_the_latest_wish_counts_and_only_a_clear_one_is_called_likeliest():
    drawn, changed = branches(*WISHES), Step(actor="user", text="Rather replace it")
    assert advice(drawn, "A refund", "", changed).next[0].tool == "way_2"
    assert advice(drawn, "A replacement").text.endswith("likeliest next step is way_2.")
    assert "likeliest" not in advice(drawn, "A refund or a replacement").text


def test_a_decision_keeps_its_question():
    text = advice(branches("Yes", "No (3G+)", question="On 2G\nonly?")).text
    assert "way_0. When: On 2G only? Yes." in text
    assert "way_1. When: On 2G only? No (3G+)." in text
    assert "When: Warranty: expired." in advice(branches("expired", question="Warranty")).text


def test_two_endings_are_both_told():
    ends = [("ok", "Resolved", "Yes"), ("person", "Transfer to a person", "No")]
    nodes = [Node(id="start"), Node(id="look"), Node(id="Fixed?", type=NodeType.REASONING)]
    nodes += [Node(id=name, label=label, type=NodeType.STATE) for name, label, _ in ends]
    edges = [Edge(source="start", target="look"), Edge(source="look", target="Fixed?")]
    edges += [Edge(source="Fixed?", target=name, condition=when) for name, _, when in ends]
    assert advice(Graph(nodes=nodes, edges=edges), result="Not fixed").text.splitlines()[1:3] == [
        "1. Finish (Transfer to a person). When: Fixed? No.",
        "2. Finish (Resolved). When: Fixed? Yes.",
    ]


def test_an_unbound_step_goes_by_its_label():
    unbound = Node(id="P3_S0_CheckMMS", label="Check whether\nMMS works")
    drawn = Graph(
        nodes=[Node(id="start"), unbound], edges=[Edge(source="start", target=unbound.id)]
    )
    given = AdviceSession(Advisor(drawn), "").advise()
    assert "1. Check whether MMS works." in given.text
    assert "P3_" not in given.text + given.next[0].tool
    taken = AdviceSession(Advisor(drawn), "", [Step(tool=given.next[0].tool)])
    assert taken.advise().node == unbound.id
