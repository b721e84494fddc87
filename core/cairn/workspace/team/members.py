"""Gives people their roles, and programs their tokens."""

import re
import secrets

from cairn.environment import environment
from cairn.errors import CairnError
from cairn.records.copying import record_of
from cairn.records.history import Action
from cairn.records.team import TeamMember, TeamRole, TokenInfo
from cairn.store import access, revocations
from cairn.store.access import TokenRow
from cairn.store.columns import now
from cairn.store.database import Session, save
from cairn.workspace.project import NotFoundError, Project, UserContext
from cairn.workspace.team.rights import (
    TOKEN_PREFIX,
    Bearer,
    Member,
    Right,
    covers,
    has_lapsed,
    person_behind,
)

PEOPLES_ROLES = [role for role in TeamRole if role is not TeamRole.AGENT]
_ADDRESS = re.compile(r"[^\s@,;<>]{1,64}@[^\s@,;<>*]{1,255}")
_LONGEST_NAME = 80


def members(project: Project) -> list[TeamMember]:
    with project.read() as session:
        return [
            record_of(TeamMember, row) for row in access.members(session, project.id) if row.held
        ]


def kept_out(project: Project) -> list[str]:
    """Those who were removed, and whom their domain's entry would otherwise let in."""
    with project.read() as session:
        rows = access.members(session, project.id)
    held = {row.address for row in rows if row.held}
    return [r.address for r in rows if not r.held and access.domain_of(r.address) in held]


def set_role(project: Project, address: str, role: TeamRole | None) -> list[TokenInfo]:
    """None removes them. Revokes, and gives, the tokens that could now do more than they can."""
    address = address.strip().casefold()
    if not _ADDRESS.fullmatch(address):
        raise CairnError(
            f"“{address}” is not one email address. For a whole domain, write *@example.com."
        )
    if role is TeamRole.AGENT:
        raise CairnError("An agent does not sign in. Give it a token.")
    admins = environment().admin_addresses
    with project.write(Right.ADMINISTER) as session:
        if address in admins and role is not TeamRole.ADMIN:
            raise CairnError(
                f"{address} is in CAIRN_ADMINS, and so an admin of every project. "
                "Take them out of it first."
            )
        if role is None and access.role_of(session, project.id, address) is None:
            raise NotFoundError(f"{address} has no role in this project.")
        valid = [token for token in access.tokens(session, project.id) if not token.revoked_at]

        def issuers_role(token: TokenRow) -> TeamRole | None:
            issuer = person_behind(token.issuer)
            is_admin = issuer in admins
            return TeamRole.ADMIN if is_admin else access.role_of(session, project.id, issuer)

        before = {token.id: issuers_role(token) for token in valid}
        if access.set_role(session, project.id, address, role):
            if role:
                project.log(session, Action.GRANTED, f"The {role} role to {address}")
            else:
                project.log(session, Action.REVOKED, f"The role of {address}")
        caller = project.caller
        if isinstance(caller, Member) and caller.role_in(session, project.id) is not TeamRole.ADMIN:
            raise CairnError("That would end your own admin role. Ask another admin to do it.")
        ended = [t for t in valid if covers(before[t.id], t) and not covers(issuers_role(t), t)]
        for token in ended:
            _revoke(session, project, token, f"Its issuer, {token.issuer}, lost their role")
        return [record_of(TokenInfo, token) for token in ended]


def sign_out(user_context: UserContext, sign_in: str) -> None:
    """In every tab, and for every copy of its cookie."""
    with user_context.database.write() as session:
        revocations.revoke(session, sign_in)


def has_signed_out(user_context: UserContext, sign_in: str) -> bool:
    with user_context.database.read() as session:
        return revocations.is_revoked(session, sign_in)


def tokens(project: Project) -> list[TokenInfo]:
    project.require(Right.ADMINISTER)
    with project.read() as session:
        return [record_of(TokenInfo, row) for row in access.tokens(session, project.id)]


def lapsed_tokens(project: Project) -> set[int]:
    with project.read() as session:
        return {t.id for t in access.tokens(session, project.id) if has_lapsed(session, t)}


def new_token() -> str:
    return TOKEN_PREFIX + secrets.token_urlsafe(32)


def issue_token(
    project: Project, name: str, role: TeamRole, token: str = ""
) -> tuple[TokenInfo, str]:
    """The token is given this once. Pass a `new_token()` where the request may be repeated."""
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise CairnError(f"Name the token after what will use it, up to {_LONGEST_NAME} long.")
    token = token or new_token()
    row = TokenRow(
        project_id=project.id,
        name=name,
        role=role,
        digest=Bearer.of(token).digest,
        issuer=project.person,
        by_sign_in=isinstance(project.caller, Member),
    )
    with project.write(Right.ADMINISTER) as session:
        if issued := access.valid_token(session, row.digest):
            return record_of(TokenInfo, issued), token
        save(session, row)
        project.log(session, Action.GRANTED, f"The {role} role to the token “{name}”")
    return record_of(TokenInfo, row), token


def revoke_token(project: Project, token_id: int) -> None:
    with project.write(Right.ADMINISTER) as session:
        row = next((t for t in access.tokens(session, project.id) if t.id == token_id), None)
        if row is None:
            raise NotFoundError(f"This project has no token {token_id}.")
        if row.revoked_at is None:
            _revoke(session, project, row)


def _revoke(session: Session, project: Project, token: TokenRow, reason: str = "") -> None:
    token.revoked_at = now()
    project.log(session, Action.REVOKED, f"The token “{token.name}”", reason)
