import pytest

from benchmarks.causes import repair_runs
from cairn.errors import CairnError
from cairn.graph.checks import check
from cairn.guidance.routes import Routes
from cairn.models.choice import Role
from cairn.runs.model import Split
from cairn.workspace.graphs import live
from cairn.workspace.review import proposals
from cairn.workspace.runs import causes, importing, outcomes, run_records
from cairn.workspace.runs.run_analysis import RunSelection
from cairn.workspace.team import models
from tests.builders import graph, project_with, run, shop_runs
from tests.model_server import ModelServer
from tests.workspace.helpers import delete


@pytest.fixture
def shop(user_context):
    project = project_with(user_context, shop_runs())
    live.publish_first(project, graph("start>find_user>get_order>refund>end"), "Skeleton")
    return project


def with_splits(user_context, *groups):
    each = [(tools, score, split) for tools, score, split, times in groups for _ in range(times)]
    runs = [run(t, score, split=split, task_id=str(n)) for n, (t, score, split) in enumerate(each)]
    project = project_with(user_context, runs)
    live.publish_first(project, graph("start>a>b>end"), "Skeleton")
    return project


def proposed(project):
    seen = causes.diagnose(project)
    return causes.propose(seen, seen.causes[0])


def test_a_skipped_step_becomes_a_prerequisite_from_training_runs_alone(shop):
    [report] = causes.diagnose(shop).reports
    assert {each.split for each in run_records.by_numbers(shop, report.runs)} == set(Split)
    submitted = proposed(shop)
    routes = Routes(submitted.graph)
    assert [rule.target for rule in routes.prerequisites("get_order")] == ["verify"]
    assert ("verify" in routes.options("find_user"), check(submitted.graph)) == (True, [])
    proposal = proposals.get(shop, submitted.proposal_id)
    cited = run_records.by_numbers(shop, proposal.runs)
    assert {(each.score, each.split) for each in cited} == {(0, Split.TRAIN)}
    assert "From the 60 training runs" in proposal.rationale
    assert proposed(shop).proposal_id == submitted.proposal_id


def test_what_only_held_out_runs_show_is_listed_but_not_proposed(user_context):
    project = with_splits(user_context, ("a b", 1, "train", 30), ("a wipe b", 0, "test", 10))
    assert causes.diagnose(project).reports[0].sentence == "Runs fail when they use wipe."
    assert causes.diagnose(project, RunSelection(held_out=False)).reports == []
    with pytest.raises(CairnError, match="training runs alone do not show"):
        proposed(project)


@pytest.mark.parametrize(
    ("good", "bad", "rule"),
    [
        ("a b", "a wipe b", "Avoid wipe: runs that use it fail more often."),
        ("a b", "a", "After a, use b before finishing."),
        ("a b", "a b!", "If b goes wrong, fix the cause and try again before finishing."),
        ("a b", "a b b b b", "Do not repeat a call of b that gave the same result."),
    ],
)
def test_other_causes_become_rules(user_context, good, bad, rule):
    project = with_splits(user_context, (good, 1, "train", 30), (bad, 0, "train", 10))
    assert [each.sentence for each in proposed(project).graph.rules] == [rule]


def test_a_learnable_rule_is_proposed_as_itself(user_context):
    runs = [each.model_copy(update={"number": None}) for each in repair_runs("made-up id", 200)]
    project = project_with(user_context, runs)
    live.publish_first(project, graph("start>get_device>book_repair>end"), "Skeleton")
    [rule] = proposed(project).graph.rules
    assert (rule.tools, rule.check.argument) == (("book_repair",), "slot_id")


def test_the_list_follows_outcomes_and_deletions_at_once(shop):
    first, second, *rest = causes.diagnose(shop).reports[0].runs
    outcomes.mark(shop, first, 1.0, 0.0)
    assert causes.diagnose(shop, may_lag=True).reports[0].runs == [second, *rest]
    delete(shop, [second])
    assert causes.diagnose(shop, may_lag=True).reports[0].runs == rest


def test_only_a_page_lags_behind_new_runs(user_context):
    project = with_splits(user_context, ("a b", 1, "train", 390), ("a wipe b", 0, "train", 10))
    before = causes.diagnose(project)
    importing.store_runs(project, [run("a wipe b", 0, task_id="new")])
    assert causes.diagnose(project, may_lag=True) is before
    assert len(causes.diagnose(project).reports[0].runs) == 11


def test_a_model_may_word_a_cause_but_not_count_it(shop):
    seen = causes.diagnose(shop)
    with ModelServer("It skips the check.", "It does so in 99% of runs.") as server:
        models.choose(shop, Role.REFINER, server.choice())
        assert causes.explain(seen, seen.causes[0]) == "It skips the check."
        assert "FAILED Error: refused" in server.requests[0]["messages"][1]["content"]
        with pytest.raises(CairnError, match="figures"):
            causes.explain(seen, seen.causes[0])
