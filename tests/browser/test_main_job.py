"""The main job with the mouse, from an empty database to a restart."""

import os
import sys
from pathlib import Path

from playwright.sync_api import expect

import cairn
from cairn.workspace.evolution import evolutions
from cairn.workspace.graphs import live
from cairn.workspace.review import proposals
from tests.browser.driver import Visitor
from tests.builders import jsonl, shop_runs
from tests.servers import Server, wait_until

STREAMLIT_RUN = (sys.executable, "-m", "streamlit", "run", "app.py", "--server.port")


def logs(folder):
    """The real retail runs where they are at hand, with the names of their first three tools."""
    if corpus := os.environ.get("CAIRN_CORPUS"):
        files = sorted(Path(corpus).glob("traces/tau2-bench/*retail.json"))
        return files, 194, ["Find user id by email", "Get user details", "Get order details"]
    (folder / "runs.jsonl").write_text(jsonl(shop_runs(500)))
    return [folder / "runs.jsonl"], 500, ["Find user", "Verify", "Get order"]


def upload(visitor, files):
    visitor.settle()
    visitor.page.locator("input[type=file]").set_input_files(files)
    expect(visitor.page.get_by_role("button", name="Import runs")).to_be_enabled()
    expect(visitor.page.get_by_test_id("stFileUploader").get_by_role("progressbar")).to_have_count(
        0
    )
    visitor.settle()
    visitor.click("Import runs")


def draw_skeleton(canvas, first, second, third):
    canvas.add(first, 0.3, 0.35)
    canvas.add(second, 0.5, 0.55)
    canvas.add("Typo", 0.8, 0.4)
    canvas.add("Unwanted", 0.15, 0.8)
    canvas.rename("Typo", third)
    canvas.drag(canvas.where(third), canvas.spot(0.6, 0.8))
    for source, target in (("Start", first), (first, second), (second, third)):
        canvas.saved()
        canvas.connect(source, target)
    canvas.click("Unwanted")
    canvas.root.get_by_role("button", name="Delete").click()
    canvas.saved()


def test_the_main_job(browser, db, tmp_path):
    files, run_count, steps = logs(tmp_path)
    with Server(db, STREAMLIT_RUN) as server, Visitor(browser, server) as visitor:
        page = visitor.page
        visitor.open()
        page.get_by_label("Project name").fill("Support")
        visitor.click("Create project")
        visitor.click("Import runs", "link")
        upload(visitor, files)
        visitor.sees(f"Imported {run_count} new runs")
        upload(visitor, files)
        visitor.sees("Imported 0 new runs")

        visitor.go("Editor")
        draw_skeleton(visitor.canvas, *steps)
        visitor.click("Publish")
        visitor.click("Make it live")
        visitor.sees("is now live")
        project = server.user_context.open("Support")
        skeleton = live.version(project).graph
        assert ([node.name for node in skeleton.nodes], len(skeleton.edges)) == (
            ["Start", *steps],
            3,
        )

        visitor.go("Evolution")
        visitor.click("Start evolution")
        wait_until(lambda: evolutions.every(project))
        page.close()
        wait_until(lambda: not evolutions.get(project, 1).is_running)
        page = visitor.page = visitor.context.new_page()
        visitor.open("evolution", project="Support")
        for text in ("Validation score (replay)", "Effect, in points", "Size of each", "Test fit"):
            visitor.sees(text)

        first, *_ = proposals.find(project)
        second = next(p for p in proposals.find(project)[1:] if p.is_waiting and p.validation.fit)
        # Plotly keeps each point's data on its element.
        point = page.evaluate_handle(
            """(id) => [...document.querySelectorAll(".scatterlayer .point")]
                .findLast((each) => each.__data__.data?.[0] === id)""",
            second.id,
        )
        box = point.as_element().bounding_box()
        page.mouse.move(
            x := box["x"] + box["width"] / 2, y := box["y"] + box["height"] / 2, steps=3
        )
        visitor.sees(f"Proposal {second.id}:")
        page.mouse.click(x, y)
        expect(page.locator("h1")).to_have_text(f"Proposal {second.id}")
        visitor.sees("% interval")
        assert visitor.canvas.read(
            "[...canvas.nodes.values(), ...canvas.edges].some((e) => e.badge === '+')"
        )
        visitor.click("Reject")
        visitor.sees("Say why you reject it")
        page.get_by_label("Reason").fill("Not how we work")
        visitor.click("Reject")
        visitor.sees("Rejected by Local user. Not how we work")

        visitor.go("Review")
        visitor.click(f"Proposal {first.id}:", "link")
        page.get_by_role("link", name="succeeded:").first.click()
        expect(page.locator("h1")).to_contain_text("Run ")
        page.go_back()
        visitor.click("Approve")
        visitor.sees("Approved by Local user")

        server.stop()
        server.start()
        visitor.open("review", project="Support", view="History")
        history = page.locator(".st-key-history")
        expect(history).to_contain_text("Passed")
        page.get_by_text("People", exact=True).click()
        expect(history).not_to_contain_text("Passed")
        expect(history).to_contain_text("Not how we work")
        visitor.check_nothing_went_wrong()

    assert live.version(project).graph == first.candidate.graph
    with cairn.Workspace(db) as workspace:
        assert (
            workspace.guide("Support")
            .start("I need help")
            .advise()
            .next[0]
            .tool.startswith("find_user")
        )
