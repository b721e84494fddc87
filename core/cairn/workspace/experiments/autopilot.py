"""Turns autopilot on and off, and says what it waits for."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.evolution.plan import RefinerKind
from cairn.models.choice import Role
from cairn.records.autopilot import BUDGET_PERIOD, AutopilotSettings, AutopilotStatus
from cairn.records.evolutions import Progress
from cairn.records.experiments import ExperimentState
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.store import autopilot, evolutions, experiments, tally
from cairn.store.autopilot import AutopilotRow, CycleStage, new_job_id
from cairn.store.columns import now
from cairn.store.database import Session
from cairn.store.evolutions import EvolutionRow
from cairn.store.experiments import ExperimentRow
from cairn.text import count
from cairn.workspace.evolution.evolutions import cancel
from cairn.workspace.experiments import ending
from cairn.workspace.project import Project
from cairn.workspace.review import proposals
from cairn.workspace.team.models import required_model
from cairn.workspace.team.rights import Right

NAME = "Autopilot"


def turn_on(project: Project, **changes: Any) -> None:
    """Or changes the settings of one that is on."""
    try:
        settings = AutopilotSettings.model_validate(dict(status(project).settings) | changes)
    except ValidationError as error:
        raise CairnError(f"Autopilot was not changed: {explain_invalid(error)}.") from error
    if settings.refiner is RefinerKind.MODEL:
        required_model(project, Role.REFINER)
    with project.write(Right.DECIDE) as session:
        row = row_of(session, project)
        if row and row.is_on and row.settings == settings:
            return
        row = row or AutopilotRow(project_id=project.id, author=project.person, settings=settings)
        if not row.is_on:
            row.is_on, row.stage, row.job_id = True, CycleStage.WAITING, new_job_id()
        row.author, row.settings = project.person, settings
        session.add(row)
        how = (
            f"On, after every {count(settings.new_runs, 'scored run')}, with the "
            f"{settings.refiner} refiner, {settings.share * 100:g}% of the runs, and at most "
            f"{count(settings.cycles, 'cycle')} in {BUDGET_PERIOD.days} days"
        )
        project.log(session, Action.CONFIGURED, NAME, how)


def turn_off(project: Project) -> None:
    """What it has under way ends too. Its proposals go on waiting."""
    with project.write(Right.DECIDE) as session:
        if (row := row_of(session, project)) is None or not row.is_on:
            return
        row.is_on = False
        project.log(session, Action.CONFIGURED, NAME, "Off")
        stop_experiment(session, project, row)
        evolution = own_evolution(session, row)
    if evolution:
        with suppress(CairnError):  # it has ended
            cancel(project, evolution.id)


def stop_experiment(session: Session, project: Project, row: AutopilotRow) -> None:
    if (tried := own_experiment(session, row)) and not tried.ended_at:
        ending.stop(session, tried, project.person, "Autopilot was turned off.")


def status(project: Project) -> AutopilotStatus:
    with project.read() as session:
        if (row := row_of(session, project)) is None:
            return AutopilotStatus()
        if not row.is_on:
            return AutopilotStatus(settings=row.settings, last_cycle=row.note)
        evolution, tried = own_evolution(session, row), own_experiment(session, row)
        is_busy = row.stage is not CycleStage.WAITING
        doing = waits_for(session, project, row) or "Autopilot is about to take its next step."
        if not evolutions.living_workers(session):
            doing += " It works only while `cairn serve` or `cairn worker` runs."
        return AutopilotStatus(
            is_on=True,
            settings=row.settings,
            doing=doing,
            last_cycle=row.note,
            evolution_id=evolution.id if evolution and is_busy else None,
            experiment_id=tried.id if tried and is_busy else None,
        )


def waits_for(session: Session, project: Project, row: AutopilotRow) -> str:
    """In words. Empty if its next step is due."""
    evolving = evolutions.find(session, project_id=project.id, progress=Progress.RUNNING)
    if evolving and row.stage is not CycleStage.TRYING:
        return f"Autopilot waits for evolution {evolving[0].id} to end."
    if tried := experiments.running(session, project.id):
        return f"Autopilot waits for the verdict of experiment {tried.id}."
    if row.stage is not CycleStage.WAITING:
        return ""
    if (last := own_experiment(session, row)) and last.state is ExperimentState.BETTER:
        winner = proposals.find_row(session, project, last.proposal_id)
        is_current = proposals.waiting_under(session, project, winner) is not None
        if winner.status is Status.WAITING and is_current:
            return f"Autopilot waits for a reviewer's word on proposal {winner.id}, which won."
    if (missing := row.scored_runs + row.settings.new_runs - scored_runs(session, project)) > 0:
        return f"Autopilot waits for {count(missing, 'more run')} with outcomes."
    if len(spent := recent_cycles(row)) >= (most := row.settings.cycles):
        free_at = spent[-most] + BUDGET_PERIOD
        return f"Autopilot's budget of {count(most, 'cycle')} is spent until {free_at:%d %b}."
    return ""


def row_of(session: Session, project: Project) -> AutopilotRow | None:
    return next(iter(autopilot.find(session, project_id=project.id)), None)


def scored_runs(session: Session, project: Project) -> int:
    return sum(split.scored for split in tally.counts(session, project.id).values())


def recent_cycles(row: AutopilotRow) -> tuple[datetime, ...]:
    return tuple(start for start in row.cycle_starts if now() - start < BUDGET_PERIOD)


def own_evolution(session: Session, row: AutopilotRow) -> EvolutionRow | None:
    """Of its latest cycle. It is found by its author, so no kill can come before it is noted."""
    own = evolutions.find(session, project_id=row.project_id, author=NAME)
    return own[0] if own and _is_of_latest_cycle(own[0], row) else None


def own_experiment(session: Session, row: AutopilotRow) -> ExperimentRow | None:
    own = experiments.find(session, project_id=row.project_id, author=NAME)
    return own[0] if own and _is_of_latest_cycle(own[0], row) else None


def _is_of_latest_cycle(made: EvolutionRow | ExperimentRow, row: AutopilotRow) -> bool:
    return bool(row.cycle_starts) and made.created_at >= row.cycle_starts[-1]
