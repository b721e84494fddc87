"""A project's members and its API tokens."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum

import sqlalchemy as sa
from sqlmodel import Field, Session, col, select

from cairn.store.columns import ProjectPart, enum_field


class TeamRole(StrEnum):
    AGENT = "agent"  # only a token has it
    VIEWER = "viewer"
    EXPERT = "expert"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class MemberRow(ProjectPart, table=True):
    __tablename__ = "member"
    __table_args__ = (sa.UniqueConstraint("address", "project_id"),)

    address: str  # in lower case; "*@example.com" stands for a whole domain
    role: TeamRole = enum_field(TeamRole)


class TokenRow(ProjectPart, table=True):
    __tablename__ = "token"

    name: str
    role: TeamRole = enum_field(TeamRole)
    digest: str = Field(unique=True)  # the token itself is never stored
    issuer: str
    revoked_at: datetime | None = None


def members(session: Session, project_id: int) -> list[MemberRow]:
    query = select(MemberRow).filter_by(project_id=project_id)
    return list(session.exec(query.order_by(col(MemberRow.address))))


def memberships(session: Session, addresses: Collection[str]) -> list[MemberRow]:
    return list(session.exec(select(MemberRow).where(col(MemberRow.address).in_(addresses))))


def tokens(session: Session, project_id: int) -> list[TokenRow]:
    query = select(TokenRow).filter_by(project_id=project_id)
    return list(session.exec(query.order_by(col(TokenRow.id))))


def valid_token(session: Session, digest: str) -> TokenRow | None:
    return session.exec(select(TokenRow).filter_by(digest=digest, revoked_at=None)).first()
