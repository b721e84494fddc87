from cairn.workspace.runs import run_records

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
