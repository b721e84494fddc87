"""A procedure that is made of several, as when each file becomes a group."""

import pytest

from cairn.analysis.fitting import fit_snapshot
from cairn.graph.adding import add_as_group
from cairn.graph.edits import add, apply, update
from cairn.graph.joins import find_joins, with_joins
from cairn.graph.model import LONE_START, Edge, Graph, Node, NodeType, Relation
from cairn.graph.ownership import apply_learned
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from tests.builders import graph, step, training

SECTIONS = {
    "Who is calling": "start>find_employee",
    "Passwords": "start>check_lock>reset_password>end",
    "Laptop repairs": "start>check_warranty>book_repair>end",
    "Laptop orders": "start>check_budget>order_laptop>end",
    "Badges": "start>check_badge>print_badge",
    "Desk moves": "start>check_floor>move_desk>end",
    "Printers (paper/toner)": "start>check_queue>restart_spooler>end",
}


def helpdesk():
    whole = LONE_START
    for name, path in SECTIONS.items():
        whole = add_as_group(whole, graph(path), name)
    return whole


def advice(drawn, task, tools=""):
    return AdviceSession(Advisor(drawn), task, map(step, tools.split())).advise()


def nodes(given):
    return [each.node for each in given.next]


@pytest.mark.parametrize(
    ("task", "first"),
    [
        ("My printer won't print", "check_queue"),
        ("There is no toner", "check_queue"),
        ("Please order me a laptop", "check_budget"),
        ("My laptop needs repairing", "check_warranty"),
        ("Hello", "find_employee"),
    ],
)
def test_the_section_that_the_request_names_comes_first(task, first):
    assert nodes(advice(helpdesk(), task))[0] == first


def test_the_request_outweighs_habit_but_not_a_step_that_all_runs_take():
    runs = training(
        ("find_employee check_lock reset_password", 1.0, 30),
        ("find_employee check_floor move_desk", 1.0, 5),
    )
    advisor = Advisor(helpdesk(), fit_snapshot(helpdesk(), runs))
    session = AdviceSession(advisor, "There is no toner")
    assert nodes(session.advise())[:2] == ["find_employee", "check_queue"]
    session.follow(step("find_employee"))
    assert nodes(session.advise())[0] == "check_queue"


def test_a_first_step_names_its_section():
    assert "1. check_queue, under “Printers (paper/toner)”." in advice(helpdesk(), "toner").text
    assert "under" not in advice(helpdesk(), "toner", "check_queue").text


def test_a_section_with_no_end_is_followed_by_the_others():
    after = nodes(advice(helpdesk(), "My printer won't print", "find_employee"))
    assert after[:2] == ["check_queue", None]
    assert "find_employee" not in after


def test_a_section_that_was_worked_through_is_not_begun_again():
    after = nodes(advice(helpdesk(), "I lost my badge", "check_badge print_badge"))
    assert after[0] is None
    assert "check_badge" not in after


def test_a_call_that_is_drawn_in_another_section_does_not_hide_the_wanted_one():
    assert nodes(advice(helpdesk(), "toner", "find_employee move_desk")) == ["check_queue", None]
    assert nodes(advice(helpdesk(), "A new desk", "find_employee check_floor move_desk")) == [None]


def test_the_wanted_section_may_wait_for_a_step_that_is_not_on_offer():
    rule = Edge(source="check_queue", target="check_badge", relation=Relation.DEPENDS_ON)
    given = advice(apply(helpdesk(), [add(rule)]), "toner", "find_employee move_desk")
    assert "check_queue, under “Printers (paper/toner)”. Not before: check_badge." in given.text


def joined():
    """Two sections send the run to a third, and go on afterwards."""
    whole = add_as_group(LONE_START, graph("start>ping>reconnect>Fixed"), "Path 1: Network")
    for name in ("mail", "print"):
        part = graph(f"start>try_{name}>Run Path 1 first>retry_{name}>end")
        whole = add_as_group(whole, part, name)
    edits = [update(n, tools=(n.id,)) for n in whole.nodes if n.is_step and n.id.islower()]
    whole = apply(whole, [*edits, update(whole.node_by_id["Fixed"], type=NodeType.STATE)])
    return with_joins(whole, find_joins(whole))


@pytest.mark.parametrize(
    ("tools", "first"),
    [("try_mail", "retry_mail"), ("try_print", "retry_print"), ("", None)],
)
def test_a_joined_section_leads_back_to_where_the_run_came_from(tools, first):
    assert nodes(advice(joined(), "", f"{tools} ping reconnect"))[0] == first


def test_a_drawn_end_ends_the_run():
    assert nodes(advice(helpdesk(), "toner", "check_lock reset_password")) == [None]


def test_a_learned_edge_does_not_close_the_other_sections():
    edits = [add(Node(id="get_devices")), add(Edge(source="find_employee", target="get_devices"))]
    after = nodes(advice(apply_learned(helpdesk(), edits), "toner", "find_employee"))
    assert {"check_queue", "get_devices"} <= set(after)


def test_a_long_description_does_not_hide_the_steps_below_it():
    drawn = helpdesk()
    long = update(drawn.node_by_id["check_lock"], description="Locks expire. " * 150)
    assert "3. check_warranty" in advice(apply(drawn, [long]), "").text


def test_what_is_written_on_a_heading_is_told_with_its_first_step():
    drawn = graph("start>refunds>pay>end")
    heading = update(drawn.nodes[1], type=NodeType.STATE, description="At most:\n50 euros\nOnce")
    assert "1. pay. At most: 50 euros; Once." in advice(apply(drawn, [heading]), "").text


def test_a_stray_call_does_not_lose_the_place():
    """Each fix is followed by the same test, and a restart is drawn somewhere else."""
    drawn = graph("start>fix_a>test_a>end", "start>fix_b>test_b>end", "start>restart>end")
    tested = [Node(id=n.id, tools=["test"]) if "test" in n.id else n for n in drawn.nodes]
    drawn = Graph(nodes=tested, edges=drawn.edges)
    assert advice(drawn, "", "fix_b restart test").node == "test_b"
    assert "Then: test." in advice(drawn, "").text
