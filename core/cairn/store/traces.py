"""The outlines of traces, by which spans that come later join their run."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta

import sqlalchemy as sa
from sqlmodel import Session, col, select

from cairn.store import runs
from cairn.store.columns import ProjectPart, now
from cairn.store.runs import RunRow, key_of_name

_WAIT_FOR_AN_AGENT = timedelta(days=1)


class TraceRow(ProjectPart, table=True):
    __tablename__ = "trace"
    __table_args__ = (
        sa.UniqueConstraint("project_id", "key"),
        sa.Index("ix_trace_waiting", "project_id", "has_run", "created_at"),
    )

    key: str  # a hash of its id
    has_run: bool
    outline: str  # JSON with no text of the run's; empty once the run is deleted


def outlines(session: Session, project_id: int, keys: Collection[str]) -> dict[str, str]:
    query = select(TraceRow.key, TraceRow.outline).filter_by(project_id=project_id)
    return {
        key: outline
        for batch in runs.batches([*keys])
        for key, outline in session.exec(query.where(col(TraceRow.key).in_(batch)))
    }


def save(session: Session, project_id: int, changed: Mapping[str, tuple[bool, str]]) -> None:
    """Each with whether it has a run. One that never showed an agent is forgotten after a day."""
    own = sa.delete(TraceRow).filter_by(project_id=project_id)
    is_old = col(TraceRow.created_at) < now() - _WAIT_FOR_AN_AGENT
    session.exec(own.filter_by(has_run=False).where(is_old))
    for batch in runs.batches([*changed]):
        session.exec(own.where(col(TraceRow.key).in_(batch)))
    about = {"project_id": project_id, "created_at": now()}
    if rows := [about | {"key": k, "has_run": h, "outline": o} for k, (h, o) in changed.items()]:
        session.connection().execute(sa.insert(TraceRow), rows)


def forget(session: Session, project_id: int, numbers: Sequence[int]) -> None:
    """Before these runs are deleted. The rows stay, so that late spans bring nothing back."""
    if not sa.inspect(session.connection()).has_table("trace"):  # a backup of an older schema
        return
    query = select(RunRow.source_id, RunRow.identity).filter_by(project_id=project_id)
    found = session.exec(query.where(col(RunRow.id).in_(numbers))).all()
    keys = [key_of_name(name) if name else identity for name, identity in found]
    theirs = sa.update(TraceRow).filter_by(project_id=project_id).where(col(TraceRow.key).in_(keys))
    session.exec(theirs.values(outline=""))
