"""Versions, their snapshots, and the log of which was live. Only a deletion changes them."""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import Field, Session, col, func, select

from cairn.graph.model import Graph
from cairn.guidance.snapshot import Snapshot
from cairn.records.copying import record_of
from cairn.records.versions import Version
from cairn.store.columns import ProjectPart, json_field
from cairn.store.database import save

EMPTIED = -1  # the stamp of a snapshot that a deletion of runs has emptied


class VersionRow(ProjectPart, table=True):
    __tablename__ = "version"
    __table_args__ = (sa.UniqueConstraint("project_id", "number"),)

    number: int  # within its project
    parent_id: int | None = Field(default=None, foreign_key="version.id")
    author: str
    reason: str
    graph: Graph = json_field(Graph)


class SnapshotRow(ProjectPart, table=True):
    __tablename__ = "snapshot"

    version_id: int = Field(foreign_key="version.id", index=True)
    runs_stamp: int
    content: Snapshot = json_field(Snapshot)


class LiveRow(ProjectPart, table=True):
    """The last entry of a project is what its agents get."""

    __tablename__ = "live"

    version_id: int = Field(foreign_key="version.id")
    snapshot_id: int = Field(foreign_key="snapshot.id")
    author: str
    reason: str


class Heading(NamedTuple):
    """A version without its graph."""

    id: int
    number: int
    author: str
    reason: str
    created_at: datetime


def add(
    session: Session, project_id: int, graph: Graph, parent_id: int | None, author: str, reason: str
) -> Version:
    last = select(func.max(VersionRow.number)).where(VersionRow.project_id == project_id)
    number = (session.exec(last).one() or 0) + 1
    row = VersionRow(
        project_id=project_id,
        number=number,
        parent_id=parent_id,
        graph=graph,
        author=author,
        reason=reason,
    )
    return record_of(Version, save(session, row))


def get(session: Session, version_id: int) -> Version:
    return record_of(Version, session.get_one(VersionRow, version_id))


def snapshot(session: Session, snapshot_id: int) -> SnapshotRow:
    return session.get_one(SnapshotRow, snapshot_id)


def snapshot_at(session: Session, version_id: int, runs_stamp: int) -> SnapshotRow | None:
    query = select(SnapshotRow).where(SnapshotRow.version_id == version_id)
    query = query.where(SnapshotRow.runs_stamp == runs_stamp)
    return session.exec(query.order_by(col(SnapshotRow.id).desc()).limit(1)).first()


def snapshot_stamp(session: Session, snapshot_id: int) -> int:
    return session.exec(select(SnapshotRow.runs_stamp).where(SnapshotRow.id == snapshot_id)).one()


def snapshot_time(session: Session, snapshot_id: int) -> datetime:
    return session.exec(select(SnapshotRow.created_at).where(SnapshotRow.id == snapshot_id)).one()


def live_log(session: Session, project_id: int, limit: int | None = None) -> list[LiveRow]:
    """Newest first."""
    query = select(LiveRow).where(LiveRow.project_id == project_id)
    return list(session.exec(query.order_by(col(LiveRow.id).desc()).limit(limit)))


def live(session: Session, project_id: int) -> LiveRow | None:
    return next(iter(live_log(session, project_id, limit=1)), None)


def latest_snapshot_id(session: Session, version_id: int) -> int | None:
    query = select(func.max(SnapshotRow.id)).where(SnapshotRow.version_id == version_id)
    return session.exec(query.where(SnapshotRow.runs_stamp != EMPTIED)).one()


def by_number(session: Session, project_id: int, number: int) -> Version | None:
    row = session.exec(select(VersionRow).filter_by(project_id=project_id, number=number)).first()
    return record_of(Version, row) if row else None


def every(session: Session, project_id: int) -> list[Version]:
    query = select(VersionRow).where(VersionRow.project_id == project_id)
    return [record_of(Version, row) for row in session.exec(query.order_by(col(VersionRow.number)))]


def headings(session: Session, project_id: int) -> list[Heading]:
    """Newest first."""
    columns = [getattr(VersionRow, name) for name in Heading._fields]
    query = sa.select(*columns).filter_by(project_id=project_id).order_by(col(VersionRow.id).desc())
    return [Heading(*row) for row in session.connection().execute(query)]
