"""`cairn members` and `cairn tokens`"""

from typing import Annotated, Any

import typer

from cairn.cli.shared import Json, ProjectName, group, show, tell, user_context
from cairn.store.access import TeamRole, TokenRow
from cairn.workspace.team import members

members_app = group("Give people who sign in their roles.")
tokens_app = group("Issue and revoke API tokens.")
Address = Annotated[str, typer.Argument(help="An email address, or *@example.com for a domain.")]


@members_app.command("list")
def list_members(project: ProjectName, json: Json = False) -> None:
    """List a project's members."""
    opened = user_context().open(project)
    rows = members.members(opened)
    lines = [f"{row.address}: {row.role}" for row in rows] or ["It has no members yet."]
    lines += [f"{address}: no access" for address in members.kept_out(opened)]
    show([{"address": row.address, "role": row.role} for row in rows], json, lines)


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
    rows, lapsed = members.tokens(opened), members.lapsed_tokens(opened)
    lines = [
        f"#{row.id} {row.name}: {'revoked' if row.revoked_at else row.role}, from {row.issuer}"
        + ", who has lost their role" * (row.id in lapsed)
        for row in rows
    ]
    show([*map(_described, rows)], json, lines or "It has no tokens yet.")


@tokens_app.command()
def create(
    project: ProjectName,
    name: Annotated[str, typer.Argument(help="What will use it.")],
    role: Annotated[TeamRole, typer.Option(case_sensitive=False)] = TeamRole.AGENT,
    json: Json = False,
) -> None:
    """Issue a token for this project, and print it."""
    row, token = members.issue_token(user_context().open(project), name, role)
    tell("Keep it now: Cairn stores only its hash.")
    show(_described(row) | {"token": token}, json, token)


@tokens_app.command()
def revoke(
    project: ProjectName,
    token_id: Annotated[int, typer.Argument(metavar="ID", help="The token's number.")],
    json: Json = False,
) -> None:
    """Revoke a token, at once."""
    members.revoke_token(user_context().open(project), token_id)
    list_tokens(project, json)


def _described(row: TokenRow) -> dict[str, Any]:
    return row.model_dump(include={"id", "name", "role", "issuer", "created_at", "revoked_at"})
