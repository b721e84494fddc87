"""Goals as release 0.1.0 left them: with horizons that sleep chose, and sub-goals out of step."""

import gzip
import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cairn.workspace.goals import editing, state
from cairn.workspace.team import backups

RELEASE = Path(__file__).parents[1] / "releases" / "0.1.0.db.gz"


def test_only_what_a_person_chose_is_kept(user_context, tmp_path):
    (old := tmp_path / "old.db").write_bytes(gzip.decompress(RELEASE.read_bytes()))
    near, far = (datetime.now(UTC) + timedelta(days=days) for days in (1, 43))
    with closing(sqlite3.connect(old)) as raw, raw:
        [(project_id,)] = raw.execute("SELECT id FROM project WHERE name = 'game'")
        [(text,)] = raw.execute("SELECT graph FROM goals WHERE project_id = ?", [project_id])
        graph = json.loads(text)
        part = next(goal for goal in graph["goals"] if goal["derived"]) | {"aliases": []}
        part |= {"horizon": "short", "deadline": near, "status_since": part["visited"]}
        whole = part | {"derived": False, "horizon": "aspirational", "deadline": far}
        graph["goals"] += [
            whole | {"id": "fitted"},
            whole | {"id": "chosen"},
            part | {"id": "fitted.stale"},
            part | {"id": "fitted.edited", "visited": datetime.now(UTC)},
        ]
        graph["links"] += [
            {"source": "fitted", "target": goal["id"], "type": "decomposes-into"}
            for goal in graph["goals"][-2:]
        ]
        change = {"step": "revise", "goal": "fitted", "description": ""}
        change |= {"what": "Horizon aspirational", "why": "It fits its deadline"}
        values = {"graph": json.dumps(graph, default=str), "changes": json.dumps([change])}
        values["id"] = project_id
        raw.execute("UPDATE goals SET graph = :graph WHERE project_id = :id", values)
        raw.execute("UPDATE sleep SET changes = :changes WHERE project_id = :id", values)
    backups.restore(user_context, old)
    goals = state.current(game := user_context.open("game")).graph.goals
    assert [(goal.horizon, goal.deadline) for goal in goals[-4:]] == [
        (None, far),
        ("aspirational", far),
        (None, far),
        ("short", near),
    ]
    editing.write(game, "fitted", status="completed")
    assert state.current(game).graph.by_id["fitted.stale"].status == "abandoned"
