"""`cairn projects`"""

from typing import Annotated

import typer
from pydantic import ValidationError

from cairn.cli.shared import Json, ProjectName, desk, group, show
from cairn.errors import CairnError, explain_invalid
from cairn.workspace.project import configure

app = group("List, create and set up projects.")


@app.command("list")
def list_projects(json: Json = False) -> None:
    """List the projects."""
    names = desk().names()
    show([{"name": name} for name in names], json, names or "There are no projects yet.")


@app.command()
def create(project: ProjectName, json: Json = False) -> None:
    """Create an empty project. An import creates its project too."""
    name = desk().create(project).name
    show({"name": name}, json, f"Created “{name}”.")


@app.command("set")
def set_up(
    project: ProjectName,
    success_mark: Annotated[
        float | None, typer.Option(help="The lowest score that counts as success.")
    ] = None,
    auto_approve: Annotated[
        bool | None, typer.Option(help="Make every passed round live without review.")
    ] = None,
    json: Json = False,
) -> None:
    """Change a project's settings, and show them."""
    opened = desk().open(project)
    given = {"success_mark": success_mark, "auto_approve": auto_approve}
    old = opened.row().settings
    try:
        new = old.model_validate(dict(old) | {k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        raise CairnError(f"Nothing was changed: {explain_invalid(error)}.") from error
    configure(opened, new)
    shown = new.model_dump(include=set(given))
    show(shown, json, [f"{name.replace('_', ' ')}: {value}" for name, value in shown.items()])
