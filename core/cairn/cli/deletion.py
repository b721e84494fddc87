"""`cairn runs delete`"""

import sys
from datetime import UTC, datetime
from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, show, tell, user_context
from cairn.errors import CairnError
from cairn.text import count, listed
from cairn.workspace.runs import deletion
from cairn.workspace.runs.deletion import DeletionPlan
from cairn.workspace.runs.run_search import RunFilter

_RUNS_SHOWN = 20


def delete_runs(
    project: ProjectName,
    numbers: Annotated[list[int] | None, typer.Argument(min=1, max=2**31 - 1)] = None,
    search: Annotated[str, typer.Option(help="A whole address, name or phrase.")] = "",
    before: Annotated[datetime | None, typer.Option(help="Runs older than this, in UTC.")] = None,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Blank the search in what people wrote too.")
    ] = False,
    preview: Annotated[bool, typer.Option("--preview", help="List, but delete nothing.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    json: Json = False,
) -> None:
    """Delete runs for good: by number, or all that match."""
    if bool(numbers) == bool(search.strip() or before):
        raise CairnError("Give either the runs' numbers, or --search or --before.")
    if everywhere and (before or not search.strip()):
        raise CairnError("--everywhere needs --search, and no --before.")
    wanted = RunFilter(text=search, before=before and before.replace(tzinfo=UTC))
    plan = deletion.plan(user_context().open(project), numbers or wanted)
    if preview:
        lines = _lines(plan, None, everywhere)
        found = {"runs": [*plan.listing()], "also": plan.also, "kept": plan.near}
        show(found | {"written_in": plan.traces.written_in}, json, lines)
        return
    if plan.is_empty and len(search.split()) > 1 and plan.near:
        raise CairnError(
            f"No run has “{search.strip()}” as a whole. {plan.notes[0]} "
            "To delete those, give their numbers."
        )
    if yes or (plan.is_empty and not (everywhere and plan.traces.written_in)):
        for note in plan.notes:
            tell(note)
    else:
        tell("\n".join(_lines(plan, _RUNS_SHOWN, everywhere)))
        if not sys.stdin.isatty():
            raise CairnError("Nothing was deleted. Add --yes if you mean it.")
        typer.confirm("Go on?", abort=True, err=True)
    report = deletion.delete(plan, everywhere=everywhere)
    told = {name: value for name, value in vars(report).items() if value or name == "deleted"}
    show(told, json, [str(report), *report.warnings, plan.beyond_reach])
    if report.left and plan.traces.written_in and not everywhere:
        tell("To blank it there too, run this again with --everywhere.")
    if report.unfinished:
        raise CairnError("The deletion is not finished. Run the same command again.")


def _lines(plan: DeletionPlan, limit: int | None, everywhere: bool) -> list[str]:
    lines = [*map(str, plan.listing(limit))]
    if (more := len(plan.numbers) - len(lines)) > 0:
        lines.append(f"{count(more, 'more run')}, which --preview lists")
    notes = plan.notes
    if places := plan.traces.written_in:
        fate = "It is blanked there." if everywhere else "To blank it there, add --everywhere."
        notes.append(f"The text is also in {listed(places)}. {fate}")
    heading = f"This deletes {count(len(plan.numbers), 'run')} for good."
    return [heading, *(f"  {line}" for line in [*lines, *plan.also]), *notes]
