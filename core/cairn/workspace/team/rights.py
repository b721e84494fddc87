"""Who may do what. Every front door goes through this."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol

from cairn.environment import environment
from cairn.errors import CairnError
from cairn.records.team import TeamRole
from cairn.store import access, revocations
from cairn.store.access import TokenRow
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
    """The token or the sign-in is missing, wrong or revoked."""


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
    """Whoever can open the database itself."""

    owns_all = True

    def role_in(self, session: Session, project_id: int) -> TeamRole:
        return TeamRole.ADMIN


@dataclass(frozen=True)
class Member:
    """Someone who has signed in."""

    address: str
    sign_in: str = field(default="", repr=False)  # its digest, by which signing out ends it
    owns_all: bool = False  # they are named in CAIRN_ADMINS

    def role_in(self, session: Session, project_id: int) -> TeamRole | None:
        if revocations.is_revoked(session, self.sign_in):
            raise UnknownCallerError("You have signed out. Reload the page to sign in again.")
        if self.owns_all:
            return TeamRole.ADMIN
        return access.role_of(session, project_id, self.address)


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


def covers(role: TeamRole | None, token: TokenRow) -> bool:
    return role is not None and RIGHTS[token.role] <= RIGHTS[role]


def has_lapsed(session: Session, token: TokenRow) -> bool:
    """Whether its issuer lost their role with no removal, as by leaving CAIRN_ADMINS.

    Where that is not set, nobody signs in, and so no person's role counts.
    """
    if not token.by_sign_in or token.issuer in (admins := environment().admin_addresses):
        return False
    return bool(admins) and not covers(
        access.role_of(session, token.project_id, token.issuer), token
    )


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
    return person_behind(one) == person_behind(other)


def person_behind(name: str) -> str:
    return name.partition(_BY_TOKEN)[0].casefold()
