import pytest

from cairn.graph.edits import apply, update
from cairn.workspace.graphs import drafts
from cairn.workspace.review import proposals, reviewing
from tests.builders import claim_runs, graph, project_with
from tests.workspace.helpers import SKELETON, SOUND, evolve, live_graph, propose, reworded


@pytest.fixture
def waiting(shop):
    propose(shop, SKELETON)
    return propose(shop, SOUND)


def test_an_empty_project_says_where_proposals_and_versions_come_from(visit, shop):
    visit("review").sees("Nothing waits for review")
    visit("review", view="Versions").sees("There are no versions yet")


def test_ticked_proposals_are_approved_as_one_version(visit, shop, waiting):
    renamed = propose(shop, apply(SKELETON, [update(SKELETON.nodes[1], label="Look up")]))
    page = visit("review")
    assert page.widget("Approve those ticked").disabled
    for number in (waiting, renamed):
        page.click(f"Choose proposal {number}")
    page.fill("Reason", "Both are right")
    page.click("Approve 2 as one version")
    page.sees("Nothing waits for review")
    assert live_graph(shop).name_of("find_user") == "Look up"
    assert "refund" in live_graph(shop).node_by_id


def test_the_queue_marks_proposals_that_conflict(visit, shop):
    propose(shop, SKELETON)
    first, second = (propose(shop, reworded(SKELETON, guidance=text)) for text in ("Ask", "Guess"))
    visit("review").sees(f"Conflicts with {first}", f"Conflicts with {second}")


def test_a_proposal_is_opened_from_the_queue_and_approved(visit, shop, waiting):
    page = visit("review")
    page.follow(f"Proposal {waiting}")
    page.sees("Add the step “refund”", "(replay, 20 tasks)")
    assert page.badges["refund"] == "+"
    page.fill("Reason", "It matches the runs")
    page.click("Approve")
    page.sees("Approved by Local user. It matches the runs")
    assert live_graph(shop) == SOUND
    assert "Approve" not in page.buttons


def test_a_rejection_needs_a_reason_and_can_be_lifted(visit, shop, waiting):
    page = visit("proposal", proposal=waiting)
    page.click("Reject")
    assert page.errors
    assert proposals.get(shop, waiting).is_waiting
    page.fill("Reason", "Too much at once")
    page.click("Reject")
    page.sees("Rejected by Local user. Too much at once")
    page.click("Lift the rejection")
    page.sees("Rejection lifted by Local user")
    page.click("Copy to my draft")
    assert page.title == "Editor"
    assert set(drafts.get(shop).graph.node_by_id) == set(SOUND.node_by_id)
    assert live_graph(shop) == SKELETON


def test_a_comment_decides_nothing_and_empties_its_box(visit, shop, waiting):
    page = visit("proposal", proposal=waiting)
    page.fill("Reason", "Ask *billing* first")
    page.click("Only comment")
    page.sees("Local user commented: Ask *billing* first")
    assert page.widget("Reason").value == ""
    assert proposals.get(shop, waiting).is_waiting


def test_edits_that_are_left_out_are_not_in_the_new_proposal(visit, shop, waiting):
    page = visit("proposal", proposal=waiting)
    page.click("Take some edits")
    page.fill("Add the step “cancel”", False)
    page.click("Save and validate")
    page.sees(f"It replaces proposal {waiting}")
    steps = proposals.find(shop)[-1].candidate.graph.node_by_id
    assert set(steps) == set(SOUND.node_by_id) - {"cancel"}


def test_an_outdated_proposal_is_brought_up_to_date_before_it_is_approved(visit, shop, waiting):
    reviewing.approve(shop, propose(shop, reworded(SKELETON, guidance="Ask")), "Clearer")
    page = visit("proposal", proposal=waiting)
    assert page.widget("Approve").disabled
    page.click("Bring it up to date")
    page.fill("Reason", "Still right")
    page.click("Approve")
    assert "refund" in live_graph(shop).node_by_id
    assert "Ask" in [edge.guidance for edge in live_graph(shop).edges]


def test_a_challenge_shows_what_a_person_wrote_and_needs_a_reason(visit, user_context):
    project = project_with(user_context, claim_runs(share=0.5, with_check=0.4, without=0.8))
    checks = graph("start>open_case>verify_identity>assess>pay_out>close_case>end")
    propose(project, drawn := reworded(checks, 1, guidance="Always check who is claiming"))
    evolve(project, 1)
    page = visit("review")
    page.sees("From evolution 1", "Challenge")
    page.follow("Proposal")
    page.sees("a way round the step “verify_identity”", "> Always check who is claiming")
    page.click("Approve")
    assert "challenges what a person drew" in page.errors
    assert live_graph(project) == drawn
    page.fill("Reason", "The check is done upstream now")
    page.click("Approve")
    assert ("open_case", "assess") in {(e.source, e.target) for e in live_graph(project).edges}


def test_an_address_with_an_unknown_proposal_is_explained(visit, waiting):
    assert "has no proposal 99" in visit("proposal", proposal=99).errors
    assert visit("proposal", proposal="x").title == "Review"


def test_the_history_is_filtered_by_who_decided_and_by_words(visit, shop, waiting):
    reviewing.reject(shop, waiting, "Too much at once")
    page = visit("review", view="History")
    page.sees("Too much at once")
    page.set("By", "The gate")
    assert "Too much at once" not in page.text
    page.set("By", "People")
    page.set("Search", "too much")
    page.sees("Too much at once")
    page.set("Search", "nothing like it")
    page.sees("No entries match")


def test_versions_are_compared_and_an_earlier_one_is_made_live_again(visit, shop, waiting):
    reviewing.approve(shop, waiting, "Good")
    page = visit("review", view="Versions")
    assert not any(label.startswith("Roll back") for label in page.buttons)
    page.set("Show", 1)
    page.set("Compared with", 2)
    page.sees("Remove the step “refund”")
    assert page.badges["refund"] == "−"
    page.fill("Reason for rolling back", "Too soon")
    page.click("Roll back to version 1")
    assert live_graph(shop) == SKELETON
    visit("review", view="History").sees("Too soon")
