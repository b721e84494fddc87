"""Reads proposals, and what has been decided about them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cairn.errors import CairnError
from cairn.evolution.memory import Rejection, RejectionMemory
from cairn.gate.decision import GateDecision, decide
from cairn.gate.validation import Validation
from cairn.graph.edits import Edit, apply, diff
from cairn.graph.model import Graph
from cairn.graph.ownership import drops_a_safeguard, overruled
from cairn.graph.rebase import rebase
from cairn.graph.sentences import describe
from cairn.records.copying import record_of
from cairn.records.history import Action, HistoryEntry
from cairn.records.proposals import ProposalSummary, Status
from cairn.records.versions import Version
from cairn.store import history, proposals, versions
from cairn.store.columns import is_id
from cairn.store.database import Session
from cairn.store.proposals import ProposalRow
from cairn.workspace.graphs import live
from cairn.workspace.project import Project

AnyProposal = ProposalRow | ProposalSummary  # for what only reads it


@dataclass(frozen=True, kw_only=True)
class Proposal(ProposalSummary):
    base: Version
    candidate: Version
    validation: Validation | None
    earlier: tuple[ProposalSummary, ...] | None  # waiting under it; None if its base is out of date
    rejections: Mapping[int, Rejection]  # those not lifted, by proposal, while this one waits

    @cached_property
    def edits(self) -> list[Edit]:
        return diff(self.base.graph, self.candidate.graph)

    @cached_property
    def decision(self) -> GateDecision | None:
        """What the gate makes of its last validation."""
        if self.validation is None:
            return None
        return decision_on(self, self.base.graph, self.candidate.graph, self.validation)

    @property
    def was_tried(self) -> bool:
        """Whether its verdict is an experiment's."""
        return self.validation is not None and not self.validation.evidence.kind.is_held_out

    @property
    def gates_reason(self) -> str:
        """Empty for one that an earlier release's gate decided by other rules."""
        decision = self.decision
        return decision.why if decision and decision.outcome is self.outcome else ""

    @property
    def edits_by_a_refiner(self) -> list[Edit]:
        return list(self.refiner_edits) if self.writers else self.edits

    @cached_property
    def is_challenge(self) -> bool:
        if self.decision:
            return self.decision.is_challenge
        return _refiner_overrules(self, self.base.graph, self.candidate.graph)

    @cached_property
    def overruling(self) -> list[tuple[str, list[str]]]:
        """What a refiner's edits do to each element of a person's, and what that person wrote."""
        base = self.base.graph
        against = overruled(base, _refiners_part(self, base, self.candidate.graph))
        return [(each.sentence(base), each.words(base)) for each in against]

    @cached_property
    def repeats(self) -> dict[int, list[Edit]]:
        """Those of its edits that a standing rejection holds, by the proposal that was rejected."""
        base = self.base.graph
        return {
            proposal_id: edits
            for proposal_id, rejection in self.rejections.items()
            if (edits := RejectionMemory(base, [rejection]).repeats(self.edits, base))
        }

    @property
    def sentences(self) -> list[str]:
        return [describe(edit, self.base.graph, self.candidate.graph) for edit in self.edits]

    @property
    def is_waiting(self) -> bool:
        return self.status is Status.WAITING

    @property
    def is_out_of_date(self) -> bool:
        return self.is_waiting and self.earlier is None


def decision_on(
    row: AnyProposal, base: Graph, candidate: Graph, validation: Validation
) -> GateDecision:
    by_person = bool(row.writers) and not _refiner_overrules(row, base, candidate)
    in_a_round = row.evolution_id is not None and validation.evidence.kind.is_held_out
    return decide(base, candidate, validation, by_person=by_person, in_a_round=in_a_round)


def _refiners_part(row: AnyProposal, base: Graph, candidate: Graph) -> Graph:
    """The base with the refiner's edits alone."""
    return apply(base, rebase(row.refiner_edits, base).edits) if row.writers else candidate


def _refiner_overrules(row: AnyProposal, base: Graph, candidate: Graph) -> bool:
    """Then it stays a challenge, whoever has amended it or joined their own edits to it."""
    part = _refiners_part(row, base, candidate)
    return bool(overruled(base, part)) or drops_a_safeguard(base, part)


def get(project: Project, proposal_id: int) -> Proposal:
    with project.read() as session:
        return load(session, project, find_row(session, project, proposal_id))


def find(project: Project, status: Status | None = None) -> list[Proposal]:
    with project.read() as session:
        rows = proposals.find(session, project.id, **({"status": status} if status else {}))
        return [load(session, project, row) for row in rows]


def replaced_by(project: Project, proposal_id: int) -> list[int]:
    with project.read() as session:
        return [row.id for row in proposals.find(session, project.id, replaced_by_id=proposal_id)]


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
) -> list[HistoryEntry]:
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


def load(session: Session, project: Project, row: AnyProposal) -> Proposal:
    validation = proposals.last_validation(session, row.id)
    waits = row.status is Status.WAITING
    earlier = waiting_under(session, project, row)
    standing = proposals.rejections(session, project.id, lifted=False) if waits else ()
    return record_of(
        Proposal,
        row,
        base=versions.get(session, row.base_id),
        candidate=versions.get(session, row.candidate_id),
        validation=validation.content if validation else None,
        earlier=None if earlier is None else tuple(record_of(ProposalSummary, e) for e in earlier),
        rejections={each.proposal_id: each.content for each in standing},
    )


def as_gated(session: Session, proposal: Proposal) -> Proposal:
    """With the verdict that its evolution gave it, whatever an experiment has found since."""
    if not proposal.was_tried:
        return proposal
    gated = replace(proposal, validation=proposals.first_validation(session, proposal.id).content)
    return replace(gated, outcome=gated.decision.outcome if gated.decision else None)


def with_earlier(session: Session, project: Project, row: AnyProposal) -> list[Proposal]:
    """All that approving it makes live, oldest first."""
    rows = (*(waiting_under(session, project, row) or ()), row)
    return [load(session, project, each) for each in rows]


def latest_form(session: Session, project: Project, row: AnyProposal) -> AnyProposal:
    """Itself, or what it has become by being amended or rebased."""
    while row.replaced_by_id:
        row = find_row(session, project, row.replaced_by_id)
    return row


def rests_on(session: Session, project: Project, row: AnyProposal) -> AnyProposal | None:
    """The waiting proposal that it builds on, in its latest form, even if both are out of date."""
    while under := proposals.find(session, project.id, candidate_id=row.base_id):
        row = under[0]
        latest = latest_form(session, project, row)
        if latest.status is not Status.SUPERSEDED:
            return latest if latest.status is Status.WAITING else None
    return None


def waiting_under(
    session: Session, project: Project, row: AnyProposal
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
