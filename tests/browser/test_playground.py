import pytest
from playwright.sync_api import expect

from cairn.graph.model import Graph, Node
from cairn.guidance.guide import Guide
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.review import proposing
from cairn.workspace.runs import run_records
from tests.builders import graph, project_with, shop_runs

SHOP = graph("start>find_user>verify>get_order>refund>end", "get_order>cancel>end")
MARKUP = "![x](http://shop.example/x.png) <b>bold</b>"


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


@pytest.mark.slow
def test_replaying_a_run_on_two_versions(visitor, server):
    project = project_with(server.user_context, shop_runs(20), "replayed")
    proposing.propose(project, SHOP, "First")
    other = graph("start>find_user>odd")
    nodes = [*other.nodes[:2], Node(id="odd", label=MARKUP)]
    proposing.propose(project, Graph(nodes=nodes, edges=other.edges), "Odd one")
    guided = Guide(LocalBackend(project)).start(MARKUP)
    for _ in range(2):
        guided.record(guided.advise().next[0].tool)
    guided.finish()
    visitor.open("playground", project=project.name, run=run_records.page(project, 20, 1)[0].number)
    visitor.click("Forward")
    visitor.sees("What the run did next: verify, ranked 1 here.")
    visitor.sees("What it was told at the time")
    visitor.page.get_by_text("Compare two").click()
    visitor.choose("Version on the right", "Version 2")
    visitor.sees("verify, not suggested here.")
    visitor.sees("<b>bold</b>")
