import json

from tests.servers import cairn, cairn_json


def test_a_goal_example_is_made_by_name():
    assert cairn_json("example", "game") == {"name": "game", "goals": 7}
    assert "research, product" in cairn("example", "games").stderr


def test_goals_are_imported_consolidated_and_listed(tmp_path):
    goal = {"id": "a", "description": "Ship", "deadline": "2030-01-04", "horizon": "long"}
    (file := tmp_path / "goals.json").write_text(
        json.dumps({"goals": [goal | {"feasibility": 0.7}]})
    )
    assert cairn_json("goals", "import", "p", file)["goals"] == 1
    assert cairn_json("goals", "consolidate", "p", "--now", "2030-01-01T00:00Z")["changes"]
    [listed] = cairn_json("goals", "list", "p")
    assert (listed["status"], listed["urgency"], listed["priority"]) == ("active", 0.9, 0.535)
    assert cairn("goals", "list", "p").stdout.endswith("(a)  due 2030-01-04 00:00 UTC\n")
    refused = cairn("goals", "consolidate", "p", "--now", "tomorrow")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert refused.stderr.startswith("--now should be a time")
