"""Access that has been taken away. No copy holds these tables, so no restore gives it back."""

from contextlib import suppress
from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, Session, SQLModel, col, select

from cairn.records.team import TeamRole
from cairn.store import access
from cairn.store.access import MemberRow, TokenRow
from cairn.store.columns import enum_field, now
from cairn.store.projects import ProjectRow

_RANKS = [None, *TeamRole]


class RevocationRow(SQLModel, table=True):
    __tablename__ = "revocation"

    digest: str = Field(primary_key=True)  # of a token, or of a sign-in
    created_at: datetime = Field(default_factory=now)


class LastRoleRow(SQLModel, table=True):
    """By the project's name, since a restore can take the project away and bring it back."""

    __tablename__ = "last_role"

    project_name: str = Field(primary_key=True)
    address: str = Field(primary_key=True)
    role: TeamRole | None = enum_field(TeamRole, default=None)


def revoke(session: Session, digest: str) -> None:
    with suppress(sa.exc.IntegrityError), session.begin_nested():  # it is revoked already
        session.add(RevocationRow(digest=digest))


def is_revoked(session: Session, digest: str) -> bool:
    return session.get(RevocationRow, digest) is not None


def remember(session: Session) -> None:
    """Before a copy comes in."""
    for token in session.exec(select(TokenRow).where(col(TokenRow.revoked_at).is_not(None))).all():
        session.merge(RevocationRow(digest=token.digest, created_at=token.revoked_at or now()))
    for member, name in session.exec(select(MemberRow, ProjectRow.name).join(ProjectRow)).all():
        session.merge(LastRoleRow(project_name=name, address=member.address, role=member.held))
    session.flush()


def reapply(session: Session, project_id: int, name_in_copy: str) -> None:
    """After it has: nobody gets more than they last had, nor more than the copy gives."""
    for token in access.tokens(session, project_id):
        if revocation := session.get(RevocationRow, token.digest):
            token.revoked_at = revocation.created_at
    last = session.exec(select(LastRoleRow).filter_by(project_name=name_in_copy)).all()
    for each in sorted(last, key=lambda row: not access.is_domain(row.address)):
        role = access.role_of(session, project_id, each.address)
        if each.role is None or _RANKS.index(each.role) < _RANKS.index(role):
            access.set_role(session, project_id, each.address, each.role)
