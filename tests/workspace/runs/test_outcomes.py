"""Outcomes from a file, by a rule and by hand, and the way back."""

import json

import pytest

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.runs.model import Outcome, Split
from cairn.store import history
from cairn.store.outcome_changes import CHANGES_KEPT
from cairn.workspace.evolution.evidence.sources import readiness
from cairn.workspace.runs import outcomes, run_records
from cairn.workspace.team import backups
from tests.builders import project_with, run, shop_runs
from tests.workspace.helpers import delete


def scores(project):
    return [each.score for each in run_records.page(project, 0, 999)]


def take(project, content):
    return outcomes.plan_file(project, File.of("marks", content)).apply()


@pytest.fixture
def unscored(user_context):
    logged = [run("a b", None, id="NA", task_id="t"), run("a b!", None, id="2", task_id="t")]
    return project_with(user_context, [*logged, run("a", 0.5, id="3")])


@pytest.mark.parametrize(
    ("content", "expected", "skips"),
    [
        ("Marks\nRun ID;Outcome\nNA;Passed\n2;0,25\n3;\n9;yes\n", [1, 0.25, 0.5], 2),
        ('{"id": "NA", "success": true}\n{"id": 3, "score": 0}\n', [1, None, 0], 0),
        (json.dumps([{"task_id": "t", "reward": 1}]), [1, 1, 0.5], 0),
    ],
)
def test_outcomes_from_a_second_file(unscored, content, expected, skips):
    stamp = unscored.state().runs_stamp
    report = outcomes.plan_file(unscored, File.of("marks", content)).apply()
    assert (scores(unscored), report.runs, len(report.skipped)) == (expected, 2, skips)
    assert unscored.state().runs_stamp > stamp


def test_a_file_that_contradicts_itself_changes_nothing(unscored):
    with pytest.raises(CairnError, match="row 4 gives “2” a second"):
        outcomes.plan_file(unscored, File.of("marks", "id,score\nNA,1\n2,1\n2,0\n")).apply()
    assert scores(unscored) == [None, None, 0.5]


def test_outcomes_by_a_rule(unscored):
    with pytest.raises(CairnError, match="No run has a step “c”"):
        outcomes.plan_rule(unscored, "c").apply()
    outcomes.plan_rule(unscored, "B", others_failed=False).apply()
    assert scores(unscored) == [1, None, 0.5]
    outcomes.plan_rule(unscored, "b").apply()
    assert scores(unscored) == [1, 0, 0.5]
    outcomes.plan_rule(unscored, "a", replace=True).apply()
    assert (scores(unscored), sum(n.successes for n in run_records.counts(unscored).values())) == (
        [1, 1, 1],
        3,
    )


def test_the_queue_asks_first_for_what_the_gate_lacks(user_context):
    project = project_with(
        user_context, [each.model_copy(update={"score": None}) for each in shop_runs(30)]
    )
    assert outcomes.still_needed(project) == {Split.VALIDATION: 3, Split.TEST: 2}
    skipped = outcomes.next_to_mark(project).number
    for _ in range(5):
        outcomes.mark(project, outcomes.next_to_mark(project, {skipped}).number, 1)
    assert (outcomes.still_needed(project), readiness(project).lack) == ({}, "")
    assert run_records.get(project, skipped).score is None


def named(user_context, *ids):
    return project_with(
        user_context, [run("a", None, id=i, task=f"Task {n}") for n, i in enumerate(ids)]
    )


@pytest.mark.parametrize(
    "content",
    [
        "run,outcome\n2,yes\n",
        "Run number;Outcome\n2;yes\n",
        "Run #,Outcome\n2,yes\n",
        "number,score\n2.0,1\n",
        "id,outcome\nRun 2,yes\n",
        "task_id,run,outcome\nt,#2,yes\n",
        '{"number": 2, "id": null, "task_id": null, "score": 1}',
    ],
)
def test_a_file_can_use_the_numbers_that_the_page_shows(user_context, content):
    project = named(user_context, "a", "b", "c")
    assert (take(project, content).skipped, scores(project)) == ([], [None, 1, None])


def test_a_number_stands_for_the_id_of_a_run_that_has_none(user_context):
    project = named(user_context, None, "b")
    (skipped,) = take(project, "id,outcome\n1,yes\n2,yes\n").skipped
    assert (scores(project), "“run number”" in skipped.why) == ([1, None], True)


def test_ids_that_look_like_numbers_are_never_mixed_up_with_them(user_context):
    project = named(user_context, "2", "1", None)
    with pytest.raises(CairnError, match="row 2: “1” could be an id"):
        take(project, "run,outcome\n1,yes\n")
    assert len(take(project, "id,outcome\n1,yes\n3,yes\n").skipped) == 1
    assert scores(project) == [None, 1, None]
    take(project, "id,run number,outcome\n2,1,no\n")
    assert scores(project) == [0, 1, None]


def test_run_one_thousand_is_not_taken_for_run_one(user_context):
    project = named(user_context, "a")
    assert len(take(project, "run number;outcome\n1,000;yes\n1.000;yes\n").skipped) == 2


def test_a_number_reaches_no_run_of_another_project(user_context):
    ours, theirs = named(user_context, "a"), project_with(user_context, [run("a", None)], "other")
    assert (take(ours, "number,outcome\n2,yes\n").runs, scores(theirs)) == (0, [None])


def test_a_replacement_is_counted_first_and_can_be_undone(unscored):
    plan = outcomes.plan_rule(unscored, "b", replace=True)
    assert "replaces 1 known outcome" in plan.preview().sentences(is_done=False)
    assert scores(unscored) == [None, None, 0.5]
    assert (plan.apply().replaced, scores(unscored)) == (1, [1, 0, 0])
    assert take(unscored, "id,score\n3,0.75\n").replaced == 1
    entry = outcomes.last_change(unscored)
    assert entry.reason == "From a file: 1 run, with 1 known outcome replaced"
    outcomes.undo(unscored, entry.id)
    with pytest.raises(CairnError, match="no longer the last"):
        outcomes.undo(unscored, entry.id)
    assert scores(unscored) == [1, 0, 0]
    assert (outcomes.undo(unscored).restored, scores(unscored)) == (3, [None, None, 0.5])
    with pytest.raises(CairnError, match="left to undo"):
        outcomes.undo(unscored)
    with unscored.read() as session:
        actions = [each.action for each in history.find(session, unscored.id, text="outcome")]
    assert actions == ["rolled back", "rolled back", "changed", "changed"]


def test_an_outcome_that_came_meanwhile_outlasts_a_rule_an_undo_and_a_click(unscored):
    plan = outcomes.plan_rule(unscored, "a", replace=True)
    run_records.set_score(unscored, Outcome(run_id="NA", score=0.1))
    assert (plan.apply().runs, scores(unscored)) == (2, [0.1, 1, 1])
    run_records.set_score(unscored, Outcome(run_id="3", score=0.3))
    assert (outcomes.undo(unscored).changed_since, scores(unscored)) == (1, [0.1, None, 0.3])
    with pytest.raises(CairnError, match=r"became a score of 0\.1 meanwhile"):
        outcomes.mark(unscored, 1, 1)
    assert scores(unscored)[0] == 0.1


def test_undo_goes_with_an_exported_project_and_outlives_a_deletion(
    user_context, unscored, tmp_path
):
    outcomes.plan_rule(unscored, "b", replace=True).apply()
    backups.export_project(unscored, tmp_path / "shop.db")
    twin = backups.import_project(user_context, tmp_path / "shop.db", name="twin")
    delete(twin, [4])
    outcomes.undo(twin)
    assert (scores(twin), scores(unscored)) == ([None, 0.5], [1, 0, 0])


def test_only_the_latest_changes_are_kept(unscored):
    for n in range(1, CHANGES_KEPT + 2):
        take(unscored, f"id,score\n3,{n}%\n")
    for _ in range(CHANGES_KEPT):
        outcomes.undo(unscored)
    assert (outcomes.last_change(unscored), scores(unscored)[2]) == (None, 0.01)
