"""`cairn mcp`"""

import os
from typing import Annotated

import typer

from cairn.cli.shared import user_context
from cairn.errors import CairnError
from cairn.guidance.guide import Guide
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import UserContext
from cairn.workspace.team.rights import Right


def serve_mcp(
    project: Annotated[
        str | None, typer.Argument(help="The project, unless each run names its own.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(help="A Cairn server to use instead of the database. Token: CAIRN_TOKEN."),
    ] = None,
) -> None:
    """Offer guidance to an MCP client, on standard input and output."""
    from cairn.api.mcp import create_server  # slow to load
    from cairn.client.client import Client

    token = os.environ.get("CAIRN_TOKEN", "").strip()
    client = Client(url, token) if url else None

    def own_context() -> UserContext:
        return user_context().for_token(token) if token else user_context()

    def guide_for(named: str | None) -> Guide:
        names = [name] if (name := project or named) else [] if client else own_context().names()
        if len(names) != 1:
            raise CairnError(f"Name the project. {', '.join(names)}".strip())
        if client:
            return client.guide(names[0])
        return Guide(LocalBackend(own_context().open(names[0], Right.ASK)))

    if project:
        guide_for(project)  # a wrong name is refused now, in plain words
    create_server(guide_for).run()
