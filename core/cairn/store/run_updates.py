"""Finds the stored runs that new ones may repeat, and writes over them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import UTC
from typing import Literal, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json
from sqlmodel import Session, col, select

from cairn.runs.splits import Place
from cairn.runs.task_keys import TaskKeys
from cairn.store import judgements, runs, tally
from cairn.store.runs import COLUMNS, GIVEN_SCORE, NewRun, RunRow, ToolRow

Lookup = Literal["source_id", "identity", "source", "fingerprint", "task_key"]


class StoredRun(NamedTuple):
    number: int
    run: NewRun  # with its task's key and split as they are stored, and no tools


def find(
    session: Session, project_id: int, by: Lookup, values: Collection[str]
) -> Iterator[StoredRun]:
    """By their task, only those that release 0.1 stored with no id."""
    table = sa.inspect(RunRow, raiseerr=True).local_table.c
    special = {"steps": sa.type_coerce(table.steps, sa.Text), "score": GIVEN_SCORE}
    texts = (special.get(name, table[name]) for name in COLUMNS)
    query = sa.select(table.id, table.task_key, table.text_key, table.time, table.split, *texts)
    if by == "task_key":  # not as two IS NULL, which SQLite would take for the better indexes
        query = query.where(sa.func.coalesce(table.source, table.source_id).is_(None))
    for batch in runs.batches(sorted(values)):
        found = query.where(table.project_id == project_id, table[by].in_(runs.listed(batch)))
        for number, key, text_key, time, split, *columns in session.connection().execute(found):
            time = time and time.replace(tzinfo=time.tzinfo or UTC)
            run = NewRun._make([*columns, time, split, [], TaskKeys(key, text_key)])
            yield StoredRun(number, run)


def numbers_from(session: Session, project_id: int, first: str, last: str) -> list[int]:
    """Of the runs whose source lies between these two, the first of which is left out."""
    query = select(RunRow.id).filter_by(project_id=project_id)
    return list(session.exec(query.where(col(RunRow.source) > first, col(RunRow.source) < last)))


def has_unknown_sources(session: Session, project_id: int) -> bool:
    query = select(RunRow.id).filter_by(project_id=project_id, source=None)
    return session.exec(query.limit(1)).first() is not None


def nameless_of_unknown_source(session: Session, project_id: int, limit: int) -> list[StoredRun]:
    query = select(RunRow.fingerprint).filter_by(project_id=project_id, source=None, source_id=None)
    return [*find(session, project_id, "fingerprint", session.exec(query.limit(limit)).all())]


def has_nameless(session: Session, project_id: int) -> bool:
    query = select(RunRow.id).filter_by(project_id=project_id).where(col(RunRow.identity) > "")
    return session.exec(query.limit(1)).first() is not None


def update(
    session: Session,
    project_id: int,
    changes: Sequence[tuple[StoredRun, NewRun]],
    places: Mapping[TaskKeys, Place],
) -> None:
    """The runs keep their numbers. Those with a place move there."""
    calls: Counter[str] = Counter()
    rows = []
    rewritten = [
        old.number for old, new in changes if (old.run.task, old.run.steps) != (new.task, new.steps)
    ]
    judgements.forget(session, project_id, rewritten)
    labels = judgements.labels(session, [old.number for old, _ in changes])
    for (number, old), new in changes:
        if new.steps != old.steps:
            calls.update(_tools(new))
            calls.subtract(_tools(old))
        row = dict(zip(COLUMNS, new, strict=False)) | {"time": new.time, "calls": len(_tools(new))}
        row["model_labelled"] = is_labelled = new.score is None and number in labels
        row["score"] = labels[number] if is_labelled else new.score
        rows.append(row | {"number": number, "is_advised": new.is_advised})
    runs.count_calls(session, project_id, calls)
    session.exec(sa.delete(ToolRow).filter_by(project_id=project_id, calls=0))
    moves = [
        {"number": old.number, **dict(zip(("task_key", "split"), places[keys], strict=True))}
        | {"text_key": keys.text_key if keys.is_by_text else None}
        for old, new in changes
        if (keys := new.task_keys) != old.run.task_keys
    ]
    change = sa.update(RunRow).where(col(RunRow.id) == sa.bindparam("number"))
    numbers, keys_after = [old.number for old, _ in changes], [p.key for p in places.values()]
    with tally.changing(session, project_id, numbers, keys_after):
        session.connection().execute(
            change.values(steps=sa.bindparam("steps", type_=sa.Text)), rows
        )
        if moves:
            session.connection().execute(change, moves)


def _tools(run: NewRun) -> list[str]:
    return [step["tool"] for step in from_json(run.steps) if step.get("tool")]
