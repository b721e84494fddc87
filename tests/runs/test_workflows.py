import pytest

from cairn.runs import health
from cairn.runs.rates import Rate
from cairn.runs.workflows import find_workflows
from tests.runs.stage_paths import stage_paths

REFUND = "find verify refund notify"


def library(log, *arguments, **options):
    types = find_workflows(log, *arguments, **options)
    return [(kind.name, " ".join(w.path), w.support) for kind in types for w in kind.workflows]


@pytest.mark.parametrize(
    ("refund", "report", "name"),
    [({"task_type": "refund"}, {"task_type": "report"}, "refund"), ({}, {}, "notify")],
)
def test_two_refunds_make_a_workflow_and_a_partly_failed_report_none(refund, report, name):
    log = stage_paths((REFUND, 1, 2, refund), ("query chart send!", 0.5, 1, report))
    assert library(log) == library(log, partly=True) == [(name, REFUND, 2)]
    assert library(log, 3) == []


def test_the_default_plan_gets_the_task_done_though_more_runs_share_the_opening():
    endings = [("refund", 1, 2), ("x refund", 1, 2), ("y refund", 1, 2), ("track", 1, 6)]
    log = stage_paths(*((f"find verify get {ending}", *rest) for ending, *rest in endings))
    plans = {kind.name: kind.workflows[0].path[-1] for kind in find_workflows(log)}
    assert plans == {"refund": "refund", "track": "track"}


def test_one_success_failures_and_unknowns_make_none():
    assert library(stage_paths((REFUND, 1, 1), (REFUND, 0, 5), (REFUND, None, 5))) == []


def test_a_shared_stretch_counts_and_so_may_the_start_of_a_partial_success():
    kind = {"task_type": "t"}
    log = stage_paths(
        ("x a b c", 1, 1, kind), ("a a b oops! c y", 1, 1, kind), ("a b c! z", 0.5, 1, kind)
    )
    assert library(log) == [("t", "a b c", 2)]
    assert library(log, 3, partly=True) == [("t", "a b", 3)]


def test_successes_that_all_go_their_own_way_are_no_stable_procedure():
    own_ways = [(f"a{n} b{n}", 1, 1, {"task_type": "t"}) for n in [0, *range(12)]]
    (kind,) = find_workflows(stage_paths(*own_ways))
    assert (len(kind.workflows), kind.is_stable) == (1, False)


def test_only_what_has_fallen_lately_is_stale():
    log = stage_paths(("a b", 1, 20), ("c", 1, 20), ("a b", 0, 10), ("c", None, 10), ("c", 1, 3))
    stale = health.stale_moves(log)
    assert set(stale) == {("", "a"), ("a", "b"), ("b", "")}
    assert stale["a", "b"] == health.Decline(Rate(20, 20), Rate(0, 10))
    assert health.stale_moves(log[::-1]) == {}
    assert health.growth(log)[-1] == (63, 3, 5)


def test_two_runs_part_where_one_skips_a_step():
    good, bad = stage_paths(("find find verify refund", 1, 1), ("find refund", 0, 1))
    assert (bad.parts_from(good), good.parts_from(good)) == (1, None)
