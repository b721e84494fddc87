import json

import pytest

from benchmarks.worlds import World
from cairn.evolution.induction import induce
from cairn.evolution.memory import RejectionMemory
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.graph.edits import apply, update
from cairn.graph.model import LONE_START
from cairn.graph.ownership import overruled
from cairn.guidance.routes import Routes
from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Training
from tests.builders import as_training, claim_runs, graph, learned, training


def ideas(base, runs):
    return list(StatisticalRefiner().propose(base, runs, RejectionMemory(base)))


def all_edits(base, runs):
    return [edit for idea in ideas(base, runs) for edit in idea.edits]


def edge_edits(base, runs):
    edits = (edit for edit in all_edits(base, runs) if edit.kind == "edge")
    return {
        (e.action, e.element.source, e.element.relation.phrase, e.element.target) for e in edits
    }


def test_from_a_lone_start_it_lays_down_the_main_path():
    laid = apply(LONE_START, ideas(LONE_START, training(("a b", 1.0, 12)))[0].edits)
    assert [list(Routes(laid).options(at)) for at in ("start", "a", "b")] == [["a"], ["b"], [""]]


def test_it_has_nothing_to_say_about_a_right_graph():
    assert ideas(graph("start>a>b>end"), training(("a b", 1.0, 30))) == []


def test_it_adds_what_good_runs_do_and_not_what_failed_runs_do():
    runs = training(("a b", 1.0, 10), ("a c", 1.0, 10), ("a d", 0.0, 10))
    found = edge_edits(learned("start>a>b>end"), runs)
    assert ("add", "a", "leads to", "c") in found
    assert not [edit for edit in found if "d" in edit]


def test_it_does_not_draw_a_shortcut_round_a_step_that_the_graph_lacks():
    found = edge_edits(learned("start>x>b>end"), training(("login b", 1.0, 20)))
    assert ("add", "start", "leads to", "b") not in found


def test_it_finds_a_prerequisite_and_cites_the_runs_that_broke_it():
    runs = training(("verify look refund", 1.0, 20), ("look refund", 0.0, 8))
    found = ideas(graph("start>verify>look>refund>end", "start>look"), runs)
    idea = next(
        i for i in found if any(e.kind == "edge" and not e.element.is_flow for e in i.edits)
    )
    assert {edit.element.target for edit in idea.edits} == {"verify"}
    assert set(idea.runs) <= set(range(21, 29))
    assert "8 of 8" in idea.rationale


def test_it_reverses_an_edge_that_goes_with_failure_unless_it_is_locked():
    runs = training(("pay ship", 1.0, 15), ("ship pay", 0.0, 15))
    wrong = learned("start>ship>pay>end")
    assert {
        ("remove", "ship", "leads to", "pay"),
        ("add", "pay", "leads to", "ship"),
    } <= edge_edits(wrong, runs)
    locked = apply(wrong, [update(edge, locked=True) for edge in wrong.edges])
    assert "remove" not in {edit.action for edit in all_edits(locked, runs)}


def test_it_writes_pitfalls_and_conditions_without_a_tasks_particulars():
    def one(n):
        status, tool = ("pending", "cancel") if n % 2 else ("delivered", "send_back")
        failed = Step(tool="look", ok=False, result=f"Error: no order #W{n}1 for a{n}@example.com")
        steps = [failed, Step(tool="look", result=f"status: {status}"), Step(tool=tool)]
        return Run(task_id=str(n), steps=steps, score=1, split=Split.TRAIN)

    edits = all_edits(learned("start>look>cancel", "look>send_back"), Training(map(one, range(20))))
    written = {
        (e.element.target, e.element.condition or e.element.pitfalls)
        for e in edits
        if e.action == "update"
    }
    assert ("look", "This call has failed with “Error: no order … for …”.") in written
    assert ("cancel", "the result's “status” is “pending”") in written


def conditions(result_of, tasks=40):
    def one(n):
        look = Step(tool="look", arguments={"user_id": f"u{n}"}, result=result_of(n))
        steps = [look, Step(tool="a" if n % 2 else "b")]
        return Run(task_id=str(n % tasks), steps=steps, score=1, split=Split.TRAIN)

    edits = all_edits(learned("start>look>a", "look>b"), Training(map(one, range(40))))
    return {e.element.condition for e in edits if e.kind == "edge" and e.element.target == "a"}


@pytest.mark.parametrize(
    ("one", "other", "condition"),
    [
        (
            "The phone cannot send MMS.",
            "The phone can send MMS.",
            "says “The phone cannot send MMS”",
        ),
        ('{"id": 7, "paid": false}', '{"id": 7, "paid": true}', "“paid” is “false”"),
        ("Roaming: off\nSignal: good", "Roaming: on\nSignal: good", "“Roaming” is “off”"),
    ],
)
def test_a_condition_is_a_whole_statement(one, other, condition):
    (found,) = conditions(lambda n: one if n % 2 else other)
    assert found.endswith(condition)
    assert not conditions(lambda n: one if n % 2 else other, tasks=6)


@pytest.mark.parametrize(
    "result_of",
    [
        lambda n: json.dumps({"description": f"Item {n}"} if n % 2 else {"total": n}),
        lambda n: json.dumps({"last_name": "Rossi" if n % 2 else "Khan"}),
        lambda n: f"Found the account of {'Rossi' if n % 2 else 'Khan'}.",
        lambda n: "Rossi" if n % 2 else f"Kh{chr(97 + n // 2)}n",
    ],
)
def test_a_stray_word_or_a_name_is_no_condition(result_of):
    assert not conditions(result_of)


CHECKS = "start>open_case>verify_identity>assess>pay_out>close_case>end"


@pytest.mark.parametrize("for_an_agent", [False, True])
@pytest.mark.parametrize("with_check", [0.95, 0.55])
def test_neither_habit_nor_absence_overrules_a_person(for_an_agent, with_check):
    drawn = graph(CHECKS, "pay_out needs verify_identity", "assess>report_fraud>close_case")
    runs = as_training(claim_runs(600, with_check=with_check))
    found = StatisticalRefiner(for_an_agent).propose(drawn, runs, RejectionMemory(drawn))
    assert not [idea for idea in found if overruled(drawn, apply(drawn, idea.edits))]


@pytest.mark.parametrize("ruled", ["assess", "pay_out"])
def test_a_persons_step_that_clearly_hurts_is_challenged_with_the_rules_that_demand_it(ruled):
    drawn = graph(CHECKS, f"{ruled} needs verify_identity")
    runs = as_training(claim_runs(600, share=0.5, with_check=0.4, without=0.8))
    idea = ideas(drawn, runs)[0]
    assert [(e.action, e.element.source, e.element.target) for e in idea.edits] == [
        ("add", "open_case", "assess"),
        ("remove", ruled, "verify_identity"),
    ]
    assert "Among like runs, the effect is +" in idea.rationale


def test_a_rare_step_that_helps_comes_before_anything_usual():
    runs = as_training(claim_runs(900, share=0.03))
    first = ideas(learned("start>open_case>assess>pay_out"), runs)[0]
    assert (first.title, first.edits[0].element.id) == (
        "Add moves that end better",
        "verify_identity",
    )


def test_a_step_for_hard_cases_is_not_blamed_for_them():
    runs = as_training(World("looks_bad_by_result", 0).logs(900))
    assert "remove" not in {edit.action for edit in all_edits(induce(runs), runs)}
