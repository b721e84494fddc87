"""`cairn runs outcomes`"""

from pathlib import Path
from typing import Annotated

import typer

from cairn.cli.runs import Case, Failure, OutcomeName, Success, skip_lines
from cairn.cli.shared import Json, ProjectName, desk, opened, show
from cairn.errors import CairnError
from cairn.formats.runs.reading import Choices, Column, Reading, chosen_columns
from cairn.workspace import outcomes


def give_outcomes(
    project: ProjectName,
    file: Annotated[Path | None, typer.Argument(help="Run ids with their outcomes.")] = None,
    reached: Annotated[
        str | None, typer.Option(metavar="STEP", help="Runs that got through it succeeded.")
    ] = None,
    others_failed: Annotated[
        bool, typer.Option("--others-failed/--others-unknown", help="With --reached.")
    ] = True,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let the rule change known outcomes too.")
    ] = False,
    case: Case = None,
    outcome: OutcomeName = None,
    success: Success = None,
    failure: Failure = None,
    json: Json = False,
) -> None:
    """Give runs their outcomes, from a file or by a rule."""
    if file and not reached:
        choices = Choices(
            columns=chosen_columns({Column.CASE: case, Column.OUTCOME: outcome}),
            success=tuple(success or ()),
            failure=tuple(failure or ()),
        )
        with opened(file) as source:
            report = outcomes.from_file(desk().open(project), source, Reading(choices))
    elif reached and not file:
        report = outcomes.by_rule(
            desk().open(project), reached, others_failed=others_failed, replace=replace
        )
    else:
        raise CairnError("Give either a file of outcomes or --reached STEP.")
    show(report, json, [str(report), *skip_lines(report.skipped)])
