"""Runs, the split of each task, and the tools seen."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlmodel import Field, Session, SQLModel, col, func, select

from cairn.runs.model import Run, Split, Step
from cairn.store.columns import ProjectPart, enum_field, json_field, now
from cairn.store.versions import SnapshotRow, VersionRow


class TaskRow(SQLModel, table=True):
    """A task keeps its split for good."""

    __tablename__ = "task"

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    key: str = Field(primary_key=True)
    split: Split = enum_field(Split)


class ToolRow(SQLModel, table=True):
    __tablename__ = "tool"

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    name: str = Field(primary_key=True)
    calls: int = 0


class RunRow(ProjectPart, table=True):
    __tablename__ = "run"
    __table_args__ = (
        sa.UniqueConstraint("project_id", "fingerprint"),
        {"sqlite_autoincrement": True},  # proposals cite runs by id, so none is used twice
    )

    fingerprint: str
    task_key: str
    split: Split = enum_field(Split)
    source_id: str | None = Field(default=None, index=True)
    thread: str | None = Field(default=None, index=True)  # if it can grow: its conversation's key
    task_id: str | None = None
    task_type: str | None = None
    score: float | None = None
    time: datetime | None = None
    model: str | None = None
    version_id: int | None = Field(default=None, foreign_key="version.id")
    snapshot_id: int | None = Field(default=None, foreign_key="snapshot.id")
    calls: int = 0
    errors: int = 0
    task: str = ""
    steps: tuple[Step, ...] = json_field(tuple[Step, ...])
    last_advice: str = Field(default="", sa_column_kwargs={"server_default": ""})


@dataclass(frozen=True)
class SplitCounts:
    runs: int = 0
    tasks: int = 0
    scored: int = 0
    successes: int = 0


_SAME_NAMED = ("task_id", "task_type", "score", "time", "model", "version_id", "snapshot_id")
_RUN_FIELDS = (*_SAME_NAMED, "split", "task", "steps", "last_advice")


def insert(
    session: Session,
    project_id: int,
    runs: dict[str, Run],
    splits: dict[str, Split],
    threads: Mapping[str | None, str],
) -> None:
    """Runs by fingerprint, the splits of their tasks by key, and any threads by run id."""
    rows, created_at = [], now()
    tools: Counter[str] = Counter()
    for fingerprint, run in runs.items():
        calls, task_key = run.calls, run.task_key
        tools.update(str(call.tool) for call in calls)
        rows.append(
            {name: getattr(run, name) for name in _RUN_FIELDS}
            | {
                "project_id": project_id,
                "created_at": created_at,
                "fingerprint": fingerprint,
                "task_key": task_key,
                "split": splits[task_key],
                "source_id": run.id,
                "thread": threads.get(run.id),
                "calls": len(calls),
                "errors": sum(not call.ok for call in calls),
            }
        )
    if rows:
        session.connection().execute(sa.insert(RunRow), rows)
    count_calls(session, project_id, tools)


def count_calls(session: Session, project_id: int, tools: Counter[str]) -> None:
    for name, number in tools.items():
        tool = session.get(ToolRow, (project_id, name)) or ToolRow(project_id=project_id, name=name)
        tool.calls += number
        session.add(tool)


def insert_tasks(session: Session, project_id: int, splits: dict[str, Split]) -> None:
    if rows := [{"project_id": project_id, "key": k, "split": s} for k, s in splits.items()]:
        session.connection().execute(sa.insert(TaskRow), rows)


def can_cite(
    session: Session, project_id: int, version_id: int | None, snapshot_id: int | None
) -> bool:
    """Whether those of the ids that are given are the project's own."""
    return all(
        0 < row_id < 2**31
        and session.exec(select(table.project_id).where(table.id == row_id)).first() == project_id
        for table, row_id in ((VersionRow, version_id), (SnapshotRow, snapshot_id))
        if row_id is not None
    )


def rows_named(session: Session, project_id: int, source_ids: Collection[str]) -> list[RunRow]:
    query = select(RunRow).where(RunRow.project_id == project_id)
    return list(session.exec(query.where(col(RunRow.source_id).in_(source_ids))))


def of_thread(session: Session, project_id: int, thread: str) -> list[Run]:
    """Newest first."""
    query = select(RunRow.id).where(RunRow.thread == thread).order_by(col(RunRow.id).desc())
    return by_numbers(session, project_id, session.exec(query.limit(100)).all())[::-1]


def known_fingerprints(session: Session, project_id: int, among: Collection[str]) -> set[str]:
    query = select(RunRow.fingerprint).where(RunRow.project_id == project_id)
    return set(session.exec(query.where(col(RunRow.fingerprint).in_(among))))


def splits_of(session: Session, project_id: int, keys: Collection[str]) -> dict[str, Split]:
    query = select(TaskRow.key, col(TaskRow.split)).where(TaskRow.project_id == project_id)
    return dict(session.exec(query.where(col(TaskRow.key).in_(keys))).all())


def tasks_by_split(session: Session, project_id: int) -> Counter[Split]:
    query = select(col(TaskRow.split), func.count()).where(TaskRow.project_id == project_id)
    return Counter(dict(session.exec(query.group_by(col(TaskRow.split))).all()))


def counts(session: Session, project_id: int, success_mark: float) -> dict[Split, SplitCounts]:
    query = sa.select(
        col(RunRow.split),
        func.count(),
        func.count(col(RunRow.task_key).distinct()),
        func.count(col(RunRow.score)),
        func.count().filter(col(RunRow.score) >= success_mark),
    ).where(col(RunRow.project_id) == project_id)
    rows = session.connection().execute(query.group_by(col(RunRow.split)))
    return dict.fromkeys(Split, SplitCounts()) | {row[0]: SplitCounts(*row[1:]) for row in rows}


def replayable_tasks(session: Session, project_id: int, success_mark: float) -> Counter[Split]:
    """Tasks with a scored run that succeeded or has a failed call."""
    score = col(RunRow.score)
    query = select(col(RunRow.split), func.count(col(RunRow.task_key).distinct())).where(
        RunRow.project_id == project_id,
        (score >= success_mark) | (score.is_not(None) & (col(RunRow.errors) > 0)),
    )
    return Counter(dict(session.exec(query.group_by(col(RunRow.split))).all()))


def tools(session: Session, project_id: int) -> dict[str, int]:
    """Calls by tool, commonest first."""
    query = select(ToolRow.name, ToolRow.calls).where(ToolRow.project_id == project_id)
    return dict(session.exec(query.order_by(col(ToolRow.calls).desc(), col(ToolRow.name))).all())


def of_split(session: Session, project_id: int, split: Split) -> list[Run]:
    return list(read(session, project_id, RunRow.split == split))


def by_numbers(session: Session, project_id: int, numbers: Sequence[int]) -> list[Run]:
    return list(read(session, project_id, col(RunRow.id).in_(numbers)))


def page(session: Session, project_id: int, offset: int, limit: int) -> list[Run]:
    query = select(RunRow.id).where(RunRow.project_id == project_id).order_by(col(RunRow.id))
    return by_numbers(session, project_id, session.exec(query.offset(offset).limit(limit)).all())


def read(session: Session, project_id: int, *conditions: Any) -> Iterator[Run]:
    """In the order in which they were stored."""
    columns = [getattr(RunRow, name) for name in _RUN_FIELDS]
    query = sa.select(col(RunRow.id).label("number"), col(RunRow.source_id).label("id"), *columns)
    query = query.where(col(RunRow.project_id) == project_id, *conditions).order_by(col(RunRow.id))
    for row in session.connection().execute(query).mappings():
        yield Run.model_validate(dict(row))
