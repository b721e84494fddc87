import json
import re
import subprocess

import pytest
from typer.testing import CliRunner

from cairn.cli import main, shared
from cairn.errors import CairnError
from cairn.formats.graphs.catalog import read_graph
from cairn.graph.edits import update
from cairn.guidance.guide import Guide
from cairn.models.choice import Role
from cairn.paths import app_folder
from cairn.workspace import examples
from cairn.workspace.graphs import drafts, live
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.review import proposing
from cairn.workspace.team import models
from tests.builders import graph
from tests.model_server import ModelServer, call
from tests.servers import CAIRN, cairn, cairn_json, wait_until

HASTY = graph("start>pay>end")


@pytest.fixture
def command(user_context, monkeypatch):
    """In this process, which is quicker. `command.told` is what went to standard error."""
    monkeypatch.setattr(shared, "process_context", lambda: user_context)

    def run(line):
        done = CliRunner().invoke(main.app, f"{line} --json", catch_exceptions=False)
        run.told = done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def team(command, user_context, tmp_path, monkeypatch):
    monkeypatch.setenv("CAIRN_AGENTS", "mine=tests.agents.team:play")
    rows = "".join(f"t{n};Pay me back\n" for n in range(100))
    (tasks := tmp_path / "tasks.csv").write_text(f"Our tasks\n\nID;Task\n{rows}")
    imported = command(f"tasks import team {tasks.as_posix()}")
    assert imported == {"tasks": 100, "train": 60, "validation": 20, "test": 20}
    command("agent set team --agent mine --runs-a-batch 60")
    proposing.propose(project := user_context.open("team"), HASTY, "Start")
    return project


def test_a_real_models_runs_show_causes_a_rule_and_an_effect(user_context):
    assert cairn_json("example", "real-model") == {"name": "real-model", "runs": 140}
    said = cairn("runs", "causes", "real-model").stdout
    assert "65 of 140 (46%) failed, and 62 of those show a cause" in said
    assert "leave out send_replacement" in said
    project = user_context.open("real-model")
    assert live.version(project).graph.rules
    guide = Guide(LocalBackend(project))
    firsts = {}
    for wish in ("I want a refund", "I need a replacement", "Please cancel it"):
        run = guide.start(wish)
        for tool in ("find_customer", "verify_identity", "get_order"):
            run.record(tool)
        first = run.advise().next[0]
        firsts[first.tool] = first.evidence
    assert [*firsts] == ["check_policy", "check_stock", "stop_shipment"]
    assert "the effect is +" in firsts["check_stock"][0]


@pytest.mark.slow
def test_the_example_starts_flawed_and_is_fixed_with_its_sound_parts_kept(user_context, tmp_path):
    assert cairn_json("example", "refund-desk")["tasks"] == 1_000
    evolution = cairn_json("evolve", "refund-desk", "--rounds", 1, "--auto-approve")
    assert evolution["evidence"] == "simulated"
    assert evolution["test"]["before"] < 0.1 < 0.9 < evolution["test"]["after"]
    flawed, sound = (
        read_graph(examples.file_of("refund-desk", f"{name}.json")).graph.edges
        for name in ("flawed", "sound")
    )
    fixed = live.version(user_context.open("refund-desk")).graph.edges
    assert [edge in fixed for edge in flawed] == [edge in sound for edge in flawed]
    chart = tmp_path / "chart.html"
    versions = ("--version", 1, "--version", 2)
    shown = cairn("compare", "refund-desk", *versions, "--tasks", 20, "--chart", chart)
    assert shown.stdout.count("(simulated)") == 2
    assert "Steps a run" in chart.read_text("utf-8")


def test_the_cost_and_a_forgotten_draft_are_told_before_anything_runs(command, team):
    task = next(task["id"] for task in command("tasks list team") if task["split"] == "train")
    assert command(f"tasks must-pass team {task}") == [task]
    drafts.change(team, lambda draft: draft.edit([update(HASTY.nodes[1], label="Mine")]))
    most = command("evolve team --rounds 2 --dry-run")["most"]
    assert most == {"runs": 2 * (3 * 60 + 2 * (20 + 3)) + 2 * 20, "model_calls": None}
    assert "not from your draft" in command.told
    assert command("evolve team --max-runs 50 --dry-run")["most"]["runs"] == 50
    assert command("evolutions list team") == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("agent set team --agent os:getcwd", "no agent or environment"),
        ("agent set team --concurrency 0", "concurrency"),
        ("agent set team --agent treasury --solver constrained", "no solver model"),
        ("evolve team --refiner model", "no refiner model"),
        ("tasks must-pass team t100", "no task “t100”"),
        ("compare team --version 7", "no version 7"),
        ("compare team --split train", "validation or test"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(command, team, line, cause):
    before = command("agent set team")
    with pytest.raises(CairnError, match=cause):
        command(line)
    assert command("agent set team") == before


@pytest.mark.slow
def test_resume_takes_over_after_kill_9(command, team, tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM_LOG", str(log := tmp_path / "log"))
    command("agent set team --concurrency 2")
    line = [*CAIRN, "evolve", "team", "--rounds", "1", "--auto-approve"]
    with subprocess.Popen(line, cwd=app_folder(), stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: log.exists() and len(log.read_text().split()) >= 30)
        process.kill()
    with pytest.raises(CairnError, match="still running"):
        command("evolve team")
    monkeypatch.chdir(app_folder())
    evolution = cairn_json("evolutions", "resume", "team", 1)
    assert (evolution["evidence"], evolution["test"]["after"]) == ("live", 1)
    assert 0 <= len(log.read_text().split()) - evolution["spent"]["runs"] <= 2  # those under way


def test_the_manuals_environment_is_played_by_a_model(command, team, tmp_path, monkeypatch):
    manual = (app_folder() / "docs" / "agents.md").read_text("utf-8")
    (code,) = re.findall(r"```python\n(from cairn import Tool.*?)```", manual, re.S)
    (tmp_path / "my_shop.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("CAIRN_ENVIRONMENTS", "shop=my_shop:Shop")

    def follow_advice(request):
        advised = "1. pay" in request["messages"][-1]["content"]
        return call("pay", order_id="17") if advised else call("finish")

    with ModelServer(follow_advice) as server:
        models.choose(team, Role.SOLVER, server.choice())
        command("agent set team --agent shop --solver tool-calls")
        entrants = command("compare team --tasks 3")["entrants"]
    assert "at most 6 runs and 60 model calls" in command.told
    assert [(each["evidence"], each["score"]) for each in entrants] == [("live", 0), ("live", 1)]
