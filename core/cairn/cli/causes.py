"""`cairn runs causes`"""

from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, show, user_context
from cairn.text import count
from cairn.workspace.runs import causes
from cairn.workspace.runs.run_analysis import LATEST, MOST_READ, RunSelection

_EXAMPLES = 3


def show_causes(
    project: ProjectName,
    training_only: Annotated[
        bool, typer.Option("--training-only", help="Leave out the held-out runs.")
    ] = False,
    latest: Annotated[int, typer.Option(min=1, max=MOST_READ, help="Runs to read.")] = LATEST,
    json: Json = False,
) -> None:
    """Say why runs fail, the weightiest cause first."""
    seen = causes.diagnose(user_context().open(project), RunSelection(not training_only, latest))
    lines = [seen.summary]
    for place, cause in enumerate(seen.reports, 1):
        examples = (f"run {r} at step {s}" for r, s in zip(cause.runs, cause.steps, strict=True))
        lines += [
            f"{place}. {cause.sentence}",
            f"   Accounts for about {count(cause.accounts_for, 'failure')}. {cause.evidence}",
            f"   See {', '.join([*examples][:_EXAMPLES])}.",
        ]
    show(seen.reports, json, [*lines, str(seen)])
