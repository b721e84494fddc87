"""Who may do what. Every front door goes through this."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from cairn.errors import CairnError
from cairn.store import access
from cairn.store.access import TeamRole, TokenRow
from cairn.store.database import Session
from cairn.text import listed

TOKEN_PREFIX = "cairn_"
_BY_TOKEN = " (token "


class Right(StrEnum):
    ASK = "get advice"
    REPORT = "report runs"
    READ = "look through a project"
    EDIT = "make changes"
    DECIDE = "decide what goes live"
    ADMINISTER = "manage a project"


_VIEWER = {Right.ASK, Right.READ}
_EXPERT = _VIEWER | {Right.REPORT, Right.EDIT}
RIGHTS = {
    TeamRole.AGENT: {Right.ASK, Right.REPORT},
    TeamRole.VIEWER: _VIEWER,
    TeamRole.EXPERT: _EXPERT,
    TeamRole.REVIEWER: _EXPERT | {Right.DECIDE},
    TeamRole.ADMIN: set(Right),
}


class UnknownCallerError(CairnError):
    """The token is missing, wrong or revoked."""


class ForbiddenError(CairnError):
    """The caller's role does not allow it."""


class Caller(Protocol):
    """Its role is looked up at every use, so that a change of role holds at once."""

    @property
    def owns_all(self) -> bool:
        """Whether it is an admin of every project, and may create more."""

    def role_in(self, session: Session, project_id: int) -> TeamRole | None: ...


@dataclass(frozen=True)
class Owner:
    """Whoever can open the database itself, or is named in CAIRN_ADMINS."""

    owns_all = True

    def role_in(self, session: Session, project_id: int) -> TeamRole:
        return TeamRole.ADMIN


@dataclass(frozen=True)
class Member:
    address: str
    owns_all = False

    def role_in(self, session: Session, project_id: int) -> TeamRole | None:
        """A person's own entry counts before their domain's."""
        _, at, domain = self.address.rpartition("@")
        everyone = f"*@{domain}" if at else self.address
        rows = access.memberships(session, [self.address, everyone])
        roles = {row.address: row.role for row in rows if row.project_id == project_id}
        return roles.get(self.address) or roles.get(everyone)


@dataclass(frozen=True)
class Bearer:
    digest: str = field(repr=False)
    owns_all = False

    @classmethod
    def of(cls, token: str) -> "Bearer":
        """A token is 256 random bits, so a fast hash is enough."""
        return cls(hashlib.sha256(token.encode()).hexdigest())

    def row(self, session: Session) -> TokenRow:
        if found := access.valid_token(session, self.digest):
            return found
        raise UnknownCallerError("This token is wrong or revoked. Ask an admin for a new one.")

    def role_in(self, session: Session, project_id: int) -> TeamRole | None:
        row = self.row(session)
        return row.role if row.project_id == project_id else None


def require(role: TeamRole | None, right: Right) -> None:
    if role is None or right not in RIGHTS[role]:
        held = f"Your role is {role}" if role else "You are no longer in this project"
        raise ForbiddenError(f"{who_may(right)} {held}: ask an admin.")


def who_may(right: Right) -> str:
    able = listed(f"{role}s" for role, rights in RIGHTS.items() if right in rights)
    return f"Only {able} may {right}."


def name_of(token: TokenRow) -> str:
    """As the history shows it."""
    return f"{token.issuer}{_BY_TOKEN}“{token.name}”)"


def is_same_person(one: str, other: str) -> bool:
    """A token acts for whoever issued it."""
    return one.partition(_BY_TOKEN)[0].casefold() == other.partition(_BY_TOKEN)[0].casefold()
