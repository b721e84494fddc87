"""`cairn demo`, walked from end to end on a machine that can reach no other."""

import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Visitor
from tests.servers import CAIRN, Server

SECRETS = """CAIRN_DB = "{db}"
[auth]
redirect_uri = "http://127.0.0.1:1/oauth2callback"
"""


@pytest.fixture
def visitor(browser, db, tmp_path):
    """Beside the user's own database, with settings that would otherwise stop a server."""
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "secrets.toml").write_text(SECRETS.format(db=db.as_posix()))
    (scratch := tmp_path / "scratch").mkdir()
    env = {"CAIRN_RATE_LIMIT": "none", "TMPDIR": str(scratch)}
    server = Server(db, (*CAIRN, "demo", "--no-browser", "--port"), env, cwd=tmp_path)
    server.user_context.create("Mine")
    with server, Visitor(browser, server) as someone:
        someone.context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", abort)
        yield someone
        someone.check_nothing_went_wrong()
        assert server.user_context.names() == ["Mine"]
    assert os.name == "nt" or not any(scratch.iterdir())


def abort(route):
    route.abort()


def arrives(visitor, title, words):
    expect(visitor.page.locator("h1.cairn-heading")).to_have_text(title)
    expect(visitor.page.get_by_text(words).first).to_be_visible()
    visitor.settle()
    assert visitor.page.get_by_test_id("stException").count() == 0


def onward(visitor, title, words):
    visitor.click("Next")
    arrives(visitor, title, words)


def test_the_whole_tour_then_a_reset(visitor):
    page = visitor.page
    visitor.open()
    arrives(visitor, "An expert draws a graph", "The graph is an illustration")
    assert "Verify identity" not in visitor.canvas.names()
    onward(visitor, "The agent fails, and Cairn says why", "Failed, with a score of 0")
    visitor.sees("Why? Runs fail when they")
    onward(visitor, "Its runs propose a repair", "What passed goes to a reviewer")
    visitor.sees("Passed the gate")
    onward(visitor, "The gate rejects a shortcut", "Worse: helped on")
    visitor.sees("Dropped by the rejection memory")
    onward(visitor, "A reviewer approves the repair", "You are the reviewer")
    visitor.sees("Passed the gate")
    page.get_by_role("button", name="Approve").click()
    visitor.sees("is live.")
    onward(visitor, "The score, round by round", "Validation score (simulated)")
    scores = page.get_by_test_id("stMetricValue").all_inner_texts()
    before, after = (float(score.rstrip("%")) for score in scores)
    assert after > before + 50
    onward(visitor, "The same task, again", "Succeeded, with a score of 1")
    onward(visitor, "An experiment stops a harmful edit", "Nobody had to watch")
    onward(visitor, "How the graph grew", "As it was drawn")
    visitor.click("Play")
    visitor.sees("Add the step “Verify identity”")
    expect(page.get_by_text("As it is now")).to_be_visible()
    assert "Verify identity" in visitor.canvas.names()
    onward(visitor, "Goals say what matters now", "Hire a backend engineer")
    page.get_by_text("The engineer is hired").click()
    expect(page.locator(".goal-line").first).to_contain_text("Ship v2.0")
    visitor.click("See why a real model fails")
    visitor.sees("Runs fail when they leave out send_replacement")
    visitor.click("Tour", "link")
    arrives(visitor, "Goals say what matters now", "Hire a backend engineer")
    visitor.click("Reset")
    arrives(visitor, "An expert draws a graph", "The graph is an illustration")


def test_a_jump_gives_the_same_scores_after_a_reset_and_the_other_pages_work(visitor):
    page = visitor.page
    visitor.open(step=6)
    arrives(visitor, "The score, round by round", "Validation score (simulated)")
    scores = page.get_by_test_id("stMetricValue").all_inner_texts()
    for title in ("Editor", "Review", "Evolution", "Runs", "Playground", "Goals", "Home"):
        visitor.go(title)
        visitor.check_nothing_went_wrong()
    visitor.sees("Score on test tasks")
    expect(page.get_by_text("Success in real runs")).to_have_count(0)
    visitor.click("Tour", "link")
    arrives(visitor, "The score, round by round", "Validation score (simulated)")

    rollback = f"{visitor.server.url}/api/projects/refund-desk/versions/1/rollback"
    assert page.request.post(rollback, data={"reason": "To see"}).ok
    visitor.open(step=5)
    visitor.sees("but version 1 is live now")
    visitor.open(step=7)
    visitor.sees("The repair is no longer live")

    visitor.open("evolution")
    visitor.click("Compare", "tab")
    visitor.sees("Nothing has been compared yet")
    page.reload()
    visitor.sees("Nothing has been compared yet")

    visitor.open(step=10)
    visitor.click("Reset")
    arrives(visitor, "An expert draws a graph", "The graph is an illustration")
    page.get_by_text("10 Goals").click()
    visitor.sees("which is running now")
    visitor.click("Reset")
    arrives(visitor, "An expert draws a graph", "The graph is an illustration")
    page.get_by_text("6 Curve").click()
    arrives(visitor, "The score, round by round", "Validation score (simulated)")
    assert page.get_by_test_id("stMetricValue").all_inner_texts() == scores
