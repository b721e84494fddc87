from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from cairn.errors import CairnError
from cairn.graph.edits import add, apply, remove_nodes, update
from cairn.graph.model import Edge, Node, Relation
from cairn.records.history import Action
from cairn.store import versions as stored_versions
from cairn.workspace.graphs import element_stats, versions
from cairn.workspace.review import (
    proposal_impact,
    proposals,
    proposing,
    rejections,
    reviewing,
    revising,
    triage,
)
from tests.builders import graph
from tests.workspace.helpers import (
    SKELETON,
    SOUND,
    evolve,
    live_graph,
    propose,
    reworded,
    with_enough_for_two_rounds,
)


def statuses(project, *ids):
    return [proposals.get(project, each).status for each in ids]


def times_live(project):
    with project.read() as session:
        return len(stored_versions.live_log(session, project.id))


def two_passed_rounds(project, user_context):
    propose(with_enough_for_two_rounds(user_context), SKELETON)
    return [p for p in evolve(project).rounds if p.outcome == "passed"][:2]


@pytest.mark.parametrize("same_proposal", [True, False])
def test_two_simultaneous_approvals_make_one_version(shop, monkeypatch, same_proposal):
    propose(shop, SKELETON)
    first = propose(shop, SOUND)
    second = first if same_proposal else propose(shop, reworded(SKELETON, guidance="Other"))
    both_have_looked, fit = Barrier(2), reviewing.SnapshotFitter.fit_version
    monkeypatch.setattr(
        reviewing.SnapshotFitter, "fit_version", lambda *a: (fit(*a), both_have_looked.wait(30))[0]
    )
    with ThreadPoolExecutor() as pool:
        tries = [
            pool.submit(reviewing.approve, replace(shop, person=name), proposal_id, "Fine")
            for name, proposal_id in (("First reviewer", first), ("Second reviewer", second))
        ]
    assert sorted(type(each.exception()).__name__ for each in tries) == ["CairnError", "NoneType"]
    assert times_live(shop) == 2
    assert len(proposals.decisions(shop, actions=[Action.APPROVED])) == 1


def test_approving_a_round_approves_those_before_it_as_one_version(shop, user_context):
    first, second = two_passed_rounds(shop, user_context)
    reviewing.approve(shop, second.id)
    assert statuses(shop, first.id, second.id) == ["approved", "approved"]
    assert (live_graph(shop), times_live(shop)) == (second.candidate.graph, 2)


def test_rejecting_a_round_supersedes_those_after_it_which_are_not_remembered(shop, user_context):
    first, second = two_passed_rounds(shop, user_context)
    with pytest.raises(CairnError, match="Say why"):
        reviewing.reject(shop, first.id, " ")
    reviewing.reject(shop, first.id, "No")
    assert statuses(shop, first.id, second.id) == ["rejected", "superseded"]
    assert [each.proposal.id for each in rejections.rejections(shop)] == [first.id]
    with pytest.raises(CairnError, match="already superseded"):
        reviewing.approve(shop, second.id)


def test_replay_never_rejects_a_persons_edit_and_shows_the_runs_against_it(shop):
    propose(shop, SOUND)
    rule = [
        add(Node(id="consent")),
        add(Edge(source="get_order", target="consent", relation=Relation.DEPENDS_ON)),
    ]
    proposal = proposals.get(shop, propose(shop, apply(SOUND, rule)))
    assert (proposal.validation.fit.gain < 0, proposal.status) == (True, "waiting")
    ((words, tally),) = proposal_impact.broken_paths(shop, proposal)
    assert words == "did “get_order” without “consent” first"
    assert 0 < tally.successes < tally.scored
    assert {each.split for each in tally.runs} == {"train"}
    place, before, after = proposal_impact.advice_changes(shop, proposal)[0]
    assert (place, "consent" in before, "consent" in after) == ("verify", False, True)
    with pytest.raises(CairnError, match="needs a reason"):
        reviewing.approve(shop, proposal.id)
    reviewing.approve(shop, proposal.id, "The law asks for it")
    version, proposal_id = element_stats.last_change(shop, Node(id="consent"))
    assert (version.number, proposal_id) == (2, proposal.id)
    assert element_stats.last_change(shop, SOUND.nodes[1])[0].number == 1


def test_the_same_graph_is_not_proposed_twice_nor_validated_again_once_rejected(shop):
    propose(shop, SKELETON)
    assert propose(shop, SKELETON) is None
    first = propose(shop, SOUND)
    assert propose(shop, SOUND) == first
    reviewing.reject(shop, first, "No")
    assert proposals.get(shop, propose(shop, SOUND)).validation is None
    assert shop.state().validation_uses == 1


def test_a_proposal_whose_base_moved_is_rebased_and_validated_again_or_superseded(shop):
    propose(shop, SKELETON)
    bigger, clashing = propose(shop, SOUND), propose(shop, reworded(SKELETON, guidance="Mine"))
    reviewing.approve(shop, propose(shop, reworded(SKELETON, guidance="Theirs")), "Fine")
    with pytest.raises(CairnError, match="has changed"):
        reviewing.approve(shop, bigger)
    rebased = proposals.get(shop, revising.bring_up_to_date(shop, bigger))
    assert (rebased.candidate.graph, rebased.outcome) == (
        reworded(SOUND, guidance="Theirs"),
        "passed",
    )
    assert revising.bring_up_to_date(shop, clashing) is None
    assert statuses(shop, bigger, clashing) == ["superseded", "superseded"]


def test_a_reviewer_takes_some_edits_and_rewords_one(shop):
    propose(shop, SKELETON)
    old = proposals.get(shop, propose(shop, SOUND))
    kept = [edit for edit in old.edits if edit.element.key not in ("cancel", "refund")]
    new = proposals.get(
        shop, revising.amend(shop, old.id, [*kept, add(Node(id="refund", label="Pay back"))])
    )
    expected = apply(
        SOUND, [*remove_nodes(SOUND, ["cancel"]), update(Node(id="refund"), label="Pay back")]
    )
    assert new.candidate.graph == expected
    assert new.validation.candidate.mean < old.validation.candidate.mean
    assert statuses(shop, old.id) == ["superseded"]


def test_the_queue_shows_duplicates_and_conflicts_and_approves_a_selection_at_once(shop):
    propose(shop, SKELETON)
    big = propose(shop, SOUND)
    part = propose(shop, graph("start>find_user>verify>get_order"))
    polite, brief = (
        propose(shop, reworded(SKELETON, guidance=text)) for text in ("Be polite", "Hurry")
    )
    found = {each.proposal.id: (each.duplicates, each.conflicts) for each in triage.queue(shop)}
    assert found == {
        big: ([part], []),
        part: ([big], []),
        polite: ([], [brief]),
        brief: ([], [polite]),
    }
    with pytest.raises(CairnError, match="conflicts"):
        triage.approve_together(shop, [polite, brief], "Both")
    uses = shop.state().validation_uses
    triage.approve_together(shop, [big, part, polite])
    assert live_graph(shop) == reworded(SOUND, guidance="Be polite")
    assert (shop.state().validation_uses, times_live(shop)) == (uses + 1, 2)
    assert statuses(shop, big, part, polite, brief) == ["approved"] * 3 + ["waiting"]


def test_a_rollback_is_a_new_entry_and_reaches_only_what_was_live(shop):
    propose(shop, SKELETON)
    reviewing.approve(shop, propose(shop, SOUND))
    propose(shop, reworded(SOUND, guidance="Never reviewed"))
    with pytest.raises(CairnError, match="never been live"):
        versions.roll_back(shop, 3, "Sneak it in")
    versions.roll_back(shop, 1, "100% worse")
    assert (live_graph(shop), times_live(shop)) == (SKELETON, 3)
    assert [entry.action for entry in proposals.decisions(shop, text="0% W")] == ["rolled back"]
    assert {entry.action for entry in proposals.decisions(shop, by_gate=True)} == {
        "passed",
        "inconclusive",
    }


def test_auto_approve_does_not_bring_back_what_was_rolled_back(shop):
    propose(shop, SKELETON)
    (first,) = evolve(shop, 1, auto_approve=True).rounds
    versions.roll_back(shop, 1, "It confused the agent")
    (held,) = rejections.rejections(shop)
    assert (held.person, held.reason, held.stands) == ("a rollback", "It confused the agent", True)
    later = [edit for each in evolve(shop, 2).rounds for edit in each.edits]
    assert not [edit for edit in first.edits if edit in later]
    versions.roll_back(shop, first.candidate.number, "It was something else")
    assert not any(each.stands for each in rejections.rejections(shop))


def test_learning_from_runs_leaves_locked_parts_alone(shop):
    ours = graph("start>find_user")
    ours = apply(ours, [update(ours.edges[0], locked=True, guidance="By law")])
    propose(shop, ours)
    learned = proposing.learn_from_runs(shop)
    assert learned.proposal_id is not None
    assert ours.edges[0] in learned.graph.edges


def test_another_projects_proposal_is_out_of_reach(shop, user_context):
    propose(shop, SKELETON)
    proposal_id = propose(shop, SOUND)
    with pytest.raises(CairnError, match="has no proposal"):
        reviewing.approve(user_context.create("other"), proposal_id)
