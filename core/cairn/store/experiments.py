"""Experiments and control groups."""

from datetime import datetime
from typing import Any
from uuid import uuid4

from sqlmodel import Field, Session, col, select

from cairn.gate.evidence import Evidence
from cairn.gate.statistics import Comparison
from cairn.guidance.assignment import Draw
from cairn.records.experiments import ExperimentState
from cairn.store.columns import ProjectPart, enum_field, json_field


class Randomization(ProjectPart):
    salt: str = Field(default_factory=lambda: uuid4().hex)
    shares: tuple[float, ...] = json_field(tuple[float, ...])  # all that it has had, in order
    usual_score: float
    wait_hours: float
    ended_at: datetime | None = None

    @property
    def share(self) -> float:
        return self.shares[-1]

    @property
    def draw(self) -> Draw:
        return Draw(salt=self.salt, share=self.share)


class ExperimentRow(Randomization, table=True):
    """A project has at most one that is running. Once ended, it never runs again."""

    __tablename__ = "experiment"

    proposal_id: int = Field(foreign_key="proposal.id")
    base_id: int = Field(foreign_key="version.id")  # the live one
    snapshot_id: int = Field(foreign_key="snapshot.id")  # the candidate's
    author: str
    evidence: Evidence = enum_field(Evidence, default=Evidence.PRODUCTION)
    max_runs: int
    until: datetime
    is_full: bool = False
    state: ExperimentState = enum_field(ExperimentState, default=ExperimentState.RUNNING)
    reason: str = ""
    result: Comparison | None = json_field(Comparison, default=None)


class ControlGroupRow(Randomization, table=True):
    __tablename__ = "control_group"


def find(session: Session, **equal_to: Any) -> list[ExperimentRow]:
    """Newest first."""
    query = select(ExperimentRow).filter_by(**equal_to).order_by(col(ExperimentRow.id).desc())
    return list(session.exec(query))


def running(session: Session, project_id: int) -> ExperimentRow | None:
    return next(iter(find(session, project_id=project_id, state=ExperimentState.RUNNING)), None)


def control_group(session: Session, project_id: int, **equal_to: Any) -> ControlGroupRow | None:
    """The one that is on, unless another is asked for."""
    wanted = equal_to or {"ended_at": None}
    return session.exec(select(ControlGroupRow).filter_by(project_id=project_id, **wanted)).first()
