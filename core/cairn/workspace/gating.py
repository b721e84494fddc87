"""Puts proposals to the gate, and says whether a project's runs are enough for it."""

from collections.abc import Mapping
from dataclasses import dataclass

from cairn.errors import CairnError
from cairn.evolution import reading
from cairn.evolution.gate import detectable_gain
from cairn.evolution.round import Outcome, judge
from cairn.evolution.validation import Validation, Validator
from cairn.runs.model import Split
from cairn.store import projects, runs
from cairn.store.database import Session, save
from cairn.store.history import Action
from cairn.store.proposals import ProposalRow, Status, ValidationRow
from cairn.store.versions import VersionRow
from cairn.text import count
from cairn.workspace import proposals, review
from cairn.workspace.fitting import Bench, Fitted
from cairn.workspace.project import Project

FEWEST_TASKS = {Split.VALIDATION: 3, Split.TEST: 2}
TYPICAL_SPREAD = 0.05  # of an edit's replay gain from task to task


@dataclass(frozen=True)
class Readiness:
    tasks: Mapping[Split, int]  # those that replay can score
    lack: str  # what evolution still needs; empty if nothing

    def __str__(self) -> str:
        tasks = self.tasks[Split.VALIDATION]
        return self.lack or (
            f"With {count(tasks, 'validation task')}, the gate can detect a replay gain of about "
            f"{detectable_gain(tasks, TYPICAL_SPREAD) * 100:.1f} points, if an edit's effect "
            f"varies by {TYPICAL_SPREAD * 100:.0f} points from task to task."
        )


def readiness(project: Project) -> Readiness:
    with project.read() as session:
        mark = projects.get(session, project.id).settings.success_mark
        counts = runs.counts(session, project.id, mark).values()
        tasks = runs.replayable_tasks(session, project.id, mark)
    total, scored = sum(c.runs for c in counts), sum(c.scored for c in counts)
    short = max(fewest - tasks[split] for split, fewest in FEWEST_TASKS.items())
    lack = ""
    if not total:
        lack = "Evolution needs runs with outcomes, and this project has no runs. Import some."
    elif not scored:
        lack = (
            f"Evolution needs outcomes, and none of this project's {count(total, 'run')} has one. "
            "Import runs that have a score from 0 to 1. A graph can be learned without them."
        )
    elif short > 0:
        lack = (
            f"Evolution needs at least {FEWEST_TASKS[Split.VALIDATION]} validation tasks and "
            f"{FEWEST_TASKS[Split.TEST]} test tasks with a successful run or a failed call, and "
            f"this project has {tasks[Split.VALIDATION]} and {tasks[Split.TEST]}. Import scored "
            f"runs of about {5 * short} more tasks. A graph can be learned without them."
        )
    return Readiness(tasks, lack)


@dataclass(frozen=True)
class Trial:
    """A validation that is done but not yet stored."""

    base: Fitted
    candidate: Fitted
    validation: Validation
    outcome: Outcome

    @classmethod
    def of(cls, validator: Validator, base: Fitted, candidate: Fitted) -> "Trial":
        validation = validator.validate(base.advisor, candidate.advisor)
        outcome = judge(base.advisor.graph, candidate.advisor.graph, validation, validator.margin)
        return cls(base, candidate, validation, outcome)

    def store(
        self, session: Session, row: ProposalRow, base: VersionRow, candidate: VersionRow
    ) -> ValidationRow:
        """It never rejects a person's edit, which may add the very step that agents skip."""
        row.outcome = self.outcome
        projects.get(session, row.project_id).validation_uses += 1
        words = f"{reading.headline(self.validation)} {reading.figures(self.validation)}"
        if self.outcome is not Outcome.REJECTED:
            review.note(session, row, Action(self.outcome), None, words)
        elif row.evolution_id is None:
            review.note(session, row, Action.DOUBTED, None, words)
        else:
            review.decide(session, row, Status.REJECTED, None, words)
        stored = ValidationRow(
            project_id=row.project_id,
            proposal_id=row.id,
            base_snapshot_id=self.base.stored(session, base),
            candidate_snapshot_id=self.candidate.stored(session, candidate),
            runs_stamp=self.base.runs_stamp,
            content=self.validation,
        )
        return save(session, stored)


def validate(project: Project, proposal_id: int) -> None:
    """Gates a proposal that was made outside an evolution."""
    if lack := readiness(project).lack:
        raise CairnError(lack.replace("Evolution needs", "The gate needs"))
    proposal = proposals.get(project, proposal_id)
    if proposal.row.evolution_id is not None:
        raise CairnError(f"Proposal {proposal_id} was validated by its evolution.")
    bench = Bench(project)
    base, candidate = bench.fit_version(proposal.base), bench.fit_version(proposal.candidate)
    trial = Trial.of(bench.replay(Split.VALIDATION), base, candidate)
    with project.write() as session:
        row = review.waiting_row(session, project, proposal_id)
        trial.store(session, row, proposal.base, proposal.candidate)
