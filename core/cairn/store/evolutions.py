"""Evolutions, and the processes that can run them."""

from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from sqlmodel import Field, Session, SQLModel, col, delete, select

from cairn.evolution.plan import Plan
from cairn.evolution.refiner import Idea, Replies
from cairn.gate.evidence import Evidence
from cairn.gate.statistics import Comparison, Estimate
from cairn.records.evolutions import Progress
from cairn.store.columns import ProjectPart, enum_field, json_field, now

SILENCE_OF_THE_DEAD = timedelta(seconds=10)


class EvolutionRow(ProjectPart, table=True):
    """Each of its rounds is a proposal."""

    __tablename__ = "evolution"

    job_id: str = Field(default_factory=lambda: f"evolution-{uuid4().hex}")
    author: str
    base_id: int = Field(foreign_key="version.id")
    rounds: int
    auto_approve: bool
    evidence: Evidence = enum_field(Evidence)
    progress: Progress = enum_field(Progress, default=Progress.RUNNING, index=True)
    note: str = ""  # what it is doing, or why it ended
    repeats: int = 0
    start_score: Estimate | None = json_field(Estimate, default=None)
    test_before: Estimate | None = json_field(Estimate, default=None)
    test_after: Estimate | None = json_field(Estimate, default=None)
    test_effect: Comparison | None = json_field(Comparison, default=None)  # on outcomes
    plan: Plan = json_field(Plan, default=Plan(), sa_column_kwargs={"server_default": "{}"})
    replies: Replies = json_field(
        Replies, default=Replies(), sa_column_kwargs={"server_default": "{}"}
    )
    pending: Idea | None = json_field(Idea, default=None)  # at the gate now; kept for a resume
    stopped_because: str | None = None  # why it ended before its last round


class WorkerRow(SQLModel, table=True):
    __tablename__ = "worker"

    executor_id: str = Field(primary_key=True)
    queue: str
    seen_at: datetime


def find(session: Session, **equal_to: Any) -> list[EvolutionRow]:
    """Newest first."""
    query = select(EvolutionRow).filter_by(**equal_to).order_by(col(EvolutionRow.id).desc())
    return list(session.exec(query))


def beat(session: Session, executor_id: str, queue: str) -> None:
    session.merge(WorkerRow(executor_id=executor_id, queue=queue, seen_at=now()))


def retire(session: Session, executor_id: str) -> None:
    """Also clears away the workers that died long ago."""
    long_dead = col(WorkerRow.seen_at) < now() - timedelta(days=1)
    session.exec(delete(WorkerRow).where((col(WorkerRow.executor_id) == executor_id) | long_dead))


def living_workers(session: Session) -> list[WorkerRow]:
    query = select(WorkerRow).where(WorkerRow.seen_at > now() - SILENCE_OF_THE_DEAD)
    return list(session.exec(query))
