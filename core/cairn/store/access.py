"""A project's members and its API tokens."""

from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, Session, col, select

from cairn.records.team import TeamRole
from cairn.store.columns import ProjectPart, enum_field, now


class MemberRow(ProjectPart, table=True):
    __tablename__ = "member"
    __table_args__ = (sa.UniqueConstraint("address", "project_id"),)

    address: str  # in lower case; "*@example.com" stands for a whole domain
    role: TeamRole = enum_field(TeamRole)
    removed_at: datetime | None = None  # the row stays, or their domain's entry would let them in

    @property
    def held(self) -> TeamRole | None:
        return None if self.removed_at else self.role


class TokenRow(ProjectPart, table=True):
    __tablename__ = "token"

    name: str
    role: TeamRole = enum_field(TeamRole)
    digest: str = Field(unique=True)  # the token itself is never stored
    issuer: str
    by_sign_in: bool = Field(default=False, sa_column_kwargs={"server_default": sa.false()})
    revoked_at: datetime | None = None


def members(session: Session, project_id: int) -> list[MemberRow]:
    """Removed ones too."""
    query = select(MemberRow).filter_by(project_id=project_id)
    return list(session.exec(query.order_by(col(MemberRow.address))))


def is_domain(address: str) -> bool:
    return address.startswith("*@")


def domain_of(address: str) -> str:
    """The entry that would cover it."""
    _, at, domain = address.rpartition("@")
    return f"*@{domain}" if at else address


def role_of(session: Session, project_id: int, address: str) -> TeamRole | None:
    """A person's own entry counts before their domain's."""
    covering = col(MemberRow.address).in_([address, domain_of(address)])
    rows = session.exec(select(MemberRow).filter_by(project_id=project_id).where(covering))
    held = {row.address: row.held for row in rows}
    return held.get(address, held.get(domain_of(address)))


def set_role(session: Session, project_id: int, address: str, role: TeamRole | None) -> bool:
    """None removes them. Says whether that changed their entry."""
    row = session.exec(select(MemberRow).filter_by(project_id=project_id, address=address)).first()
    if row and row.held is role:
        return False
    row = row or MemberRow(project_id=project_id, address=address, role=TeamRole.VIEWER)
    row.role, row.removed_at = role or row.role, None if role else now()
    session.add(row)
    return True


def tokens(session: Session, project_id: int) -> list[TokenRow]:
    query = select(TokenRow).filter_by(project_id=project_id)
    return list(session.exec(query.order_by(col(TokenRow.id))))


def valid_token(session: Session, digest: str) -> TokenRow | None:
    return session.exec(select(TokenRow).filter_by(digest=digest, revoked_at=None)).first()
