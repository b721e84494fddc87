import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from cairn.workspace.goals import examples, state
from tests.goals.support import link
from tests.servers import wait_until


def show(visitor, panel):
    visitor.click(panel, role="radio")


def test_goals_are_drawn_refused_completed_and_undone(visitor, server):
    project = server.user_context.create("drawn goals")
    visitor.open("goals", project=project.name)
    canvas, hostile = visitor.canvas, "<b>Hire</b> **now**"
    canvas.add("Ship", 0.4, 0.3)
    canvas.add(hostile, 0.4, 0.7)
    canvas.saved()
    visitor.choose("Type of new links", "requires")
    visitor.settle()
    canvas.connect("Ship", hostile)
    wait_until(lambda: canvas.read("canvas.edges[0]?.name") == "requires")
    canvas.connect(hostile, "Ship")
    visitor.sees("That would make a cycle")
    wait_until(lambda: "✕ requires" in canvas.read("canvas.edges.map((edge) => edge.badge)"))
    show(visitor, "Blocked")
    visitor.sees(f"Waits for “{hostile}”")

    def statuses():
        return [goal.status for goal in state.stored(project).graph.goals]

    canvas.click(hostile)
    visitor.click("Complete")
    wait_until(lambda: statuses() == ["active", "completed"])
    visitor.click("Undo")
    wait_until(lambda: statuses() == ["blocked", "active"])
    assert len(state.stored(project).graph.links) == 1

    visitor.click("Files")
    with visitor.page.expect_download() as download:
        visitor.click("Export JSON")
    assert len(json.loads(download.value.path().read_text("utf-8"))["goals"]) == 2


def test_sleep_suggestions_recall_and_folding(visitor, server):
    project = examples.create(server.user_context, "game")
    visitor.open("goals", project="game")
    visitor.click("Sleep now")
    visitor.sees("Merged into “Find the blacksmith shop”")
    show(visitor, "Suggestions")
    visitor.click("Merge")
    wait_until(lambda: link("ore contributes-to horse") in state.stored(project).graph.links)
    visitor.sees("Nothing to decide")
    show(visitor, "Recall")
    first = visitor.page.locator(".goal-line").first
    expect(first).to_contain_text("the forge")
    visitor.choose("In pursuit of", "Win the fishing contest")
    expect(first).to_contain_text("Pike bite")
    visitor.click("Fold all")
    wait_until(lambda: len(visitor.canvas.names()) == 3)


def test_a_future_day_is_previewed_without_saving(visitor, server):
    project = examples.create(server.user_context, "research")
    visitor.open("goals", project="research")
    visitor.page.get_by_test_id("stDateInput").get_by_role("spinbutton").first.click()
    visitor.page.keyboard.type(f"{datetime.now(UTC) + timedelta(days=15):%Y%m%d}")
    visitor.page.locator("h1.cairn-heading").click()
    visitor.sees("Draw the figures: Added")
    wait_until(lambda: "Draw the figures" in visitor.canvas.names())
    visitor.click("Back to today")
    wait_until(lambda: "Survey models of replay" in visitor.canvas.names())
    assert len(state.stored(project).graph.goals) == 7
