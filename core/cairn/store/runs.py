"""Runs, and the tools seen."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json
from sqlmodel import Field, Session, SQLModel, col, select

from cairn.runs.model import Run, Split, Step
from cairn.runs.splits import Place
from cairn.runs.task_keys import TaskKeys
from cairn.store.columns import ProjectPart, enum_field, is_id, json_field, now
from cairn.store.versions import SnapshotRow, VersionRow

_BATCH = 500
_CACHE_KILOBYTES = 24_000
_LOG_PAGES = 16_000
_STEPS = TypeAdapter(tuple[Step, ...])
_FALSE = {"server_default": sa.false()}
Item = TypeVar("Item")


class TaskRow(SQLModel, table=True):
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
        sa.Index("ix_run_task", "project_id", "task_key", "score"),
        sa.Index("ix_run_name", "project_id", "source_id"),
        sa.Index("ix_run_source", "project_id", "source"),
        sa.Index("ix_run_identity", "project_id", "identity"),
        sa.Index(  # Home counts from it alone, and reads no run
            "ix_run_outcome",
            *("project_id", "is_trial", "version_id", "id"),
            *("score", "model_labelled", "is_advised"),
        ),
        {"sqlite_autoincrement": True},  # proposals cite runs by id, so none is used twice
    )

    fingerprint: str
    task_key: str
    text_key: str | None = None  # if only its text names its task, which a later id may claim
    split: Split = enum_field(Split)
    source_id: str | None = None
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
    source: str | None = None  # its file and its place there; None if release 0.1 stored it
    identity: str | None = None  # in place of an id: a hash of the dropped one, or of its content
    logged_score: float | None = None  # as its log gave it, whatever it was corrected to
    is_trial: bool = Field(default=False, sa_column_kwargs=_FALSE)  # made by an evolution
    is_advised: bool = Field(default=False, sa_column_kwargs=_FALSE)
    model_labelled: bool = Field(default=False, sa_column_kwargs=_FALSE)  # the judge gave its score
    changed_at: datetime | None = None  # when its steps last did


GIVEN_SCORE = sa.case((col(RunRow.model_labelled), None), else_=col(RunRow.score))


class TallyRow(SQLModel, table=True):
    """Whatever changes runs must go through `tally`, which keeps these."""

    __tablename__ = "tally"

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    split: Split = enum_field(Split, primary_key=True)
    success_mark: float
    runs: int = 0
    tasks: int = 0
    scored: int = 0
    successes: int = 0
    replayable: int = 0


class NewRun(NamedTuple):
    """A run as its columns, made before the write begins."""

    fingerprint: str
    source_id: str | None
    thread: str | None
    task_id: str | None
    task_type: str | None
    score: float | None
    model: str | None
    version_id: int | None
    snapshot_id: int | None
    errors: int
    task: str
    steps: str
    last_advice: str
    source: str | None
    identity: str | None
    logged_score: float | None
    time: datetime | None
    split: Split | None  # if the run names one
    tools: list[str]
    task_keys: TaskKeys

    @classmethod
    def of(cls, run: Run, thread: str | None = None, source: str | None = "") -> "NewRun":
        steps = _STEPS.dump_json(run.steps, exclude_defaults=True)
        known_by = [run.task_id, run.task, run.id or [run.score, run.time, run.model]]
        tools = [step.tool for step in run.steps if step.tool]
        return cls(
            hashlib.blake2b(to_json(known_by) + steps, digest_size=16).hexdigest(),
            run.id and _storable(run.id),
            thread,
            run.task_id and _storable(run.task_id),
            run.task_type and _storable(run.task_type),
            run.given_score,
            run.model and _storable(run.model),
            run.version_id,
            run.snapshot_id,
            len([step for step in run.steps if not step.ok and step.tool]),
            _storable(run.task),
            steps.decode(),
            _storable(run.last_advice),
            source,
            None,
            run.given_score,
            run.time,
            run.split,
            tools,
            run.task_keys,
        )

    @property
    def is_advised(self) -> bool:
        steps = from_json(self.steps) if '"advice":"' in self.steps else ()
        return bool(self.last_advice) or any(step.get("advice") for step in steps)

    def as_run(self) -> Run:
        fields = {name: getattr(self, name) for name in (*_SAME_NAMED, "task", "last_advice")}
        steps = _STEPS.validate_json(self.steps)
        return Run(id=self.source_id, steps=steps, stored_task_key=self.task_keys.key, **fields)


COLUMNS = NewRun._fields[:-4]  # those that are stored as they are


def key_of_name(run_id: str) -> str:
    return hashlib.blake2b(run_id.encode(), digest_size=16).hexdigest()


def identity_of(run: NewRun) -> str:
    """Of all but its outcome, which a later export may add."""
    about = to_json([run.task_id, run.task, run.time and run.time.timestamp(), run.model])
    return hashlib.blake2b(about + run.steps.encode(), digest_size=16).hexdigest()


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd")  # PostgreSQL's text cannot hold it


_SAME_NAMED = ("task_id", "task_type", "score", "time", "model", "version_id", "snapshot_id")
_RUN_FIELDS = (*_SAME_NAMED, "split", "task", "steps", "last_advice", "model_labelled")


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    """Few enough for one `IN`."""
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def listed(keys: Collection[str]) -> sa.BindParameter[Any]:
    """For `IN`. Given a plain list, SQLAlchemy inspects every item."""
    return sa.bindparam(None, sorted(keys), expanding=True)


def expect_many(session: Session) -> None:
    """Keys are hashes, so inserts touch index pages at random. SQLite should not write those out
    at every 2 MB of cache and 4 MB of log, as it does by default."""
    connection = session.connection()
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        connection.exec_driver_sql(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")


def insert(
    session: Session, project_id: int, new: Sequence[NewRun], places: Mapping[TaskKeys, Place]
) -> None:
    stored_time = time_writer(session)
    created_at = stored_time(now())
    derived = ("time", "task_key", "split", "text_key", "calls", "is_advised")
    insert_rows(
        session,
        "run",
        (*COLUMNS, *derived, "project_id", "created_at"),
        [
            (
                *run[:-4],
                run.time and stored_time(run.time),
                *map(str, places[run.task_keys]),
                run.task_keys.text_key if run.task_keys.is_by_text else None,
                len(run.tools),
                run.is_advised,
                project_id,
                created_at,
            )
            for run in new
        ],
    )
    count_calls(session, project_id, Counter(chain.from_iterable(run.tools for run in new)))


def mark_as_trials(session: Session, project_id: int, source_ids: Sequence[str]) -> None:
    for batch in batches(source_ids):
        named = sa.update(RunRow).where(col(RunRow.source_id).in_(batch))
        session.exec(named.filter_by(project_id=project_id).values(is_trial=True))


def time_writer(session: Session) -> Callable[[datetime], object]:
    dialect = session.connection().dialect
    kind = SQLModel.metadata.tables["run"].c.time.type.dialect_impl(dialect)
    return kind.bind_processor(dialect) or (lambda time: time)


def insert_rows(
    session: Session, table: str, columns: Sequence[str], rows: Sequence[tuple[object, ...]]
) -> None:
    """Straight to the driver: SQLAlchemy's work on each value costs more than the insert."""
    connection = session.connection()
    names = ", ".join(f'"{name}"' for name in columns)
    marks = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(columns))
    if rows:
        connection.exec_driver_sql(f"INSERT INTO {table} ({names}) VALUES ({marks})", list(rows))


def count_calls(session: Session, project_id: int, tools: Counter[str]) -> None:
    change = sa.text(
        "INSERT INTO tool (project_id, name, calls) VALUES (:project, :name, :calls) "
        "ON CONFLICT (project_id, name) DO UPDATE SET calls = tool.calls + excluded.calls"
    )
    rows = [{"project": project_id, "name": _storable(t), "calls": n} for t, n in tools.items()]
    if rows:
        session.connection().execute(change, rows)


def can_cite(
    session: Session, project_id: int, version_id: int | None, snapshot_id: int | None
) -> bool:
    """Whether those of the ids that are given are the project's own."""
    return all(
        is_id(row_id)
        and session.exec(select(table.project_id).where(table.id == row_id)).first() == project_id
        for table, row_id in ((VersionRow, version_id), (SnapshotRow, snapshot_id))
        if row_id is not None
    )


def rows_named(session: Session, project_id: int, source_ids: Collection[str]) -> list[RunRow]:
    query = select(RunRow).where(RunRow.project_id == project_id)
    return list(session.exec(query.where(col(RunRow.source_id).in_(source_ids))))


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
    columns.append(col(RunRow.task_key).label("stored_task_key"))
    query = sa.select(col(RunRow.id).label("number"), col(RunRow.source_id).label("id"), *columns)
    query = query.where(col(RunRow.project_id) == project_id, *conditions).order_by(col(RunRow.id))
    for row in session.connection().execute(query).mappings():
        yield Run.model_validate(dict(row))
