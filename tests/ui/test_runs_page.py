import pytest

from cairn.workspace.graphs import live
from cairn.workspace.review import proposals
from cairn.workspace.runs import outcomes, run_records
from tests.builders import graph, jsonl, project_with, run, shop_runs


@pytest.fixture
def drawn(shop):
    live.publish_first(shop, graph("start>find_user>verify>get_order>refund>end"), "Skeleton")
    return shop


def stored(project):
    return run_records.page(project, 0, 1_000)


def test_a_file_that_is_cut_off_is_named(visit, user_context):
    project = user_context.create("shop")
    page = visit("runs")
    half = ("half.jsonl", jsonl(shop_runs(3))[:-30].encode(), "text/plain")
    page.app.file_uploader[0].set_value([half])
    page.run()
    page.sees("half.jsonl is cut off")
    assert stored(project) == []


def test_the_list_is_filtered_and_searched(visit, shop):
    page = visit("runs")
    page.sees("1 to 20 of 100, newest first")
    page.set("Outcome", "failed")
    page.sees(f"of {sum(each.score == 0 for each in stored(shop))}, newest first")
    assert "succeeded:" not in page.text
    page.set("Search", "address")
    page.sees("No run matches")


def test_a_cause_leads_to_its_run_which_is_put_beside_a_successful_one(visit, drawn):
    page = visit("runs", view="Where runs fail")
    page.sees("From the 100 runs with an outcome, held-out ones included.")
    assert (page.badges["get_order"], page.badges["verify"]) == ("!", "?")
    page.follow("step 2: Please refund")
    page.sees("Likeliest cause, at step 2: Runs fail when they use get_order without verify")
    page.sees("left the graph twice and met an error once")
    assert ["Linked step" in each.label for each in page.app.expander] == [False, True, False]
    assert page.badges["refund"] == "3!"
    page.open_tab("tab", "Beside a successful run")
    page.sees("They part after 1 shared stage. Failed run: get_order. Successful run: verify.")


def test_a_cause_leads_to_a_proposal_and_to_the_replay(visit, drawn):
    page = visit("runs", view="Where runs fail")
    page.click("Propose a fix")
    assert page.title == "Proposal 1"
    edges = proposals.get(drawn, 1).candidate.graph.edges
    assert [(e.source, e.target) for e in edges if not e.is_flow] == [("get_order", "verify")]
    page.go("runs", view="Where runs fail")
    page.follow("Replay")
    page.sees("Before step 2 of 3")


def test_causes_need_no_graph_and_a_run_may_have_none(visit, shop):
    visit("runs", view="Where runs fail").sees("each cause is drawn on it")
    good = next(each for each in stored(shop) if each.score == 1)
    outcomes.mark(shop, good.number, 0.0, 1.0)
    visit("run", run=good.number, step=99).sees("No cause is known")


def test_a_run_has_its_outcome_changed(visit, shop):
    page = visit("run", run=1)
    page.set("Outcome", "Outcome unknown")
    assert run_records.get(shop, 1).score is None
    page.set("Outcome", "Failed")
    assert run_records.get(shop, 1).score == 0


def test_a_run_is_deleted_only_once_that_is_confirmed(visit, shop):
    page = visit("run", run=1)
    page.click("Delete")
    assert len(stored(shop)) == 100
    page.click("Delete 1 run for good")
    page.sees("99 runs")
    assert [each.number for each in stored(shop)] == [*range(2, 101)]


def test_workflows_show_each_task_types_default_plan(visit, drawn):
    visit("runs", view="Workflows").sees("Default plan", "find_user → verify → get_order → refund")


def test_health_draws_success_and_finds_nothing_stale_in_steady_runs(visit, drawn):
    visit("runs", view="Health").sees("Success by model", "None does clearly worse")


def test_recall_finds_like_tasks(visit, shop):
    page = visit("runs", view="Recall")
    page.set("Describe a case", "a new address")
    assert "Please change my address" in page.app.page_link[0].value


@pytest.mark.parametrize("view", ["Where runs fail", "Health"])
def test_with_no_outcomes_a_view_says_where_to_give_them(visit, user_context, view):
    project_with(user_context, [run("a b", None, split="train")])
    visit("runs", view=view).sees("Give them some in the Outcomes tab")
