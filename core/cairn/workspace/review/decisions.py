"""Writes down what a person or the gate decides, inside the caller's transaction."""

from cairn.errors import CairnError
from cairn.evolution.memory import Rejection
from cairn.gate import verdict_text
from cairn.gate.decision import GateDecision, GateOutcome
from cairn.graph.model import Graph
from cairn.records.history import Action
from cairn.records.proposals import Status
from cairn.records.versions import Version
from cairn.store import history, projects, proposals
from cairn.store.database import Session, save
from cairn.store.history import HistoryRow
from cairn.store.proposals import ProposalRow, RejectionRow, ValidationRow
from cairn.text import listed
from cairn.workspace.experiments import ending
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import Fitted
from cairn.workspace.project import Project
from cairn.workspace.review.proposals import (
    AnyProposal,
    decision_on,
    find_row,
    waiting_under,
    with_earlier,
)
from cairn.workspace.team.rights import is_same_person

OWN_WORK = "You wrote some of this, and this project needs another person to approve it."


def go_live(
    session: Session,
    project: Project,
    row: ProposalRow,
    candidate: Version,
    fitted: Fitted,
    reason: str,
    person: str | None,
) -> bool:
    """False, with nothing changed, if the proposal's base is out of date."""
    earlier = waiting_under(session, project, row)
    if earlier is None:
        return False
    combined = [find_row(session, project, i) for each in (*earlier, row) for i in each.combines]
    for other in (*earlier, *combined):
        if other.status is Status.WAITING:
            decide(session, other, Status.APPROVED, person, f"Approved with proposal {row.id}")
    decide(session, row, Status.APPROVED, person, reason)
    live.point_to(session, project, candidate, fitted, reason or row.title)
    return True


def why_a_reason_is_needed(session: Session, project: Project, row: AnyProposal) -> str:
    """To approve it and what it builds on. Empty if one click, or auto-approve, may do so."""
    chain = with_earlier(session, project, row)
    if rejected := sorted({number for each in chain for number in each.repeats}):
        return f"This repeats edits that were rejected in proposal {listed(map(str, rejected))}"
    if any(each.is_challenge for each in chain):
        return "This challenges what a person drew"
    if row.outcome is not GateOutcome.PASSED:
        return "The gate has not passed this proposal"
    if chain[-1].was_tried:  # against the live version, and so with all that it builds on
        return ""
    if unpassed := [str(p.id) for p in chain if p.outcome is not GateOutcome.PASSED]:
        return f"The gate has not passed proposal {listed(unpassed)}, on which this builds"
    return ""


def is_barred(session: Session, project: Project, row: AnyProposal) -> bool:
    """Whether approving it would approve this person's own edits, where that is not allowed."""
    if not projects.get(session, project.id).settings.second_person:
        return False
    rows = (row, *(waiting_under(session, project, row) or ()))
    return any(is_same_person(project.person, name) for each in rows for name in each.writers)


def waiting_row(session: Session, project: Project, proposal_id: int) -> ProposalRow:
    row = find_row(session, project, proposal_id)
    if row.status is not Status.WAITING:
        (entry, *_) = history.find(
            session, project.id, actions=[Action(row.status)], proposal_id=row.id
        )
        raise CairnError(
            f"Proposal {row.id} was already {row.status} by {entry.person or 'the gate'}."
        )
    return row


def decide(
    session: Session, row: ProposalRow, status: Status, person: str | None, reason: str
) -> None:
    row.status = status
    ending.after_decision(session, row, person)
    note(session, row, Action(status), person, reason)


def follow_gate(
    session: Session, row: ProposalRow, base: Graph, candidate: Graph, stored: ValidationRow
) -> GateDecision:
    """Stores a validation, of whichever kind, with what follows from it."""
    decision = decision_on(row, base, candidate, save(session, stored).content)
    row.outcome, is_worse = decision.outcome, decision.outcome is GateOutcome.REJECTED
    words = f"{verdict_text.summary(stored.content)} {decision.why}".strip()
    if decision.closes:
        decide(session, row, Status.REJECTED if is_worse else Status.SUPERSEDED, None, words)
    else:
        note(session, row, Action.DOUBTED if is_worse else Action(decision.outcome), None, words)
    return decision


def remember_rejection(session: Session, row: ProposalRow, rejection: Rejection) -> None:
    save(session, RejectionRow(project_id=row.project_id, proposal_id=row.id, content=rejection))


def supersede_later(session: Session, rejected: ProposalRow, person: str | None) -> None:
    """The rounds that build on it."""
    fallen, every = {rejected.id}, proposals.find(session, rejected.project_id)
    for older in reversed(every):  # a round may build on the form that it had before
        if older.replaced_by_id in fallen:
            fallen.add(older.id)
    for later in every:
        if later.builds_on_id in fallen:
            fallen.add(later.id)
            if later.status is Status.WAITING:
                why = f"It builds on proposal {rejected.id}, which was rejected"
                decide(session, later, Status.SUPERSEDED, person, why)


def note(
    session: Session,
    row: ProposalRow,
    action: Action,
    person: str | None,
    reason: str,
    subject: str = "",
) -> None:
    """Adds to the proposal's history. No person means the gate."""
    entry = HistoryRow(
        project_id=row.project_id,
        proposal_id=row.id,
        action=action,
        person=person,
        subject=subject or row.title,
        reason=reason,
    )
    save(session, entry)
