from dataclasses import replace

import pytest

from cairn.errors import CairnError
from cairn.evolution.refiner import Idea
from cairn.graph.edits import add, apply, diff, remove
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.experiments import autopilot, cycle, experiments
from cairn.workspace.graphs import live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import configure
from cairn.workspace.review import proposals, proposing, reviewing
from cairn.workspace.runs.importing import store_runs
from tests.builders import claim_runs, graph, project_with, run

pytestmark = pytest.mark.usefixtures("seeded_arms")

HABIT = graph("start>open_case>assess>pay_out>close_case>end")


@pytest.fixture
def claims(user_context):
    project = project_with(user_context, claim_runs(300), "claims")
    proposing.propose(project, HABIT, "First")
    return project


def work(user_context, project, refiner=None, most_rounds=1):
    """What the job runner does. Each step is taken twice, as after a kill."""
    while due := cycle.due(user_context):
        for _ in range(2):
            cycle.advance(project, due[0][1])
        for evolution in evolutions.every(project)[:1]:
            for number in range(1, most_rounds + 1):
                rounds.play_round(project, evolution.id, number, refiner)
            rounds.finish(project, evolution.id)


def traffic(project, runs, candidate, live_version):
    backend, base = LocalBackend(project), live.version(project).id
    for name in (f"{experiments.every(project)[0].id}-{n}" for n in range(runs)):
        score = live_version if backend.start(name).version_id == base else candidate
        backend.deliver(run("open_case assess", score, id=name, task=f"Claim {name}"))


def test_it_is_off_until_turned_on_and_then_waits_for_enough_runs(user_context, claims):
    assert (cycle.due(user_context), autopilot.status(claims).is_on) == ([], False)
    autopilot.turn_on(claims, new_runs=320)
    assert cycle.due(user_context) == []
    assert "waits for 20 more runs" in autopilot.status(claims).doing
    with pytest.raises(CairnError, match="share"):
        autopilot.turn_on(claims, share=0.9)


@pytest.mark.parametrize("auto_approve", [False, True])
def test_a_winner_waits_for_a_reviewer_unless_auto_approve_is_on(
    user_context, claims, auto_approve
):
    configure(claims, claims.settings().model_copy(update={"auto_approve": auto_approve}))
    autopilot.turn_on(claims, share=0.5, cycles=1)
    work(user_context, claims)
    (tried,) = experiments.every(claims)
    assert (len(evolutions.every(claims)), tried.author) == (1, "Autopilot")
    assert live.version(claims).graph == HABIT

    traffic(claims, 70, candidate=1, live_version=0)
    work(user_context, claims)
    assert ("verify_identity" in live.version(claims).graph.node_by_id) == auto_approve
    store_runs(claims, claim_runs(200, seed=1))
    assert cycle.due(user_context) == []
    if not auto_approve:
        assert "a reviewer's word on proposal" in autopilot.status(claims).doing
        reviewing.approve(claims, tried.proposal_id)
    assert "budget of 1 cycle is spent" in autopilot.status(claims).doing


def test_it_tries_nothing_that_overrules_a_person(user_context, claims):
    class Shortcut:
        name = "Shortcut"

        def propose(self, base, training, memory):
            swapped = graph("start>open_case>verify_identity>assess>pay_out>close_case>end")
            yield Idea(title="Swap", rationale="", edits=diff(base, swapped), runs=())

    store_runs(claims, claim_runs(1_200, seed=2, share=0.4))
    autopilot.turn_on(claims)
    work(user_context, claims, Shortcut())
    assert [each.is_challenge for each in proposals.find(claims, "waiting")] == [True]
    assert experiments.every(claims) == []
    assert "nothing that autopilot may try" in autopilot.status(claims).last_cycle


def test_proposals_that_go_together_are_tried_as_one(user_context, claims):
    class Wordings:
        name = "Wordings"

        def propose(self, base, training, memory):
            for edge in HABIT.edges[:2]:
                worded = edge.model_copy(update={"pitfalls": f"Take care at {edge.target}"})
                edits = diff(HABIT, apply(HABIT, [remove(edge), add(worded)]))
                yield Idea(title=edge.target, rationale="", edits=edits, runs=())

    autopilot.turn_on(claims)
    work(user_context, claims, Wordings(), most_rounds=2)
    (tried,) = experiments.every(claims)
    joint = proposals.get(claims, tried.proposal_id)
    assert len(joint.combines) == sum(bool(e.pitfalls) for e in joint.candidate.graph.edges) == 2


def test_what_was_inconclusive_is_not_tried_again(user_context, claims):
    autopilot.turn_on(claims, new_runs=20, share=0.5, max_runs=20)
    work(user_context, claims)
    traffic(claims, 20, candidate=1, live_version=1)
    work(user_context, claims)
    assert len(evolutions.every(claims)) == 2
    tried = [proposals.get(claims, each.proposal_id) for each in experiments.every(claims)]
    assert sum("verify_identity" in each.candidate.graph.node_by_id for each in tried) == 1


def test_turning_it_off_stops_its_experiment(user_context, claims):
    autopilot.turn_on(claims)
    work(user_context, claims)
    autopilot.turn_off(replace(claims, person="Reviewer"))
    assert experiments.every(claims)[0].reason == "Autopilot was turned off."
    assert cycle.due(user_context) == []
