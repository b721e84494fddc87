"""What a rule or a file did to each run's outcome, so that it can be undone."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa
from sqlmodel import Field, Session, SQLModel, col, func, select

from cairn.store.history import HistoryRow

CHANGES_KEPT = 10
BY_RULE = "By the rule"  # how the history begins its reason


class ScoreChange(NamedTuple):
    old: float | None
    new: float | None


class OutcomeChangeRow(SQLModel, table=True):
    """The rows of one change share its entry in the history."""

    __tablename__ = "outcome_change"

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    history_id: int = Field(foreign_key="history.id", primary_key=True)
    run_id: int = Field(foreign_key="run.id", ondelete="CASCADE", primary_key=True, index=True)
    old: float | None
    new: float | None


def add(session: Session, entry: HistoryRow, changes: Mapping[int, ScoreChange]) -> None:
    shared = {"project_id": entry.project_id, "history_id": entry.id}
    if rows := [shared | {"run_id": n} | change._asdict() for n, change in changes.items()]:
        session.connection().execute(sa.insert(OutcomeChangeRow), rows)


def latest(session: Session, project_id: int) -> HistoryRow | None:
    query = select(func.max(OutcomeChangeRow.history_id))
    history_id = session.exec(query.where(OutcomeChangeRow.project_id == project_id)).one()
    return session.get_one(HistoryRow, history_id) if history_id else None


def of_entry(session: Session, entry: HistoryRow) -> dict[int, ScoreChange]:
    query = select(OutcomeChangeRow.run_id, OutcomeChangeRow.old, OutcomeChangeRow.new)
    rows = session.exec(query.filter_by(project_id=entry.project_id, history_id=entry.id))
    return {number: ScoreChange(old, new) for number, old, new in rows}


def remove(session: Session, entry: HistoryRow, numbers: Sequence[int]) -> None:
    rows = sa.delete(OutcomeChangeRow).filter_by(project_id=entry.project_id, history_id=entry.id)
    session.exec(rows.where(col(OutcomeChangeRow.run_id).in_(numbers)))


def take_ruled_failure(session: Session, number: int) -> ScoreChange | None:
    """The run's last change, if a rule made it a failure. It can then no longer be undone."""
    query = select(OutcomeChangeRow, HistoryRow.reason).filter_by(run_id=number).join(HistoryRow)
    for row, reason in session.exec(query.order_by(col(HistoryRow.id).desc()).limit(1)).all():
        if row.new == 0 and reason.startswith(BY_RULE):
            session.delete(row)
            return ScoreChange(row.old, row.new)
    return None


def remove_oldest(session: Session, project_id: int) -> None:
    history_id = col(OutcomeChangeRow.history_id)
    every = select(history_id).filter_by(project_id=project_id).distinct()
    if old := session.exec(every.order_by(history_id.desc()).offset(CHANGES_KEPT)).all():
        rows = sa.delete(OutcomeChangeRow).filter_by(project_id=project_id)
        session.exec(rows.where(history_id.in_(old)))
