"""A few runs, for pages that must stay quick however many there are."""

from collections.abc import Collection, Iterator

from sqlmodel import Session, col, func, select

from cairn.runs.model import Run, Split
from cairn.store import runs
from cairn.store.runs import RunRow

_RUNS_AT_ONCE = 50


def latest_training(session: Session, project_id: int, limit: int) -> list[Run]:
    query = select(RunRow.id).filter_by(project_id=project_id, split=Split.TRAIN)
    numbers = session.exec(query.order_by(col(RunRow.id).desc()).limit(limit)).all()
    return runs.by_numbers(session, project_id, numbers)


def scored(
    session: Session, project_id: int, split: Split, limit: int, of_a_task: int
) -> Iterator[Run]:
    """A few at a time. Keys are hashes, so the first tasks by key are a random sample."""
    place = func.row_number().over(partition_by=RunRow.task_key, order_by=col(RunRow.id).desc())
    ranked = (
        select(RunRow.id, RunRow.task_key, place.label("place"))
        .where(RunRow.project_id == project_id, RunRow.split == split)
        .where(col(RunRow.score).is_not(None))
        .subquery()
    )
    query = select(ranked.c.id).where(ranked.c.place <= of_a_task)
    numbers = session.exec(query.order_by(ranked.c.task_key, ranked.c.id).limit(limit)).all()
    for start in range(0, len(numbers), _RUNS_AT_ONCE):
        yield from runs.by_numbers(session, project_id, numbers[start : start + _RUNS_AT_ONCE])


def one_of_each_task(session: Session, project_id: int, keys: Collection[str]) -> dict[str, Run]:
    query = select(func.min(RunRow.id)).where(RunRow.project_id == project_id)
    query = query.where(col(RunRow.task_key).in_(keys)).group_by(col(RunRow.task_key))
    found = runs.by_numbers(session, project_id, session.exec(query).all())
    return {run.task_key: run for run in found}


def of_tasks(session: Session, project_id: int, keys: Collection[str], limit: int) -> list[Run]:
    """The latest that have an outcome."""
    query = select(RunRow.id).where(RunRow.project_id == project_id, col(RunRow.score) >= 0)
    query = query.where(col(RunRow.task_key).in_(keys)).order_by(col(RunRow.id).desc())
    return runs.by_numbers(session, project_id, session.exec(query.limit(limit)).all())
