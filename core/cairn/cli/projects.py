"""`cairn projects`"""

from pathlib import Path
from typing import Annotated, TypeVar

import typer
from pydantic import ValidationError

from cairn.cli.shared import Json, ProjectName, TrustModels, group, show, tell, user_context
from cairn.errors import CairnError, explain_invalid
from cairn.guidance.settings import Arm, Preplay
from cairn.models.choice import Embedding, Role
from cairn.text import listed
from cairn.values import Value
from cairn.workspace.project import configure
from cairn.workspace.team import backups, members, models

Settings = TypeVar("Settings", bound=Value)
app = group("List, create, set up and move projects.")


@app.command("list")
def list_projects(json: Json = False) -> None:
    """List the projects."""
    names = user_context().names()
    show([{"name": name} for name in names], json, names or "There are no projects yet.")


@app.command()
def create(project: ProjectName, json: Json = False) -> None:
    """Create an empty project. An import creates its project too."""
    name = user_context().create(project).name
    show({"name": name}, json, f"Created “{name}”.")


@app.command("export")
def export_project(project: ProjectName, file: Path, json: Json = False) -> None:
    """Write a whole project to one new file."""
    backups.export_project(user_context().open(project), file)
    show({"file": str(file), "bytes": file.stat().st_size}, json, f"Exported to {file}.")


@app.command("import")
def import_project(
    file: Path,
    only: Annotated[str, typer.Option(help="Which project, if the file is a backup.")] = "",
    name: Annotated[str, typer.Option(help="Another name for it.")] = "",
    trust_models: TrustModels = False,
    json: Json = False,
) -> None:
    """Add an exported project to this database."""
    project = backups.import_project(user_context(), file, only, name, trust_models=trust_models)
    for sentence in models.unconfirmed(project):
        tell(sentence)
    people = [f"{row.address} ({row.role})" for row in members.members(project)]
    people += [
        f"the token “{t.name}” ({t.role})" for t in members.tokens(project) if not t.revoked_at
    ]
    if people:
        tell(f"It is open to {listed(people)}.")
    show({"name": project.name}, json, f"Imported “{project.name}”.")


@app.command("set")
def set_up(
    project: ProjectName,
    success_mark: Annotated[
        float | None, typer.Option(help="The lowest score that counts as success.")
    ] = None,
    auto_approve: Annotated[
        bool | None, typer.Option(help="Make every passed round live without review.")
    ] = None,
    second_person: Annotated[
        bool | None, typer.Option(help="Let nobody approve what they wrote.")
    ] = None,
    arm: Annotated[
        Arm | None, typer.Option(help="Advise as this arm does. The options below adjust it.")
    ] = None,
    use_model: Annotated[
        bool | None, typer.Option(help="Word the advice with the guidance model.")
    ] = None,
    preplay: Annotated[Preplay | None, typer.Option(help="Add a plan for the task.")] = None,
    recall: Annotated[int | None, typer.Option(help="Similar past runs to show.")] = None,
    approved_only: Annotated[
        bool | None, typer.Option(help="Make high-risk nodes a boundary for run.check().")
    ] = None,
    budget: Annotated[int | None, typer.Option(help="Most characters of advice.")] = None,
    embedding: Annotated[Embedding | None, typer.Option(help="What compares tasks.")] = None,
    json: Json = False,
) -> None:
    """Change a project's settings, and show them."""
    opened = user_context().open(project)
    old = opened.settings()
    guide = _changed(
        arm.settings if arm else old.guide,
        use_model=use_model,
        preplay=preplay,
        recall=recall,
        approved_only=old.guide.approved_only if approved_only is None else approved_only,
        budget=budget,
    )
    new = _changed(
        old,
        success_mark=success_mark,
        auto_approve=auto_approve,
        second_person=second_person,
        embedding=embedding,
        guide=guide,
    )
    configure(opened, new)
    shown = new.model_dump(exclude={"guide", "models", "unconfirmed_models"}) | guide.model_dump()
    show(shown, json, [f"{name.replace('_', ' ')}: {value}" for name, value in shown.items()])


@app.command()
def model(
    project: ProjectName,
    role: Role,
    name: Annotated[str | None, typer.Option(help="The model's name at its server.")] = None,
    url: Annotated[str | None, typer.Option(help="The server's base URL.")] = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds for each try.")] = None,
    retries: Annotated[int | None, typer.Option(help="Further tries.")] = None,
    temperature: Annotated[float | None, typer.Option(help="Default: the server's.")] = None,
    test: Annotated[
        bool, typer.Option("--test", help="Call it, and find how it takes requests for JSON.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Use no model here.")] = False,
    json: Json = False,
) -> None:
    """Choose the model for a role, and show it. Its key comes from CAIRN_MODEL_KEY."""
    opened = user_context().open(project)
    settings, report = opened.settings(), ""
    choice, held = settings.models.get(role), settings.unconfirmed_models.get(role)
    if held and not remove:
        if url is None:
            raise CairnError(" ".join(models.unconfirmed(opened)))
        choice = held
    given = dict(name=name, url=url, timeout=timeout, retries=retries, temperature=temperature)  # noqa: C408
    if remove:
        choice = None
    elif any(value is not None for value in given.values()):
        choice = _changed(choice or models.blank(role), **given)
    if test and choice:
        choice, report = models.try_out(opened, role, choice)
    models.choose(opened, role, choice)
    show(choice, json, f"{role}: {choice or 'no model'}. {report}".strip())


def _changed(old: Settings, **given: object) -> Settings:
    try:
        return old.model_validate(dict(old) | {k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        raise CairnError(f"Nothing was changed: {explain_invalid(error)}.") from error
