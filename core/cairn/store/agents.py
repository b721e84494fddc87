"""A project's agent, its tasks, its attempts at them, and comparisons."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlmodel import Field, Session, SQLModel, col, func, select

from cairn.agents.agent import Attempt, Task
from cairn.evolution.plan import AgentSettings, Spent
from cairn.gate.variants import ComparisonPlan, VariantResult
from cairn.store.columns import ProjectPart, json_field


class SetupRow(SQLModel, table=True):
    __tablename__ = "agent_setup"

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    content: AgentSettings = json_field(AgentSettings)


class AgentTaskRow(ProjectPart, table=True):
    __tablename__ = "agent_task"
    __table_args__ = (sa.UniqueConstraint("project_id", "key"),)

    key: str
    content: Task = json_field(Task)


class AttemptRow(ProjectPart, table=True):
    """Reused only within its scope, which is one piece of work: the agent may change after it."""

    __tablename__ = "attempt"
    __table_args__ = (sa.UniqueConstraint("scope", "key"),)

    scope: str
    key: str
    error: str
    model_calls: int
    tokens: int
    content: Attempt = json_field(Attempt)


class ComparisonRow(ProjectPart, table=True):
    __tablename__ = "comparison"

    author: str
    contest: ComparisonPlan = json_field(ComparisonPlan)
    standings: tuple[VariantResult, ...] | None = json_field(
        tuple[VariantResult, ...], default=None
    )


def setup(session: Session, project_id: int) -> AgentSettings:
    row = session.get(SetupRow, project_id)
    return row.content if row else AgentSettings()


def set_up(session: Session, project_id: int, content: AgentSettings) -> None:
    session.merge(SetupRow(project_id=project_id, content=content))


def tasks(session: Session, project_id: int) -> list[AgentTaskRow]:
    query = select(AgentTaskRow).where(AgentTaskRow.project_id == project_id)
    return list(session.exec(query.order_by(col(AgentTaskRow.id))))


def attempts(session: Session, scope: str, keys: Collection[str] | None = None) -> list[AttemptRow]:
    query = select(AttemptRow).where(AttemptRow.scope == scope)
    return list(session.exec(query if keys is None else query.where(col(AttemptRow.key).in_(keys))))


def spent(session: Session, scope: str) -> Spent:
    query = sa.select(
        func.count(),
        func.count().filter(col(AttemptRow.error) != ""),
        func.coalesce(func.sum(AttemptRow.model_calls), 0),
        func.coalesce(func.sum(AttemptRow.tokens), 0),
    ).where(col(AttemptRow.scope) == scope)
    runs, failed, calls, tokens = session.connection().execute(query).one()
    return Spent(runs=runs, failed_runs=failed, model_calls=calls, tokens=tokens)


def errors(session: Session, scope: str, limit: int) -> dict[str, int]:
    """Commonest first."""
    query = select(AttemptRow.error, func.count()).where(
        AttemptRow.scope == scope, AttemptRow.error != ""
    )
    query = query.group_by(col(AttemptRow.error)).order_by(func.count().desc()).limit(limit)
    return dict(session.exec(query).all())


def comparisons(session: Session, project_id: int) -> list[ComparisonRow]:
    """Newest first."""
    query = select(ComparisonRow).where(ComparisonRow.project_id == project_id)
    return list(session.exec(query.order_by(col(ComparisonRow.id).desc())))
