"""Starts, cancels and reads evolutions. A job runner picks up the ones that are running."""

from dataclasses import dataclass
from typing import Any

from cairn.errors import CairnError
from cairn.evolution.plan import Plan, Spent, with_replies
from cairn.evolution.refiners import REFINERS
from cairn.evolution.round import PastRound, rounds_to_build_on
from cairn.gate import verdict_text
from cairn.gate.decision import GateOutcome
from cairn.gate.source import Cost, Readiness
from cairn.graph.edits import apply
from cairn.graph.model import LONE_START, Graph
from cairn.graph.rebase import rebase
from cairn.models.choice import Role
from cairn.records.copying import record_of
from cairn.records.evolutions import EvolutionSummary, Progress
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.records.versions import Version
from cairn.store import agents as stored_agents
from cairn.store import drafts, evolutions, versions
from cairn.store import proposals as stored_proposals
from cairn.store.columns import is_id
from cairn.store.database import Session, save
from cairn.store.evolutions import EvolutionRow
from cairn.text import count
from cairn.workspace.evolution import agents
from cairn.workspace.evolution.evidence.sources import source_for
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import proposals
from cairn.workspace.review.proposals import Proposal
from cairn.workspace.team.models import required_model
from cairn.workspace.team.rights import Right

MAX_ROUNDS = 100
_MOST_ERRORS = 5


@dataclass(frozen=True)
class RoundBase:
    """What the next round builds on: the last passed round, and any edits carried since."""

    base: Version
    passed: Proposal | None = None
    carried: Proposal | None = None

    @property
    def top(self) -> Version:
        return self.carried.candidate if self.carried else self.base

    @property
    def graph(self) -> Graph:
        return self.top.graph

    @property
    def seed_key(self) -> str:
        """Names the runs that its rounds share. Scores that chose it are never used again."""
        return f"{self.base.number} {self.top.number}"

    @property
    def builds_on_id(self) -> int | None:
        last = self.carried or self.passed
        return last.id if last else None


@dataclass(frozen=True, kw_only=True)
class Evolution(EvolutionSummary):
    base: Version
    rounds: tuple[Proposal, ...]
    spent: Spent
    errors: dict[str, int]  # the agent's commonest

    @property
    def effect_on_test(self) -> str:
        """In words."""
        has_passed = any(each.outcome is GateOutcome.PASSED for each in self.rounds)
        if not has_passed and self.test_before == self.test_after:
            return "No round passed the gate, so before and after are the same graph."
        return verdict_text.effect_on_test(self.test_effect)

    @property
    def round_base(self) -> RoundBase:
        past = [
            PastRound(
                each.base_id,
                each.candidate_id,
                stands=each.status is Status.APPROVED
                or (each.is_waiting and each.outcome is GateOutcome.PASSED),
                may_be_carried=each.is_waiting and bool(each.decision and each.decision.carries),
            )
            for each in self.rounds
        ]
        passed, carried = (
            None if n is None else self.rounds[n] for n in rounds_to_build_on(self.base.id, past)
        )
        return RoundBase(passed.candidate if passed else self.base, passed, carried)


@dataclass(frozen=True)
class Result:
    """What has come of an evolution, after reviewers have amended, rebased or joined its rounds."""

    forms: dict[int, list[Proposal]]  # by a round's proposal id: it, and each that replaced it
    approved: list[int]  # round numbers
    awaited: list[int]  # passed, and waiting for a reviewer
    graph: Graph  # the base, with the edits of both


def result(project: Project, evolution: Evolution) -> Result:
    forms, graph = {}, evolution.base.graph
    approved: list[int] = []
    awaited: list[int] = []
    for number, first in enumerate(evolution.rounds, 1):
        chain = forms[first.id] = [first]
        while later := chain[-1].replaced_by_id:
            chain.append(proposals.get(project, later))
        last = chain[-1]
        own = {edit.element.key for edit in first.edits}
        edits = [edit for edit in last.edits if edit.element.key in own]
        is_awaited = last.is_waiting and last.outcome is GateOutcome.PASSED
        if edits and (is_awaited or last.status is Status.APPROVED):
            (awaited if is_awaited else approved).append(number)
            graph = apply(graph, rebase(edits, graph).edits)
    return Result(forms, approved, awaited, graph)


def preview(project: Project, rounds: int, plan: Plan) -> tuple[Readiness, Cost]:
    """What such an evolution could detect, and the most that it could cost; or why it cannot be."""
    if not 1 <= rounds <= MAX_ROUNDS:
        raise CairnError(f"Ask for 1 to {MAX_ROUNDS} rounds, not {rounds}.")
    source = source_for(project, plan.setup)
    if (ready := source.readiness(rounds)).lack:
        raise CairnError(ready.lack)
    if replies := rounds * REFINERS[plan.refiner].replies_a_round:
        required_model(project, Role.REFINER)
    return ready, with_replies(source.cost(rounds), plan.setup, replies)


def draft_warning(project: Project) -> str:
    """For a person whose drawing an evolution would leave out; otherwise empty."""
    with project.read() as session:
        draft = drafts.of_person(session, project.id, project.person)
        has_version = live.version_id(session, project) is not None
    if not draft or not draft.state.edits:
        return ""
    base = "the live version" if has_version else "a lone start node"
    return (
        f"Your draft has {count(len(draft.state.edits), 'unpublished edit')}. "
        f"Evolution starts from {base}, not from your draft."
    )


def start(
    project: Project,
    rounds: int,
    auto_approve: bool = False,
    plan: Plan | None = None,
    *,
    only_proposes: bool = False,
) -> EvolutionSummary:
    """From the live version or, in a project with no graph, from a lone start node."""
    setup, always = agents.setup(project), project.settings().auto_approve and not only_proposes
    plan = plan or Plan(setup=setup)
    project.require(Right.DECIDE if auto_approve and not always else Right.EDIT)
    if not plan.setup.is_within(setup):
        project.require(Right.ADMINISTER)
    ready, _ = preview(project, rounds, plan)
    if ready.shortfall:
        raise CairnError(ready.shortfall)
    auto_approve = auto_approve or always
    has_must_pass = any(task.must_pass for task in agents.tasks(project))
    if auto_approve and has_must_pass and not source_for(project, plan.setup).gathers:
        raise CairnError(
            "Replay cannot run must-pass tasks, so it may not approve by itself here. "
            "Validate with the agent, or turn auto-approve off."
        )
    live.publish_first(project, LONE_START, "A lone start node, for evolution to build on")
    base = live.required_version(project)
    with project.write() as session:
        if running := evolutions.find(session, project_id=project.id, progress=Progress.RUNNING):
            raise CairnError(
                f"Evolution {running[0].id} is still running here. Wait for it or cancel it, "
                "on the Evolution page or with `cairn evolutions resume` or `cancel`."
            )
        row = EvolutionRow(
            project_id=project.id,
            author=project.person,
            base_id=base.id,
            rounds=rounds,
            auto_approve=auto_approve,
            evidence=ready.evidence,
            plan=plan,
            note="Waiting for a worker",
        )
        how = "With auto-approve" if auto_approve else ""
        project.log(session, Action.STARTED, f"Evolution {save(session, row).id}", how)
        return summary(row)


def cancel(project: Project, evolution_id: int) -> None:
    """Finished rounds stay. The round in progress is thrown away."""
    with project.write() as session:
        row = find_row(session, project, evolution_id)
        if row.progress is not Progress.RUNNING:
            raise CairnError(f"Evolution {evolution_id} is not running any more.")
        row.progress, row.note = Progress.CANCELLED, f"Cancelled by {project.person}"
        project.log(session, Action.CANCELLED, f"Evolution {evolution_id}")


def update(project: Project, evolution_id: int, more_repeats: int = 0, **fields: Any) -> None:
    """Changes an evolution's row, unless it has ended."""
    with project.write() as session:
        row = find_row(session, project, evolution_id)
        if row.progress is Progress.RUNNING:
            row.repeats += more_repeats
            for name, value in fields.items():
                setattr(row, name, value)


def every(project: Project) -> list[EvolutionSummary]:
    """Newest first."""
    with project.read() as session:
        return [*map(summary, evolutions.find(session, project_id=project.id))]


def get(project: Project, evolution_id: int) -> Evolution:
    with project.read() as session:
        return load(session, project, evolution_id)


def summary_of(project: Project, evolution_id: int) -> EvolutionSummary:
    """Without its rounds, so it is cheap to ask often."""
    with project.read() as session:
        return summary(find_row(session, project, evolution_id))


def summary(row: EvolutionRow) -> EvolutionSummary:
    return record_of(EvolutionSummary, row, most_rounds=row.rounds)


def load(session: Session, project: Project, evolution_id: int) -> Evolution:
    row = find_row(session, project, evolution_id)
    rows = stored_proposals.find(session, project.id, evolution_id=row.id)
    rounds = [proposals.load(session, project, each) for each in rows]
    spent = stored_agents.spent(session, row.job_id)
    calls, tokens = spent.model_calls + row.replies.asked, spent.tokens + row.replies.tokens
    return record_of(
        Evolution,
        row,
        most_rounds=row.rounds,
        spent=spent.model_copy(update={"model_calls": calls, "tokens": tokens}),
        errors=stored_agents.errors(session, row.job_id, _MOST_ERRORS) if spent.failed_runs else {},
        base=versions.get(session, row.base_id),
        rounds=tuple(proposals.as_gated(session, each) for each in rounds),
    )


def find_row(session: Session, project: Project, evolution_id: int) -> EvolutionRow:
    if is_id(evolution_id) and (
        rows := evolutions.find(session, project_id=project.id, id=evolution_id)
    ):
        return rows[0]
    raise CairnError(f"The project “{project.name}” has no evolution {evolution_id}.")
