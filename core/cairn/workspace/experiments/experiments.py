"""Starts, changes, stops and reads experiments."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cairn.errors import CairnError
from cairn.gate import verdict_text
from cairn.gate.evidence import Evidence
from cairn.gate.randomized import Reading
from cairn.gate.statistics import Comparison
from cairn.guidance.assignment import RunArm
from cairn.records.copying import record_of
from cairn.records.experiments import ExperimentSummary
from cairn.records.history import Action
from cairn.store import assignments, experiments, projects, versions
from cairn.store.columns import is_id, now
from cairn.store.database import Session, save
from cairn.store.experiments import ExperimentRow
from cairn.store.proposals import ProposalRow
from cairn.text import count
from cairn.workspace.experiments import ending, judging
from cairn.workspace.experiments.forecast import checked_limits, checked_share, forecast
from cairn.workspace.experiments.results import ArmResult, randomized
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import NotFoundError, Project
from cairn.workspace.review import decisions, gating, proposals
from cairn.workspace.team.rights import ForbiddenError, Right

DEFAULT_SHARE = 0.1


@dataclass(frozen=True, kw_only=True)
class Experiment(ExperimentSummary):
    reading: Reading
    live: ArmResult
    candidate: ArmResult
    result: Comparison | None  # as the verdict found it

    @property
    def gain(self) -> Comparison | None:
        return self.result or self.reading.latest

    @property
    def sentence(self) -> str:
        """The decision, or how far it is from one."""
        if not self.is_running:
            return self.reason
        runs, latest = self.reading.runs, self.reading.latest
        if self.is_full:
            awaited = count(int(runs.awaited.sum()), "run")
            return f"It has reached its limit, and waits for the outcomes of {awaited}."
        if latest is None:
            return "No verdict yet: it needs runs with outcomes in both arms."
        if self.reading.loses_outcomes:
            return "No verdict yet: more of the candidate's runs lack an outcome, so it cannot win."
        labelled = verdict_text.of_which(self.live.model_labelled + self.candidate.model_labelled)
        basis = f"{self.evidence}, {count(latest.n, 'run')}{labelled}"
        return f"No verdict yet: {verdict_text.gain(latest)} ({basis})."


def start(
    project: Project,
    proposal_id: int,
    share: float = DEFAULT_SHARE,
    *,
    simulated: bool = False,
    **given: Any,
) -> int:
    """`given` are `Limits`. Both arms are fitted anew, or the edit would get a refit's credit."""
    project.require(Right.DECIDE)
    expected, limits = forecast(project, share), checked_limits(**given)
    judging.judge(project)
    with project.read() as session:  # before the agent is paid for any must-pass task
        _triable_row(session, project, proposal_id)
    gating.require_must_pass(project, proposal_id)
    base, candidate = live.required_version(project), proposals.get(project, proposal_id).candidate
    fitter = SnapshotFitter(project)
    base_fit, candidate_fit = fitter.fit_version(base), fitter.fit_version(candidate)
    with project.write(Right.DECIDE) as session:
        _triable_row(session, project, proposal_id)
        entry = versions.live(session, project.id)
        if entry is None or entry.version_id != base.id:
            raise CairnError("Another version went live meanwhile. Look again, then repeat it.")
        if entry.snapshot_id != base_fit.snapshot_id:
            live.point_to_refit(session, project, base, base_fit)
        row = ExperimentRow(
            project_id=project.id,
            proposal_id=proposal_id,
            base_id=base.id,
            snapshot_id=candidate_fit.stored(session, candidate),
            author=project.person,
            shares=(share,),
            usual_score=expected.traffic.usual_score,
            max_runs=limits.max_runs or expected.max_runs,
            until=now() + timedelta(days=limits.max_days),
            wait_hours=limits.wait_hours,
        )
        if simulated:  # and then repeatable
            row.evidence, row.salt = Evidence.SIMULATED_TRAFFIC, f"proposal {proposal_id}"
        how = f"Proposal {proposal_id} goes to {_percent(share)} of the runs."
        ending.note(session, save(session, row), Action.STARTED, project.person, how)
        return row.id


def _triable_row(session: Session, project: Project, proposal_id: int) -> ProposalRow:
    row = decisions.waiting_row(session, project, proposal_id)
    if other := experiments.running(session, project.id):
        raise CairnError(
            f"Experiment {other.id} is still running, and one runs at a time. "
            "Wait for its verdict, or stop it."
        )
    if proposals.waiting_under(session, project, row) is None:
        raise CairnError(
            f"Proposal {row.id} is out of date: the live graph has changed since it was proposed. "
            "Bring it up to date, then try it."
        )
    _require_not_own(session, project, row)
    return row


def _require_not_own(session: Session, project: Project, row: ProposalRow) -> None:
    if decisions.is_barred(session, project, row):
        raise ForbiddenError(
            "You wrote some of this, and this project needs another person to give it real runs."
        )


def set_share(project: Project, experiment_id: int, share: float) -> None:
    """Runs that have begun keep their arm."""
    checked_share(share)
    with project.write(Right.DECIDE) as session:
        row = _running_row(session, project, experiment_id)
        if share > row.share:
            proposal = proposals.find_row(session, project, row.proposal_id)
            _require_not_own(session, project, proposal)
        if share != row.share:
            how = f"Its share goes from {_percent(row.share)} to {_percent(share)}."
            row.shares = (*row.shares, share)
            ending.note(session, row, Action.CHANGED, project.person, how)


def stop(project: Project, experiment_id: int | None = None, reason: str = "") -> int:
    """With no id, the one that is running. Its proposal goes on waiting."""
    project.require(Right.DECIDE)
    judging.judge(project)
    with project.write(Right.DECIDE) as session:
        if experiment_id is not None:
            row = _running_row(session, project, experiment_id)
        elif found := experiments.running(session, project.id):
            row = found
        else:
            raise CairnError(f"No experiment is running in “{project.name}”.")
        why = f"Stopped by {project.person} before a verdict. {reason.strip()}".strip()
        ending.stop(session, row, project.person, why)
        return row.id


def every(project: Project, proposal_id: int | None = None) -> list[ExperimentSummary]:
    """Newest first."""
    judging.judge(project)
    with project.read() as session:
        rows = experiments.find(session, project_id=project.id)
    return [record_of(ExperimentSummary, r) for r in rows if proposal_id in (None, r.proposal_id)]


def get(project: Project, experiment_id: int) -> Experiment:
    judging.judge(project)
    with project.read() as session:
        row = _row(session, project, experiment_id)
        runs = assignments.in_experiment(session, row.id)
        mark = projects.get(session, project.id).settings.success_mark
    return record_of(
        Experiment,
        row,
        reading=Reading(randomized(runs, RunArm.CANDIDATE, row)),
        live=ArmResult.of([run for run in runs if run.arm is RunArm.LIVE], mark),
        candidate=ArmResult.of([run for run in runs if run.arm is RunArm.CANDIDATE], mark),
    )


def _row(session: Session, project: Project, number: int) -> ExperimentRow:
    if is_id(number) and (rows := experiments.find(session, project_id=project.id, id=number)):
        return rows[0]
    raise NotFoundError(f"The project “{project.name}” has no experiment {number}.")


def _running_row(session: Session, project: Project, experiment_id: int) -> ExperimentRow:
    if (row := _row(session, project, experiment_id)).ended_at:
        raise CairnError(f"Experiment {row.id} has already ended. {row.reason}")
    return row


def _percent(share: float) -> str:
    return f"{share * 100:g}%"
