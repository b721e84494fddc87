from playwright.sync_api import expect

from cairn.workspace.review import proposing
from tests.builders import graph, project_with, shop_runs

SHOP = graph("start>find_user>verify>get_order>refund>end", "get_order>cancel>end")


def badges(visitor, **wanted):
    visitor.page.wait_for_function(
        """(wanted) => Object.entries(wanted).every(([id, badge]) =>
            [...document.querySelectorAll(".cairn-canvas[data-nodes]")].at(-1)
                ?.canvas.nodes.get(id)?.badge === badge)""",
        arg=wanted,
    )


def test_stepping_by_hand_and_comparing_two_arms(visitor, server):
    project = project_with(server.user_context, shop_runs(), "by hand")
    proposing.propose(project, SHOP, "First")
    visitor.open("playground", project=project.name)
    visitor.page.get_by_label("Task").fill("Please cancel my order")
    visitor.page.keyboard.press("Enter")
    visitor.sees("find_user → verify → get_order → cancel → Finish")
    for tool, then in (("find_user", "verify"), ("verify", "get_order"), ("get_order", "cancel")):
        visitor.click(tool)
        visitor.sees(f"1. {then}. Then:")
    badges(visitor, verify="✓", get_order="here", cancel="1", refund="2")
    visitor.sees("the task's words")
    visitor.page.get_by_text("Light the preplay path").click()
    badges(visitor, find_user="1", cancel="4")
    visitor.page.get_by_text("Compare two").click()
    visitor.sees("The whole procedure")
    visitor.choose("Kind of advice on the right", "No advice")
    visitor.sees("Advice: 0 words")
    visitor.click("Another step")
    visitor.choose("Tool", "cancel")
    visitor.page.get_by_text("The call failed").click()
    visitor.click("Take this step")
    visitor.sees("cancel (failed)")
    visitor.page.keyboard.press("Escape")
    visitor.click("Undo step")
    expect(visitor.page.get_by_text("cancel (failed)")).to_have_count(0)
