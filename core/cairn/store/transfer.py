"""Takes a copy into a database that is in use: in place of all that it holds, or beside it."""

from pathlib import Path
from uuid import uuid4

import sqlalchemy as sa
from sqlmodel import Session, select, update

from cairn.errors import CairnError
from cairn.records.evolutions import Progress
from cairn.records.experiments import ExperimentState
from cairn.store import citations, copies, judgements, projects, revocations, schema, webhooks
from cairn.store.access import TokenRow
from cairn.store.autopilot import AutopilotRow
from cairn.store.columns import now
from cairn.store.copies import Record
from cairn.store.evolutions import EvolutionRow
from cairn.store.experiments import ExperimentRow
from cairn.store.projects import ProjectRow


def replace_all(session: Session, source: sa.Connection, safety: Path) -> None:
    """What is replaced goes to `safety` first. Access that was taken away stays away."""
    target = _alone(session)
    if projects.every(session):
        copies.write(target, safety)
    revocations.remember(session)
    session.expunge_all()
    for table in reversed(schema.tables(target)):
        target.execute(table.delete())
    copies.pour(source, target)
    for project in projects.every(session):
        revocations.reapply(session, project.id, project.name)
    session.exec(update(ProjectRow).values(epoch=uuid4().hex))
    _stop_jobs(session, "Stopped by a restore")
    webhooks.remove_orphans(session)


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
    fix_citations = citations.id_fixers(shifts, salt)

    def change(table: sa.Table, record: Record) -> Record | None:
        if table.name == "token" and record["digest"] in known_tokens:
            return None  # it goes on opening the project that it was made for
        referring = {key.parent.name: key.column.table.name for key in table.foreign_keys}
        for column, referred in (referring | {"id": table.name}).items():
            if record.get(column) is not None:
                record[column] += shifts[referred]
        for column, fix in fix_citations.get(table.name, {}).items():
            record[column] = record[column] and fix(record[column])
        return record | ({"name": name, "epoch": salt} if table.name == "project" else {})

    revocations.remember(session)
    copies.pour(source, target, source_id, change)
    project_id = source_id + shifts["project"]
    revocations.reapply(session, project_id, projects.get(Session(source), source_id).name)
    _stop_jobs(session, "Stopped by the project's export", project_id=project_id)
    return shifts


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


def _stop_jobs(session: Session, why: str, **of: int) -> None:
    """One that went on by itself could spend money, or try an edit, when nobody expects it."""
    running = update(EvolutionRow).filter_by(progress=Progress.RUNNING, **of)
    session.exec(running.values(progress=Progress.CANCELLED, note=why, pending=None))
    trying = update(ExperimentRow).filter_by(state=ExperimentState.RUNNING, **of)
    session.exec(trying.values(state=ExperimentState.STOPPED, reason=f"{why}.", ended_at=now()))
    session.exec(update(AutopilotRow).filter_by(**of).values(is_on=False))
    judgements.pause(session, **of)
