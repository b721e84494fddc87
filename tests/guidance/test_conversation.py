"""Advice follows what is said, who acts, and what went wrong."""

import pytest

from cairn.analysis.fitting import fit_snapshot
from cairn.evolution.induction import induce
from cairn.graph.model import Graph, Node
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.faults import shows_fault
from cairn.guidance.release import Release
from cairn.guidance.settings import Arm, GuideSettings
from cairn.runs.model import Run, Step
from tests.builders import as_training, graph, learned, step


def says(text):
    return Step(actor="user", text=text)


def calls(names):
    return [step(name) for name in names.split()]


def runs_of(*groups):
    """Each group is a task, its steps, a score and a number of runs."""
    runs = [group[:3] for group in groups for _ in range(group[3])]
    return [
        Run(task_id=str(n), task=task, steps=steps, score=score)
        for n, (task, steps, score) in enumerate(runs)
    ]


def advisor_of(runs, drawn=None):
    """As a client gets it."""
    training = as_training(runs)
    drawn = drawn or induce(training)
    release = Release(graph=drawn, snapshot=fit_snapshot(drawn, training)).for_agents()
    sent = Release.model_validate_json(release.model_dump_json())
    return Advisor(sent.graph, sent.snapshot)


def advice(advisor, *steps, task="Help with my order"):
    return AdviceSession(advisor, task, steps).advise()


def first(advisor, *steps, **task):
    return advice(advisor, *steps, **task).next[0].tool


def changed(drawn, **changes):
    nodes = [Node(**dict(node) | changes.get(node.id, {})) for node in drawn.nodes]
    return Graph(nodes=nodes, edges=drawn.edges).with_learned(drawn.learned)


OPENING = calls("find_user get_order")
SHOP_RUNS = runs_of(
    ("Help with my order", [*OPENING, says("It is broken"), step("refund")], 1, 20),
    ("Help with my order", [*OPENING, says("No longer needed"), step("cancel_order")], 1, 8),
    ("Help with my order", [*OPENING, says("We moved house"), step("modify_address")], 1, 8),
    ("Help with my order", [*OPENING, *calls("refund transfer_to_human")], 1, 3),
)


@pytest.fixture(scope="module")
def shop():
    return advisor_of(SHOP_RUNS)


@pytest.mark.parametrize(
    ("said", "tool"),
    [
        ("We moved house", "modify_address"),
        ("cancel this order", "cancel_order"),
        ("change my address", "modify_address"),
        ("get me a human", "transfer_to_human"),
        ("Do not cancel it", "refund"),
    ],
)
def test_the_users_words_decide_the_step(shop, said, tool):
    assert first(shop, *OPENING, *calls("refund get_order") * ("human" in said), says(said)) == tool


def test_a_wish_skips_nothing_that_comes_first(shop):
    assert first(shop, says("cancel this order")) == "find_user"
    assert first(shop, step("find_user"), says("cancel this order")) == "get_order"
    drawn = Advisor(graph("start>verify>refund", "start>refund", "start>cancel"))
    assert [first(drawn, says(wish)) for wish in ("refund me", "cancel it")] == ["verify", "cancel"]


def test_a_wish_opens_no_way_to_a_high_risk_step_or_off_a_drawn_graph():
    steps = [*OPENING, *calls("refund get_order"), says("get me a human")]
    ways = "start>find_user>get_order>refund>transfer_to_human>end"
    risky = changed(learned(ways), transfer_to_human={"high_risk": True})
    assert first(advisor_of(SHOP_RUNS, learned(ways)), *steps) == "transfer_to_human"
    for closed in (graph(ways), risky):
        assert first(advisor_of(SHOP_RUNS, closed), *steps) == "refund"


def asked(question, tool, result):
    return [Step(text=question), Step(tool=tool, actor="user", result=result), says(result)]


BROKEN = asked("Try a picture message", "test_mms", "The app cannot send messages.")
RESTART = asked("Switch it off and on", "reboot_device", "It has restarted.")
FIXED = asked("Try a picture message", "test_mms", "The app sent the message.")
PHONE_RUNS = runs_of(
    ("No MMS", [step("find_line"), *BROKEN, *RESTART, *FIXED], 1, 4),
    ("No MMS", [step("find_line"), Step(text="Where are you?"), says("At home"), *FIXED], 1, 30),
)


def unseen(steps):
    return [each for each in steps if not each.tool]


def test_a_users_step_is_asked_for():
    given = advice(advisor_of(PHONE_RUNS), step("find_line"))
    assert (given.next[0].tool, given.next[0].actor) == ("test_mms", "user")
    assert "1. Ask the user to run test_mms." in given.text


def test_an_agent_that_has_the_users_tools_is_not_told_to_ask():
    alone = runs_of(("No MMS", calls("find_line test_mms reboot_device test_mms"), 1, 40))
    advisor = advisor_of([*PHONE_RUNS, *alone])
    assert "Ask the user" not in advice(advisor, *calls("find_line test_mms")).text
    assert "Ask the user to run reboot_device" in advice(advisor, step("find_line"), *BROKEN).text


def test_a_drawn_actor_overrules_the_runs():
    drawn = changed(induce(as_training(PHONE_RUNS)), test_mms={"actor": "agent"})
    assert "1. test_mms." in advice(advisor_of(PHONE_RUNS, drawn), step("find_line")).text


def test_the_position_moves_with_the_talk_when_the_users_calls_are_unseen():
    session = AdviceSession(advisor_of(PHONE_RUNS), "No MMS", [step("find_line")])
    seen = []
    for talk in ([Step(text="Where are you?"), says("At home")], BROKEN, RESTART, FIXED):
        for message in unseen(talk):
            session.follow(message)
        seen.append((session.advise().node, session.advise().next[0].tool))
    assert seen == [
        ("find_line", "test_mms"),
        ("test_mms", "reboot_device"),
        ("reboot_device", "test_mms"),
        ("test_mms", None),
    ]


def test_talk_moves_a_drawn_graph_too_but_opens_no_boundary():
    drawn = changed(
        graph("start>pay_bill>resume_line", "resume_line needs pay_bill"),
        pay_bill={"actor": "user"},
        resume_line={"high_risk": True},
    )
    advisor = Advisor(drawn, settings=GuideSettings(approved_only=True))
    request = Step(text="Please pay your bill now.")
    assert advice(advisor, request, says("How do I do that?")).node == "start"
    session = AdviceSession(advisor, "", [request, says("Done.")])
    assert (session.advise().next[0].tool, session.advise().next[0].needs) == ("resume_line", ())
    assert not session.check("resume_line")


@pytest.mark.parametrize(
    ("result", "is_fault"),
    [
        ("Your app cannot send MMS messages.", True),
        ("Speed test failed: No Connection.", True),
        ("3 passed, 1 failed", True),
        ('{"ok": false}', True),
        ('{"error": "no such line"}', True),
        ("12 passed, 0 failed", False),
        ("Finished with no errors", False),
        ('{"error": null, "note": "cannot send"}', False),
        ("Cancelled. This cannot be undone.", False),
        ("Sent. Call us if it fails.", False),
    ],
)
def test_a_result_can_show_a_fault(result, is_fault):
    assert shows_fault(Step(tool="look", result=result)) is is_fault


def test_finishing_is_not_first_on_a_fault_that_no_run_has_met():
    advisor = advisor_of(PHONE_RUNS)
    test = Step(tool="test_mms", actor="user", result="Sending failed: code 7")
    given = advice(advisor, step("find_line"), test)
    assert [each.tool for each in given.next] == ["reboot_device", None]
    assert "Finish. Only if the problem in the last result cannot be fixed." in given.text


def test_a_refusal_after_which_good_runs_finish_is_no_fault():
    refused = [Step(tool="check_claim", result="Claim denied")]
    paid = [Step(tool="check_claim", result="Claim is valid"), step("pay")]
    advisor = advisor_of(runs_of(("A claim", refused, 1, 10), ("A claim", paid, 1, 10)))
    assert first(advisor, *refused, task="A claim") is None


def test_an_error_is_mentioned_with_what_good_runs_did_and_is_not_quoted():
    def missing(name):
        return Step(tool="find_by_email", ok=False, result=f"No user {name}")

    runs = runs_of(
        ("Help", calls("find_by_email refund"), 1, 40),
        *(("Help", [missing(who), *calls("find_by_name refund")], 1, 1) for who in "ABC"),
        ("Help", [missing("D"), *calls("find_by_email refund")], 1, 1),
        ("Help", [missing("E"), *calls("refund")], 0, 5),
    )
    advisor = advisor_of(runs)
    given = advice(advisor, missing("Ilse Quaye"), task="Help")
    assert given.text.splitlines()[0] == (
        "The last call, find_by_email, failed. After an error of this tool, successful runs went "
        "on to find_by_name (3 of 4)."
    )
    assert given.next[0].tool == "find_by_name"
    assert "quaye" not in given.text.lower()


def test_then_names_all_that_can_follow_or_nothing():
    few = advice(Advisor(graph("start>a>b", "a>end"))).text
    many = advice(Advisor(graph("start>a>b", "a>c", "a>d", "a>e"))).text
    assert "1. a. Then: b or finish." in few
    assert "Then" not in many
    assert "1. a. Then usually: b." in advice(Advisor(learned("start>a>b"))).text


def test_a_dead_end_is_not_taken_for_the_finish():
    advisor = Advisor(graph("start>see_other_page", "start>fix>end"))
    assert "1. see_other_page.\n" in advice(advisor).text
    text = advice(advisor, step("see_other_page")).text
    assert "does not say what follows" in text
    assert "likeliest" not in text


@pytest.fixture(scope="module")
def desk():
    return advisor_of(
        runs_of(
            ("Please refund my lamp", [*OPENING, *calls("check_policy issue_refund")], 1, 8),
            ("Please replace my lamp", [*OPENING, *calls("check_stock send_new")], 1, 10),
            ("Please cancel my lamp", [*OPENING, *calls("cancel_order")], 0, 12),
        )
    )


@pytest.mark.parametrize("task", ["Please cancel my tent", "Book a flight for tomorrow"])
def test_a_task_unlike_the_good_runs_gets_only_what_they_all_do(desk, task):
    assert first(desk, task=task) == "find_user"
    at_the_fork = advice(desk, *OPENING, task=task)
    assert (at_the_fork.unfamiliar, at_the_fork.next) == (True, ())
    assert at_the_fork.text.startswith("This task is unlike the successful runs")
    plan = advice(desk.under(Arm.PREPLAY.settings), task=task).plan
    assert [each.tool for each in plan] == ["find_user", "get_order"]


@pytest.mark.parametrize("successes", [1, 2, 3, 5])
def test_a_kind_of_task_that_mostly_fails_is_advised_by_its_few_successes(successes):
    way = "get_order find_user get_order issue_refund! stop_shipment cancel_order"
    advisor = advisor_of(
        runs_of(
            ("Please refund my lamp", [*OPENING, *calls("check_policy issue_refund")], 1, 40),
            ("Please cancel my lamp", [OPENING[0], *calls(way)], 1, 1),
            (
                "Please cancel it",
                [*OPENING, *calls("stop_shipment cancel_order")],
                1,
                successes - 1,
            ),
            ("Please cancel my lamp", [*OPENING, *calls("check_policy issue_refund")], 0, 20),
        )
    )
    taken = []
    while tool := first(advisor, *calls(" ".join(taken)), task="Please cancel my tent"):
        taken.append(tool)
        assert len(taken) < 9
    assert taken == ["find_user", "get_order", "stop_shipment", "cancel_order"]
    text = advice(advisor, *OPENING, task="Please cancel my tent").text
    assert text.endswith("The likeliest next step is stop_shipment.")
    assert text.startswith("Few runs") == (successes < 3)
    assert first(advisor, *OPENING, task="Refund my tent, do not cancel it") == "check_policy"


def test_a_run_with_no_outcome_is_no_precedent():
    runs = runs_of(
        ("Please refund my lamp", [*OPENING, *calls("issue_refund")], 1, 20),
        ("Please cancel my lamp", [*OPENING, *calls("stop_shipment cancel_order")], None, 1),
        ("Please cancel my lamp", [*OPENING, *calls("cancel_order")], 0, 12),
    )
    assert advice(advisor_of(runs), *OPENING, task="Please cancel my tent").next == ()


@pytest.mark.parametrize("task", ["", "Hello", "Urgent: a refund for Ilse Quaye's kettle today"])
def test_new_names_and_greetings_are_not_unfamiliar(desk, task):
    assert not advice(desk, *OPENING, task=task).unfamiliar


def test_a_later_message_can_make_a_task_familiar(desk):
    given = advice(desk, *OPENING, says("I want a refund"), task="The delivery was late")
    assert advice(desk, *OPENING, task="The delivery was late").unfamiliar
    assert not given.unfamiliar


def test_a_snapshot_holds_no_word_of_a_message_or_an_error():
    runs = runs_of(
        ("Help", [says("I take insulin"), Step(tool="look", ok=False, result="No insulin")], 1, 9),
        ("No MMS", [*asked("Any insulin?", "test_mms", "Cannot send insulin"), *FIXED], 1, 9),
    )
    assert "insul" not in advisor_of(runs).snapshot.model_dump_json()
