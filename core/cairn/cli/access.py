"""`cairn members` and `cairn tokens`"""

from typing import Annotated, Any

import typer

from cairn.cli.shared import Json, ProjectName, group, show, tell, user_context
from cairn.records.team import TeamRole, TokenInfo
from cairn.workspace.team import members

members_app = group("Give people who sign in their roles.")
tokens_app = group("Issue and revoke API tokens.")
Address = Annotated[str, typer.Argument(help="An email address, or *@example.com for a domain.")]


@members_app.command("list")
def list_members(project: ProjectName, json: Json = False) -> None:
    """List a project's members."""
    opened = user_context().open(project)
    team = members.members(opened)
    lines = [f"{member.address}: {member.role}" for member in team] or ["It has no members yet."]
    lines += [f"{address}: no access" for address in members.kept_out(opened)]
    show([{"address": member.address, "role": member.role} for member in team], json, lines)


@members_app.command("set")
def set_role(
    project: ProjectName,
    address: Address,
    role: Annotated[TeamRole, typer.Argument(case_sensitive=False)],
    json: Json = False,
) -> None:
    """Add a member, or change their role."""
    _change_role(project, address, role, json)


@members_app.command()
def remove(project: ProjectName, address: Address, json: Json = False) -> None:
    """Remove a person, even from a domain's entry, and revoke the tokens that they issued."""
    _change_role(project, address, None, json)


def _change_role(project: str, address: str, role: TeamRole | None, json: bool) -> None:
    for token in members.set_role(user_context().open(project), address, role):
        tell(f"Revoked the token “{token.name}”, which {token.issuer} issued.")
    list_members(project, json)


@tokens_app.command("list")
def list_tokens(project: ProjectName, json: Json = False) -> None:
    """List a project's tokens."""
    opened = user_context().open(project)
    issued, lapsed = members.tokens(opened), members.lapsed_tokens(opened)
    lines = [
        f"#{info.id} {info.name}: {'revoked' if info.revoked_at else info.role}, from {info.issuer}"
        + ", who has lost their role" * (info.id in lapsed)
        for info in issued
    ]
    show([*map(_described, issued)], json, lines or "It has no tokens yet.")


@tokens_app.command()
def create(
    project: ProjectName,
    name: Annotated[str, typer.Argument(help="What will use it.")],
    role: Annotated[TeamRole, typer.Option(case_sensitive=False)] = TeamRole.AGENT,
    json: Json = False,
) -> None:
    """Issue a token for this project, and print it."""
    info, token = members.issue_token(user_context().open(project), name, role)
    tell("Keep it now: Cairn stores only its hash.")
    show(_described(info) | {"token": token}, json, token)


@tokens_app.command()
def revoke(
    project: ProjectName,
    token_id: Annotated[int, typer.Argument(metavar="ID", help="The token's number.")],
    json: Json = False,
) -> None:
    """Revoke a token, at once."""
    members.revoke_token(user_context().open(project), token_id)
    list_tokens(project, json)


def _described(info: TokenInfo) -> dict[str, Any]:
    keys = ("id", "created_at", "name", "role", "issuer", "revoked_at")
    return {key: getattr(info, key) for key in keys}
