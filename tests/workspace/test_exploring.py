import pytest

from cairn.errors import CairnError
from cairn.graph.checks import check
from cairn.guidance.routes import Routes
from cairn.runs.hotspots import Kind
from cairn.runs.model import Split
from cairn.runs.workflows import find_workflows
from cairn.workspace import exploring, fitting, importing, live, outcomes, proposals, runs
from cairn.workspace.exploring import Scope, explore
from tests.builders import graph, project_with, run, shop_runs
from tests.workspace.helpers import delete


@pytest.fixture
def shop(desk):
    project = project_with(desk, shop_runs())
    live.publish_first(project, graph("start>find_user>get_order>refund>end"), "Skeleton")
    return project


def spot(seen, kind, *subject):
    return next(each for each in seen.hotspots if (each.kind, each.subject) == (kind, subject))


def test_it_reads_training_runs_unless_asked_and_then_proposes_nothing(shop):
    usual, wide = explore(shop), explore(shop, Scope(held_out=True, latest=90))
    assert {course.run.split for course in usual.courses} == {Split.TRAIN}
    assert {each.split for each in usual.recall("refund my order", 100)} == {Split.TRAIN}
    assert (str(usual), str(wide)) == (
        "From the 60 training runs.",
        "From the latest 90 runs, held-out ones included.",
    )
    with pytest.raises(CairnError, match="training runs"):
        exploring.propose_fix(wide, wide.hotspots[0], "Careful")


def test_it_follows_every_change_to_the_runs(shop):
    first, second, *_ = (course.run.number for course in explore(shop).courses)
    outcomes.mark(shop, first, 0.25, runs.get(shop, first).score)
    delete(shop, [second])
    importing.store_runs(shop, [run("find_user novel", split="train", task_id="new")])
    courses = explore(shop).courses
    assert (courses[0].run.score, courses[-1].path) == (0.25, ("find_user", "novel"))
    assert [c.run for c in courses] == [r for r in runs.page(shop, 0, 999) if r.split == "train"]


def test_a_very_large_project_learns_from_its_latest_training_runs(shop, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_TRAINING_RUNS", 5)
    training = [each for each in runs.page(shop, 0, 999) if each.split is Split.TRAIN]
    assert list(fitting.Bench(shop).training.runs) == training[-5:]


def test_a_missing_prerequisite_becomes_a_rule_even_if_the_graph_lacks_the_step(shop):
    seen = explore(shop)
    submitted = exploring.propose_fix(seen, spot(seen, Kind.PREREQUISITE, "refund", "verify"), "")
    assert [rule.target for rule in Routes(submitted.graph).prerequisites("refund")] == ["verify"]
    cited = runs.by_numbers(shop, proposals.get(shop, submitted.proposal_id).row.runs)
    assert {(each.score, each.split) for each in cited} == {(0, Split.TRAIN)}


@pytest.mark.parametrize(
    ("mark", "edge"),
    [
        ((Kind.ERROR, "refund"), ("get_order", "refund")),
        ((Kind.TRANSITION, "find_user", "get_order"), ("find_user", "get_order")),
        ((Kind.TRANSITION, "get_order", ""), ("get_order", "refund")),
    ],
)
def test_any_other_fix_is_a_pitfall_where_the_agent_chooses(shop, mark, edge):
    seen = explore(shop)
    fixed = exploring.propose_fix(seen, spot(seen, *mark), "Careful").graph
    assert [(e.source, e.target, e.pitfalls) for e in fixed.edges if e.pitfalls] == [
        (*edge, "Careful")
    ]


def test_a_workflow_joins_the_graph_as_a_proposal(shop):
    seen = explore(shop)
    kind = next(kind for kind in find_workflows(seen.courses) if kind.name == "cancel")
    submitted = exploring.propose_workflow(seen, kind.workflows[0])
    offers = Routes(submitted.graph).options
    assert ("verify" in offers("find_user"), [*offers("cancel")]) == (True, [""])
    assert (check(submitted.graph), submitted.proposal_id) == ([], 1)


def test_a_workflow_can_be_the_first_graph(desk):
    seen = explore(project_with(desk, [run("a b c", task_id=n) for n in "12"]))
    submitted = exploring.propose_workflow(seen, find_workflows(seen.courses)[0].workflows[0])
    assert [edge.target for edge in submitted.graph.edges] == ["a", "b", "c", "end"]


def test_recall_and_the_successful_twin(shop):
    seen = explore(shop)
    assert seen.recall("new address", 1)[0].task == "Please change my address"
    assert seen.recall("xylophone", 3) == []
    failed = next(course.run for course in seen.courses if course.succeeded is False)
    _, ours, theirs = seen.twin(failed)
    assert (theirs.path, ours.parts_from(theirs)) == (
        ("find_user", "verify", "get_order", "refund"),
        1,
    )
