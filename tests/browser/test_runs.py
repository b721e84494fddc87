import pytest
from playwright.sync_api import expect

from cairn.workspace.graphs import live
from cairn.workspace.runs import run_records
from tests.builders import graph, project_with, shop_runs

TABLE = """Tickets, spring
Vorgang;Schritt;Time;Kunde
NA;look;03/04/2025;Ann Lee
NA;pay;04/03/2025;Ann Lee
2;look;05/03/2025;![x](http://example.com/x.png)
"""


def test_a_table_is_asked_about_imported_and_marked_by_keyboard(visitor, tmp_path):
    project = visitor.server.user_context.create("tickets")
    (tmp_path / "tickets.csv").write_text(TABLE)
    visitor.open("runs", project="tickets")
    visitor.page.locator("input[type=file]").set_input_files(tmp_path / "tickets.csv")
    visitor.sees("Say which one names the case")
    for label, column in (("Case", "Vorgang"), ("Activity", "Schritt")):
        visitor.choose(label, column)
        visitor.settle()
    visitor.sees("can be read day first or month first")
    visitor.page.get_by_text("3 April").click()
    visitor.sees("2 runs with 3 tool calls")
    visitor.click("Import runs")
    visitor.sees("Imported 2 new runs")
    visitor.sees("pay → look")

    visitor.click("Outcomes", "tab")
    visitor.sees("The gate needs 3 more validation tasks")
    first, second = (f"Run {run.number}, train" for run in run_records.page(project, 0, 9))
    for key, then in (("f", first), ("u", second), ("s", first)):
        visitor.settle()
        visitor.page.keyboard.press(key)
        visitor.sees(then)
    assert [run.score for run in run_records.page(project, 0, 9)] == [None, 1]


@pytest.mark.slow
def test_from_where_runs_fail_to_a_run_and_to_a_fix(visitor):
    project = project_with(visitor.server.user_context, shop_runs(), "failing")
    live.publish_first(project, graph("start>find_user>verify>get_order>refund>end"), "Skeleton")
    visitor.open("runs", project="failing", view="Where runs fail")
    visitor.sees("From the 60 training runs.")
    visitor.page.get_by_role("link", name="failed: Please refund").first.click()
    visitor.sees("left the graph twice and met an error once")
    assert "verify" in visitor.canvas.names()
    visitor.click("Beside a successful run", "tab")
    visitor.sees("They part after 1 shared step")
    visitor.click("Delete")
    visitor.click("Delete 1 run for good")
    visitor.sees("99 runs")

    for view, text in (("Workflows", "Default plan"), ("Health", "Success by model")):
        visitor.click(view, "tab")
        visitor.sees(text)
    visitor.click("Recall", "tab")
    visitor.page.get_by_label("Describe a case").fill("a new address")
    visitor.page.keyboard.press("Enter")
    visitor.sees("Please change my address")
    visitor.click("Where runs fail", "tab")
    visitor.sees("Most clearly linked")
    visitor.settle()
    visitor.click("Propose a fix")
    expect(visitor.page.locator("h1.cairn-heading")).to_contain_text("Proposal")
