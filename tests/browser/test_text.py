"""Users' text stays text, which only a browser can show."""

from playwright.sync_api import expect

from cairn.graph.edits import apply, update
from cairn.workspace.review import proposing, reviewing
from cairn.workspace.runs import run_records
from tests.browser.test_editor import AWKWARD
from tests.builders import project_with, run, shop_runs
from tests.workspace.helpers import SKELETON


def test_markup_in_a_task_a_name_or_a_reason_is_shown_as_typed(visitor):
    runs = [*shop_runs(20), run("find_user", 0.0, task=AWKWARD, split="train")]
    project = project_with(visitor.server.user_context, runs, "markup")
    proposing.propose(project, SKELETON, AWKWARD)
    renamed = apply(SKELETON, [update(SKELETON.nodes[1], label=AWKWARD)])
    number = proposing.propose(project, renamed, AWKWARD, AWKWARD).proposal_id
    reviewing.reject(project, number, AWKWARD)
    last = run_records.page(project, 20, 1)[0].number
    main = visitor.page.get_by_test_id("stMain")

    def check():
        expect(main).to_contain_text("<img src=x onerror=alert(1)> **b**")
        assert main.locator("img, a[href*=invalid]").count() == 0

    for path, query in (
        ("", {}),
        ("runs", {}),
        ("run", {"run": last}),
        ("proposal", {"proposal": number}),
        ("review", {"view": "History"}),
        ("playground", {"run": last}),
    ):
        visitor.open(path, project="markup", **query)
        if path == "playground":
            visitor.page.get_by_text("Compare two").click()
            visitor.choose("Version on the right", "Version 2")
            visitor.sees("Advice:")
            visitor.settle()
        check()
    visitor.go("Evolution")
    visitor.click("Rejection memory", "tab")
    check()
