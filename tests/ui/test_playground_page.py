from cairn.guidance.guide import Guide
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.runs import run_records
from tests.builders import graph
from tests.workspace.helpers import propose

SHOP = graph("start>find_user>verify>get_order>refund>end", "get_order>cancel>end")


def test_with_no_graph_it_points_to_the_editor(visit, shop):
    page = visit("playground")
    page.follow("Open the Editor")
    assert page.title == "Editor"


def test_the_advice_follows_the_task_step_by_step(visit, shop):
    propose(shop, SHOP)
    page = visit("playground")
    page.set("Task", "Please cancel my order")
    page.sees("find_user → verify → get_order → cancel → Finish")
    for tool in ("find_user", "verify", "get_order"):
        page.click(tool)
    page.sees("1. cancel", "the task's words")
    assert page.badges.items() >= {"verify": "✓", "get_order": "here", "cancel": "1"}.items()
    page.click("Start again")
    page.sees("No step has been taken yet")


def test_a_failed_call_is_typed_in_and_undone(visit, shop):
    propose(shop, SHOP)
    page = visit("playground")
    page.fill("Tool", "cancel")
    page.fill("The call failed", True)
    page.click("Take this step")
    page.sees("So far: cancel (failed)")
    page.click("Undo step")
    page.sees("No step has been taken yet")


def test_two_kinds_of_advice_are_compared(visit, shop):
    propose(shop, SHOP)
    page = visit("playground")
    page.click("Compare two")
    page.sees("The whole procedure")
    page.set("Kind of advice on the right", "No advice")
    page.sees("Advice: 0 words", "The agent is told nothing", "1. find_user")


def test_a_run_is_replayed_on_two_versions(visit, shop):
    propose(shop, SHOP)
    propose(shop, graph("start>find_user>odd"))
    guided = Guide(LocalBackend(shop)).start("Please refund my order")
    for _ in range(2):
        guided.record(guided.advise().next[0].tool)
    guided.finish()
    page = visit("playground", run=run_records.page(shop, 100, 1)[0].number)
    assert page.widget("Back").disabled
    page.click("Forward")
    page.sees("Before step 2 of 2", "What the run did next: verify, ranked 1 here.")
    assert "What it was told at the time" in [each.label for each in page.app.expander]
    page.click("Compare two")
    page.set("Version on the right", 2)
    page.sees("verify, ranked 1 here.", "verify, not suggested here.")


def test_the_user_speaks_and_a_big_graph_shows_only_the_suggested_steps(visit, shop):
    propose(shop, graph("start>look>refund>a>b>c>d>e>f>g>end", "look>cancel>end"))
    page = visit("playground")
    page.click("look")
    page.fill("Tool", "A message from the user")
    page.fill("Its arguments, or the message", "Cancel it")
    page.click("Take this step")
    assert page.badges == {"look": "here", "cancel": "1", "refund": "2"}
    page.click("Whole graph")
    page.sees("1. cancel")


def test_a_link_opens_a_replay_before_a_step(visit, shop):
    propose(shop, SHOP)
    stored = next(run for run in run_records.page(shop, 0, 20) if len(run.steps) == 4)
    page = visit("playground", run=stored.number, step=3)
    page.sees("Before step 3 of 4", "So far: find_user → verify", "next: get_order")
