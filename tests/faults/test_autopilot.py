"""Twenty clients, a real server that is killed once, and nobody at the controls."""

import random
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import pytest

import cairn
from cairn.agents.agent import AttemptContext
from cairn.agents.environment import SolverAgent
from cairn.agents.sandboxes.refund_desk import RefundDesk
from cairn.agents.simulated import SimulatedSolver
from cairn.agents.trial_guide import TrialGuide
from cairn.graph.ownership import overruled
from cairn.workspace import examples
from cairn.workspace.evolution import agents
from cairn.workspace.experiments import autopilot, control_group, experiments
from cairn.workspace.graphs import live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import configure
from cairn.workspace.review import proposals
from cairn.workspace.runs import run_records
from tests.servers import Server, wait_until

AGENT = SolverAgent(RefundDesk(), SimulatedSolver())
CLIENTS, RUNS_EACH, MOST_BATCHES = 20, 5, 25
REPAIRED = 0.75  # with either flaw left the agent solves under 60%, and with neither 85 to 96%


class Traffic:
    """One agent's process."""

    def __init__(self, server, folder, tasks, seed):
        self.client = cairn.Client(server.url, folder=folder / str(seed), timeout=60)
        self._guide = self.client.guide("refund-desk")
        self._tasks, self._chance = tasks, random.Random(seed)
        self.runs = {}

    def start(self, task):
        self._run = self._guide.start(task)
        return self._run

    def work(self):
        for _ in range(RUNS_EACH):
            task, seed = self._chance.choice(self._tasks), self._chance.getrandbits(30)
            score = AGENT.play(AttemptContext(task, self, seed))
            self._run.finish(score)
            self.runs[self._run.id] = score


def score_on_unseen(project, tasks):
    version = LocalBackend(project).live()
    return fmean(AGENT.play(AttemptContext(t, TrialGuide(version), n)) for n, t in enumerate(tasks))


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["sqlite"])
def test_autopilot_takes_the_flawed_refund_graph_to_a_sound_one(user_context, db, tmp_path):
    project = examples.create(user_context, "refund-desk")
    configure(project, project.settings().model_copy(update={"auto_approve": True}))
    control_group.set_share(project, 0.2)
    tasks, drawn = agents.tasks(project), live.version(project)
    unseen = [task for task in tasks if task.split == "test"][::2]
    met = [task for task in tasks if task not in unseen]
    assert score_on_unseen(project, unseen) < 0.15
    autopilot.turn_on(project, new_runs=300, share=0.5, cycles=30, max_runs=200)

    def needs_runs():
        status = autopilot.status(project)
        assert "reviewer" not in status.doing, status.last_cycle
        return any(words in status.doing for words in ("verdict", "more run"))

    with Server(db) as server, ThreadPoolExecutor(CLIENTS) as pool:
        crowd = [Traffic(server, tmp_path, met, seed) for seed in range(CLIENTS)]
        is_killed, checked = False, drawn.id
        for _ in range(MOST_BATCHES):
            working = [pool.submit(each.work) for each in crowd]
            if not is_killed and autopilot.status(project).experiment_id:
                wait_until(lambda: experiments.get(project, 1).live.runs > 3)
                server.stop(kill=True)
                is_killed = True
                server.start()
            for each in working:
                each.result()
            wait_until(lambda: not any(each.client.flush() for each in crowd))
            wait_until(needs_runs, 600, every=0.3)
            before, checked = checked, live.version(project).id
            if checked != before and score_on_unseen(project, unseen) > REPAIRED:
                break
        for each in crowd:
            each.client.close()

    assert is_killed
    assert score_on_unseen(project, unseen) > REPAIRED
    played = {name: score for each in crowd for name, score in each.runs.items()}
    stored = run_records.page(project, 0, 10 * len(played))
    assert (len(stored), {run.id: run.score for run in stored}) == (len(played), played)
    group = control_group.get(project)
    assert group.with_advice.success.of + group.without.success.of == len(played)
    assert group.with_advice.missing + group.without.missing == 0
    for tried in experiments.every(project):
        candidate = proposals.get(project, tried.proposal_id).candidate
        got_it = [run for run in stored if run.version_id == candidate.id]
        assert experiments.get(project, tried.id).candidate.runs <= len(got_it)
        assert not overruled(drawn.graph, candidate.graph)
