"""Autopilot's cycle: refit, evolve, try what it proposed, and then ask or approve.

Each step reads where it stands from the database, so any can be redone.
"""

from collections.abc import Callable
from dataclasses import replace

from cairn.errors import CairnError, OutageError
from cairn.evolution.plan import Plan
from cairn.records.evolutions import Progress
from cairn.records.experiments import ExperimentState
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.store import autopilot as stored
from cairn.store import projects
from cairn.store import proposals as stored_proposals
from cairn.store.autopilot import AutopilotRow, CycleStage, new_job_id
from cairn.store.columns import now
from cairn.store.database import Session
from cairn.workspace.evolution import agents, evolutions
from cairn.workspace.experiments import autopilot, experiments
from cairn.workspace.experiments.choosing import choose_proposal
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project, UserContext
from cairn.workspace.review import decisions, proposals

ROUNDS = 5


def due(user_context: UserContext) -> list[tuple[int, str]]:
    """The projects whose next step can be taken, each with the name of that step's job."""
    with user_context.database.read() as session:
        return [
            (row.project_id, row.job_id)
            for row in stored.find(session, is_on=True)
            if not autopilot.waits_for(session, user_context.by_id(row.project_id), row)
        ]


def advance(project: Project, job_id: str) -> None:
    project = replace(project, person=autopilot.NAME)
    with project.read() as session:
        if (row := _unchanged(session, project, job_id)) is None:
            return
        is_due = not autopilot.waits_for(session, project, row)
    try:
        _STEPS[row.stage](project, row) if is_due else _move_on(project, row, row.stage)
    except OutageError:
        raise  # the job waits for the database, and does this step again
    except CairnError as error:
        give_up(project, job_id, str(error))


def give_up(project: Project, job_id: str, why: str) -> None:
    """Until enough new runs have come for another cycle."""
    with project.write() as session:
        if row := _unchanged(session, project, job_id):
            row.scored_runs = autopilot.scored_runs(session, project)
            _end_cycle(session, replace(project, person=autopilot.NAME), row, why)


def _begin(project: Project, row: AutopilotRow) -> None:
    with project.write() as session:
        if current := _unchanged(session, project, row.job_id):
            _clear_untried(session, project, current)
            current.scored_runs = autopilot.scored_runs(session, project)
            current.cycle_starts = (*autopilot.recent_cycles(current), now())
            current.stage, current.job_id = CycleStage.EVOLVING, new_job_id()


def _evolve(project: Project, row: AutopilotRow) -> None:
    """On replay, which is free. The experiment is the evidence that counts."""
    with project.read() as session:
        evolution = autopilot.own_evolution(session, row)
        tried = autopilot.own_experiment(session, row)
    if evolution is None:
        if live.is_stale(project):
            live.refresh(project)
        no_agent = agents.changed(agents.setup(project), agent="")
        plan = Plan(refiner=row.settings.refiner, setup=no_agent)
        evolutions.start(project, ROUNDS, plan=plan, only_proposes=True)
        _move_on(project, row, CycleStage.EVOLVING)
        return
    if evolution.progress is not Progress.FINISHED:
        raise CairnError(f"Evolution {evolution.id} did not finish. {evolution.note}")
    if tried is None:
        if (chosen := choose_proposal(project, evolution.id)) is None:
            raise CairnError(f"Evolution {evolution.id} proposed nothing that autopilot may try.")
        experiments.start(project, chosen, row.settings.share, max_runs=row.settings.max_runs)
    _move_on(project, row, CycleStage.TRYING)


def _conclude(project: Project, row: AutopilotRow) -> None:
    with project.read() as session:
        tried = autopilot.own_experiment(session, row)
    assert tried
    may_go_live = tried.state is ExperimentState.BETTER and project.settings().auto_approve
    candidate = proposals.get(project, tried.proposal_id).candidate
    fitted = SnapshotFitter(project).fit_version(candidate) if may_go_live else None
    with project.write() as session:
        if (current := _unchanged(session, project, row.job_id)) is None:
            return
        proposal = proposals.find_row(session, project, tried.proposal_id)
        if (
            fitted
            and proposal.status is Status.WAITING
            and projects.get(session, project.id).settings.auto_approve
            and not decisions.why_a_reason_is_needed(session, project, proposal)
        ):
            why = f"Auto-approve, by the autopilot that {current.author} turned on"
            decisions.go_live(session, project, proposal, candidate, fitted, why, None)
        waits = proposal.status is Status.WAITING
        fate = "was left to a reviewer" if waits else f"was {proposal.status}"
        end = "was stopped" if tried.state is ExperimentState.STOPPED else f"ended {tried.state}"
        how = f"Experiment {tried.id} {end}, and proposal {proposal.id} {fate}."
        _end_cycle(session, project, current, how)


_STEPS: dict[CycleStage, Callable[[Project, AutopilotRow], None]] = {
    CycleStage.WAITING: _begin,
    CycleStage.EVOLVING: _evolve,
    CycleStage.TRYING: _conclude,
}


def _clear_untried(session: Session, project: Project, row: AutopilotRow) -> None:
    """Or the queue would fill up with the same ideas. What a reviewer must decide stays."""
    if (evolution := autopilot.own_evolution(session, row)) is None:
        return
    own = {"evolution_id": evolution.id, "status": Status.WAITING}
    rows = stored_proposals.find(session, project.id, **own)
    rounds = [proposals.load(session, project, each) for each in rows]
    kept = [each for each in rounds if each.was_tried or each.is_challenge]
    needed = {under.id for each in kept for under in (each, *(each.earlier or ()))}
    for each in rows:
        if each.id not in needed:
            why = "Autopilot has begun another cycle, with newer runs"
            decisions.decide(session, each, Status.SUPERSEDED, project.person, why)


def _unchanged(session: Session, project: Project, job_id: str) -> AutopilotRow | None:
    row = autopilot.row_of(session, project)
    return row if row and row.is_on and row.job_id == job_id else None


def _move_on(project: Project, row: AutopilotRow, stage: CycleStage) -> None:
    with project.write() as session:
        if current := _unchanged(session, project, row.job_id):
            current.stage, current.job_id = stage, new_job_id()
        elif (left := autopilot.row_of(session, project)) and not left.is_on:
            autopilot.stop_experiment(session, project, left)  # turned off while this step ran


def _end_cycle(session: Session, project: Project, row: AutopilotRow, how: str) -> None:
    row.stage, row.job_id, row.note = CycleStage.WAITING, new_job_id(), how
    project.log(session, Action.COMMENTED, "Autopilot's cycle", how)
