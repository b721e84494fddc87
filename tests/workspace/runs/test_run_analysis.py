import pytest

from cairn.errors import CairnError
from cairn.graph.checks import check
from cairn.guidance.routes import Routes
from cairn.runs.model import Split
from cairn.runs.workflows import find_workflows
from cairn.workspace.graphs import fitting, live
from cairn.workspace.runs import importing, outcomes, run_analysis, run_records
from cairn.workspace.runs.run_analysis import RunSelection, explore
from tests.builders import graph, project_with, run, shop_runs
from tests.workspace.helpers import delete


@pytest.fixture
def shop(user_context):
    project = project_with(user_context, shop_runs())
    live.publish_first(project, graph("start>find_user>get_order>refund>end"), "Skeleton")
    return project


def test_it_reads_training_runs_unless_asked_and_then_proposes_nothing(shop):
    usual, wide = explore(shop), explore(shop, RunSelection(held_out=True, latest=90))
    assert {stage_path.run.split for stage_path in usual.stage_paths} == {Split.TRAIN}
    assert {each.split for each in usual.recall("refund my order", 100)} == {Split.TRAIN}
    assert (str(usual), str(wide)) == (
        "From the 60 training runs.",
        "From the latest 90 runs, held-out ones included.",
    )
    with pytest.raises(CairnError, match="training runs"):
        run_analysis.propose_workflow(wide, find_workflows(wide.stage_paths)[0].workflows[0])


def test_it_follows_every_change_to_the_runs(shop):
    first, second, *_ = (stage_path.run.number for stage_path in explore(shop).stage_paths)
    outcomes.mark(shop, first, 0.25, run_records.get(shop, first).score)
    delete(shop, [second])
    importing.store_runs(shop, [run("find_user novel", split="train", task_id="new")])
    stage_paths = explore(shop).stage_paths
    assert (stage_paths[0].run.score, stage_paths[-1].path) == (0.25, ("find_user", "novel"))
    assert [c.run for c in stage_paths] == [
        r for r in run_records.page(shop, 0, 999) if r.split == "train"
    ]


def test_a_very_large_project_learns_from_its_latest_training_runs(shop, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_TRAINING_RUNS", 5)
    training = [each for each in run_records.page(shop, 0, 999) if each.split is Split.TRAIN]
    assert list(fitting.SnapshotFitter(shop).training.runs) == training[-5:]


def test_a_workflow_joins_the_graph_as_a_proposal(shop):
    seen = explore(shop)
    kind = next(kind for kind in find_workflows(seen.stage_paths) if kind.name == "cancel")
    submitted = run_analysis.propose_workflow(seen, kind.workflows[0])
    offers = Routes(submitted.graph).options
    assert ("verify" in offers("find_user"), [*offers("cancel")]) == (True, [""])
    assert (check(submitted.graph), submitted.proposal_id) == ([], 1)


def test_a_workflow_can_be_the_first_graph(user_context):
    seen = explore(project_with(user_context, [run("a b c", task_id=n) for n in "12"]))
    submitted = run_analysis.propose_workflow(
        seen, find_workflows(seen.stage_paths)[0].workflows[0]
    )
    assert [edge.target for edge in submitted.graph.edges] == ["a", "b", "c", "end"]


def test_the_twin_has_a_like_task_though_another_task_has_the_same_steps(user_context):
    runs = [
        run("find refund", 1, task="I want a refund for the lamp", split="train"),
        run("find stock ship", 1, task="I want a replacement for the kettle", split="train"),
        failed := run("find refund", 0, task="I want a replacement for a kettle", split="train"),
    ]
    _, ours, theirs = explore(project_with(user_context, runs)).twin(failed)
    assert (theirs.path, ours.parts_from(theirs)) == (("find", "stock", "ship"), 1)


def test_recall_and_the_successful_twin(shop):
    seen = explore(shop)
    assert seen.recall("new address", 1)[0].task == "Please change my address"
    assert seen.recall("xylophone", 3) == []
    failed = next(
        stage_path.run for stage_path in seen.stage_paths if stage_path.succeeded is False
    )
    _, ours, theirs = seen.twin(failed)
    assert (theirs.path, ours.parts_from(theirs)) == (
        ("find_user", "verify", "get_order", "refund"),
        1,
    )
