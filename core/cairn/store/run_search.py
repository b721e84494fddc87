"""Finds some runs among very many."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, select

from cairn.runs.model import Run, Split, Step
from cairn.store import runs, tally
from cairn.store.runs import RunRow
from cairn.values import Value

_MOST_WORDS = 8


class Ending(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"


class RunFilter(Value):
    text: str = ""  # every word must be in the task, an id or a step
    ending: Ending | None = None
    split: Split | None = None
    tool: str | None = None
    model: str | None = None
    task_type: str | None = None
    with_errors: bool = False
    before: datetime | None = None  # by the run's own time or, with none, when it was stored


def numbers(
    session: Session,
    project_id: int,
    success_mark: float,
    wanted: RunFilter,
    offset: int = 0,
    limit: int | None = None,
) -> list[int]:
    """Newest first."""
    query = select(RunRow.id).where(RunRow.project_id == project_id)
    query = query.where(*_conditions(wanted, success_mark)).order_by(col(RunRow.id).desc())
    return list(session.exec(query.offset(offset).limit(limit)))


def _conditions(wanted: RunFilter, success_mark: float) -> list[Any]:
    score, steps = col(RunRow.score), sa.type_coerce(RunRow.steps, sa.Text)
    endings = {
        Ending.SUCCEEDED: score >= success_mark,
        Ending.FAILED: score < success_mark,
        Ending.UNKNOWN: score.is_(None),
    }
    conditions: list[Any] = [endings[wanted.ending]] if wanted.ending else []
    for name in ("split", "model", "task_type"):
        if value := getattr(wanted, name):
            conditions.append(getattr(RunRow, name) == value)
    if wanted.with_errors:
        conditions.append(col(RunRow.errors) > 0)
    if wanted.before:
        conditions.append(sa.func.coalesce(RunRow.time, RunRow.created_at) < wanted.before)
    if wanted.tool:  # a step's first field; an argument called "tool" follows a colon
        call = f'{{"tool":"{_in_json(wanted.tool)}"'
        conditions.append(sa.or_(*(steps.contains(c + call, autoescape=True) for c in "[,")))
    for word in wanted.text.split()[:_MOST_WORDS]:
        plain = (col(RunRow.task), col(RunRow.source_id), col(RunRow.task_id))
        # SQLite folds the case of ASCII letters only.
        spellings = {word} if word.isascii() else {word, word.lower(), word.upper(), word.title()}
        found = [column.icontains(s, autoescape=True) for column in plain for s in spellings]
        values: Any = steps
        for name in (name for name in Step.model_fields if word.lower() in name):
            values = sa.func.replace(values, f'"{name}":', "", type_=sa.Text)  # JSON's own words
        found += [values.icontains(_in_json(s), autoescape=True) for s in spellings]
        conditions.append(sa.or_(*found))
    return conditions


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def states(session: Session, project_id: int, among: Sequence[int]) -> dict[int, object]:
    """For each run, a value that changes whenever the run does."""
    query = sa.select(col(RunRow.id), col(RunRow.fingerprint), col(RunRow.score))
    query = query.where(col(RunRow.project_id) == project_id)
    return {
        row[0]: tuple(row)
        for batch in runs.batches(among)
        for row in session.connection().execute(query.where(col(RunRow.id).in_(batch)))
    }


def successes_of_task(
    session: Session, project_id: int, task_key: str, success_mark: float, limit: int
) -> list[Run]:
    query = select(RunRow.id).filter_by(project_id=project_id, task_key=task_key)
    found = session.exec(query.where(col(RunRow.score) >= success_mark).limit(limit)).all()
    return runs.by_numbers(session, project_id, found)


class Scored(NamedTuple):
    number: int
    id: str | None
    task_id: str | None
    score: float | None


def scored(
    session: Session, project_id: int, by: Literal["number", "id", "task_id"], keys: Iterable[Any]
) -> Iterator[Scored]:
    """The runs with these numbers, ids or task ids."""
    column = {"number": RunRow.id, "id": RunRow.source_id, "task_id": RunRow.task_key}[by]
    if by == "task_id":
        keys = (Run(steps=(), task_id=each).task_key for each in keys)
    query = select(RunRow.id, RunRow.source_id, RunRow.task_id, RunRow.score)
    for batch in runs.batches([*keys]):
        found = query.where(RunRow.project_id == project_id, col(column).in_(batch))
        if by == "task_id":  # a task's key is also that of its runs that have only its text
            found = found.where(col(RunRow.task_id).is_not(None))
        yield from map(Scored._make, session.exec(found).all())


def set_scores(session: Session, project_id: int, scores: Mapping[int, float | None]) -> None:
    change = sa.update(RunRow).where(
        col(RunRow.project_id) == project_id, col(RunRow.id) == sa.bindparam("number")
    )
    if rows := [{"number": number, "score": score} for number, score in scores.items()]:
        with tally.changing(session, project_id, list(scores)):
            session.connection().execute(change, rows)


def contexts(session: Session, project_id: int, latest: int) -> tuple[list[str], list[str]]:
    """The models and the task types of the latest runs."""
    query = select(RunRow.model, RunRow.task_type).where(RunRow.project_id == project_id)
    rows = session.exec(query.order_by(col(RunRow.id).desc()).limit(latest)).all()
    return sorted({m for m, _ in rows if m}), sorted({kind for _, kind in rows if kind})
