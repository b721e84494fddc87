"""Puts proposals to the gate."""

from dataclasses import dataclass
from uuid import uuid4

from cairn.agents.agent import Task
from cairn.errors import CairnError
from cairn.evolution import reading
from cairn.evolution.memory import Rejection, traces_of
from cairn.evolution.plan import Cost, runs_of_the_gate
from cairn.evolution.round import GateOutcome, judge
from cairn.evolution.validation import Evidence, Validation, Validator
from cairn.graph.edits import diff
from cairn.runs.model import Split
from cairn.store import projects
from cairn.store import proposals as stored_proposals
from cairn.store.database import Session, save
from cairn.store.history import Action
from cairn.store.proposals import ProposalRow, RejectionRow, Status, ValidationRow
from cairn.store.versions import VersionRow
from cairn.workspace import agents, decisions, live, proposals
from cairn.workspace.agent_runs import AgentRuns
from cairn.workspace.fitting import Bench, Fitted
from cairn.workspace.project import Project
from cairn.workspace.proposals import Proposal
from cairn.workspace.readiness import readiness
from cairn.workspace.rights import Right


@dataclass(frozen=True)
class PendingValidation:
    """A validation that is done but not yet stored."""

    base: Fitted
    candidate: Fitted
    validation: Validation
    outcome: GateOutcome

    @classmethod
    def of(cls, validator: Validator, base: Fitted, candidate: Fitted) -> "PendingValidation":
        validation = validator.validate(base.advisor, candidate.advisor)
        outcome = judge(base.advisor.graph, candidate.advisor.graph, validation, validator.margin)
        return cls(base, candidate, validation, outcome)

    def store(
        self, session: Session, row: ProposalRow, base: VersionRow, candidate: VersionRow
    ) -> ValidationRow:
        """Replay never rejects a person's edit, which may add the very step that agents skip."""
        row.outcome = self.outcome
        projects.get(session, row.project_id).validation_uses += 1
        words = f"{reading.headline(self.validation)} {reading.figures(self.validation)}"
        if self.outcome is not GateOutcome.REJECTED:
            decisions.note(session, row, Action(self.outcome), None, words)
        elif row.evolution_id is None and self.validation.evidence is Evidence.REPLAY:
            decisions.note(session, row, Action.DOUBTED, None, words)
        else:
            decisions.decide(session, row, Status.REJECTED, None, words)
            if row.evolution_id is None:  # a round remembers its own, less any carried edits
                edits = tuple(diff(base.graph, candidate.graph))
                content = Rejection(edits=edits, traces=traces_of(edits, base.graph), by_gate=True)
                save(
                    session,
                    RejectionRow(project_id=row.project_id, proposal_id=row.id, content=content),
                )
        stored = ValidationRow(
            project_id=row.project_id,
            proposal_id=row.id,
            base_snapshot_id=self.base.stored(session, base),
            candidate_snapshot_id=self.candidate.stored(session, candidate),
            runs_stamp=self.base.runs_stamp,
            content=self.validation,
        )
        return save(session, stored)


def cost(project: Project) -> Cost:
    """The most that gating one proposal can cost."""
    if not (setup := agents.setup(project)).agent:
        return Cost(runs=0, model_calls=0)
    tasks = agents.tasks(project)
    most = runs_of_the_gate(agents.by_split(tasks), sum(task.must_pass for task in tasks))
    return Cost.within(setup, most, agents.most_calls_a_run(project, setup))


def is_free(project: Project) -> bool:
    """Whether the gate can be asked now, and would run no real agent and call no model."""
    return not readiness(project).lack and cost(project).model_calls == 0


def validate(project: Project, proposal_id: int) -> None:
    """Gates a proposal that was made outside an evolution, with the agent if there is one."""
    project.require(Right.EDIT)
    if lack := readiness(project).lack:
        raise CairnError(lack.replace("Evolution needs", "The gate needs"))
    proposal = proposals.get(project, proposal_id)
    if proposal.row.evolution_id is not None:
        raise CairnError(f"Proposal {proposal_id} was validated by its evolution.")
    with project.read() as session:
        decisions.waiting_row(session, project, proposal_id)
    bench = Bench(project)
    base, candidate = bench.fit_version(proposal.base), bench.fit_version(proposal.candidate)
    validator: Validator = bench.replay(Split.VALIDATION)
    if (setup := agents.setup(project)).agent:
        with project.read() as session:
            last = stored_proposals.last_validation(session, proposal_id)
        # Asking again continues one that was interrupted, and starts afresh after a finished one.
        agent_runs = AgentRuns(project, setup, f"proposal-{proposal_id}-{last.id if last else 0}")
        validator = agent_runs.validator(Split.VALIDATION, f"proposal {proposal_id}")
    gated = PendingValidation.of(validator, base, candidate)
    with project.write() as session:
        row = decisions.waiting_row(session, project, proposal_id)
        gated.store(session, row, proposal.base, proposal.candidate)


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
    if not (unchecked := unchecked_must_pass(project, proposal)):
        return
    if not (setup := agents.setup(project)).agent:
        raise CairnError("Must-pass tasks need an agent to run them. Choose one, or unmark them.")
    bench, agent_runs = Bench(project), AgentRuns(project, setup, f"must-pass-{uuid4().hex}")
    agent_runs.tasks = unchecked
    sides = (
        bench.fit_version(v).advisor for v in (live.required_version(project), proposal.candidate)
    )
    found = agent_runs.validator(Split.VALIDATION, f"proposal {proposal_id}").check_must_pass(
        *sides
    )
    if found.broken:
        raise CairnError(
            f"This proposal breaks {reading.must_pass_tasks(found.broken)}. "
            "Amend the proposal, or unmark the task."
        )
    if found.unknown:
        raise CairnError(
            f"The agent gave no score for {reading.must_pass_tasks(found.unknown)}. "
            "Mend the agent and try again."
        )
