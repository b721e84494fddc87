"""Counts and series of a project's real runs: all but the trials that an evolution made."""

from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from cairn.store.runs import RunRow


class VersionCounts(NamedTuple):
    runs: int
    scored: int
    successes: int
    model_labelled: int
    last_advised: int | None  # a run's number


class RealRun(NamedTuple):
    number: int
    version_id: int | None
    score: float | None
    model_labelled: bool
    errors: int
    is_advised: bool
    time: datetime | None
    stored_at: datetime
    is_imported: bool


def is_real(project_id: int) -> sa.ColumnElement[bool]:
    return (col(RunRow.project_id) == project_id) & (col(RunRow.is_trial) == sa.false())


def by_version(
    session: Session, project_id: int, success_mark: float
) -> dict[int | None, VersionCounts]:
    query = sa.select(
        col(RunRow.version_id),
        func.count(),
        func.count(col(RunRow.score)),
        func.count().filter(col(RunRow.score) >= success_mark),
        func.count().filter(col(RunRow.model_labelled)),
        func.max(col(RunRow.id)).filter(col(RunRow.is_advised)),
    )
    query = query.where(is_real(project_id)).group_by(col(RunRow.version_id))
    return {key: VersionCounts(*counts) for key, *counts in session.connection().execute(query)}


def of_version(
    session: Session, project_id: int, version_id: int | None, latest: int
) -> list[RealRun]:
    """Oldest first, by when they began. No version means those that none guided."""
    return _series(session, latest, is_real(project_id), col(RunRow.version_id) == version_id)


def from_agents(
    session: Session, project_id: int, latest: int, up_to: int | None = None
) -> list[RealRun]:
    """Those that an agent sent itself, and no file brought."""
    conditions = [col(RunRow.project_id) == project_id, col(RunRow.source) == ""]
    conditions += [col(RunRow.id) <= up_to] if up_to else []
    return _series(session, latest, *conditions, col(RunRow.is_trial).is_not(True))


def _series(session: Session, latest: int, *conditions: Any) -> list[RealRun]:
    numbers = select(RunRow.id).where(*conditions).order_by(col(RunRow.id).desc()).limit(latest)
    names = ("id", *RealRun._fields[1:-2], "created_at")
    is_imported = func.coalesce(col(RunRow.source) != "", col(RunRow.version_id).is_(None))
    query = sa.select(*(getattr(RunRow, name) for name in names), is_imported)
    query = query.where(col(RunRow.id).in_(numbers))
    order = func.coalesce(RunRow.time, RunRow.created_at), col(RunRow.id)
    return [*map(RealRun._make, session.connection().execute(query.order_by(*order)))]
