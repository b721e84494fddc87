"""Proposals, their validations, and the rejections that are remembered."""

from typing import Any

from sqlmodel import Field, Session, col, select

from cairn.evolution.memory import EditFingerprint, Rejection
from cairn.gate.decision import GateOutcome
from cairn.gate.validation import Validation
from cairn.graph.edits import Edit
from cairn.records.proposals import Status
from cairn.store.columns import ProjectPart, enum_field, json_field


class ProposalRow(ProjectPart, table=True):
    """Its edits are the diff of its two versions. Once decided, it is never decided again."""

    __tablename__ = "proposal"

    base_id: int = Field(foreign_key="version.id")
    candidate_id: int = Field(foreign_key="version.id", index=True)
    author: str
    title: str
    rationale: str = ""
    runs: tuple[int, ...] = json_field(tuple[int, ...], default=())
    status: Status = enum_field(Status, default=Status.WAITING)
    outcome: GateOutcome | None = enum_field(GateOutcome, default=None)  # None until it is gated
    evolution_id: int | None = Field(default=None, foreign_key="evolution.id", index=True)
    round: int | None = None
    builds_on_id: int | None = Field(default=None, foreign_key="proposal.id")
    new_traces: tuple[EditFingerprint, ...] = json_field(
        tuple[EditFingerprint, ...], default=()
    )  # less carried edits
    combines: tuple[int, ...] = json_field(tuple[int, ...], default=())  # approved along with it
    # The people whose edits it holds. Joining or rebasing proposals does not make one a writer.
    writers: tuple[str, ...] = json_field(
        tuple[str, ...], default=(), sa_column_kwargs={"server_default": "[]"}
    )
    # Where it has writers, those of its edits that came from a refiner, as the refiner made them.
    refiner_edits: tuple[Edit, ...] = json_field(
        tuple[Edit, ...], default=(), sa_column_kwargs={"server_default": "[]"}
    )
    replaced_by_id: int | None = None  # its amended or rebased form


class ValidationRow(ProjectPart, table=True):
    __tablename__ = "validation"

    proposal_id: int = Field(foreign_key="proposal.id", index=True)
    base_snapshot_id: int = Field(foreign_key="snapshot.id")
    candidate_snapshot_id: int = Field(foreign_key="snapshot.id")
    runs_stamp: int
    content: Validation = json_field(Validation)


class RejectionRow(ProjectPart, table=True):
    __tablename__ = "rejection"

    proposal_id: int = Field(foreign_key="proposal.id", unique=True)
    lifted: bool = False
    content: Rejection = json_field(Rejection)


def find(session: Session, project_id: int, **equal_to: Any) -> list[ProposalRow]:
    """Oldest first."""
    query = select(ProposalRow).filter_by(project_id=project_id, **equal_to)
    return list(session.exec(query.order_by(col(ProposalRow.id))))


def last_validation(session: Session, proposal_id: int) -> ValidationRow | None:
    query = select(ValidationRow).where(ValidationRow.proposal_id == proposal_id)
    return session.exec(query.order_by(col(ValidationRow.id).desc()).limit(1)).first()


def first_validation(session: Session, proposal_id: int) -> ValidationRow:
    query = select(ValidationRow).where(ValidationRow.proposal_id == proposal_id)
    return session.exec(query.order_by(col(ValidationRow.id)).limit(1)).one()


def rejections(session: Session, project_id: int, **equal_to: Any) -> list[RejectionRow]:
    query = select(RejectionRow).filter_by(project_id=project_id, **equal_to)
    return list(session.exec(query.order_by(col(RejectionRow.id))))
