"""Projects and their settings."""

import sqlalchemy as sa
from sqlmodel import Field, Session, col, select

from cairn.records.projects import ProjectSettings
from cairn.store.columns import Row, json_field
from cairn.store.database import save


class ProjectRow(Row, table=True):
    __tablename__ = "project"

    name: str = Field(unique=True)
    settings: ProjectSettings = json_field(ProjectSettings, default=ProjectSettings())
    runs_stamp: int = 0  # goes up whenever the runs, or what counts as their success, change
    # The runs' stamp just after the last deletion. What was fitted before it is never stored.
    deletion_stamp: int = Field(default=0, sa_column_kwargs={"server_default": "0"})
    validation_uses: int = 0
    test_looks: int = 0
    # New at each restore, after which an id may name something else than before.
    epoch: str = Field(default="", sa_column_kwargs={"server_default": ""})


def by_name(session: Session, name: str) -> ProjectRow | None:
    return session.exec(select(ProjectRow).where(ProjectRow.name == name)).first()


def add(session: Session, name: str) -> ProjectRow | None:
    """None if another writer has just taken the name."""
    try:
        with session.begin_nested():
            return save(session, ProjectRow(name=name))
    except sa.exc.IntegrityError:
        return None


def every(session: Session) -> list[ProjectRow]:
    return list(session.exec(select(ProjectRow).order_by(col(ProjectRow.name))))


def get(session: Session, project_id: int) -> ProjectRow:
    return session.get_one(ProjectRow, project_id)


def lock(session: Session, project_id: int) -> ProjectRow | None:
    """Makes the project's writers take turns."""
    return session.get(ProjectRow, project_id, with_for_update=True, populate_existing=True)
