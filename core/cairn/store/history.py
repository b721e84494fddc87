"""Who decided what, and why. Entries are only ever added."""

from collections.abc import Collection

from sqlmodel import Field, Session, col, func, or_, select

from cairn.records.copying import record_of
from cairn.records.history import Action, HistoryEntry
from cairn.store.columns import ProjectPart, enum_field


class HistoryRow(ProjectPart, table=True):
    __tablename__ = "history"

    action: Action = enum_field(Action)
    person: str | None  # None is the gate
    subject: str
    reason: str = ""
    proposal_id: int | None = Field(default=None, foreign_key="proposal.id", index=True)


def find(
    session: Session,
    project_id: int,
    *,
    actions: Collection[Action] = (),
    by_gate: bool | None = None,
    text: str = "",
    proposal_id: int | None = None,
    limit: int | None = None,
) -> list[HistoryEntry]:
    """Newest first."""
    query = select(HistoryRow).where(HistoryRow.project_id == project_id)
    if actions:
        query = query.where(col(HistoryRow.action).in_(actions))
    if by_gate is not None:
        query = query.where(col(HistoryRow.person).is_(None) == by_gate)
    if text:
        searched = (HistoryRow.subject, HistoryRow.reason, HistoryRow.person)
        query = query.where(or_(*(col(c).icontains(text, autoescape=True) for c in searched)))
    if proposal_id is not None:
        query = query.where(HistoryRow.proposal_id == proposal_id)
    rows = session.exec(query.order_by(col(HistoryRow.id).desc()).limit(limit))
    return [record_of(HistoryEntry, row) for row in rows]


def last_id(session: Session, project_id: int) -> int:
    return session.exec(select(func.max(HistoryRow.id)).filter_by(project_id=project_id)).one() or 0


def after(session: Session, project_id: int, entry_id: int) -> list[HistoryRow]:
    """Oldest first."""
    query = select(HistoryRow).filter_by(project_id=project_id).where(HistoryRow.id > entry_id)
    return list(session.exec(query.order_by(col(HistoryRow.id))))
