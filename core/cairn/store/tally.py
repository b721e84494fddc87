"""Counts of a project's runs, kept in step with them so that no page has to count."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from cairn.runs.model import Split
from cairn.runs.splits import Place
from cairn.runs.task_keys import TaskKeys
from cairn.store import projects
from cairn.store.runs import NewRun, RunRow, TallyRow, TaskRow, batches

Figures = Counter[tuple[Split, str]]  # by split and field of `SplitCounts`


@dataclass(frozen=True)
class SplitCounts:
    runs: int = 0
    tasks: int = 0
    scored: int = 0
    successes: int = 0
    replayable: int = 0  # tasks with a scored run that succeeded or has a failed call


_FIELDS = tuple(SplitCounts.__annotations__)


def counts(session: Session, project_id: int) -> dict[Split, SplitCounts]:
    figures = _figures(session, project_id, _mark(session, project_id))
    return {split: SplitCounts(*(figures[split, name] for name in _FIELDS)) for split in Split}


def add(
    session: Session,
    project_id: int,
    new: Sequence[NewRun],
    places: Mapping[TaskKeys, Place],
    known_tasks: Collection[str],
) -> None:
    """Call it just before the runs are inserted."""
    mark = _mark(session, project_id)
    figures = _figures(session, project_id, mark)
    splits, gained = dict(places.values()), set()
    for run in new:
        key, split = places[run.task_keys]
        gained.add((key, "tasks"))
        figures[split, "runs"] += 1
        if run.score is not None:
            figures[split, "scored"] += 1
            figures[split, "successes"] += run.score >= mark
            if run.score >= mark or run.errors:
                gained.add((key, "replayable"))
    gained -= _task_marks(session, project_id, mark, known_tasks).keys()
    figures.update((splits[key], name) for key, name in gained)
    _keep(session, project_id, mark, figures)


@contextmanager
def changing(
    session: Session, project_id: int, numbers: Sequence[int], new_tasks: Collection[str] = ()
) -> Iterator[None]:
    """Around any change to stored runs. `new_tasks` are those that they may move to."""
    mark = _mark(session, project_id)
    figures, tasks = _figures(session, project_id, mark), {*new_tasks}
    for batch in batches(numbers):
        query = select(RunRow.task_key).where(RunRow.project_id == project_id)
        tasks.update(session.exec(query.where(col(RunRow.id).in_(batch))))

    def share() -> Figures:
        marks = _task_marks(session, project_id, mark, tasks)
        found = Counter((split, name) for (_, name), split in marks.items())
        for batch in batches(numbers):
            found.update(_count(session, project_id, mark, col(RunRow.id).in_(batch)))
        return found

    figures.subtract(share())
    yield
    session.flush()
    figures.update(share())
    _keep(session, project_id, mark, figures)


def _mark(session: Session, project_id: int) -> float:
    return projects.get(session, project_id).settings.success_mark


def _figures(session: Session, project_id: int, mark: float) -> Figures:
    """As kept or, if they were kept for another success mark, counted afresh."""
    rows = session.exec(select(TallyRow).filter_by(project_id=project_id, success_mark=mark)).all()
    if rows:
        return Counter({(row.split, name): getattr(row, name) for row in rows for name in _FIELDS})
    task = col(RunRow.task_key).distinct()
    replayable = func.count(task).filter(_is_replayable(mark))
    return _count(session, project_id, mark, tasks=func.count(task), replayable=replayable)


def _keep(session: Session, project_id: int, mark: float, figures: Figures) -> None:
    rows = {r.split: r for r in session.exec(select(TallyRow).filter_by(project_id=project_id))}
    for split in Split:
        row = rows.get(split) or TallyRow(project_id=project_id, split=split, success_mark=mark)
        row.sqlmodel_update({name: figures[split, name] for name in _FIELDS})
        row.success_mark = mark
        session.add(row)
    session.flush()


def _count(
    session: Session, project_id: int, mark: float, *conditions: Any, **more: Any
) -> Figures:
    columns = more | {
        "runs": func.count(),
        "scored": func.count(col(RunRow.score)),
        "successes": func.count().filter(col(RunRow.score) >= mark),
    }
    query = sa.select(col(RunRow.split), *columns.values()).group_by(col(RunRow.split))
    rows = session.connection().execute(query.filter_by(project_id=project_id).where(*conditions))
    return Counter({(r[0], name): n for r in rows for name, n in zip(columns, r[1:], strict=True)})


def _is_replayable(mark: float) -> Any:
    score = col(RunRow.score)
    return score.is_not(None) & ((score >= mark) | (col(RunRow.errors) > 0))


def _task_marks(
    session: Session, project_id: int, mark: float, keys: Collection[str]
) -> dict[tuple[str, str], Split]:
    """Which of the two counts of tasks each of these is in. One run a task settles that."""
    has_run = sa.exists().where(
        col(RunRow.project_id) == project_id, col(RunRow.task_key) == col(TaskRow.key)
    )
    query = sa.select(
        col(TaskRow.key), col(TaskRow.split), has_run, has_run.where(_is_replayable(mark))
    ).where(col(TaskRow.project_id) == project_id)
    return {
        (key, name): split
        for batch in batches([*keys])
        for key, split, *holds in session.connection().execute(
            query.where(col(TaskRow.key).in_(batch))
        )
        for name, is_in in zip(("tasks", "replayable"), holds, strict=True)
        if is_in
    }
