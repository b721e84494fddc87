"""`cairn goals`"""

from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, group, opened, show, show_export, user_context
from cairn.errors import CairnError
from cairn.formats import goals as goal_files
from cairn.goals.model import read_time
from cairn.text import shorten
from cairn.workspace.goals import agent_goals, exchange, sleeping, state

app = group("Import, consolidate and list a project's goals.")


@app.command("import")
def import_goals(project: ProjectName, file: Path, json: Json = False) -> None:
    """Add the goals and links of a JSON file. Goals with known ids are updated."""
    with opened(file) as source:
        read = goal_files.read(source)
    imported = exchange.import_goals(user_context(), project, read)
    show(imported.summary, json, [imported.text, *read.warnings])


@app.command()
def consolidate(
    project: ProjectName,
    now: Annotated[str | None, typer.Option(metavar="ISO_TIME", help="Default: now.")] = None,
    json: Json = False,
) -> None:
    """Run one pass of sleep, and say what it changed and why."""
    try:
        time = None if now is None else read_time(now)
    except ValueError as error:
        raise CairnError(f"--now {error}, not “{now}”.") from error
    slept = sleeping.sleep(user_context().open(project), time)
    lines = [f"{shorten(c.description, 60)}: {c.what}. {c.why}." for c in slept.changes]
    report = {"time": slept.time, "changes": slept.changes, "problems": slept.problems}
    show(report, json, [*(lines or ["Nothing changed."]), *slept.problems])


@app.command("list")
def list_goals(project: ProjectName, json: Json = False) -> None:
    """List the goals, most pressing first."""
    goals = agent_goals.listing(state.current(user_context().open(project)).graph)
    lines = [
        f"{g['priority']:.3f}  {g['status']:<9}  {shorten(g['description'], 70)}  ({g['id']})"
        + (f"  due {read_time(g['deadline']):%Y-%m-%d %H:%M} UTC" if g["deadline"] else "")
        for g in goals
    ]
    show(goals, json, lines or "No goals yet. Add some with: cairn goals import")


@app.command()
def export(
    project: ProjectName,
    format_name: Annotated[str, typer.Option("--format", help="json, html")] = "json",
    json: Json = False,
) -> None:
    """Print the goals, their links, merges and dismissals."""
    text = exchange.export(user_context().open(project), format_name)
    show_export(text, format_name, json)
