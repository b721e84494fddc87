import pytest

import cairn
from cairn.errors import CairnError
from cairn.evolution.refiner import Idea
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.graph.edits import add, apply, diff, remove_nodes, update
from cairn.graph.model import LONE_START, Edge
from cairn.guidance.advice_session import AdviceSession
from cairn.runs.model import Split
from cairn.store import versions
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.review import proposals, proposing, reviewing
from tests.builders import claim_runs, graph, project_with, run, shop_runs
from tests.workspace.helpers import (
    SKELETON,
    SOUND,
    evolve,
    live_graph,
    propose,
    reworded,
    with_enough_for_two_rounds,
)

PATH = "start>open_case>verify_identity>assess>pay_out>close_case>end"
CHECKS, SKIPS = graph(PATH), graph(PATH.replace("verify_identity>", ""))


class Scripted:
    """Offers the same ideas in every round, whatever it has been told."""

    name = "Scripted refiner"

    def __init__(self, *ideas):
        self.ideas = [
            Idea(title=f"Idea {n}", rationale="", edits=e) for n, e in enumerate(ideas, 1)
        ]

    def propose(self, graph, training, memory):
        self.memory = memory
        return self.ideas


def test_rounds_build_on_each_other_and_nothing_goes_live_without_review(shop, user_context):
    propose(with_enough_for_two_rounds(user_context), SKELETON)
    evolution = evolve(shop)
    passed = [p for p in evolution.rounds if p.outcome == "passed"]
    assert len(passed) >= 2
    assert [p.base.id for p in passed[1:]] == [p.candidate.id for p in passed[:-1]]
    assert evolution.test_after.mean > evolution.test_before.mean + 0.2
    assert live_graph(shop) == SKELETON
    judged = [each for each in evolution.rounds if not each.validation.abstained]
    assert (shop.state().test_looks, shop.state().validation_uses) == (1, len(judged))


def test_auto_approve_takes_passed_rounds_only_and_the_guide_follows(shop, db):
    with cairn.Workspace(db) as workspace:
        guide = workspace.guide("shop")
        evolution = evolve(shop, auto_approve=True)
        assert guide.start("Please refund my order").advise().next[0].tool == "find_user"
    assert evolution.base.graph == LONE_START
    assert all((p.status == "approved") == (p.outcome == "passed") for p in evolution.rounds)


def test_no_held_out_run_reaches_a_refiner_or_a_reliability_record(user_context):
    held_out = [
        run("find_user secret_tool", task_id=f"{split}{n}", task="secret words", split=split)
        for split in (Split.VALIDATION, Split.TEST)
        for n in range(30)
    ]
    trained = [each.model_copy(update={"split": Split.TRAIN}) for each in shop_runs(40)]
    project = project_with(user_context, held_out + trained)
    shown = []

    class Spy(StatisticalRefiner):
        def propose(self, graph, training, memory):
            shown.extend(training.runs)
            return super().propose(graph, training, memory)

    evolve(project, refiner=Spy(), auto_approve=True)
    proposing.learn_from_runs(project)
    assert {each.id for each in shown} == {each.id for each in trained}
    with project.read() as session:
        entry = versions.live(session, project.id)
        snapshot = versions.snapshot(session, entry.snapshot_id).content
    assert max(record.trials for record in snapshot.records) == snapshot.runs == 40
    assert "secret" not in snapshot.model_dump_json()
    assert not any("secret" in p.candidate.graph.model_dump_json() for p in proposals.find(project))


def test_an_edit_that_the_gate_rejected_is_not_validated_again_until_lifted(user_context):
    shop = project_with(user_context, claim_runs(600, share=0.4, without=0.3))
    propose(shop, CHECKS)
    refiner = Scripted(diff(CHECKS, SKIPS))
    (rejected,) = evolve(shop, refiner=refiner).rounds
    assert (rejected.status, rejected.validation.verdict) == ("rejected", "worse")
    again = evolve(shop, refiner=refiner)
    assert (again.rounds, again.repeats, shop.state().validation_uses) == ((), 1, 1)
    reviewing.lift(shop, rejected.id)
    assert len(evolve(shop, refiner=refiner).rounds) == 1


def test_an_edit_that_a_reviewer_rejected_is_not_proposed_again_and_the_refiner_hears_why(shop):
    propose(shop, SKELETON)
    (first,) = evolve(shop, 1).rounds
    reviewing.reject(shop, first.id, "Not our process")
    later = [edit for proposal in evolve(shop).rounds for edit in proposal.edits]
    assert not [edit for edit in first.edits if edit in later]
    evolve(shop, refiner=(listener := Scripted()))
    assert "Not our process" in [rejection.reason for rejection in listener.memory.rejections]


def test_an_inconclusive_edit_is_carried_into_the_next_and_not_tried_alone_again(
    shop, user_context
):
    propose(shop, base := graph("start>find_user>verify", "audit>find_user"))
    unused = [add(Edge(source="audit", target="audit"))]
    whole = apply(base, [edit for edit in diff(base, SOUND) if edit.action == "add"])
    first, second = evolve(shop, 2, Scripted(unused, diff(base, whole))).rounds
    assert (first.outcome, first.status) == ("inconclusive", "superseded")
    assert (second.base.graph, second.candidate.graph) == (base, apply(whole, unused))
    assert evolve(shop, refiner=Scripted(unused)).rounds == ()
    project_with(user_context, shop_runs(5, seed=9))
    assert len(evolve(shop, 1, Scripted(unused)).rounds) == 1


def test_wording_that_replay_cannot_judge_waits_and_rides_along_with_nothing(shop):
    propose(shop, SKELETON)
    warning = [update(SKELETON.edges[0], pitfalls="It is slow")]
    first, second = evolve(
        shop, 2, Scripted(warning, diff(SKELETON, SOUND)), auto_approve=True
    ).rounds
    assert (first.validation.abstained, first.status) == (True, "waiting")
    assert (second.status, live_graph(shop), shop.state().validation_uses) == (
        "approved",
        SOUND,
        1,
    )


def test_an_experts_check_outlives_auto_approve_and_is_advised(user_context, db):
    project = project_with(user_context, claim_runs())
    drawn = graph(PATH, "pay_out needs verify_identity", "assess>report_fraud>close_case")
    propose(project, drawn)
    for refiner in (None, Scripted(diff(drawn, SKIPS), remove_nodes(drawn, ["report_fraud"]))):
        evolution = evolve(project, refiner=refiner, auto_approve=True)
        assert not [each for each in evolution.rounds if each.is_waiting and each.is_challenge]
        assert live_graph(project) == drawn
    with cairn.Workspace(db) as workspace:
        guided = workspace.guide("shop").start("Settle a claim")
        guided.record("open_case")
        assert guided.advise().text.endswith("The likeliest next step is verify_identity.")


def test_a_challenge_waits_for_a_reason_and_then_changes_the_advice(user_context):
    project = project_with(user_context, claim_runs(share=0.5, with_check=0.4, without=0.8))
    ruled = graph(PATH, "pay_out needs verify_identity")
    propose(project, drawn := reworded(ruled, 1, guidance="Always check who is claiming"))
    challenge = evolve(project, auto_approve=True).rounds[0]
    assert (challenge.validation.verdict, challenge.is_challenge) == ("better", True)
    assert challenge.overruling[1:] == [
        ("It opens a way round the step “verify_identity”.", ["Always check who is claiming"])
    ]
    assert live_graph(project) == drawn
    with pytest.raises(CairnError, match="challenges what a person drew"):
        reviewing.approve(project, challenge.id)
    reviewing.approve(project, challenge.id, "The check is done upstream now")
    advice_session = AdviceSession(LocalBackend(project).live().advisor, "", run("open_case").steps)
    assert advice_session.advise().next[0].tool == "assess"


def test_ideas_that_break_the_graph_or_a_lock_go_no_further(shop):
    locked = reworded(SKELETON, locked=True)
    propose(shop, locked)
    refiner = Scripted(
        remove_nodes(locked, locked.node_by_id),
        [add(Edge(source="verify", target="nowhere"))],
        [update(locked.edges[0], guidance="x")],
    )
    assert evolve(shop, refiner=refiner).rounds == ()


def test_a_round_that_is_played_twice_is_stored_once_and_cancelling_keeps_it(shop):
    evolution_id = evolutions.start(shop, 5).id
    assert rounds.play_round(shop, evolution_id, 1)
    assert rounds.play_round(shop, evolution_id, 1)
    with pytest.raises(CairnError, match="still running"):
        evolutions.start(shop, 1)
    evolutions.cancel(shop, evolution_id)
    assert not rounds.play_round(shop, evolution_id, 2)
    rounds.finish(shop, evolution_id)
    evolution = evolutions.get(shop, evolution_id)
    assert (evolution.progress, len(evolution.rounds), shop.state().test_looks) == (
        "cancelled",
        1,
        0,
    )


@pytest.mark.parametrize(
    ("runs", "need"),
    [
        ([each.model_copy(update={"score": None}) for each in shop_runs(30)], "needs outcomes"),
        (shop_runs(1), "more tasks"),
    ],
)
def test_runs_that_evolution_declines_can_still_be_learned_from(user_context, runs, need):
    project = project_with(user_context, runs)
    with pytest.raises(CairnError, match=need):
        evolutions.start(project, 3)
    assert proposing.learn_from_runs(project).proposal_id is None
    assert "find_user" in live_graph(project).node_by_id
