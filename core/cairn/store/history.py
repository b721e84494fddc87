"""Who decided what, and why. Entries are only ever added."""

from collections.abc import Collection
from enum import StrEnum

from sqlmodel import Field, Session, col, or_, select

from cairn.store.columns import ProjectPart, enum_field


class Action(StrEnum):
    PROPOSED = "proposed"
    PASSED = "passed"
    INCONCLUSIVE = "inconclusive"
    DOUBTED = "doubted"  # a person's edit that replay scores worse, and so leaves to a reviewer
    APPROVED = "approved"
    REJECTED = "rejected"
    SUPERSEDED = "superseded"
    COMMENTED = "commented"
    LIFTED = "lifted"
    PUBLISHED = "published"
    ROLLED_BACK = "rolled back"
    REFRESHED = "refreshed"
    CONFIGURED = "configured"
    CREATED = "created"
    IMPORTED = "imported"
    CHANGED = "changed"
    DELETED = "deleted"
    STARTED = "started"
    CANCELLED = "cancelled"
    GRANTED = "granted"
    REVOKED = "revoked"
    RESTORED = "restored"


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
) -> list[HistoryRow]:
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
    return list(session.exec(query.order_by(col(HistoryRow.id).desc()).limit(limit)))
