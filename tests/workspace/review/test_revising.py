"""What reviewers decide stays decided, and the record says what happened."""

import pytest

from cairn.errors import CairnError
from cairn.gate import verdict_text
from cairn.graph.edits import add, apply, diff
from cairn.graph.model import Edge, Node
from cairn.records.history import Action
from cairn.ui.evolution.charts import score_chart
from cairn.ui.evolution.report import report
from cairn.workspace import reports
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.review import proposals, rejections, reviewing, revising, triage
from cairn.workspace.team import backups
from tests.builders import claim_runs, graph, project_with
from tests.workspace.evolution.test_rounds import CHECKS, Scripted
from tests.workspace.helpers import (
    SKELETON,
    SOUND,
    evolve,
    live_graph,
    propose,
    reworded,
    with_enough_for_two_rounds,
)

PART = graph("start>find_user>verify>get_order")
FURTHER = graph("start>find_user>verify>get_order>refund>end", "get_order>cancel>end")


def without(proposal, node_id):
    return [edit for edit in proposal.edits if node_id not in edit.node_ids]


def two_ideas():
    return Scripted(diff(SKELETON, PART)), Scripted(diff(PART, FURTHER))


@pytest.fixture
def project(user_context):
    project = with_enough_for_two_rounds(user_context)
    propose(project, SKELETON)
    return project


@pytest.fixture
def chain(project):
    """Two passed rounds. The second's edges start at the node that the first adds."""
    evolution_id = evolutions.start(project, 2).id
    for number, refiner in enumerate(two_ideas(), 1):
        rounds.play_round(project, evolution_id, number, refiner)
    rounds.finish(project, evolution_id)
    first, second = evolutions.get(project, evolution_id).rounds
    assert [row.id for row in second.earlier] == [first.id]
    assert second.outcome == "passed"
    return first, second


def move_the_live_version(project):
    reviewing.approve(
        project, propose(project, reworded(live_graph(project), guidance="Hi")), "Fine"
    )


def test_edits_that_are_left_out_are_rejected_and_named_nowhere_as_approved(project):
    old = evolve(project, 1).rounds[0]
    assert "set_address" in old.candidate.graph.node_by_id
    new_id = revising.amend(project, old.id, without(old, "set_address"), "People do that")
    version = reviewing.approve(project, new_id, "The rest is right")
    new = proposals.get(project, new_id)
    (approved,) = proposals.decisions(project, actions=[Action.APPROVED])
    assert "address" not in f"{approved.subject} {version.reason} {new.rationale}".lower()
    assert old.rationale not in new.rationale
    (rejected,) = proposals.decisions(project, actions=[Action.REJECTED])
    assert "address" in rejected.subject.lower()
    assert rejected.reason == f"Left out of proposal {new_id}. People do that"

    page = report(project, 1)
    changes = page[page.index("<h2>Changes") : page.index("<h2>Decisions")]
    assert changes.count("<li>") == len(new.edits)
    assert "address" not in changes.lower()
    assert "Edits of round 1 went live" in page
    assert "The rest is right" in page

    assert not any("set_address" in p.candidate.graph.node_by_id for p in evolve(project, 2).rounds)
    reviewing.lift(project, old.id)
    assert any("set_address" in p.candidate.graph.node_by_id for p in evolve(project, 2).rounds)


def test_rewording_rejects_nothing(project):
    old = proposals.get(project, propose(project, PART))
    edits = diff(SKELETON, apply(SKELETON, old.edits[:1]))
    edits.append(add(old.edits[1].after.model_copy(update={"guidance": "Ask which"})))
    new = proposals.get(project, revising.amend(project, old.id, edits))
    assert (new.title, rejections.rejections(project)) == (old.title, [])


@pytest.mark.parametrize("first_is_rebased_already", [False, True])
def test_a_round_is_brought_up_to_date_with_the_round_under_it(
    project, chain, first_is_rebased_already
):
    move_the_live_version(project)
    if first_is_rebased_already:
        revising.bring_up_to_date(project, chain[0].id)
    new = proposals.get(project, revising.bring_up_to_date(project, chain[1].id))
    assert (new.edits, len(new.earlier)) == (chain[1].edits, 1)
    reviewing.approve(project, new.id)
    assert live_graph(project).edges == reworded(FURTHER, guidance="Hi").edges
    assert "refund" in live_graph(project).learned
    assert proposals.count_waiting(project) == 0
    assert "Edits of rounds 1 and 2 went live" in report(project, 1)


def test_a_joint_approval_takes_the_round_under_one_that_is_out_of_date(project, chain):
    move_the_live_version(project)
    other = propose(project, reworded(live_graph(project), 1, guidance="Ask twice"))
    triage.approve_together(project, [chain[1].id, other], "Both")
    assert live_graph(project).edge_by_key.keys() == FURTHER.edge_by_key.keys()
    assert proposals.count_waiting(project) == 0


def test_rejecting_a_rebased_round_supersedes_what_built_on_its_earlier_form(project, chain):
    move_the_live_version(project)
    reviewing.reject(project, revising.bring_up_to_date(project, chain[0].id), "No")
    assert proposals.get(project, chain[1].id).status == "superseded"


def test_a_duplicate_of_a_rejected_proposal_is_marked_and_needs_a_reason(project, chain):
    first, second = (each.id for each in chain)
    twin = propose(project, reworded(PART, pitfalls="Mind the gap"))
    other = propose(project, reworded(SKELETON, guidance="Hi"))
    reviewing.reject(project, twin, "Never read orders")
    marks = {each.proposal.id: each.repeats for each in triage.queue(project)}
    assert marks == {first: [twin], second: [twin], other: []}
    assert reports.of_proposal(proposals.get(project, first))["repeats_rejected"] == [twin]
    for chosen in ([first], [second], [first, other], [second, other]):
        with pytest.raises(CairnError, match=r"repeats edits that were rejected.*needs a reason"):
            triage.approve_together(project, chosen)
    assert live_graph(project) == SKELETON
    reviewing.lift(project, twin)
    reviewing.approve(project, second)


def test_auto_approve_leaves_a_rejected_edit_waiting(project):
    evolution_id, (first, second) = evolutions.start(project, 2).id, two_ideas()
    rounds.play_round(project, evolution_id, 1, first)
    evolutions.update(project, evolution_id, auto_approve=True)
    reviewing.reject(project, propose(project, reworded(PART, pitfalls="Mind the gap")), "No")
    rounds.play_round(project, evolution_id, 2, second)
    last = evolutions.get(project, evolution_id).rounds[-1]
    assert (last.outcome, last.is_waiting, live_graph(project)) == ("passed", True, SKELETON)
    assert "were rejected" in proposals.decisions(project, limit=1)[0].reason


def test_asking_twice_joins_once_and_amending_the_joint_replaces_its_members(project):
    ids = [propose(project, reworded(SKELETON, n, guidance="Be kind")) for n in (0, 1)]
    joint = triage.approve_together(project, ids)
    assert triage.approve_together(project, ids).id == joint.id
    part = revising.amend(project, joint.id, joint.edits[:1])
    assert [each.proposal.id for each in triage.queue(project)] == [part]


@pytest.mark.parametrize("how", ["amended", "rebased", "joined", "amended and rebased"])
def test_a_challenge_stays_one(user_context, how):
    project = project_with(user_context, claim_runs(share=0.5, with_check=0.4, without=0.8))
    propose(project, drawn := reworded(CHECKS, 1, guidance="Always check who is claiming"))
    extra = [add(Node(id="thank")), add(Edge(source="close_case", target="thank"))]
    extra.append(add(Edge(source="thank", target="end")))
    skip = add(Edge(source="open_case", target="assess"))
    idea = [skip, *extra]
    proposal = evolve(project, 1, Scripted(idea)).rounds[0]
    assert proposal.is_challenge
    assert proposal.is_waiting
    evidence = verdict_text.difference(proposal.validation.differences[0])
    assert "104 held-out runs that took “assess” there, 88% succeeded" in evidence
    assert evolutions.get(project, 1).effect_on_test.startswith("No round passed")
    marks = {trace.name for trace in score_chart(evolutions.get(project, 1)).data}
    assert marks == {"Its base", "Challenge"}
    number = proposal.id
    if "amended" in how:
        number = revising.amend(project, number, without(proposal, "thank"))
    if "rebased" in how:
        move_the_live_version(project)
        number = revising.bring_up_to_date(project, number)
    if how == "joined":
        mine = propose(project, reworded(drawn, guidance="Hi"))
        number = triage.approve_together(project, [number, mine]).id
    new = proposals.get(project, number)
    assert (new.is_challenge, new.overruling) == (True, proposal.overruling)
    with pytest.raises(CairnError, match="challenges what a person drew"):
        reviewing.approve(project, number)
    if how == "joined":
        mine_alone = revising.amend(project, number, diff(drawn, reworded(drawn, guidance="Hi")))
        assert not proposals.get(project, mine_alone).is_challenge


def test_a_comment_that_is_sent_twice_is_kept_once(project):
    number = propose(project, PART)
    for text in ("Hm", "Hm ", "Well"):
        reviewing.comment(project, number, text)
    said = proposals.decisions(project, actions=[Action.COMMENTED])
    assert [entry.reason for entry in said] == ["Well", "Hm"]


def test_a_copied_project_knows_which_proposal_replaced_which(user_context, project, tmp_path):
    old = proposals.get(project, propose(project, SOUND))
    revising.amend(project, old.id, without(old, "refund"))
    backups.export_project(project, tmp_path / "shop.db")
    first, second = proposals.find(
        backups.import_project(user_context, tmp_path / "shop.db", name="twin")
    )
    assert first.replaced_by_id == second.id
