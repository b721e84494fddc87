"""A few runs, for pages that must stay quick however many there are."""

from collections.abc import Collection

from sqlmodel import Session, col, func, select

from cairn.runs.model import Run, Split
from cairn.store import runs
from cairn.store.runs import RunRow


def latest_training(session: Session, project_id: int, limit: int) -> list[Run]:
    query = select(RunRow.id).filter_by(project_id=project_id, split=Split.TRAIN)
    numbers = session.exec(query.order_by(col(RunRow.id).desc()).limit(limit)).all()
    return runs.by_numbers(session, project_id, numbers)


def one_of_each_task(session: Session, project_id: int, keys: Collection[str]) -> dict[str, Run]:
    query = select(func.min(RunRow.id)).where(RunRow.project_id == project_id)
    query = query.where(col(RunRow.task_key).in_(keys)).group_by(col(RunRow.task_key))
    found = runs.by_numbers(session, project_id, session.exec(query).all())
    return {run.task_key: run for run in found}
