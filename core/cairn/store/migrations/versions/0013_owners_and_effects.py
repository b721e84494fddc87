"""Which elements were learned, an evolution's effect on test tasks, and fit apart from effect."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_REFINERS = ("Statistical refiner", "Model refiner (")
_NO_EFFECT = {"verdict": "inconclusive", "gain": 0.0, "interval": [-1.0, 1.0]}


def upgrade() -> None:
    op.add_column("evolution", sa.Column("test_effect", sa.Text(), nullable=True))
    connection = op.get_bind()
    _mark_learned(connection)
    _move_fit(connection)


def _mark_learned(connection: sa.Connection) -> None:
    """What a refiner or induction added is learned, until a person changes it."""
    query = (
        "SELECT v.id, v.parent_id, v.reason, COALESCE(p.author, v.author) FROM version v "
        "LEFT JOIN proposal p ON p.candidate_id = v.id ORDER BY v.id"
    )
    for version, parent, reason, author in connection.execute(sa.text(query)).all():
        graph, old = _graph(connection, version), _graph(connection, parent)
        by_learner = author.startswith(_REFINERS) or reason == "Learn from runs"
        for part in ("nodes", "edges"):
            before = {_key(element): element for element in old.get(part, ())}
            was_learned = {json.dumps(key) for key in old.get(f"learned_{part}", ())}
            graph[f"learned_{part}"] = [
                json.loads(key)
                for element in graph.get(part, ())
                for key in [_key(element)]
                if not element.get("locked")
                and not reason.startswith("Import ")
                and (
                    key in was_learned and (by_learner or element == before[key])
                    if key in before
                    else by_learner
                )
            ]
        if graph["learned_nodes"] or graph["learned_edges"]:
            change = sa.text("UPDATE version SET graph = :graph WHERE id = :id")
            connection.execute(change, {"graph": json.dumps(graph), "id": version})


def _graph(connection: sa.Connection, version: int | None) -> dict[str, Any]:
    query = sa.text("SELECT graph FROM version WHERE id = :id")
    return dict(json.loads(connection.scalar(query, {"id": version or 0}) or "{}"))


def _key(element: dict[str, Any]) -> str:
    if "id" in element:
        return json.dumps(element["id"])
    return json.dumps([element["source"], element["relation"], element["target"], element["twin"]])


def _move_fit(connection: sa.Connection) -> None:
    """Replay's comparison was of fit alone."""
    for row_id in connection.scalars(sa.text("SELECT id FROM validation")).all():
        query = sa.text("SELECT content FROM validation WHERE id = :id")
        content = json.loads(connection.scalar(query, {"id": row_id}))
        if content["evidence"] == "replay":
            fit = content["comparison"]
            content |= {
                "fit": fit,
                "comparison": _NO_EFFECT | {"n": fit["n"]},
                "abstained": not content.get("measurable", True),
                "measurable": False,
            }
            change = sa.text("UPDATE validation SET content = :content WHERE id = :id")
            connection.execute(change, {"content": json.dumps(content), "id": row_id})
