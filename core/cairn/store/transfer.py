"""Takes a copy into a database that is in use: in place of all that it holds, or beside it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from uuid import uuid4

import sqlalchemy as sa
from pydantic_core import from_json, to_json
from sqlmodel import Session, col, select, update

from cairn.errors import CairnError
from cairn.store import copies, goals, projects, schema
from cairn.store.access import TokenRow
from cairn.store.copies import Record
from cairn.store.evolutions import EvolutionRow, Progress
from cairn.store.projects import ProjectRow


def replace_all(session: Session, source: sa.Connection, safety: Path) -> None:
    """What is replaced goes to `safety` first. A revoked token stays revoked."""
    target = _alone(session)
    if projects.every(session):
        copies.write(target, safety)
    tokens = select(TokenRow.digest, TokenRow.revoked_at)
    revocations = session.exec(tokens.where(col(TokenRow.revoked_at).is_not(None))).all()
    session.expunge_all()
    for table in reversed(schema.tables(target)):
        target.execute(table.delete())
    copies.pour(source, target)
    for digest, time in revocations:
        session.exec(update(TokenRow).filter_by(digest=digest).values(revoked_at=time))
    session.exec(update(ProjectRow).values(epoch=uuid4().hex))
    _stop_evolutions(session, "Stopped by a restore")


def project_names(source: sa.Connection) -> dict[str, int]:
    return dict(Session(source).exec(select(ProjectRow.name, ProjectRow.id)).all())


def add_project(
    session: Session, source: sa.Connection, source_id: int, name: str
) -> dict[str, int]:
    """Rows keep their ids if those are free. Gives what was added to the ids of each table."""
    target = _alone(session)
    if projects.by_name(session, name):
        raise CairnError(f"There is already a project “{name}”. Give this one another --name.")
    shifts = {
        table.name: _shift(table, source, source_id, target)
        for table in schema.tables(source)
        if "id" in table.c
    }
    known_tokens = set(session.exec(select(TokenRow.digest)))
    salt = uuid4().hex[:8]
    mend_citations = _citations(shifts, salt)

    def change(table: sa.Table, record: Record) -> Record | None:
        if table.name == "token" and record["digest"] in known_tokens:
            return None  # it goes on opening the project that it was made for
        referring = {key.parent.name: key.column.table.name for key in table.foreign_keys}
        for column, referred in (referring | {"id": table.name}).items():
            if record.get(column) is not None:
                record[column] += shifts[referred]
        for column, mend in mend_citations.get(table.name, {}).items():
            record[column] = record[column] and mend(record[column])
        return record | ({"name": name, "epoch": salt} if table.name == "project" else {})

    copies.pour(source, target, source_id, change)
    _stop_evolutions(
        session, "Stopped by the project's export", project_id=source_id + shifts["project"]
    )
    return shifts


def _citations(shifts: dict[str, int], salt: str) -> dict[str, dict[str, Callable[[Any], Any]]]:
    """By table and column: how to mend ids that no foreign key declares."""

    def listed(table: str) -> Callable[[str], str]:
        return lambda text: to_json([n + shifts[table] for n in from_json(text)]).decode()

    def salted(name: str) -> str:
        """A name for a piece of work must be its own, even beside the project that was copied."""
        return f"{name}-{salt}"

    def run_key(key: str) -> str:
        return goals.run_key(number + shifts["run"]) if (number := goals.run_number(key)) else key

    def run_keys(text: str) -> str:
        return to_json([*map(run_key, from_json(text))]).decode()

    def evidence(text: str) -> str:
        return to_json(_with_evidence(from_json(text), run_key)).decode()

    def scope(text: str) -> str:
        """Such as "comparison-3", or "proposal-5-2" with the validation before it."""
        kind, *ids = text.split("-")
        if kind not in ("comparison", "proposal"):
            return salted(text)
        tables = zip(map(int, ids), (kind, "validation"), strict=False)
        return "-".join([kind, *(str(n and n + shifts[table]) for n, table in tables)])

    def episodes(text: str) -> str:
        snapshot = from_json(text)
        for episode in snapshot.get("episodes", ()):
            episode["number"] = episode.get("number") and episode["number"] + shifts["run"]
        return to_json(snapshot).decode()

    return {
        "proposal": {"runs": listed("run"), "combines": listed("proposal")},
        "evolution": {"job_id": salted},
        "attempt": {"scope": scope},
        "snapshot": {"content": episodes},
        "goals": {"graph": evidence},
        "goal_edits": {"undo": evidence, "redo": evidence},
        "experience": {
            "key": run_key,
            "related": run_keys,
            "run_number": lambda number: number + shifts["run"],
        },
    }


def _with_evidence(value: Any, mend: Callable[[str], str]) -> Any:
    """Mends every goal's evidence, however deep. A goal's own id may look like a run's."""
    if isinstance(value, list):
        return [_with_evidence(each, mend) for each in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("evidence"), list):
        return value | {"evidence": [*map(mend, value["evidence"])]}
    return {name: _with_evidence(each, mend) for name, each in value.items()}


def _shift(table: sa.Table, source: sa.Connection, source_id: int, target: sa.Connection) -> int:
    own = sa.select(table.c.id).where(copies.owner_of(table) == source_id)
    ids: set[int] = set(source.scalars(own))
    if not ids:
        return 0
    there = sa.table(table.name, sa.column("id"))
    near = sa.select(there.c.id).where(there.c.id.between(min(ids), max(ids)))
    if ids.isdisjoint(target.scalars(near)):
        return 0
    return int(target.execute(sa.select(sa.func.max(there.c.id))).scalar_one()) + 1 - min(ids)


def _alone(session: Session) -> sa.Connection:
    """Every writer locks its project first, so this waits for them all, and keeps them out."""
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        connection.execute(sa.text("LOCK TABLE project IN EXCLUSIVE MODE"))
    return connection


def _stop_evolutions(session: Session, why: str, **of: int) -> None:
    """One that went on by itself could spend money that nobody expects."""
    running = update(EvolutionRow).filter_by(progress=Progress.RUNNING, **of)
    session.exec(running.values(progress=Progress.CANCELLED, note=why, pending=None))
