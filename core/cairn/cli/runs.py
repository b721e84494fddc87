"""`cairn runs`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, desk, group, opened, show
from cairn.formats.files import File
from cairn.runs.model import as_text
from cairn.text import shorten
from cairn.workspace import importing, runs

app = group("Import and read runs.")


@app.command("import")
def import_runs(
    project: ProjectName,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Logs of runs.")],
    json: Json = False,
) -> None:
    """Import logs: all of the files or, if one is refused, none."""

    def each() -> Iterator[File]:
        for path in files:
            with opened(path) as file:
                yield file

    report = importing.import_runs(desk(), project, each())
    show(report, json, [str(report), *(f"Skipped {s.where}: {s.why}" for s in report.skipped)])


@app.command("show")
def show_run(project: ProjectName, number: int, json: Json = False) -> None:
    """Show one run, by the number that proposals cite."""
    run = runs.get(desk().open(project), number)
    steps = [
        f"{step.tool}({shorten(as_text(step.arguments), 80)}) "
        f"{'->' if step.ok else 'FAILED'} {shorten(step.result, 80)}"
        if step.tool
        else f"{step.actor}: {shorten(step.text, 160)}"
        for step in run.steps
    ]
    score = "unknown" if run.score is None else f"{run.score:g}"
    show(run, json, [f"Task: {run.task}", f"Score: {score}; split: {run.split}", *steps])
