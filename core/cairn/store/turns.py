"""The turns of the proxy's conversations, and its counts of requests.

An agent waits on most of these statements, so those bypass the ORM.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json
from sqlmodel import Field, Session, SQLModel, col, select

from cairn.records.conversations import Conversation, Delivery, FoundTurn, Turn, thread_of
from cairn.records.projects import ProjectSettings
from cairn.store import runs
from cairn.store.columns import now
from cairn.store.database import Database, for_driver
from cairn.store.runs import NewRun, RunRow, ToolRow

_MOST_FOUND = 200  # by each key; many conversations open alike


class TurnRow(SQLModel, table=True):
    """A turn has a row for each of its keys."""

    __tablename__ = "turn"
    __table_args__ = (
        sa.Index("ix_turn_key", "project_id", "key", "time"),
        sa.Index("ix_turn_history", "project_id", "history", "time"),
        sa.Index("ix_turn_time", "project_id", "time"),
    )

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    thread: str = Field(primary_key=True)
    number: int = Field(primary_key=True)
    key: str = Field(primary_key=True)
    history: str
    time: float
    stamp: int  # the project's `runs_stamp`, which gives the order of writes
    is_claimed: bool
    content: str = Field(sa_type=sa.Text)


class RequestCountRow(SQLModel, table=True):
    __tablename__ = "request_count"

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    day: int = Field(primary_key=True)  # its ordinal
    delivery: str = Field(primary_key=True)
    requests: int


class Change(NamedTuple):
    conversation: Conversation
    kept_turns: int  # that are as they were last saved
    deletion_stamp: int = 0  # the project's, when those were read


class Locked(NamedTuple):
    settings: ProjectSettings
    runs_stamp: int
    deletion_stamp: int


class GrowingRun(NamedTuple):
    number: int
    score: float | None
    text_key: str | None
    is_judged: bool
    tools: list[str]


_FIND = (
    "SELECT thread, content, is_claimed, stamp, NOT EXISTS (SELECT 1 FROM turn later WHERE "
    "later.project_id = turn.project_id AND later.thread = turn.thread "
    "AND later.number > turn.number)"
    ' FROM turn WHERE project_id = ? AND "{}" = ? ORDER BY time DESC LIMIT ?'
)
_OF_THREAD = "FROM turn WHERE project_id = ? AND thread = ?"
_GROW = (
    "UPDATE run SET task = ?, steps = ?, model = ?, thread = ?, fingerprint = ?, calls = ?, "
    "errors = ?, is_advised = ?, changed_at = ? WHERE id = ?"
)
_COUNT = (
    "INSERT INTO request_count (project_id, day, delivery, requests) VALUES (?, ?, ?, ?) "
    "ON CONFLICT (project_id, day, delivery) "
    "DO UPDATE SET requests = request_count.requests + excluded.requests"
)
_COLUMNS = "project_id thread number key history time is_claimed content stamp".split()  # noqa: SIM905


def _run(session: Session, sql: str, values: Any) -> Sequence[Any]:
    """With a tuple of values, or once for each of a list of them."""
    connection = session.connection()
    result = (
        connection.exec_driver_sql(for_driver(sql, connection.dialect), values) if values else None
    )
    return result.all() if result and result.returns_rows else ()


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def access_stamp(database: Database, project: str, token_digest: str) -> object:
    """It changes with the project's settings, the token, and all that the history tells of."""
    return database.fetch(
        "SELECT id, epoch, settings, deletion_stamp, "
        "(SELECT max(id) FROM history WHERE project_id = project.id), "
        "(SELECT role FROM token WHERE digest = ? AND revoked_at IS NULL) "
        "FROM project WHERE name = ?",
        (token_digest, project),
    )


def lock(session: Session, project_id: int, epoch: str, changes_runs: bool) -> Locked | None:
    """As `projects.lock`. None after a restore."""
    change = (
        "UPDATE project SET runs_stamp = runs_stamp + ? WHERE id = ? AND epoch = ? "
        "RETURNING settings, runs_stamp, deletion_stamp"
    )
    for settings, *stamps in _run(session, change, (int(changes_runs), project_id, epoch)):
        return Locked(ProjectSettings.model_validate_json(settings), *stamps)
    return None


def find(
    database: Database, project_id: int, keys: Collection[str], histories: Collection[str]
) -> list[FoundTurn]:
    wanted = [*(("key", key) for key in keys), *(("history", each) for each in histories)]
    parts = (f"SELECT * FROM ({_FIND.format(column)}) AS part" for column, _ in wanted)
    values = [each for _, value in wanted for each in (project_id, value, _MOST_FOUND)]
    rows = database.fetch(" UNION ".join(parts), values)
    return [
        FoundTurn(thread, Turn.model_validate_json(content), bool(is_last), bool(is_claimed), stamp)
        for thread, content, is_claimed, stamp, is_last in rows
    ]


def time_of(database: Database, project_id: int, thread: str) -> float:
    """Of the last turn, or else 0."""
    query = f"SELECT time {_OF_THREAD} ORDER BY number DESC LIMIT 1"
    return max((time for (time,) in database.fetch(query, (project_id, thread))), default=0.0)


def of_thread(session: Session, project_id: int, thread: str) -> tuple[Turn, ...]:
    query = f"SELECT DISTINCT number, content {_OF_THREAD} ORDER BY number"
    return tuple(
        Turn.model_validate_json(row[1]) for row in _run(session, query, (project_id, thread))
    )


def latest(session: Session, project_id: int, most: int, since: float) -> list[Turn]:
    query = select(TurnRow.content).filter_by(project_id=project_id).where(TurnRow.time > since)
    contents = session.exec(query.order_by(col(TurnRow.time).desc()).limit(most))
    return [*map(Turn.model_validate_json, contents)]


def last_since(session: Session, project_id: int, since: float) -> dict[str, Turn]:
    """By thread, for the conversations that have gone on since then."""
    query = select(TurnRow.thread, TurnRow.content).filter_by(project_id=project_id)
    rows = dict(session.exec(query.where(TurnRow.time > since).order_by(col(TurnRow.time))).all())
    return {thread: Turn.model_validate_json(content) for thread, content in rows.items()}


def claim(session: Session, project_id: int, found: FoundTurn) -> bool:
    """False if another request was first."""
    turn = {"project_id": project_id, "thread": found.thread, "number": found.turn.number}
    free = sa.update(TurnRow).filter_by(**turn, is_claimed=False).values(is_claimed=True)
    if session.exec(free).rowcount:
        return True
    return session.exec(select(TurnRow.key).filter_by(**turn)).first() is None  # not stored yet


def save(
    session: Session, project_id: int, changes: Sequence[Change], project: Locked
) -> list[Conversation]:
    """Gives those that were saved: none that has had a later request, or been deleted, since."""
    saved, replaced, rows, stamp = [], [], [], project.runs_stamp
    ends = {
        thread: (number, time)
        for batch in runs.batches([change.conversation.thread for change in changes])
        for thread, number, time in _run(
            session,
            "SELECT thread, max(number), max(time) FROM turn "
            f"WHERE project_id = ? AND thread IN ({_marks(batch)}) GROUP BY thread",
            (project_id, *batch),
        )
    }
    for conversation, kept, deletion_stamp in changes:
        last, time = ends.get(thread := conversation.thread, (-1, 0.0))
        is_deleted = kept and last < 0 and deletion_stamp < project.deletion_stamp
        if is_deleted or time > conversation.time:
            continue
        saved.append(conversation)
        if (first := min(kept, last + 1)) <= last:
            replaced.append((project_id, thread, first))
        for turn in conversation.turns[first:]:
            rest = turn.history, turn.time, conversation.is_claimed, _content(turn), stamp
            rows += [(project_id, thread, turn.number, key, *rest) for key in turn.search_keys]
    _run(session, f"DELETE {_OF_THREAD} AND number >= ?", replaced)
    runs.insert_rows(session, "turn", _COLUMNS, rows)
    return saved


def _content(turn: Turn) -> str:
    return turn.model_dump_json(exclude_defaults=True)


def forget(session: Session, project_id: int, numbers: Sequence[int]) -> None:
    """Before these runs are deleted."""
    if not sa.inspect(session.connection()).has_table("turn"):  # a backup of an older schema
        return
    query = select(RunRow.source_id).where(col(RunRow.id).in_(numbers), col(RunRow.thread) > "")
    if threads := [thread_of(str(name)) for name in session.exec(query)]:
        theirs = sa.delete(TurnRow).filter_by(project_id=project_id)
        session.exec(theirs.where(col(TurnRow.thread).in_(threads)))


def growing_runs(session: Session, project_id: int, names: Sequence[str]) -> dict[str, GrowingRun]:
    return {
        name: GrowingRun(number, score, text_key, bool(is_judged), _tools_in(steps))
        for batch in runs.batches(names)
        for name, number, score, text_key, is_judged, steps in _run(
            session,
            "SELECT source_id, id, score, text_key, "
            "EXISTS (SELECT 1 FROM judgement WHERE run_id = run.id), steps FROM run "
            f"WHERE project_id = ? AND source_id IN ({_marks(batch)}) AND thread IS NOT NULL",
            (project_id, *batch),
        )
    }


def _tools_in(steps: str) -> list[str]:
    return [step["tool"] for step in from_json(steps) if step.get("tool")]


def grow_runs(session: Session, grown: Iterable[tuple[GrowingRun, NewRun]]) -> None:
    """Only for runs that keep their task and have no score, so that no tally changes."""
    time, rows = runs.time_writer(session)(now()), []
    for old, new in grown:
        texts = new.task, new.steps, new.model, new.thread, new.fingerprint
        rows.append((*texts, len(new.tools), new.errors, new.is_advised, time, old.number))
    _run(session, _GROW, rows)


def recount_calls(session: Session, project_id: int, changes: Counter[str]) -> None:
    """A count falls when a reply replaces another."""
    runs.count_calls(session, project_id, Counter({tool: n for tool, n in changes.items() if n}))
    if -changes:
        session.exec(sa.delete(ToolRow).filter_by(project_id=project_id, calls=0))


def add_requests(
    session: Session, project_id: int, day: date, counts: Mapping[Delivery, int]
) -> None:
    _run(session, _COUNT, [(project_id, day.toordinal(), str(k), n) for k, n in counts.items()])


def requests_since(session: Session, project_id: int, day: date) -> dict[Delivery, int]:
    query = select(RequestCountRow.delivery, sa.func.sum(RequestCountRow.requests))
    query = query.filter_by(project_id=project_id).where(RequestCountRow.day >= day.toordinal())
    rows = session.exec(query.group_by(RequestCountRow.delivery))
    return {Delivery(kind): requests for kind, requests in rows}
