"""`cairn evolve` and `cairn evolutions`"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from cairn import private_files
from cairn.cli.agents import MaxCalls, MaxRuns, budgets
from cairn.cli.review import one_line
from cairn.cli.shared import Json, ProjectName, group, show, tell, user_context
from cairn.errors import CairnError
from cairn.evolution.plan import Plan, RefinerKind
from cairn.gate import verdict_text
from cairn.records.evolutions import Progress
from cairn.text import count, listed
from cairn.workspace import reports
from cairn.workspace.evolution import agents, evolutions
from cairn.workspace.evolution.evolutions import Evolution
from cairn.workspace.project import Project

app = group("Follow, cancel and report on evolutions.")
EvolutionId = Annotated[int, typer.Argument(metavar="ID", help="The evolution's number.")]
_POLL_SECONDS = 0.25


def evolve(
    project: ProjectName,
    rounds: Annotated[int, typer.Option(help="At most this many proposals.")] = 5,
    auto_approve: Annotated[
        bool, typer.Option("--auto-approve", help="Make passed rounds live without review.")
    ] = False,
    refiner: Annotated[RefinerKind, typer.Option(help="Who proposes.")] = RefinerKind.STATISTICAL,
    replay: Annotated[
        bool, typer.Option("--replay", help="Validate by replay, though the project has an agent.")
    ] = False,
    max_runs: MaxRuns = None,
    max_model_calls: MaxCalls = None,
    seed: Annotated[int, typer.Option(help="Decides the tasks' order and the agent's seeds.")] = 0,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what it can cost and detect.")
    ] = False,
    json: Json = False,
) -> None:
    """Propose edits from the training runs, and gate each on held-out tasks."""
    opened = user_context().open(project)
    changes = budgets(max_runs, max_model_calls) | ({"agent": ""} if replay else {})
    plan = Plan(refiner=refiner, setup=agents.changed(agents.setup(opened), **changes), seed=seed)
    readiness, cost = evolutions.preview(opened, rounds, plan)
    if warning := evolutions.draft_warning(opened):
        tell(warning)
    if dry_run:
        found = {"evidence": readiness.evidence, "most": cost, "shortfall": readiness.shortfall}
        show(found, json, f"{readiness}\n{cost}")
        return
    if not readiness.shortfall:  # else the refusal says it
        tell(f"{readiness}\n{cost}")
    _follow(opened, evolutions.start(opened, rounds, auto_approve, plan).id, json)


@app.command("list")
def list_evolutions(project: ProjectName, json: Json = False) -> None:
    """List the evolutions, newest first."""
    every = evolutions.every(user_context().open(project))
    found = [
        {"id": evolution.id, "status": evolution.progress, "note": evolution.note}
        for evolution in every
    ]
    show(
        found,
        json,
        [f"#{evolution.id} [{evolution.progress}] {evolution.note}" for evolution in every]
        or "None yet.",
    )


@app.command("show")
def show_evolution(project: ProjectName, evolution_id: EvolutionId, json: Json = False) -> None:
    """Show an evolution's rounds and its test scores."""
    evolution = evolutions.get(user_context().open(project), evolution_id)
    show(reports.of_evolution(evolution), json, _lines(evolution))


@app.command("report")
def write_report(
    project: ProjectName, evolution_id: EvolutionId, file: Path, json: Json = False
) -> None:
    """Write an evolution's graph, changes, decisions and curves to one HTML file."""
    from cairn.ui.evolution.report import report  # Plotly is slow to load

    page = report(user_context().open(project), evolution_id)
    try:
        private_files.write(file, page.encode())
    except OSError as error:
        raise CairnError(f"{file} cannot be written: {error.strerror}.") from error
    show({"file": str(file)}, json, f"The report is in {file}.")


@app.command()
def resume(project: ProjectName, evolution_id: EvolutionId, json: Json = False) -> None:
    """Wait for a running evolution, and take it over if its process has died."""
    _follow(user_context().open(project), evolution_id, json)


@app.command()
def cancel(project: ProjectName, evolution_id: EvolutionId, json: Json = False) -> None:
    """Stop an evolution. Its finished rounds stay."""
    evolutions.cancel(user_context().open(project), evolution_id)
    show_evolution(project, evolution_id, json)


def _follow(project: Project, evolution_id: int, as_json: bool) -> None:
    from cairn.workspace.jobs import (
        job_runner,  # DBOS is slow to load, and only this command needs it
    )

    note = ""
    with ExitStack() as own_runner:
        try:
            while (
                evolution := evolutions.summary_of(project, evolution_id)
            ).progress is Progress.RUNNING:
                if not job_runner.has_runner(project.database, evolution):
                    own_runner.close()
                    own_runner.enter_context(job_runner.JobRunner(project.database, only=evolution))
                if evolution.note != note:
                    tell(note := evolution.note)
                time.sleep(_POLL_SECONDS)
        except KeyboardInterrupt:
            with suppress(CairnError):  # it may have just ended by itself
                evolutions.cancel(project, evolution_id)
    evolution = evolutions.get(project, evolution_id)
    if evolution.progress is not Progress.FINISHED:
        raise CairnError(f"Evolution {evolution_id} did not finish. {evolution.note}")
    show(reports.of_evolution(evolution), as_json, _lines(evolution))


def _lines(evolution: Evolution) -> Iterator[str]:
    yield f"Evolution {evolution.id}, with {evolution.evidence} evidence. {evolution.note}."
    for proposal in evolution.rounds:
        yield f"Round {proposal.round}: {one_line(proposal)}"
    if evolution.test_before and evolution.test_after:
        score = evolution.evidence.kind.score
        yield f"Test {score} before: {verdict_text.points(evolution.test_before)}"
        yield f"Test {score} after:  {verdict_text.points(evolution.test_after)}"
        yield evolution.effect_on_test
    if waiting := [f"#{each.id}" for each in evolution.rounds if each.is_waiting]:
        yield f"Waiting for review: {listed(waiting)}. See `cairn proposals show` and `approve`."
    if evolution.replies.asked:
        yield str(evolution.replies)
    yield from (f"Not used: {why}" for why in dict.fromkeys(evolution.replies.refusals))
    if evolution.spent.runs or evolution.spent.model_calls:
        yield str(evolution.spent)
    for error, times in evolution.errors.items():
        yield f"No score in {count(times, 'run')}: {error}"
