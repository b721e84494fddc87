"""Reads proposals, and what has been decided about them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from cairn.errors import CairnError
from cairn.evolution.memory import RejectionMemory
from cairn.gate.decision import GateDecision, GateOutcome, decide
from cairn.gate.validation import Validation
from cairn.graph.edits import Edit, diff
from cairn.graph.model import Graph
from cairn.graph.sentences import describe
from cairn.store import history, proposals, versions
from cairn.store.columns import is_id
from cairn.store.database import Session
from cairn.store.history import Action, HistoryRow
from cairn.store.proposals import ProposalRow, Status
from cairn.store.versions import VersionRow
from cairn.workspace import live
from cairn.workspace.project import Project


@dataclass(frozen=True)
class Proposal:
    row: ProposalRow
    base: VersionRow
    candidate: VersionRow
    validation: Validation | None
    earlier: tuple[ProposalRow, ...] | None  # waiting under it; None if its base is out of date

    @cached_property
    def edits(self) -> list[Edit]:
        return diff(self.base.graph, self.candidate.graph)

    @cached_property
    def decision(self) -> GateDecision | None:
        """What the gate makes of its last validation."""
        if self.validation is None:
            return None
        return decision_on(self.row, self.base.graph, self.candidate.graph, self.validation)

    @property
    def is_challenge(self) -> bool:
        return self.decision is not None and self.decision.is_challenge

    @property
    def overruling(self) -> list[tuple[str, list[str]]]:
        """What a refiner's edits do to each element of a person's, and what that person wrote."""
        against = self.decision.overruled if self.decision and not self.row.writers else ()
        return [(each.sentence(self.base.graph), each.words(self.base.graph)) for each in against]

    @property
    def needs_a_reason(self) -> bool:
        """To be approved."""
        return self.row.outcome is not GateOutcome.PASSED or self.is_challenge

    @property
    def sentences(self) -> list[str]:
        return [describe(edit, self.base.graph, self.candidate.graph) for edit in self.edits]

    @property
    def is_waiting(self) -> bool:
        return self.row.status is Status.WAITING

    @property
    def is_out_of_date(self) -> bool:
        return self.is_waiting and self.earlier is None


def decision_on(
    row: ProposalRow, base: Graph, candidate: Graph, validation: Validation
) -> GateDecision:
    by_person, in_a_round = bool(row.writers), row.evolution_id is not None
    return decide(base, candidate, validation, by_person=by_person, in_a_round=in_a_round)


def get(project: Project, proposal_id: int) -> Proposal:
    with project.read() as session:
        return load(session, project, find_row(session, project, proposal_id))


def find(project: Project, status: Status | None = None) -> list[Proposal]:
    with project.read() as session:
        rows = proposals.find(session, project.id, **({"status": status} if status else {}))
        return [load(session, project, row) for row in rows]


def count_waiting(project: Project) -> int:
    with project.read() as session:
        return len(proposals.find(session, project.id, status=Status.WAITING))


def decisions(
    project: Project,
    *,
    actions: Collection[Action] = (),
    by_gate: bool | None = None,
    text: str = "",
    proposal_id: int | None = None,
    limit: int | None = None,
) -> list[HistoryRow]:
    """The history, newest first."""
    with project.read() as session:
        return history.find(
            session,
            project.id,
            actions=actions,
            by_gate=by_gate,
            text=text,
            proposal_id=proposal_id,
            limit=limit,
        )


def find_row(session: Session, project: Project, proposal_id: int) -> ProposalRow:
    if is_id(proposal_id) and (rows := proposals.find(session, project.id, id=proposal_id)):
        return rows[0]
    raise CairnError(f"The project “{project.name}” has no proposal {proposal_id}.")


def load(session: Session, project: Project, row: ProposalRow) -> Proposal:
    validation = proposals.last_validation(session, row.id)
    return Proposal(
        row=row,
        base=versions.get(session, row.base_id),
        candidate=versions.get(session, row.candidate_id),
        validation=validation.content if validation else None,
        earlier=waiting_under(session, project, row),
    )


def waiting_under(
    session: Session, project: Project, row: ProposalRow
) -> tuple[ProposalRow, ...] | None:
    """The waiting proposals that lead from the live version to this one's base, oldest first."""
    live_id = live.version_id(session, project)
    chain: list[ProposalRow] = []
    while row.base_id != live_id:
        under = proposals.find(session, project.id, candidate_id=row.base_id, status=Status.WAITING)
        if not under:
            return None
        row = under[0]
        chain.insert(0, row)
    return tuple(chain)


def memory(session: Session, project: Project, base: Graph) -> RejectionMemory:
    rows = proposals.rejections(session, project.id, lifted=False)
    return RejectionMemory(base, [row.content for row in rows])


def rejected_before(project: Project, proposal: Proposal) -> list[Edit]:
    """Those of its edits that a standing rejection holds."""
    with project.read() as session:
        remembered = memory(session, project, proposal.base.graph)
    return remembered.repeats(proposal.edits, proposal.base.graph)
