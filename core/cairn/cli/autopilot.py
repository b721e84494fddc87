"""`cairn autopilot`"""

from typing import Annotated

import typer

from cairn.cli.shared import Json, ProjectName, group, show, user_context
from cairn.evolution.plan import RefinerKind
from cairn.workspace import reports
from cairn.workspace.experiments import autopilot

app = group("Let a server or a worker refit, evolve and experiment by itself.")


@app.command("on")
def turn_on(
    project: ProjectName,
    new_runs: Annotated[int | None, typer.Option(help="With outcomes, before each cycle.")] = None,
    share: Annotated[float | None, typer.Option(help="Of the runs, for an experiment.")] = None,
    cycles: Annotated[int | None, typer.Option(help="The budget: the most in 30 days.")] = None,
    max_runs: Annotated[int | None, typer.Option(help="Of one experiment.")] = None,
    refiner: Annotated[RefinerKind | None, typer.Option(help="Who proposes.")] = None,
    json: Json = False,
) -> None:
    """Turn autopilot on, or change its settings."""
    given = {"new_runs": new_runs, "share": share, "cycles": cycles, "refiner": refiner}
    changes = {k: v for k, v in (given | {"max_runs": max_runs}).items() if v is not None}
    autopilot.turn_on(user_context().open(project), **changes)
    show_autopilot(project, json)


@app.command("off")
def turn_off(project: ProjectName, json: Json = False) -> None:
    """Turn autopilot off, and stop what it has under way."""
    autopilot.turn_off(user_context().open(project))
    show_autopilot(project, json)


@app.command("show")
def show_autopilot(project: ProjectName, json: Json = False) -> None:
    """Show what autopilot is doing, and how its last cycle ended."""
    status = autopilot.status(user_context().open(project))
    last = [f"Its last cycle: {status.last_cycle}"] * bool(status.last_cycle)
    show(reports.of_autopilot(status), json, [status.doing, *last])
