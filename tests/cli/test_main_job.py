import json
import subprocess
import sys

import pytest

import cairn as library
from tests.builders import jsonl, shop_runs
from tests.servers import cairn, cairn_json

SKELETON = {
    "nodes": [
        {"id": "Start", "type": "STATE"},
        {"id": "find_user", "type": "ACTION", "label": "找到 <b>user</b>", "metadata": {"a": [1]}},
    ],
    "edges": [{"source": "Start", "target": "find_user", "relation": "LEADS_TO", "locked": True}],
}


@pytest.mark.slow
def test_the_main_job(tmp_path, db):
    (runs := tmp_path / "runs.jsonl").write_text(jsonl(shop_runs()))
    (skeleton := tmp_path / "skeleton.json").write_text(json.dumps(SKELETON))
    report = cairn_json("runs", "import", "shop", runs)
    assert (report["runs"], report["duplicates"], report["skipped"]) == (100, 0, [])
    imported = cairn_json("graph", "import", "shop", skeleton)
    assert (imported["nodes"], imported["edges"], imported["warnings"]) == (2, 1, [])
    assert cairn_json("graph", "export", "shop") == SKELETON

    evolution = cairn_json("evolve", "shop", "--rounds", 4)
    assert (evolution["evidence"], evolution["rounds"][0]["outcome"]) == ("replay", "passed")
    assert evolution["rounds"][0]["fit"]["interval"][0] > 0
    assert evolution["test"]["after"] > evolution["test"]["before"]
    assert evolution["test"]["n"] == 20

    passed = [each["id"] for each in evolution["rounds"] if each["outcome"] == "passed"]
    approved = cairn_json("--user", "A reviewer", "proposals", "approve", "shop", passed[-1])
    assert approved["status"] == "approved"
    history = cairn_json("history", "shop", "--action", "approved", "--by", "person")
    assert [entry["person"] for entry in history] == ["A reviewer"] * len(passed)
    with library.Workspace(db) as workspace:
        run = workspace.guide("shop").start("Please refund my order")
        run.record("find_user")
        assert run.advise().next[0].tool == "verify"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["runs", "import", "shop", "missing.jsonl", "--json"], "missing.jsonl cannot be read"),
        (["evolve", "nowhere", "--rounds", "1", "--json"], "no project “nowhere”"),
        (["--db", "nonsense://x", "projects", "list"], "runs on SQLite and PostgreSQL"),
    ],
)
def test_a_refusal_is_a_message_and_a_status(arguments, cause):
    done = cairn(*arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_the_library_loads_no_streamlit():
    code = "import cairn, sys; cairn.Workspace, cairn.compare; sys.exit('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_command_loads_no_statistics_before_it_needs_them():
    code = "import cairn.cli.main, sys; sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
