"""The split of each task, and which task a text stands for."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import sqlalchemy as sa
from sqlmodel import Field, Session, SQLModel, col, func, select

from cairn.runs.model import Split
from cairn.runs.splits import Place, TaskSplits, TextOwner
from cairn.runs.task_keys import TaskKeys
from cairn.store import runs, tally
from cairn.store.agents import AgentTaskRow
from cairn.store.columns import enum_field
from cairn.store.runs import RunRow, TaskRow


class TaskTextRow(SQLModel, table=True):
    """A text that came with a task id. Like a split, it outlasts the task's runs."""

    __tablename__ = "task_text"
    __table_args__ = ({"sqlite_with_rowid": False},)

    project_id: int = Field(foreign_key="project.id", primary_key=True)
    key: str = Field(primary_key=True)
    owner: str | None = None  # None if it came with several
    split: Split = enum_field(Split)


def load(session: Session, project_id: int, among: Collection[TaskKeys]) -> TaskSplits:
    """All that is known of these tasks."""
    found = TaskSplits()
    texts = {task.text_key for task in among if task.text_key}
    for batch in runs.batches(sorted(texts)):
        query = select(TaskTextRow.key, TaskTextRow.owner, col(TaskTextRow.split)).where(
            TaskTextRow.project_id == project_id, col(TaskTextRow.key).in_(runs.listed(batch))
        )
        found.owners |= {key: TextOwner(owner, split) for key, owner, split in session.exec(query)}
    owners = {owner.key for owner in found.owners.values() if owner.key}
    for batch in runs.batches(sorted({task.key for task in among} | texts | owners)):
        known = select(TaskRow.key, col(TaskRow.split)).where(TaskRow.project_id == project_id)
        known = known.where(col(TaskRow.key).in_(runs.listed(batch)))
        found.splits.update(session.exec(known).all())
    return found


def by_split(session: Session, project_id: int) -> Counter[Split]:
    query = select(col(TaskRow.split), func.count()).where(TaskRow.project_id == project_id)
    return Counter(dict(session.exec(query.group_by(col(TaskRow.split))).all()))


def save(session: Session, project_id: int, old: TaskSplits, new: TaskSplits) -> int:
    """Runs and agent's tasks that have only a text follow it. Gives how many runs did."""
    owned = {text: owner for text, owner in new.owners.items() if owner != old.owners.get(text)}
    numbers: dict[Place, list[int]] = {}
    for text in (owned.keys() & old.owners.keys()) | (new.owners.keys() & old.splits.keys()):
        before, after = old.place(TaskKeys(text, text)), new.place(TaskKeys(text, text))
        if before and after and before != after:
            _move_agent_task(session, project_id, text, after.split)
            query = select(RunRow.id).filter_by(project_id=project_id, task_key=before.key)
            if found := session.exec(query.filter_by(text_key=text)).all():
                numbers.setdefault(after, []).extend(found)
                new.splits[after.key] = after.split
    moved = [number for each in numbers.values() for number in each]
    if not moved:
        _write(session, project_id, old, new, owned)
        return 0
    with tally.changing(session, project_id, moved, [place.key for place in numbers]):
        _write(session, project_id, old, new, owned)
        for place, each in numbers.items():
            change = sa.update(RunRow).values(task_key=place.key, split=place.split)
            for batch in runs.batches(each):
                session.exec(change.where(col(RunRow.id).in_(batch)))
    return len(moved)


def _move_agent_task(session: Session, project_id: int, text_key: str, split: Split) -> None:
    for row in session.exec(select(AgentTaskRow).filter_by(project_id=project_id, key=text_key)):
        must_pass = row.content.must_pass and split is not Split.TEST
        row.content = row.content.model_copy(update={"split": split, "must_pass": must_pass})


def _write(
    session: Session,
    project_id: int,
    old: TaskSplits,
    new: TaskSplits,
    owned: Mapping[str, TextOwner],
) -> None:
    outdated = (key for key, split in old.splits.items() if new.splits.get(key) != split)
    _delete(session, TaskRow, project_id, outdated)
    _delete(session, TaskTextRow, project_id, owned.keys() & old.owners.keys())
    placed = [(project_id, k, str(s)) for k, s in new.splits.items() if old.splits.get(k) != s]
    runs.insert_rows(session, "task", ("project_id", "key", "split"), placed)
    texts = [(project_id, text, owner.key, str(owner.split)) for text, owner in owned.items()]
    runs.insert_rows(session, "task_text", ("project_id", "key", "owner", "split"), sorted(texts))


def _delete(
    session: Session, table: type[TaskRow | TaskTextRow], project_id: int, keys: Iterable[str]
) -> None:
    for batch in runs.batches([*keys]):
        doomed = sa.delete(table).filter_by(project_id=project_id)
        session.exec(doomed.where(col(table.key).in_(batch)))
