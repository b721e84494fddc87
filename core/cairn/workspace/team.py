"""Gives people their roles, and programs their tokens."""

import re
import secrets

from cairn.errors import CairnError
from cairn.store import access
from cairn.store.access import MemberRow, TeamRole, TokenRow
from cairn.store.columns import now
from cairn.store.database import save
from cairn.store.history import Action
from cairn.workspace.project import NotFoundError, Project
from cairn.workspace.rights import TOKEN_PREFIX, Bearer, Member, Right

PEOPLES_ROLES = [role for role in TeamRole if role is not TeamRole.AGENT]
_ADDRESS = re.compile(r"[^\s@,;<>]{1,64}@[^\s@,;<>*]{1,255}")
_LONGEST_NAME = 80


def members(project: Project) -> list[MemberRow]:
    with project.read() as session:
        return access.members(session, project.id)


def set_role(project: Project, address: str, role: TeamRole | None) -> None:
    """None removes them."""
    address = address.strip().casefold()
    if not _ADDRESS.fullmatch(address):
        raise CairnError(
            f"“{address}” is not one email address. For a whole domain, write *@example.com."
        )
    if role is TeamRole.AGENT:
        raise CairnError("An agent does not sign in. Give it a token.")
    with project.write(Right.ADMINISTER) as session:
        row = next((m for m in access.members(session, project.id) if m.address == address), None)
        if row is None and role is None:
            raise NotFoundError(f"{address} has no role in this project.")
        if role is None:
            session.delete(row)
            project.log(session, Action.REVOKED, f"The role of {address}")
        elif row is None or row.role is not role:
            row = row or MemberRow(project_id=project.id, address=address, role=role)
            row.role = role
            session.add(row)
            project.log(session, Action.GRANTED, f"The {role} role to {address}")
        caller = project.caller
        if isinstance(caller, Member) and caller.role_in(session, project.id) is not TeamRole.ADMIN:
            raise CairnError("That would end your own admin role. Ask another admin to do it.")


def tokens(project: Project) -> list[TokenRow]:
    project.require(Right.ADMINISTER)
    with project.read() as session:
        return access.tokens(session, project.id)


def issue_token(project: Project, name: str, role: TeamRole) -> tuple[TokenRow, str]:
    """The token is given this once."""
    name = " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise CairnError(f"Name the token after what will use it, up to {_LONGEST_NAME} long.")
    token = TOKEN_PREFIX + secrets.token_urlsafe(32)
    row = TokenRow(
        project_id=project.id,
        name=name,
        role=role,
        digest=Bearer.of(token).digest,
        issuer=project.person,
    )
    with project.write(Right.ADMINISTER) as session:
        save(session, row)
        project.log(session, Action.GRANTED, f"The {role} role to the token “{name}”")
    return row, token


def revoke_token(project: Project, token_id: int) -> None:
    with project.write(Right.ADMINISTER) as session:
        row = next((t for t in access.tokens(session, project.id) if t.id == token_id), None)
        if row is None:
            raise NotFoundError(f"This project has no token {token_id}.")
        if row.revoked_at is None:
            row.revoked_at = now()
            project.log(session, Action.REVOKED, f"The token “{row.name}”")
