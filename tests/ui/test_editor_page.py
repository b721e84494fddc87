"""The Editor's panel and dialogs. Its canvas is tested in the browser."""

from dataclasses import replace

import pytest

from cairn.graph.gestures import Rename
from cairn.workspace.graphs import drafts
from cairn.workspace.review import proposals, reviewing
from tests.builders import graph
from tests.workspace.helpers import live_graph, propose

LIVE = graph("start>find_user>verify>get_order>refund")


@pytest.fixture
def project(shop):
    propose(shop, LIVE)
    return shop


def draft(project):
    return drafts.get(project).graph


def add(page, name, after=None):
    page.fill("Name of the step", name)
    page.fill("After", after)
    page.click("Add")


def test_a_first_graph_goes_live_at_once(visit, user_context):
    project = user_context.create("new")
    page = visit("editor")
    assert page.widget("Publish").disabled
    add(page, "Greet", "start")
    page.click("Publish")
    page.click("Make it live")
    assert "Greet" in [node.name for node in live_graph(project).nodes]


def test_a_later_draft_becomes_a_proposal(visit, project):
    page = visit("editor")
    add(page, "cancel", "get_order")
    page.click("Send to review")
    page.fill("Title", "Allow cancelling")
    page.fill("Why?", "Customers ask for it")
    page.click("Propose")
    page.sees("Allow cancelling", "Customers ask for it")
    assert "cancel" in [node.name for node in proposals.get(project, 1).candidate.graph.nodes]
    assert live_graph(project) == LIVE


def test_a_finding_selects_its_step_whose_fields_are_saved_as_they_change(visit, project):
    page = visit("editor")
    add(page, "Stray")
    page.click(next(label for label in page.buttons if "No path leads" in label))
    assert page.widget("Name").value == "Stray"
    page.set("Name", "Cancel it")
    page.set("Tools", ["cancel"])
    page.click("High risk")
    node = draft(project).nodes[-1]
    assert (node.name, node.tools, node.high_risk) == ("Cancel it", ("cancel",), True)
    page.click("Delete it")
    assert draft(project) == LIVE


def test_a_new_edge_shows_its_evidence_and_the_advice_that_it_gives(visit, project):
    page = visit("editor")
    page.open_tab("form-tab", "Connect")
    page.fill("From", "find_user")
    page.fill("To", "get_order")
    page.click("Connect")
    page.set("Pitfalls", "Not before a refund")
    page.open_tab("panel-tab", "Evidence and advice")
    page.sees("Not before a refund", "of 60 training runs came this way", "By you, in this draft")
    page.click("Discard")
    assert draft(project) == LIVE


def test_steps_are_deleted_by_a_form(visit, project):
    page = visit("editor")
    page.open_tab("form-tab", "Delete")
    page.fill("Nodes to delete", ["get_order", "refund"])
    page.click("Delete them")
    assert set(draft(project).node_by_id) == {"start", "find_user", "verify"}


@pytest.mark.parametrize(("button", "kept"), [("Use mine", "Mine"), ("Keep this", "Theirs")])
def test_a_conflict_with_the_live_version_is_shown_side_by_side(visit, project, button, kept):
    drafts.make(project, [Rename(element="verify", name="Mine")])
    other = replace(project, person="Another expert")
    drafts.make(other, [Rename(element="verify", name="Theirs")])
    reviewing.approve(other, drafts.submit(other, "").proposal_id, "Fine")
    page = visit("editor")
    page.sees("Name: “Mine”", "Name: “Theirs”")
    page.click(button)
    assert draft(project).name_of("verify") == kept
    assert button not in page.buttons
