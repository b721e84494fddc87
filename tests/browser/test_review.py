from playwright.sync_api import expect

from cairn.graph.edits import apply, update
from cairn.workspace.review import proposals, proposing
from tests.browser.test_editor import AWKWARD
from tests.builders import project_with, shop_runs
from tests.servers import wait_until
from tests.workspace.helpers import SKELETON, SOUND, live_graph, propose


def test_a_reviewer_amends_comments_approves_a_selection_and_rolls_back(visitor):
    page, project = visitor.page, project_with(visitor.server.user_context, shop_runs(), "reviewed")
    propose(project, SKELETON)
    big = propose(project, SOUND)
    renamed = apply(SKELETON, [update(SKELETON.nodes[1], label=AWKWARD)])
    awkward = proposing.propose(project, renamed, AWKWARD, AWKWARD).proposal_id
    visitor.open("proposal", project="reviewed", proposal=big)
    visitor.click("Take some edits")
    page.get_by_role("dialog").get_by_text("Add the step “cancel”").click()
    visitor.click("Save and validate")
    visitor.sees("Amended by Local user")
    visitor.settle()
    amended = proposals.find(project)[-1]
    assert "cancel" not in amended.candidate.graph.node_by_id
    page.get_by_label("Reason").fill(AWKWARD)
    visitor.click("Only comment")
    visitor.sees("Your comment is under Discussion")
    expect(page.get_by_label("Reason")).to_have_value("")
    visitor.click("Discussion", "tab")
    visitor.sees(AWKWARD)

    visitor.go("Review")
    for each in (awkward, amended.id):
        page.locator("label", has=page.get_by_label(f"Choose proposal {each}")).click()
    assert page.get_by_test_id("stMain").locator("img, a[href*=invalid]").count() == 0
    visitor.click("Approve 2 as one version")
    visitor.sees("Nothing waits for review")
    assert live_graph(project).name_of("find_user") == AWKWARD

    visitor.open("review", project="reviewed", view="Versions", version=1, against=2)
    wait_until(lambda: visitor.canvas.read("canvas.nodes.get('refund')?.badge") == "−")
    page.get_by_label("Reason for rolling back").fill("Too soon")
    visitor.click("Roll back to version 1")
    visitor.sees("Version 1 is live")
    assert live_graph(project) == SKELETON
