"""Each person's draft of a project's graph."""

from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, Session, col, select

from cairn.graph.draft import DraftState
from cairn.store.columns import ProjectPart, json_field, now


class DraftRow(ProjectPart, table=True):
    __tablename__ = "draft"
    __table_args__ = (sa.UniqueConstraint("project_id", "person"),)

    person: str
    base_id: int | None = Field(default=None, foreign_key="version.id")  # None before any version
    saved_at: datetime = Field(default_factory=now)
    state: DraftState = json_field(DraftState)


def of_person(session: Session, project_id: int, person: str) -> DraftRow | None:
    return session.exec(select(DraftRow).filter_by(project_id=project_id, person=person)).first()


def update(
    session: Session, project_id: int, person: str, base_id: int | None, state: DraftState
) -> datetime:
    """Without reading the old state, which can be large. Gives the time of saving."""
    values: dict[str, Any] = {"base_id": base_id, "state": state, "saved_at": (time := now())}
    mine = sa.update(DraftRow).filter_by(project_id=project_id, person=person)
    if not session.exec(mine.values(values)).rowcount:
        session.add(DraftRow(project_id=project_id, person=person, **values))
    return time


def latest(session: Session, project_id: int) -> DraftRow | None:
    query = select(DraftRow).filter_by(project_id=project_id)
    return session.exec(query.order_by(col(DraftRow.saved_at).desc()).limit(1)).first()


def saved_at(session: Session, project_id: int, person: str) -> datetime | None:
    query = select(DraftRow.saved_at).filter_by(project_id=project_id, person=person)
    return session.exec(query).first()
