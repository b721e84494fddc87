"""Decides on proposals. Nothing but a first version goes live any other way."""

from cairn.errors import CairnError
from cairn.evolution.memory import Rejection, fingerprints_of
from cairn.records.history import Action
from cairn.records.proposals import ProposalSummary, Status
from cairn.records.versions import Version
from cairn.store import history, proposals
from cairn.store.database import Session
from cairn.store.proposals import ProposalRow
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.review import gating
from cairn.workspace.review.decisions import (
    OWN_WORK,
    decide,
    go_live,
    is_barred,
    note,
    remember_rejection,
    supersede_later,
    waiting_row,
    why_a_reason_is_needed,
)
from cairn.workspace.review.proposals import Proposal, find_row, get, with_earlier
from cairn.workspace.team.rights import ForbiddenError, Right


def approve(project: Project, proposal_id: int, reason: str = "") -> Version:
    """Makes the proposal live, and with it the waiting rounds that it builds on."""
    project.require(Right.DECIDE)
    with project.read() as session:  # before the agent is paid for any must-pass task
        _approvable_row(session, project, proposal_id, reason)
    gating.require_must_pass(project, proposal_id)
    candidate = get(project, proposal_id).candidate
    fitted = SnapshotFitter(project).fit_version(candidate)
    with project.write(Right.DECIDE) as session:
        row = _approvable_row(session, project, proposal_id, reason)
        if not go_live(session, project, row, candidate, fitted, reason.strip(), project.person):
            raise CairnError(
                "The live graph has changed since this was proposed. "
                "Bring the proposal up to date, then decide on it."
            )
    return candidate


def may_approve(project: Project, row: ProposalSummary) -> bool:
    with project.read() as session:
        return project.may(Right.DECIDE) and not is_barred(session, project, row)


def needs_a_reason(project: Project, row: ProposalSummary) -> bool:
    """To be approved."""
    with project.read() as session:
        return bool(why_a_reason_is_needed(session, project, row))


def approved_with(project: Project, row: ProposalSummary) -> list[Proposal]:
    """It and the waiting proposals under it, oldest first."""
    with project.read() as session:
        return with_earlier(session, project, row)


def waiting_for(project: Project) -> int:
    """The number of proposals that this person can approve."""
    if not project.may(Right.DECIDE):
        return 0
    with project.read() as session:
        waiting = proposals.find(session, project.id, status=Status.WAITING)
        return sum(not is_barred(session, project, row) for row in waiting)


def _approvable_row(
    session: Session, project: Project, proposal_id: int, reason: str
) -> ProposalRow:
    row = waiting_row(session, project, proposal_id)
    if is_barred(session, project, row):
        raise ForbiddenError(OWN_WORK)
    if not reason.strip() and (why := why_a_reason_is_needed(session, project, row)):
        raise CairnError(f"{why}, so approving it needs a reason.")
    return row


def reject(project: Project, proposal_id: int, reason: str) -> None:
    """Remembers the edits, and supersedes the rounds that build on them."""
    project.require(Right.DECIDE)
    if not reason.strip():
        raise CairnError("Say why you reject it. Refiners are told the reason.")
    proposal = get(project, proposal_id)
    traces = fingerprints_of(proposal.edits, proposal.base.graph)
    rejection = Rejection(
        edits=tuple(proposal.edits), traces=traces, by_gate=False, reason=reason.strip()
    )
    with project.write(Right.DECIDE) as session:
        row = waiting_row(session, project, proposal_id)
        decide(session, row, Status.REJECTED, project.person, rejection.reason)
        remember_rejection(session, row, rejection)
        supersede_later(session, row, project.person)


def lift(project: Project, proposal_id: int, reason: str = "") -> None:
    """Lets refiners propose a rejected proposal's edits again."""
    with project.write(Right.DECIDE) as session:
        row = find_row(session, project, proposal_id)
        standing = proposals.rejections(session, project.id, proposal_id=row.id, lifted=False)
        if not standing:
            raise CairnError(f"Proposal {row.id} has no rejection to lift.")
        standing[0].lifted = True
        entries = history.find(session, project.id, actions=[Action.REJECTED], proposal_id=row.id)
        subject = entries[0].subject if entries else ""  # perhaps only some of its edits
        note(session, row, Action.LIFTED, project.person, reason.strip(), subject)


def comment(project: Project, proposal_id: int, text: str) -> None:
    if not text.strip():
        raise CairnError("The comment is empty.")
    with project.write() as session:
        row = find_row(session, project, proposal_id)
        said = (Action.COMMENTED, project.person, text.strip())
        last = history.find(session, project.id, proposal_id=row.id, limit=1)
        if said not in [(e.action, e.person, e.reason) for e in last]:  # else a double click
            note(session, row, *said)
