"""Ends the running experiment, inside the transaction of whatever ends it."""

from cairn.records.experiments import ExperimentState
from cairn.records.history import Action
from cairn.store import experiments, versions
from cairn.store.columns import now
from cairn.store.database import Session, save
from cairn.store.experiments import ExperimentRow
from cairn.store.history import HistoryRow
from cairn.store.proposals import ProposalRow


def end(row: ExperimentRow, state: ExperimentState, reason: str) -> None:
    row.state, row.reason, row.ended_at = state, reason, now()


def stop(session: Session, row: ExperimentRow, person: str | None, reason: str) -> None:
    end(row, ExperimentState.STOPPED, reason)
    note(session, row, Action.STOPPED, person, reason)


def note(
    session: Session, row: ExperimentRow, action: Action, person: str | None, reason: str
) -> None:
    entry = HistoryRow(
        project_id=row.project_id,
        proposal_id=row.proposal_id,
        action=action,
        person=person,
        subject=f"Experiment {row.id}",
        reason=reason,
    )
    save(session, entry)


def after_decision(session: Session, decided: ProposalRow, person: str | None) -> None:
    """On its own proposal, or on one that this builds on."""
    if (row := experiments.running(session, decided.project_id)) is None:
        return
    tried: int | None = session.get_one(ProposalRow, row.proposal_id).candidate_id
    while tried and tried not in (row.base_id, decided.candidate_id):
        tried = versions.get(session, tried).parent_id
    if tried == decided.candidate_id:
        stop(session, row, person, f"Proposal {decided.id} was {decided.status} before a verdict.")
