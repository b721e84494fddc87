import json
import signal
import subprocess
from collections import Counter
from datetime import timedelta

import pytest

from cairn.errors import CairnError
from cairn.evolution.plan import Plan, RefinerKind
from cairn.formats.files import File
from cairn.formats.graphs.catalog import read_graph
from cairn.graph.edits import apply, update
from cairn.guidance.settings import Arm, GuideSettings
from cairn.models.choice import Role
from cairn.paths import app_folder
from cairn.runs.model import Split
from cairn.store import evolutions as stored
from cairn.workspace import examples
from cairn.workspace.evolution import agents, comparing, evolutions, rounds
from cairn.workspace.graphs import live
from cairn.workspace.jobs import job_runner
from cairn.workspace.project import configure
from cairn.workspace.review import (
    gating,
    proposals,
    proposing,
    rejections,
    reviewing,
    revising,
    triage,
)
from cairn.workspace.runs import run_records
from cairn.workspace.team import models
from tests.builders import graph
from tests.model_server import CutOff, Fault, ModelServer, call
from tests.servers import CAIRN, wait_until

HASTY, CAREFUL = graph("start>pay>end"), graph("start>verify>pay>end")


def add_tasks(user_context, *records):
    file = File.of("tasks.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    return agents.import_tasks(user_context, "team", file)


@pytest.fixture
def team(user_context, monkeypatch):
    monkeypatch.setenv("CAIRN_AGENTS", "mine=tests.agents.team:play")
    add_tasks(user_context, *({"id": f"t{n}", "task": "Pay me back"} for n in range(100)))
    project = user_context.open("team")
    agents.set_up(project, agent="mine", runs_a_batch=60)
    proposing.propose(project, HASTY, "Start")
    return project


def evolve(project, count=2, refiner=RefinerKind.STATISTICAL, **setup):
    plan = Plan(refiner=refiner, setup=agents.changed(agents.setup(project), **setup))
    evolution_id = evolutions.start(project, count, True, plan).id
    for number in range(1, count + 1):
        if not rounds.play_round(project, evolution_id, number):
            break
    rounds.finish(project, evolution_id)
    return evolutions.get(project, evolution_id)


def test_an_own_agents_graph_is_fixed_and_only_training_runs_are_kept(team):
    readiness, cost = evolutions.preview(team, 2, Plan(setup=agents.setup(team)))
    assert "20 validation tasks, the gate can detect a live gain" in str(readiness)
    evolution = evolve(team)
    spent = evolution.spent
    assert (evolution.evidence, evolution.test_before.mean, evolution.test_after.mean) == (
        "live",
        0,
        1,
    )
    assert 100 < spent.runs <= cost.runs
    assert (spent.model_calls, spent.tokens) == (2 * spent.runs, 10 * spent.runs)
    assert [split for split, counted in run_records.counts(team).items() if counted.runs] == [
        Split.TRAIN
    ]


def test_a_budget_that_cannot_pay_for_a_round_is_refused_with_one_that_can(team):
    with pytest.raises(CairnError, match="Raise it to 134 runs, or gather 27 runs a batch"):
        evolve(team, max_runs=90)
    assert not evolutions.every(team)
    evolution = evolve(team, max_runs=134)
    assert evolution.note == "Finished after 1 round: the budget cannot pay for another round"
    assert (evolution.spent.runs <= 134, evolution.test_after.n > 5) == (True, True)


def test_it_stops_at_the_budget_for_model_calls_with_enough_left_to_score_the_test(team):
    evolution = evolve(team, max_model_calls=180)
    assert evolution.note.endswith("the budget cannot pay for another round")
    assert (evolution.spent.runs <= 90, evolution.test_after.n > 5) == (True, True)


def test_a_comparison_that_the_budget_cannot_finish_is_refused_with_one_that_it_can(team):
    agents.set_up(team, max_runs=25)
    with pytest.raises(CairnError, match="Compare on 12 tasks"):
        comparing.arrange(team)
    assert comparing.compare(team, comparing.arrange(team, tasks=12)).results[0].score.n == 12


@pytest.mark.slow
@pytest.mark.parametrize("death", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_evolution_resumes_without_repeating_finished_runs(
    team, tmp_path, monkeypatch, death
):
    monkeypatch.setenv("TEAM_LOG", str(log := tmp_path / "log"))
    agents.set_up(team, concurrency=2)
    command = [*CAIRN, "evolve", "team", "--rounds", "1", "--auto-approve"]
    with subprocess.Popen(command, cwd=app_folder(), stderr=subprocess.DEVNULL) as process:
        spent = 70 if death is signal.SIGKILL else 20  # at the gate, or while it gathers
        wait_until(lambda: log.exists() and len(log.read_text().split()) >= spent)
        process.send_signal(death)
    assert evolutions.get(team, 1).is_running
    monkeypatch.setattr(stored, "SILENCE_OF_THE_DEAD", timedelta(seconds=1))
    with job_runner.JobRunner(team.database):
        evolution = wait_until(lambda: not (e := evolutions.get(team, 1)).is_running and e)
    assert (evolution.test_after.mean, run_records.counts(team)[Split.TRAIN].runs) == (1, 60)
    assert 0 <= len(log.read_text().split()) - evolution.spent.runs <= 2  # those under way


def test_a_persons_harmful_edit_is_rejected_by_the_agent_and_remembered(team):
    evolve(team, 1)
    proposal_id = proposing.propose(team, HASTY, "Faster").proposal_id
    gating.validate(team, proposal_id)
    proposal = proposals.get(team, proposal_id)
    assert (proposal.status, proposal.validation.evidence) == ("rejected", "live")
    (remembered,) = rejections.rejections(team)
    assert (remembered.stands, remembered.person) == (True, None)


def test_nothing_that_breaks_a_must_pass_task_goes_live(user_context, team):
    waiting = proposing.propose(team, CAREFUL, "Verify").proposal_id
    gating.validate(team, waiting)
    assert proposals.get(team, waiting).outcome == "passed"
    named = apply(HASTY, [update(HASTY.node_by_id["pay"], label="Pay back")])
    joinable = proposing.propose(team, named, "Rename").proposal_id
    add_tasks(user_context, {"id": "vip", "task": "Pay at once", "urgent": True, "must_pass": True})
    broken = "breaks the must-pass task “vip: Pay at once”"
    with pytest.raises(CairnError, match=broken):
        reviewing.approve(team, waiting)
    with pytest.raises(CairnError, match=broken):
        triage.approve_together(team, [waiting, joinable], "Both look right")
    assert evolve(team, 1).rounds[0].status == "rejected"
    assert live.version(team).graph == HASTY
    assert reviewing.approve(team, joinable, "It breaks nothing").id == live.version(team).id
    held_out = next(task for task in agents.tasks(team) if task.split is Split.TEST)
    with pytest.raises(CairnError, match="test task"):
        agents.mark_must_pass(team, [held_out.id])


def test_a_real_agent_is_run_only_when_someone_asks(team, tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM_LOG", str(log := tmp_path / "log"))
    proposal = proposals.get(team, proposing.propose(team, CAREFUL, "Verify").proposal_id)
    amended = revising.amend(team, proposal.id, [e for e in proposal.edits if e.after])
    agents.mark_must_pass(team, [next(t.id for t in agents.tasks(team) if t.split == "train")])
    with pytest.raises(CairnError, match="needs a reason"):
        reviewing.approve(team, amended)
    assert (proposals.get(team, amended).validation, log.exists()) == (None, False)
    assert gating.cost(team).runs == 2 * (20 + 3)


def test_a_validation_that_ran_out_of_budget_is_continued(team, tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM_LOG", str(log := tmp_path / "log"))
    proposal_id = proposing.propose(team, CAREFUL, "Verify").proposal_id
    agents.set_up(team, max_runs=8, concurrency=1)
    with pytest.raises(CairnError, match="budget"):
        gating.validate(team, proposal_id)
    agents.set_up(team, max_runs=None)
    gating.validate(team, proposal_id)
    assert max(Counter(log.read_text().split()).values()) == 2  # once under each graph


def test_the_simulated_agent_validates_unasked_unless_a_model_words_its_advice(user_context):
    project = examples.create(user_context, "refund-desk")
    sound = read_graph(examples.file_of("refund-desk", "sound.json")).graph
    proposal = proposals.get(project, proposing.propose(project, sound, "Fix").proposal_id)
    assert (proposal.outcome, proposal.validation.evidence) == ("passed", "simulated")
    with ModelServer("Go on.") as server:
        models.choose(project, Role.GUIDANCE, server.choice())
        worded = {"guide": GuideSettings(use_model=True)}
        configure(project, project.settings().model_copy(update=worded))
        proposal = proposals.get(project, proposing.propose(project, HASTY, "Cut").proposal_id)
    assert (proposal.validation, server.requests) == (None, [])


def test_a_task_keeps_its_split(user_context, team):
    task = agents.tasks(team)[0]
    other = next(split for split in Split if split is not task.split)
    with pytest.raises(CairnError, match="one split"):
        add_tasks(
            user_context, {"id": "new", "task": "x"}, {"id": task.id, "task": "x", "split": other}
        )
    assert len(agents.tasks(team)) == 100


def test_a_weak_model_refiner_cannot_damage_the_graph(team):
    evolve(team, 1)
    fixed = live.version(team).graph
    harm = {"rationale": "Faster.", "edits": [{"action": "remove_node", "source": "verify"}]}
    with ModelServer("Hello", harm) as server:
        models.choose(team, Role.REFINER, server.choice())
        evolution = evolve(team, 3, RefinerKind.MODEL)
        server.answers = [Fault(429)]
        failed = evolve(team, 1, RefinerKind.MODEL)
        server.answers = [CutOff("<think>First")]
        assert "cut off while it was reasoning" in evolve(team, 1, RefinerKind.MODEL).note
    assert [proposal.status for proposal in evolution.rounds] == ["rejected"]
    assert (str(evolution.replies), rejections.validations_saved(team)) == (
        "4 of the model's 5 replies were valid.",
        3,
    )
    assert (failed.progress, failed.rounds, "rate limit" in failed.note) == (
        "failed",
        (),
        True,
    )
    assert live.version(team).graph == fixed


def test_a_comparison_over_budget_is_continued_and_looks_at_the_test_once(team):
    evolve(team, 1)
    contest = comparing.arrange(team, [1, 2], [Arm.NONE, Arm.LOCAL_TEMPLATE], split=Split.TEST)
    agents.set_up(team, max_runs=30)
    with pytest.raises(CairnError, match="budget"):
        comparing.compare(team, contest)
    agents.set_up(team, max_runs=60)
    none, hasty, fixed = comparing.compare(team, contest).results
    assert (0 < none.score.mean < 1, hasty.score.mean, fixed.score.mean) == (True, 0, 1)
    assert (fixed.steps, fixed.tokens, team.state().test_looks) == (2, 10, 2)


def test_solver_models_and_a_guidance_model_are_compared_and_charged(user_context):
    project = examples.create(user_context, "refund-desk")
    with ModelServer(lambda asked: call("finish") if "tools" in asked else "Go on.") as server:
        for role in (Role.SOLVER, Role.GUIDANCE):
            models.choose(project, role, server.choice())
        arms = [Arm.LOCAL_TEMPLATE, Arm.LOCAL_MODEL]
        contest = comparing.arrange(project, arms=arms, models=["small", "large"], tasks=2)
        standings = comparing.compare(project, contest).results
    assert {request["model"] for request in server.requests} == {"small", "large", "scripted"}
    assert {side.evidence for side in standings} == {"live"}
    assert standings[1].tokens > standings[0].tokens > 0
