"""Each project's webhook, and its messages. No copy holds these tables, since they hold secrets.

They go by the project's name, so that a restore leaves them in place.
"""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, Session, SQLModel, col, select

from cairn.records.webhooks import DeliveryState
from cairn.store.columns import Row, enum_field, json_field
from cairn.store.projects import ProjectRow

_ENDED_KEPT = 20


class WebhookRow(SQLModel, table=True):
    __tablename__ = "webhook"

    project_name: str = Field(primary_key=True)
    url: str = Field(repr=False)
    secret: str = Field(repr=False)
    is_gone: bool = False  # the receiver has asked for no more
    # What has been told. The ids are those of the project's epoch.
    epoch: str
    last_entry: int
    proposals: tuple[int, ...] = json_field(tuple[int, ...], default=())
    # For each alert, how many runs the project had when it was last raised.
    alerts: dict[str, int] = json_field(dict[str, int], default_factory=dict)


class MessageRow(Row, table=True):
    __tablename__ = "webhook_message"

    project_name: str = Field(foreign_key="webhook.project_name", ondelete="CASCADE", index=True)
    key: str  # the same at every try
    type: str
    body: str
    state: DeliveryState = enum_field(DeliveryState, default=DeliveryState.WAITING)
    due_at: datetime
    tries: int = 0
    tried_at: datetime | None = None
    problem: str = ""


def get(session: Session, project_name: str) -> WebhookRow | None:
    return session.get(WebhookRow, project_name)


def project_names(session: Session) -> list[str]:
    return list(session.exec(select(WebhookRow.project_name).filter_by(is_gone=False)))


def remove(session: Session, project_name: str) -> bool:
    return bool(session.exec(sa.delete(WebhookRow).filter_by(project_name=project_name)).rowcount)


def remove_orphans(session: Session) -> None:
    """Or a later project of the same name would take one over."""
    is_orphan = col(WebhookRow.project_name).not_in(select(ProjectRow.name))
    session.exec(sa.delete(WebhookRow).where(is_orphan))


def waiting(session: Session, project_name: str) -> list[MessageRow]:
    """Oldest first."""
    query = select(MessageRow).filter_by(project_name=project_name, state=DeliveryState.WAITING)
    return list(session.exec(query.order_by(col(MessageRow.id))))


def by_key(session: Session, project_name: str, key: str) -> MessageRow | None:
    return session.exec(select(MessageRow).filter_by(project_name=project_name, key=key)).first()


def last_tried(session: Session, project_name: str) -> MessageRow | None:
    tried_at = col(MessageRow.tried_at)
    query = select(MessageRow).filter_by(project_name=project_name).where(tried_at.is_not(None))
    return session.exec(query.order_by(tried_at.desc()).limit(1)).first()


def remove_oldest_ended(session: Session, project_name: str) -> None:
    ended = select(MessageRow.id).filter_by(project_name=project_name)
    ended = ended.where(MessageRow.state != DeliveryState.WAITING)
    old = ended.order_by(col(MessageRow.tried_at).desc()).offset(_ENDED_KEPT)
    session.exec(sa.delete(MessageRow).where(col(MessageRow.id).in_(session.exec(old).all())))
