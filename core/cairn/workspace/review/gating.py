"""Puts proposals to the gate."""

from dataclasses import dataclass
from uuid import uuid4

from cairn.agents.agent import Task
from cairn.errors import CairnError
from cairn.evolution.memory import Rejection, fingerprints_of
from cairn.gate import verdict_text
from cairn.gate.decision import GateDecision
from cairn.gate.source import Cost, EvidenceSource
from cairn.gate.validation import Validation
from cairn.graph.edits import diff
from cairn.records.proposals import Status
from cairn.records.versions import Version
from cairn.runs.rates import ERROR_RATE
from cairn.store import projects
from cairn.store import proposals as stored_proposals
from cairn.store.columns import is_id
from cairn.store.database import Session
from cairn.store.proposals import ProposalRow, ValidationRow
from cairn.workspace.evolution import agents
from cairn.workspace.evolution.agent_runs import BudgetScope
from cairn.workspace.evolution.evidence.sources import source_for
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import Fitted, SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.review import decisions, proposals
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.team.rights import Right


@dataclass(frozen=True)
class PendingValidation:
    """A validation that is done but not yet stored."""

    base: Fitted
    candidate: Fitted
    validation: Validation

    @classmethod
    def of(
        cls,
        source: EvidenceSource,
        base: Fitted,
        candidate: Fitted,
        seed_key: str,
        error_rate: float = ERROR_RATE,
    ) -> "PendingValidation":
        old, new = base.advisor, candidate.advisor
        if not source.evidence.kind.can_judge(diff(old.graph, new.graph)):
            return cls(base, candidate, Validation.abstention(source.evidence))
        return cls(base, candidate, source.validate(old, new, seed_key, error_rate))

    def store(
        self, session: Session, row: ProposalRow, base: Version, candidate: Version
    ) -> tuple[ValidationRow, GateDecision]:
        projects.get(session, row.project_id).validation_uses += not self.validation.abstained
        stored = ValidationRow(
            project_id=row.project_id,
            proposal_id=row.id,
            base_snapshot_id=self.base.stored(session, base),
            candidate_snapshot_id=self.candidate.stored(session, candidate),
            runs_stamp=self.base.runs_stamp,
            content=self.validation,
        )
        return stored, decisions.follow_gate(session, row, base.graph, candidate.graph, stored)


def cost(project: Project) -> Cost:
    """The most that gating one proposal can cost."""
    return source_for(project).cost(0)


def is_free(project: Project) -> bool:
    """Whether the gate can be asked now, and would run no real agent and call no model."""
    source = source_for(project)
    return not source.readiness(0).obstacle and source.cost(0).model_calls == 0


def validate(project: Project, proposal_id: int) -> None:
    """Gates a proposal that was made outside an evolution."""
    project.require(Right.EDIT)
    with project.read() as session:
        last = (
            stored_proposals.last_validation(session, proposal_id) if is_id(proposal_id) else None
        )
    # Asking again continues one that was interrupted, and starts afresh after a finished one.
    source = source_for(
        project, job=BudgetScope(f"proposal-{proposal_id}-{last.id if last else 0}")
    )
    if obstacle := source.readiness(0).obstacle:
        raise CairnError(obstacle)
    proposal = proposals.get(project, proposal_id)
    if proposal.evolution_id is not None:
        raise CairnError(f"Proposal {proposal_id} was validated by its evolution.")
    if proposal.was_tried:
        raise CairnError(f"Proposal {proposal_id} has a verdict from real runs, which says more.")
    with project.read() as session:
        decisions.waiting_row(session, project, proposal_id)
    fitter = SnapshotFitter(project)
    base, candidate = fitter.fit_version(proposal.base), fitter.fit_version(proposal.candidate)
    gated = PendingValidation.of(source, base, candidate, f"proposal {proposal_id}")
    with project.write() as session:
        row = decisions.waiting_row(session, project, proposal_id)
        gated.store(session, row, proposal.base, proposal.candidate)
        if row.status is Status.REJECTED:
            edits = tuple(proposal.edits)
            traces = fingerprints_of(edits, proposal.base.graph)
            rejection = Rejection(edits=edits, traces=traces, by_gate=True)
            decisions.remember_rejection(session, row, rejection)


def unchecked_must_pass(project: Project, proposal: Proposal) -> list[Task]:
    """Those that the agent must run before the proposal can go live."""
    if not proposal.is_waiting or proposal.is_out_of_date:
        return []
    kept = proposal.validation.must_pass.kept if proposal.validation else ()
    if proposal.earlier:  # its gate compared it with a version that is not live
        kept = ()
    return [task for task in agents.tasks(project) if task.must_pass and task.key not in kept]


def require_must_pass(project: Project, proposal_id: int) -> None:
    """Refuses a proposal that breaks a must-pass task. It may run the agent, so hold no write."""
    proposal = proposals.get(project, proposal_id)
    if not unchecked_must_pass(project, proposal):
        return
    fitter, versions = SnapshotFitter(project), (live.required_version(project), proposal.candidate)
    base, candidate = (fitter.fit_version(version).advisor for version in versions)
    source = source_for(project, job=BudgetScope(f"must-pass-{uuid4().hex}"))
    found = source.check_must_pass(base, candidate, f"proposal {proposal_id}")
    if found.broken:
        raise CairnError(
            f"This proposal breaks {verdict_text.must_pass_tasks(found.broken)}. "
            "Amend the proposal, or unmark the task."
        )
    if found.unknown:
        raise CairnError(
            f"The agent gave no score for {verdict_text.must_pass_tasks(found.unknown)}. "
            "Fix the agent and try again."
        )
