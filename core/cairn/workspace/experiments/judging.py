"""Gives the running experiment its verdict, as soon as its runs allow one."""

from contextlib import suppress

from cairn.errors import OutageError
from cairn.evolution.memory import Rejection, fingerprints_of
from cairn.gate import verdict_text
from cairn.gate.production import validation_of
from cairn.gate.randomized import Reading
from cairn.gate.statistics import Comparison, Verdict
from cairn.gate.validation import Validation
from cairn.graph.edits import diff
from cairn.guidance.assignment import RunArm
from cairn.records.experiments import ExperimentState
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.store import assignments, experiments, projects, versions
from cairn.store.columns import now
from cairn.store.database import Session
from cairn.store.experiments import ExperimentRow
from cairn.store.proposals import ValidationRow
from cairn.text import count
from cairn.workspace.experiments import ending
from cairn.workspace.experiments.results import model_labelled, randomized
from cairn.workspace.project import Project, UserContext
from cairn.workspace.review import decisions, proposals
from cairn.workspace.team.rights import Right

_RUNS_READ_AN_OUTCOME = 500  # on average, so that a long experiment slows no agent down


def after_outcome(project: Project) -> None:
    """The outcome is stored, so an outage is left for the next reading to make up for."""
    with suppress(OutageError):
        with project.read() as session:
            if (row := experiments.running(session, project.id)) is None:
                return
            every = 1 + assignments.count_in(session, row.id) // _RUNS_READ_AN_OUTCOME
            is_due = projects.get(session, project.id).runs_stamp % every == 0
        if is_due:
            judge(project)


def judge_all(user_context: UserContext) -> None:
    """For what no outcome sets off: a limit of days, or the end of the wait for one."""
    with user_context.database.read() as session:
        rows = experiments.find(session, state=ExperimentState.RUNNING)
    for row in rows:
        judge(user_context.by_id(row.project_id))


def judge(project: Project) -> None:
    """Whoever happens to ask, it is the gate that decides."""
    with project.read() as session:
        if (row := experiments.running(session, project.id)) is None:
            return
        assigned = assignments.in_experiment(session, row.id)
    runs = randomized(assigned, RunArm.CANDIDATE, row)
    reading = Reading(runs)
    is_full = row.is_full or len(runs) >= row.max_runs or now() >= row.until
    result = reading.decided
    if result is None and is_full and not runs.awaited.any():
        nothing = Comparison(verdict=Verdict.INCONCLUSIVE, n=len(runs), gain=0, interval=(-1, 1))
        result = reading.latest or nothing
    if result is None and is_full == row.is_full:
        return
    with project.write(Right.ASK) as session:
        if (current := experiments.running(session, project.id)) and current.id == row.id:
            current.is_full = is_full
            if result:
                labelled = model_labelled(assigned[: result.n])
                validation = validation_of(runs, result, row.evidence, labelled)
                _conclude(session, project, current, validation)


def _conclude(session: Session, project: Project, row: ExperimentRow, result: Validation) -> None:
    words = verdict_text.summary(result)
    ending.end(row, ExperimentState(result.verdict), words)
    row.result = result.comparison if result.measurable else None
    how = f"{result.verdict.capitalize()}, after {count(result.comparison.n, 'run')}."
    ending.note(session, row, Action.CONCLUDED, None, how)
    proposal = proposals.find_row(session, project, row.proposal_id)
    live = versions.live(session, project.id)
    assert live
    stored = ValidationRow(
        project_id=project.id,
        proposal_id=proposal.id,
        base_snapshot_id=live.snapshot_id,
        candidate_snapshot_id=row.snapshot_id,
        runs_stamp=projects.get(session, project.id).runs_stamp,
        content=result,
    )
    base, candidate = (versions.get(session, n).graph for n in (row.base_id, proposal.candidate_id))
    decisions.follow_gate(session, proposal, base, candidate, stored)
    if proposal.status is Status.REJECTED:
        edits = tuple(diff(base, candidate))
        rejection = Rejection(edits=edits, traces=fingerprints_of(edits, base), by_gate=True)
        decisions.remember_rejection(session, proposal, rejection)
        decisions.supersede_later(session, proposal, None)
