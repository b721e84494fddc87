import pytest

from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.graphs import drafts, live
from cairn.workspace.review import reviewing
from tests.builders import project_with, run
from tests.traffic import with_a_drop
from tests.workspace.helpers import SKELETON, SOUND, propose


@pytest.mark.parametrize(
    ("button", "project", "title", "words"),
    [
        ("Refund desk", "refund-desk", "Home", "Version 1 is live"),
        ("Real model", "real-model", "Runs", "Propose a fix"),
        ("Bring your logs", "My agent", "Runs", "Import runs"),
        ("Draw a graph", "My agent", "Editor", "Publish"),
        ("Treasury", "treasury", "Evolution", "Start evolution"),
        ("Product goals", "product", "Goals", "Hire a backend engineer"),
    ],
)
def test_each_way_in_is_one_click_from_a_useful_page(
    visit, user_context, button, project, title, words
):
    page = visit()
    page.sees("suggests its next step")
    page.click(button)
    assert (page.title, list(user_context.names())) == (title, [project])
    page.sees(words)


def test_a_second_unnamed_project_gets_a_name_of_its_own(visit, user_context):
    user_context.create("My agent")
    visit().click("Create project")
    assert set(user_context.names()) == {"My agent", "My agent 2"}


def test_an_address_with_an_unknown_project_says_which_is_shown(visit, shop):
    visit(project="gone").sees("There is no project “gone”, so this is “shop”.")


def test_a_first_graph_is_learned_from_the_runs(visit, shop):
    page = visit()
    page.sees("100 runs imported")
    page.click("Learn from runs")
    page.sees("Version 1 is live")
    assert {"find_user", "refund"} < set(page.badges) == set(live.version(shop).graph.node_by_id)


def test_a_waiting_proposal_is_announced_until_its_score_joins_the_trend(visit, shop):
    propose(shop, SKELETON)
    number = propose(shop, SOUND)
    visit().sees("1 proposal to review", "no score on held-out tasks yet")
    reviewing.approve(shop, number, "Good")
    page = visit()
    page.sees("Version 2 is live", "Version 1", "on validation tasks (replay)")
    assert "to review" not in page.text


def test_what_needs_attention_leads_to_where_it_is_put_right(visit, user_context, shop):
    propose(shop, SOUND)
    drafts.take_graph(shop, SKELETON)
    rounds.fail(shop, evolutions.start(shop, 100).id, "The agent is down.")
    project_with(user_context, [run("find_user", None, task_id="unscored", split="train")])
    page = visit()
    page.sees("unpublished edits", "Evolution 1 failed")
    page.click("Refit the ranking")
    assert "Refit the ranking" not in page.buttons
    assert not live.is_stale(shop)
    page.follow("1 run without an outcome")
    assert {"Succeeded", "Failed", "Skip"} < set(page.buttons)


def test_a_drop_after_an_approval_leads_the_page_and_can_be_rolled_back(visit, shop):
    page = visit()
    page.sees("Success in real runs", "No version")
    with_a_drop(shop)
    page.run()
    page.sees("75%", "44%", "(35\N{EN DASH}54) of 100", "Observed, not randomized")
    assert page.text.index("real runs") < page.text.index("Needs attention")
    assert "Success has dropped" in page.errors
    page.click("Roll back")
    assert (live.version(shop).number, page.errors) == (1, "")
