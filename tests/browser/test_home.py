import pytest
from playwright.sync_api import expect

from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.graphs import drafts
from cairn.workspace.review import reviewing
from tests.browser.driver import Visitor
from tests.builders import project_with, run, shop_runs
from tests.servers import Server
from tests.workspace.helpers import SKELETON, SOUND, propose


@pytest.mark.slow
def test_each_way_in_is_one_click_from_a_useful_page(browser, db):
    ways = {
        "Refund desk": "Version 1 is live",
        "Bring your logs": "Import runs",
        "Draw a graph": "Publish",
        "Treasury": "Start evolution",
        "Product goals": "Hire a backend engineer",
    }
    with Server(db) as server, Visitor(browser, server) as visitor:
        visitor.open()
        visitor.sees("suggests its next step")
        for button, words in ways.items():
            if server.user_context.names():
                visitor.open()
                visitor.click("New project")
            visitor.click(button)
            visitor.sees(words)
            visitor.check_nothing_went_wrong()
        made = {"refund-desk", "My agent", "My agent 2", "treasury", "product"}
        assert set(server.user_context.names()) == made


def test_home_shows_the_trend_and_what_needs_attention(visitor):
    user_context = visitor.server.user_context
    project = project_with(user_context, shop_runs(), "attention")
    propose(project, SKELETON)
    number = propose(project, SOUND)
    visitor.open(project="attention")
    visitor.sees("1 proposal to review")
    visitor.sees("no score on held-out tasks yet")

    reviewing.approve(project, number, "Good")
    drafts.take_graph(project, SKELETON)
    rounds.fail(project, evolutions.start(project, 100).id, "The agent is down.")
    project_with(user_context, [run("find_user", None, task_id="unscored")], "attention")
    visitor.open(project="attention")
    expect(visitor.page.locator(".cairn-trend")).to_contain_text("Version 1")
    for words in (
        "Fit on validation tasks (replay)",
        "unpublished edits",
        "Refit the ranking",
        " failed",
    ):
        visitor.sees(words)
    visitor.click("1 run without an outcome", "link")
    expect(visitor.page.get_by_role("tab", selected=True)).to_have_text("Outcomes")
