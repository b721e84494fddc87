from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from cairn.errors import CairnError
from cairn.graph.gestures import Add, Command, Delete, Move, Rename
from cairn.workspace.graphs import drafts
from cairn.workspace.review import proposals, reviewing
from tests.workspace.helpers import SKELETON, live_graph, propose


@pytest.fixture
def project(user_context):
    created = user_context.create("drawn")
    propose(created, SKELETON)
    return created


def names(graph):
    return {node.name for node in graph.nodes}


def test_a_first_draft_goes_live_and_later_ones_go_to_review(user_context):
    project = user_context.create("new")
    drafts.make(project, [Add(name="Pay", after="start")])
    assert drafts.submit(project, "").proposal_id is None
    drafts.make(project, [Add(name="Ship")])
    proposal = proposals.get(project, drafts.submit(project, "Ship it", "We forgot").proposal_id)
    assert proposal.sentences == ["Add the step “Ship”."]
    assert names(live_graph(project)) == names(drafts.get(project).graph) == {"Start", "Pay"}
    drafts.take_edits_of(project, proposal.id)
    assert "Ship" in names(drafts.get(project).graph)


def test_tabs_that_save_at_once_lose_and_double_nothing(project):
    gestures = [Add(name=f"Step {n}") for n in range(20)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda gesture: drafts.make(project, [gesture]), gestures * 2))
    draft = drafts.get(project)
    assert len(draft.state.edits) == len(draft.state.undo) == 20


def test_a_refused_draft_and_a_discarded_one_are_not_lost(project):
    drafts.make(project, [Delete(elements=tuple(SKELETON.node_by_id))])
    with pytest.raises(CairnError, match="empty"):
        drafts.submit(project, "Nothing")
    drafts.discard(project)
    assert drafts.get(project).graph == SKELETON
    assert drafts.make(project, [Command(kind="undo")]).graph.nodes == ()


def test_a_draft_follows_the_live_version_and_keeps_the_losing_text(project):
    other = replace(project, person="Another expert")
    drafts.make(
        project,
        [Rename(element="verify", name="Mine"), Add(name="Extra"), Move(to={"start": (7, 7)})],
    )
    drafts.make(
        other, [Rename(element="verify", name="Theirs"), Rename(element="find_user", name="Find")]
    )
    reviewing.approve(other, drafts.submit(other, "").proposal_id, "Fine")
    draft = drafts.get(project)
    assert names(draft.graph) == {"start", "Find", "Theirs", "Extra"}
    assert draft.state.layout.centres["start"] == (7, 7)
    (conflict,) = draft.state.conflicts
    drafts.settle(project, conflict, keep_mine=True)
    draft = drafts.get(project)
    assert (names(draft.graph), draft.state.conflicts) == ({"start", "Find", "Mine", "Extra"}, ())
