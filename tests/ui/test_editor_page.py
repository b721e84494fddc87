"""The Editor's panel and dialogs. Its canvas is tested in the browser."""

from dataclasses import replace

import pytest

from cairn.graph.gestures import Add, Group, Rename, SetFields
from cairn.ui.editor.filling import Fill
from cairn.workspace.graphs import drafts
from cairn.workspace.review import proposals, reviewing
from tests.builders import graph
from tests.ui.driver import CANVAS
from tests.workspace.helpers import live_graph, propose

LIVE = graph("start>find_user>verify>get_order>refund")


@pytest.fixture
def project(shop):
    propose(shop, LIVE)
    return shop


def draft(project):
    return drafts.get(project).graph


def fields(page):
    return page.app.session_state[CANVAS]["editing"]["fields"]


def fill(page, project, field, value):
    drafts.make(project, [Fill(element=fields(page)["element"], field=field, value=value)])
    page.run()


def add(page, project, name, after=None):
    drafts.make(project, [Add(name=name, after=after)])
    page.run()


def test_a_first_graph_goes_live_at_once(visit, user_context):
    project = user_context.create("new")
    page = visit("editor")
    assert page.widget("Publish").disabled
    add(page, project, "Greet", "start")
    page.click("Publish")
    page.click("Make it live")
    assert "Greet" in [node.name for node in live_graph(project).nodes]


def test_a_later_draft_becomes_a_proposal(visit, project):
    page = visit("editor")
    add(page, project, "cancel", "get_order")
    page.click("Send to review")
    page.fill("Title", "Allow cancelling")
    page.fill("Why?", "Customers ask for it")
    page.click("Propose")
    page.sees("Allow cancelling", "Customers ask for it")
    assert "cancel" in [node.name for node in proposals.get(project, 1).candidate.graph.nodes]
    assert live_graph(project) == LIVE


def test_a_finding_selects_its_step_whose_fields_are_saved_as_they_change(visit, project):
    page = visit("editor")
    add(page, project, "Stray")
    page.click(next(label for label in page.buttons if "No path leads" in label))
    assert fields(page)["values"]["label"] == "Stray"
    fill(page, project, "label", "Cancel it")
    page.set("Tools", ["cancel"])
    fill(page, project, "high_risk", True)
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
    fill(page, project, "pitfalls", "Not before a refund")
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


def test_the_address_selects_a_node_once(visit, project):
    page = visit("editor", node="verify")
    assert page.app.session_state[CANVAS]["editing"]["jump"]["elements"] == ["verify"]
    assert "node" not in page.app.query_params
    assert "has no node “gone”" in visit("editor", node="gone").errors


def test_a_group_is_chosen_and_dissolved_without_a_mouse(visit, project):
    drafts.make(project, [Group(elements=("verify", "refund"), name="Money")])
    page = visit("editor")
    page.set("Node or edge", '["group","Money"]')
    assert "Delete its 2 nodes" in page.buttons
    page.click("Dissolve it")
    assert draft(project) == LIVE


def test_the_list_of_changes_has_every_edit_and_a_new_steps_marks(visit, project):
    drafts.make(project, [Add(node=f"n{n}", name=f"Step {n}") for n in range(40)])
    marks = {"locked": True, "high_risk": True, "actor": "user"}
    drafts.make(project, [SetFields(element="n39", fields=marks)])
    page = visit("editor")
    page.click("Send to review")
    page.sees("Add the step “Step 39”. Actor: “user”. High-risk mark: on. Lock: on.")
