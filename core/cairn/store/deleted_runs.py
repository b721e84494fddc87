"""Marks of the runs that were deleted for a text in them, so that no import brings them back."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime

from sqlmodel import Field, Session, col, select

from cairn.store import runs
from cairn.store.columns import ProjectPart
from cairn.store.runs import RunRow, key_of_name


class DeletedRunRow(ProjectPart, table=True):
    __tablename__ = "deleted_run"

    key: str = Field(index=True)  # a hash of its id or, with none, of its content
    time: datetime | None = None  # tells it from another log's run with the same id


def remember(session: Session, project_id: int, numbers: Sequence[int]) -> None:
    query = select(RunRow.source_id, RunRow.identity, RunRow.time).filter_by(project_id=project_id)
    for name, identity, time in session.exec(query.where(col(RunRow.id).in_(numbers))).all():
        if key := key_of_name(name) if name else identity:
            session.add(DeletedRunRow(project_id=project_id, key=key, time=time))


def has_any(session: Session, project_id: int) -> bool:
    query = select(DeletedRunRow.id).filter_by(project_id=project_id)
    return session.exec(query.limit(1)).first() is not None


def times(
    session: Session, project_id: int, keys: Collection[str]
) -> dict[str, list[datetime | None]]:
    found: dict[str, list[datetime | None]] = {}
    query = select(DeletedRunRow.key, DeletedRunRow.time).filter_by(project_id=project_id)
    for batch in runs.batches([*keys]):
        for key, time in session.exec(query.where(col(DeletedRunRow.key).in_(batch))):
            found.setdefault(key, []).append(time and time.replace(tzinfo=time.tzinfo or UTC))
    return found
