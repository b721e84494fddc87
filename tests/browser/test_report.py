from playwright.sync_api import expect

from cairn.graph.edits import apply, update
from cairn.workspace.review import reviewing
from tests.builders import project_with, shop_runs
from tests.servers import cairn
from tests.workspace.helpers import SKELETON, evolve, propose

MARKUP = "</script><img src=x onerror=alert(1)>{{ 7 }}"


def test_the_report_stands_alone_and_keeps_text_as_text(visitor, user_context, tmp_path):
    project = project_with(user_context, shop_runs(), MARKUP)
    propose(project, apply(SKELETON, [update(SKELETON.edges[0], condition=MARKUP)]))
    evolution = evolve(project, 2)
    reviewing.approve(project, evolution.rounds[0].id, MARKUP)
    done = cairn("evolutions", "report", MARKUP, evolution.id, file := tmp_path / "report.html")
    assert done.returncode == 0, done.stderr

    page, asked = visitor.page, []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(file.as_uri())
    expect(page.locator("h1")).to_have_text(f"{MARKUP}: evolution {evolution.id}")
    expect(page.locator("article").first).to_contain_text("Approved by Local user")
    expect(page.locator("article").first).to_contain_text(MARKUP)
    expect(page.locator("article")).to_have_count(len(evolution.rounds))
    expect(page.locator(".scores")).to_contain_text(f"{evolution.test_after.mean * 100:.1f}")
    expect(page.locator("#chart-0")).to_contain_text("Validation score (replay)")
    expect(page.locator("figure > svg")).to_contain_text("+ Get order")
    assert page.locator("img").count() == 0
    assert asked == [file.as_uri()]


def test_the_evolution_page_offers_the_report(visitor):
    project = project_with(visitor.server.user_context, shop_runs(), "reported")
    visitor.open("evolution", project=project.name)
    visitor.click("Start evolution")
    with visitor.page.expect_download() as started:
        visitor.page.get_by_role("button", name="Download a report").click()
    assert "<h1>reported: evolution" in started.value.path().read_text("utf-8")
