"""Each person's draft of a project's graph."""

from datetime import datetime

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


def latest(session: Session, project_id: int) -> DraftRow | None:
    query = select(DraftRow).filter_by(project_id=project_id)
    return session.exec(query.order_by(col(DraftRow.saved_at).desc()).limit(1)).first()


def saved_at(session: Session, project_id: int, person: str) -> datetime | None:
    query = select(DraftRow.saved_at).filter_by(project_id=project_id, person=person)
    return session.exec(query).first()
