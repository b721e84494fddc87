import pytest

from cairn.analysis.binding.suggestions import suggest, tools_without_step
from cairn.analysis.binding.tools import SeenTool, seen_tools
from cairn.graph.model import Edge, Graph, Node, NodeType
from cairn.runs.model import Run, Step

NAMES = (
    "find_guest_by_email getBookingDetails cancel_booking update_booking_dates issue_refund "
    "send_confirmation transfer_to_reception check_minibar lock_room search_rooms toggle_heating"
    " create_complaint"
)
TOOLS = [SeenTool(name, 1) for name in NAMES.split()]


def sure(label, **fields):
    found = suggest(Graph(nodes=[Node(id="n_1", label=label, **fields)]), TOOLS)
    return found[0].tool.name if found and found[0].is_sure else None


@pytest.mark.parametrize(
    ("label", "tool"),
    [
        ("Identify the guest", "find_guest_by_email"),
        ("Step 2.1: Look up the booking", "getBookingDetails"),
        ("Cancel the booking", "cancel_booking"),
        ("Change the dates of the booking", "update_booking_dates"),
        ("Refund the guest", "issue_refund"),
        ("Ask the guest to turn the heating off", "toggle_heating"),
        ("Then use send_confirmation, always", "send_confirmation"),
        ("Submit a complaint", "create_complaint"),
        ("Search for rooms", "search_rooms"),
    ],
)
def test_a_step_gets_the_tool_that_does_it(label, tool):
    assert sure(label) == tool


@pytest.mark.parametrize(
    "label",
    [
        "Explain the refund",
        "Ask whether to cancel the booking",
        "Check the heating",
        "Refill the minibar",
        "Apply the discount to the room that the guest chose",
        "Unlock the room",
        "Do not cancel the booking",
        "Never issue a refund",
        "Heating",
        "Greet the guest",
    ],
)
def test_shared_words_are_not_enough(label):
    assert sure(label) is None


def test_a_state_is_bound_only_if_it_gives_an_order():
    assert sure("Transfer to reception", type=NodeType.STATE) == "transfer_to_reception"
    assert sure("Booking cancelled", type=NodeType.STATE) is None


def test_a_tool_that_a_person_named_is_never_replaced_unasked():
    assert sure("Cancel the booking", tools=["void_booking"]) is None


def in_a_row(*labels):
    nodes = [Node(id=f"n_{n}", label=label) for n, label in enumerate(labels)]
    found = suggest(Graph(nodes=nodes, edges=[Edge(source="n_0", target="n_1")]), TOOLS)
    return [("heading" if each.is_heading else each.is_sure) for each in found]


def test_one_call_is_not_two_steps_in_a_row():
    assert in_a_row("3. Cancel the booking", "Cancel the booking online") == ["heading", True]
    assert in_a_row("Find the booking", "Check the booking details") == [True, False]


def test_runs_tell_who_calls_a_tool_and_what_it_shows():
    steps = [
        Step(tool="get_panel", actor="user", result="Water pressure: low"),
        Step(tool="get_invoice", result="Total: 4"),
    ]
    tools = seen_tools([Run(steps=steps)])
    drawn = Graph(nodes=[Node(id="n_1", label="Check the water pressure")])
    (found,) = suggest(drawn, tools)
    assert (found.tool.name, found.actor, found.is_sure) == ("get_panel", "user", False)
    assert tools_without_step(drawn, tools, [found]) == tools
