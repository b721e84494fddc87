"""Goals lose the horizons that sleep chose, and derived ones note what they took from a parent."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_GOALS = sa.table("goals", *map(sa.column, ("project_id", "graph", "runs_stamp")))
_SLEEP = sa.table("sleep", *map(sa.column, ("project_id", "changes")))


def upgrade() -> None:
    connection = op.get_bind()
    for project_id in connection.scalars(sa.select(_GOALS.c.project_id)).all():
        own = _GOALS.c.project_id == project_id
        graph = json.loads(connection.scalars(sa.select(_GOALS.c.graph).where(own)).one())
        sleeps = sa.select(_SLEEP.c.changes).where(_SLEEP.c.project_id == project_id)
        fitted = {
            (change["goal"], change["what"])
            for changes in connection.scalars(sleeps)
            for change in json.loads(changes)
            if change["why"] == "It fits its deadline"
        }
        _note_inherited(graph)
        for goal in graph["goals"]:
            if (goal["id"], f"Horizon {goal['horizon']}") in fitted:
                goal["horizon"] = None
        # No project has this stamp, so the goals are appraised anew when they are next read.
        connection.execute(
            _GOALS.update().where(own).values(graph=json.dumps(graph), runs_stamp=-1)
        )


def _note_inherited(graph: dict[str, Any]) -> None:
    """A field that is still the parent's, and every field of a part that nobody has touched."""
    goals = {goal["id"]: goal for goal in graph["goals"]}
    for link in graph["links"]:
        whole, part = goals[link["source"]], goals[link["target"]]
        if link["type"] == "decomposes-into" and part["derived"]:
            was_expanded = part["origin"] == "reflection" and part["id"].startswith(
                f"{whole['id'][:100]}."
            )
            is_untouched = was_expanded and part["visited"] == part["status_since"]
            part["inherited"] = [
                name
                for name in ("deadline", "horizon", "urgency")
                if is_untouched or part[name] == whole[name] or name in part.get("inherited", ())
            ]
