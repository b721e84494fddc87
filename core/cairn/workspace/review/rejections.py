"""The rejection memory, as people read it and as rollbacks change it."""

from dataclasses import dataclass

from cairn.evolution.memory import Rejection, RejectionMemory, fingerprints_of
from cairn.graph.model import Graph
from cairn.graph.sentences import describe
from cairn.records.copying import record_of
from cairn.records.history import Action
from cairn.records.proposals import ProposalSummary, Status
from cairn.store import history, versions
from cairn.store import proposals as stored_proposals
from cairn.store.database import Session
from cairn.store.proposals import RejectionRow
from cairn.workspace.evolution import evolutions
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.review import proposals


@dataclass(frozen=True)
class Remembered:
    proposal: ProposalSummary
    title: str  # of what was rejected, which may be a part of the proposal
    sentences: list[str]
    person: str | None  # None is the gate
    reason: str
    is_lifted: bool
    stands: bool  # against the live graph, or against the graph that it was tried on if that waits


def rejections(project: Project) -> list[Remembered]:
    """Newest first."""
    current = live.version(project)
    found = []
    with project.read() as session:
        entries = history.find(session, project.id, actions=[Action.REJECTED])
        entry_of = {entry.proposal_id: entry for entry in entries}
        for rejection in reversed(stored_proposals.rejections(session, project.id)):
            row = proposals.find_row(session, project, rejection.proposal_id)
            before, after = (
                versions.get(session, n).graph for n in (row.base_id, row.candidate_id)
            )
            base_waits = proposals.waiting_under(session, project, row)
            graph = before if base_waits else current.graph if current else Graph()
            holds = bool(RejectionMemory(graph, [rejection.content]).rejections)
            entry = entry_of.get(row.id)
            found.append(
                Remembered(
                    proposal=record_of(ProposalSummary, row),
                    title=entry.subject if entry else row.title,
                    sentences=[describe(edit, before, after) for edit in rejection.content.edits],
                    person=entry.person
                    if entry
                    else None
                    if rejection.content.by_gate
                    else "a rollback",
                    reason=entry.reason if entry else rejection.content.reason,
                    is_lifted=rejection.lifted,
                    stands=holds and not rejection.lifted,
                )
            )
    return found


def remember_rollback(
    session: Session, project: Project, current: int | None, target: int, reason: str
) -> None:
    """What it undoes counts as rejected, or auto-approve would bring it back."""
    before, after = _lineage(session, current), _lineage(session, target)
    for row in stored_proposals.find(session, project.id, status=Status.APPROVED):
        if row.candidate_id in before ^ after:
            is_undone = row.candidate_id in before
            earlier = stored_proposals.rejections(session, project.id, proposal_id=row.id)
            for rejection in earlier:
                rejection.lifted = not is_undone
            if is_undone and not earlier:
                proposal = proposals.load(session, project, row)
                content = Rejection(
                    edits=tuple(proposal.edits),
                    traces=fingerprints_of(proposal.edits, proposal.base.graph),
                    by_gate=False,
                    reason=reason,
                )
                session.add(
                    RejectionRow(project_id=project.id, proposal_id=row.id, content=content)
                )


def _lineage(session: Session, version_id: int | None) -> set[int]:
    found = set()
    while version_id:
        found.add(version_id)
        version_id = versions.get(session, version_id).parent_id
    return found


def can_be_lifted(project: Project, row: ProposalSummary) -> bool:
    with project.read() as session:
        return bool(
            stored_proposals.rejections(session, project.id, proposal_id=row.id, lifted=False)
        )


def validations_saved(project: Project) -> int:
    return sum(row.repeats for row in evolutions.every(project))
