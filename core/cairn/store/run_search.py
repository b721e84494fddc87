"""Finds some runs among very many."""

import json
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from enum import StrEnum
from itertools import islice
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlmodel import Session, col, select

from cairn.runs.model import Run, Split, as_text
from cairn.runs.text_search import Phrase, Words, plain_parts
from cairn.store import runs, tally
from cairn.store.runs import GIVEN_SCORE, RunRow
from cairn.values import Value

_PARTS_IN_SQL = 6  # they only spare Python most of the runs
_ROWS_AT_ONCE = 200
_UNSAID = ("advice", "ok")


class Ending(StrEnum):
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"


class RunFilter(Value):
    text: str = ""  # every word must be in the task, an id or a step
    whole: bool = False  # or else the text as one phrase, and not as part of a longer word
    ending: Ending | None = None
    split: Split | None = None
    tool: str | None = None
    model: str | None = None
    task_type: str | None = None
    with_errors: bool = False
    model_labelled: bool = False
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
    conditions = _conditions(wanted, success_mark)
    if wanted.text.strip():
        sought = Phrase(wanted.text) if wanted.whole else Words(wanted.text)
        with closing(texts(session, project_id, *conditions, holding=wanted.text)) as candidates:
            found = (number for number, text in candidates if sought.is_in(text))
            return list(islice(found, offset, None if limit is None else offset + limit))
    query = select(RunRow.id).where(RunRow.project_id == project_id, *conditions)
    return list(session.exec(query.order_by(col(RunRow.id).desc()).offset(offset).limit(limit)))


def texts(
    session: Session, project_id: int, *conditions: Any, holding: str = ""
) -> Generator[tuple[int, str], None, None]:
    """Each run's number and all that it says, newest first. NULs part its fields, task first.

    Its advice is left out, since that can quote other customers.
    """
    columns = [col(RunRow.task), col(RunRow.source_id), col(RunRow.task_id), raw(RunRow.steps)]
    query = sa.select(col(RunRow.id), *columns).where(col(RunRow.project_id) == project_id)
    query = query.where(*conditions, *might_hold(columns, holding)).order_by(col(RunRow.id).desc())
    with session.connection().execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        for number, *fields, steps in rows:
            said = (v for step in json.loads(steps) for k, v in step.items() if k not in _UNSAID)
            yield number, "\0".join(map(as_text, [*fields, *said]))


def texts_by_numbers(
    session: Session, project_id: int, batch: Sequence[int]
) -> list[tuple[int, str]]:
    """Oldest first."""
    return [*texts(session, project_id, col(RunRow.id).in_(batch))][::-1]


def raw(column: Any) -> sa.ColumnElement[str]:
    """A JSON column as the text that is stored."""
    return sa.type_coerce(column, sa.Text)


def might_hold(columns: Sequence[Any], text: str) -> list[Any]:
    """Conditions that pass every row with the text in any spelling, and few others."""
    parts = plain_parts(text)[:_PARTS_IN_SQL]
    return [sa.or_(*(column.icontains(part) for column in columns)) for part in parts]


def _conditions(wanted: RunFilter, success_mark: float) -> list[Any]:
    score, steps = col(RunRow.score), raw(RunRow.steps)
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
    if wanted.model_labelled:
        conditions.append(col(RunRow.model_labelled))
    if wanted.before:
        conditions.append(sa.func.coalesce(RunRow.time, RunRow.created_at) < wanted.before)
    if wanted.tool:  # a step's first field; an argument called "tool" follows a colon
        call = f'{{"tool":"{_in_json(wanted.tool)}"'
        conditions.append(sa.or_(*(steps.contains(c + call, autoescape=True) for c in "[,")))
    return conditions


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def states(session: Session, project_id: int, among: Sequence[int]) -> dict[int, object]:
    """For each run, a value that changes whenever the run does."""
    query = sa.select(col(RunRow.id), col(RunRow.fingerprint), col(RunRow.score), GIVEN_SCORE)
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
    score: float | None  # as given: a model-labelled one is None, so that any outcome replaces it


def scored(
    session: Session, project_id: int, by: Literal["number", "id", "task_id"], keys: Iterable[Any]
) -> Iterator[Scored]:
    """The runs with these numbers, ids or task ids."""
    column = {"number": RunRow.id, "id": RunRow.source_id, "task_id": RunRow.task_key}[by]
    if by == "task_id":
        keys = (Run(steps=(), task_id=each).task_key for each in keys)
    query = select(RunRow.id, RunRow.source_id, RunRow.task_id, GIVEN_SCORE)
    for batch in runs.batches([*keys]):
        found = query.where(RunRow.project_id == project_id, col(column).in_(batch))
        if by == "task_id":  # a task's key is also that of its runs that have only its text
            found = found.where(col(RunRow.task_id).is_not(None))
        yield from map(Scored._make, session.exec(found).all())


def set_scores(
    session: Session,
    project_id: int,
    scores: Mapping[int, float | None],
    *,
    model_labelled: bool = False,
) -> None:
    change = sa.update(RunRow).where(
        col(RunRow.project_id) == project_id, col(RunRow.id) == sa.bindparam("number")
    )
    if rows := [{"number": number, "score": score} for number, score in scores.items()]:
        with tally.changing(session, project_id, list(scores)):
            session.connection().execute(change.values(model_labelled=model_labelled), rows)


def contexts(session: Session, project_id: int, latest: int) -> tuple[list[str], list[str]]:
    """The models and the task types of the latest runs."""
    query = select(RunRow.model, RunRow.task_type).where(RunRow.project_id == project_id)
    rows = session.exec(query.order_by(col(RunRow.id).desc()).limit(latest)).all()
    return sorted({m for m, _ in rows if m}), sorted({kind for _, kind in rows if kind})
