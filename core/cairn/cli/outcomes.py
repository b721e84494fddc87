"""`cairn runs outcomes`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.runs import Case, Failure, OutcomeName, Success, skip_lines
from cairn.cli.shared import Json, ProjectName, opened, show, user_context
from cairn.errors import CairnError
from cairn.formats.runs.import_context import Column, ImportContext, ImportOptions, chosen_columns
from cairn.workspace.runs import outcomes


def give_outcomes(
    project: ProjectName,
    file: Annotated[Path | None, typer.Argument(help="Run ids or numbers, with outcomes.")] = None,
    reached: Annotated[
        str | None, typer.Option(metavar="STEP", help="Runs that got through it succeeded.")
    ] = None,
    others_failed: Annotated[
        bool, typer.Option("--others-failed/--others-unknown", help="With --reached.")
    ] = True,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let the rule change known outcomes too.")
    ] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Count, but change nothing.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Undo the last rule or file.")] = False,
    case: Case = None,
    outcome: OutcomeName = None,
    success: Success = None,
    failure: Failure = None,
    json: Json = False,
) -> None:
    """Give runs their outcomes, from a file or by a rule."""
    if [file is not None, bool(reached), undo].count(True) != 1 or (undo and preview):
        raise CairnError("Give a file of outcomes, or --reached STEP, or --undo alone.")
    owner = user_context().open(project)
    if undo:
        undone = outcomes.undo(owner)
        show(undone, json, str(undone))
        return
    if file:
        choices = ImportOptions(
            columns=chosen_columns({Column.CASE: case, Column.OUTCOME: outcome}),
            success=tuple(success or ()),
            failure=tuple(failure or ()),
        )
        with opened(file) as source:
            plan = outcomes.plan_file(owner, source, ImportContext(choices))
    else:
        plan = outcomes.plan_rule(owner, str(reached), others_failed=others_failed, replace=replace)
    report = plan.preview() if preview else plan.apply()
    lines = [report.sentences(is_done=not preview), *skip_lines(report.skipped)]
    if report.replaced and not preview:
        lines.append(f"To take it back: cairn runs outcomes {shlex.quote(owner.name)} --undo")
    counted = {name: n for name, n in vars(report).items() if n or name != "replaced"}
    show(counted, json, lines)
