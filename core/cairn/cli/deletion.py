"""`cairn runs delete`"""

import sys
from datetime import UTC, datetime
from typing import Annotated

import typer

from cairn.cli.runs import Search
from cairn.cli.shared import Json, ProjectName, desk, show
from cairn.errors import CairnError
from cairn.text import count
from cairn.workspace import browsing
from cairn.workspace.browsing import RunFilter


def delete_runs(
    project: ProjectName,
    numbers: Annotated[list[int] | None, typer.Argument(min=1, max=2**31 - 1)] = None,
    search: Search = "",
    before: Annotated[datetime | None, typer.Option(help="Runs older than this, in UTC.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    json: Json = False,
) -> None:
    """Delete runs for good: by number, or all that match."""
    if bool(numbers) == bool(search.strip() or before):
        raise CairnError("Give either the runs' numbers, or --search or --before.")
    owner = desk().open(project)
    wanted = RunFilter(text=search, before=before and before.replace(tzinfo=UTC))
    doomed = numbers or browsing.matching(owner, wanted)
    if doomed and not yes:
        question = f"This deletes {count(len(doomed), 'run')} for good."
        if not sys.stdin.isatty():
            raise CairnError(f"{question} Add --yes if you mean it.")
        typer.confirm(f"{question} Go on?", abort=True, err=True)
    gone = browsing.delete(owner, doomed)
    show({"deleted": gone}, json, f"Deleted {count(gone, 'run')}.")
