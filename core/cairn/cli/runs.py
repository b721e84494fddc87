"""`cairn runs`"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, group, opened, show, tell, user_context
from cairn.formats.files import File
from cairn.formats.runs.import_context import (
    Column,
    DateOrder,
    ImportContext,
    ImportOptions,
    chosen_columns,
)
from cairn.formats.runs.report import Skipped
from cairn.runs.model import Run, as_text, mark_of
from cairn.text import shorten
from cairn.workspace.runs import import_preview, importing, run_analysis, run_records, run_search
from cairn.workspace.runs.run_search import Ending, RunFilter

app = group("Import, find, mark and delete runs.")
_SECONDS_BETWEEN_NEWS = 2
_REPORTED = ("runs", "steps", "successes", "duplicates", "skipped")
_REPORTED_IF_ANY = ("updated", "deleted")


def _column(meaning: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COLUMN", help=meaning)
    return option


Case = Annotated[str | None, _column("The column that names the run.")]
OutcomeName = Annotated[str | None, _column("The column, field or score with the outcome.")]
Success = Annotated[list[str] | None, typer.Option(help="An outcome that means success.")]
Failure = Annotated[list[str] | None, typer.Option(help="An outcome that means failure.")]
Search = Annotated[str, typer.Option(help="Words that are all in the task, an id or a step.")]


@app.command("import")
def import_runs(
    project: ProjectName,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Logs of runs.")],
    preview: Annotated[bool, typer.Option("--preview", help="Read, but store nothing.")] = False,
    case: Case = None,
    activity: Annotated[str | None, _column("The column that names the step.")] = None,
    time: Annotated[str | None, _column("The column that orders the steps.")] = None,
    outcome: OutcomeName = None,
    speaker: Annotated[str | None, _column("In a transcript, who speaks.")] = None,
    text: Annotated[str | None, _column("In a transcript, what is said.")] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="MEANING=COLUMN", help=f"Any of: {', '.join(Column)}."),
    ] = None,
    dates: Annotated[DateOrder | None, typer.Option(help="How to read 03/04/2025.")] = None,
    success: Success = None,
    failure: Failure = None,
    agent: Annotated[list[str] | None, typer.Option(help="A speaker who is the agent.")] = None,
    drop: Annotated[list[str] | None, typer.Option(help="A field that is never stored.")] = None,
    keep: Annotated[list[str] | None, typer.Option(help="A field to stop dropping.")] = None,
    with_deleted: Annotated[
        bool, typer.Option("--with-deleted", help="Also runs that were deleted by a search.")
    ] = False,
    json: Json = False,
) -> None:
    """Import logs: all of the files or, if one is refused, none."""

    named = {Column.CASE: case, Column.ACTIVITY: activity, Column.TIME: time}
    named |= {Column.OUTCOME: outcome, Column.SPEAKER: speaker, Column.TEXT: text}
    choices = ImportOptions(
        columns=chosen_columns(named, column or ()),
        dates=dates,
        success=tuple(success or ()),
        failure=tuple(failure or ()),
        agents=tuple(agent or ()),
        drop=tuple(drop or ()),
        keep=tuple(keep or ()),
        with_deleted=with_deleted,
    )
    if preview:
        seen = import_preview.preview(
            user_context(), project, _Files(files), ImportContext(choices)
        )
        columns = (f"The {meaning} is in “{name}”." for meaning, name in seen.columns.items())
        first = (_line(run) for run in seen.first_runs)
        show(seen, json, [str(seen), *columns, *first, *skip_lines(seen.skipped), *seen.notes])
        return
    report = importing.import_runs(user_context(), project, _Files(files), _News(), choices)
    counted = {name: getattr(report, name) for name in _REPORTED}
    counted |= {name: n for name in _REPORTED_IF_ANY if (n := getattr(report, name))}
    show(counted, json, [str(report), *skip_lines(report.skipped)])
    for note in report.notes:
        tell(note)


class _Files:
    """Opened one at a time."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths

    def __len__(self) -> int:
        return len(self._paths)

    def __iter__(self) -> Iterator[File]:
        for path in self._paths:
            with opened(path) as file:
                yield file


class _News:
    """Progress, of an import that takes long enough to need it."""

    def __init__(self) -> None:
        self._told = time.monotonic()

    def __call__(self, _share: float, text: str) -> None:
        if time.monotonic() - self._told > _SECONDS_BETWEEN_NEWS:
            self._told = time.monotonic()
            tell(text)


@app.command("list")
def list_runs(
    project: ProjectName,
    search: Search = "",
    outcome: Ending | None = None,
    offset: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    limit: Annotated[int, typer.Option(min=1, max=10_000)] = 25,
    json: Json = False,
) -> None:
    """List runs, newest first."""
    wanted = RunFilter(text=search, ending=outcome)
    found = run_search.search(user_context().open(project), wanted, offset, limit)
    show(found, json, [f"{run.number}. {_line(run)}" for run in found] or "No run matches.")


@app.command("recall")
def recall(
    project: ProjectName,
    case: Annotated[str, typer.Argument(help="The case, in your own words.")],
    most: Annotated[int, typer.Option(min=1, max=100)] = 5,
    held_out: Annotated[bool, typer.Option("--held-out", help="Search those too.")] = False,
    json: Json = False,
) -> None:
    """Find the past runs that are most like a case, and how they ended."""
    seen = run_analysis.explore(user_context().open(project), run_analysis.RunSelection(held_out))
    found = seen.recall(case, most)
    lines = [f"{r.number}. {_score(r)} {shorten(r.task, 100)}" for r in found]
    show(found, json, [*(lines or ["No run is like that."]), str(seen)])


@app.command("show")
def show_run(project: ProjectName, number: int, json: Json = False) -> None:
    """Show one run, by the number that proposals cite."""
    run = run_records.get(user_context().open(project), number)
    steps = [
        f"{step.tool}({shorten(as_text(step.arguments), 80)}) "
        f"{'->' if step.ok else 'FAILED'} {shorten(step.result, 80)}"
        if step.tool
        else f"{step.actor}: {shorten(step.text, 160)}"
        for step in run.steps
    ]
    score = "unknown" if run.score is None else f"{run.score:g}{mark_of(run.model_labelled)}"
    steps = [f"{at}. {step}" for at, step in enumerate(steps, 1)]
    show(run, json, [f"Task: {run.task}", f"Score: {score}; split: {run.split}", *steps])


def _score(run: Run | run_analysis.Recalled) -> str:
    if run.score is None:
        return "[outcome unknown]"
    return f"[score {run.score:g}{mark_of(run.model_labelled)}]"


def _line(run: Run) -> str:
    steps = shorten(" > ".join(step.tool or f"({step.actor})" for step in run.steps), 120)
    return f"{_score(run)} {shorten(run.task or run.id or '', 60)}: {steps}"


def skip_lines(skipped: list[Skipped]) -> list[str]:
    return [f"Skipped {each.where}: {each.why}" for each in skipped]
