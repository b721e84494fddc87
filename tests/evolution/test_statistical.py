from cairn.evolution.memory import RejectionMemory
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.graph.edits import apply, update
from cairn.graph.model import LONE_START
from cairn.guidance.routes import Routes
from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Training
from tests.builders import graph, training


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
    learned = apply(LONE_START, ideas(LONE_START, training(("a b", 1.0, 12)))[0].edits)
    assert [list(Routes(learned).options(at)) for at in ("start", "a", "b")] == [["a"], ["b"], [""]]


def test_it_has_nothing_to_say_about_a_right_graph():
    assert ideas(graph("start>a>b>end"), training(("a b", 1.0, 30))) == []


def test_it_adds_what_good_runs_do_and_not_what_failed_runs_do():
    runs = training(("a b", 1.0, 10), ("a c", 1.0, 10), ("a d", 0.0, 10))
    found = edge_edits(graph("start>a>b>end"), runs)
    assert ("add", "a", "leads to", "c") in found
    assert not [edit for edit in found if "d" in edit]


def test_it_does_not_draw_a_shortcut_round_a_step_that_the_graph_lacks():
    found = edge_edits(graph("start>x>b>end"), training(("login b", 1.0, 20)))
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
    wrong = graph("start>ship>pay>end")
    assert {
        ("remove", "ship", "leads to", "pay"),
        ("add", "pay", "leads to", "ship"),
    } <= edge_edits(wrong, runs)
    locked = apply(wrong, [update(edge, locked=True) for edge in wrong.edges])
    assert {edit.action for edit in all_edits(locked, runs)} == {"add"}


def test_it_writes_pitfalls_and_conditions_without_a_tasks_particulars():
    def one(n):
        status, tool = ("pending", "cancel") if n % 2 else ("delivered", "send_back")
        failed = Step(tool="look", ok=False, result=f"Error: no order #W{n}1 for a{n}@example.com")
        steps = [failed, Step(tool="look", result=f"status: {status}"), Step(tool=tool)]
        return Run(task_id=str(n), steps=steps, score=1, split=Split.TRAIN)

    edits = all_edits(graph("start>look>cancel", "look>send_back"), Training(map(one, range(20))))
    written = {
        (e.element.target, e.element.condition or e.element.pitfalls)
        for e in edits
        if e.action == "update"
    }
    assert ("look", "This call has failed with “Error: no order … for …”.") in written
    assert ("cancel", "the result mentions “pending”") in written
