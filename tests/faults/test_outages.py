import json
import random
import subprocess
from contextlib import suppress
from itertools import count

import httpx2
import pytest

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.models.choice import Role
from cairn.paths import app_folder
from cairn.workspace.evolution import agents, evolutions
from cairn.workspace.jobs import registry
from cairn.workspace.review import gating, proposals, rejections
from cairn.workspace.runs import run_records
from cairn.workspace.team import models
from tests.builders import graph, project_with, shop_runs
from tests.model_server import Fault, ModelServer, call
from tests.servers import CAIRN, Server, wait_until
from tests.workspace.helpers import propose

HASTY = graph("start>pay>end")


@pytest.fixture
def team(user_context, monkeypatch, tmp_path):
    """A project whose own agent logs each run that it finishes."""
    monkeypatch.setenv("CAIRN_AGENTS", "mine=tests.agents.team:play")
    monkeypatch.setenv("TEAM_LOG", str(tmp_path / "log"))
    tasks = (json.dumps({"id": f"t{n}", "task": "Pay me back"}) for n in range(100))
    agents.import_tasks(user_context, "team", File.of("tasks.jsonl", "\n".join(tasks)))
    project = user_context.open("team")
    agents.set_up(project, agent="mine", runs_a_batch=60, concurrency=1)
    propose(project, HASTY)
    return project


def played(tmp_path):
    return len(log.read_text().split()) if (log := tmp_path / "log").exists() else 0


def fixed(project):
    evolution = wait_until(lambda: not (e := evolutions.get(project, 1)).is_running and e, 120, 0.3)
    assert evolution.progress == "finished", evolution.note
    assert [proposal.status for proposal in evolution.rounds] == ["approved"]
    assert (evolution.test_after.mean, evolution.spent.failed_runs) == (1, 0)
    return evolution


@pytest.mark.parametrize("backend", ["postgresql"])
@pytest.mark.slow
def test_a_database_restart_is_explained_and_the_evolution_goes_on(team, db, postgres, tmp_path):
    with Server(db, cwd=app_folder()) as server, httpx2.Client(base_url=f"{server.url}/api") as api:
        evolutions.start(team, 1, auto_approve=True)
        wait_until(lambda: played(tmp_path) > 20)
        postgres.stop()
        try:
            assert api.get("health").status_code == 503
            refused = api.post("projects/team/runs", json={"steps": []})
            assert (refused.status_code, "that it is running" in refused.text) == (503, True)
        finally:
            postgres.start()
        assert api.get("health").status_code == 200
        fixed(team)


@pytest.mark.slow
def test_workers_share_the_runs_and_those_of_a_dead_one_are_taken_over(team, tmp_path):
    started = [subprocess.Popen([*CAIRN, "worker"], cwd=app_folder()) for _ in range(2)]
    try:
        wait_until(lambda: len(registry.living(team.database)) == 2)
        evolutions.start(team, 1, auto_approve=True)
        wait_until(lambda: played(tmp_path) > 20)
        started[0].kill()
        spent = fixed(team).spent
        assert played(tmp_path) - spent.runs <= 2  # those that were under way
        assert {int(line.partition("@")[2]) for line in (tmp_path / "log").read_text().split()} == {
            each.pid for each in started
        }
        started[1].terminate()
        assert started[1].wait(30) == 0
    finally:
        for each in started:
            each.kill()
            each.wait()


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_full_disk_is_explained_and_loses_nothing(user_context, db):
    """No file of the server's can grow, which is how a full disk looks to it."""
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("Only Linux can limit another process's files")
    shop = project_with(user_context, shop_runs())
    with Server(db, stderr=subprocess.DEVNULL) as server, httpx2.Client(base_url=server.url) as api:

        def post(number):
            steps = [{"tool": "look", "result": "x" * 100_000}]
            return api.post("api/projects/shop/runs", json={"id": number, "steps": steps})

        unlimited = resource.RLIM_INFINITY
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1_000_000, unlimited))
        taken, refused = next((n, r) for n in count() if (r := post(n)).is_error)
        assert (refused.status_code, "its disk has room" in refused.text) == (503, True)
        evolutions.start(shop, 1)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert post(taken).json() == {"duplicate": False}
        wait_until(lambda: not evolutions.get(shop, 1).is_running)
    assert sum(each.runs for each in run_records.counts(shop).values()) == 100 + taken + 1
    assert [p.outcome for p in evolutions.get(shop, 1).rounds] == ["passed"]


@pytest.mark.parametrize("backend", ["sqlite"])
def test_a_model_server_that_fails_half_of_its_calls_rejects_nothing(
    user_context, monkeypatch, full
):
    monkeypatch.setenv("CAIRN_ENVIRONMENTS", "till=tests.faults.till:Till")
    tasks = (json.dumps({"id": f"t{n}", "task": "Pay me back"}) for n in range(200))
    agents.import_tasks(user_context, "till", File.of("tasks.jsonl", "\n".join(tasks)))
    project, chance, failing = user_context.open("till"), random.Random(0), 0.5

    def obedient(body):
        if chance.random() < failing:
            return Fault(500, "Overloaded")
        return call("verify" if "verify" in json.dumps(body["messages"]).lower() else "pay")

    with ModelServer(obedient) as server:
        models.choose(project, Role.SOLVER, server.choice())
        agents.set_up(project, agent="till", solver="tool-calls")
        propose(project, HASTY)
        better = propose(project, graph("start>verify>end"))
        for _ in range(10 if full else 2):
            with suppress(CairnError):  # ten failures in a row stop it, and it says so
                gating.validate(project, better)
            assert proposals.get(project, better).is_waiting
        assert sum(proposals.get(project, better).validation.missing) > 0
        failing = 0
        gating.validate(project, better)
        assert proposals.get(project, better).outcome == "passed"
        assert rejections.rejections(project) == []
