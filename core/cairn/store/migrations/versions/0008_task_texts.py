"""A task's id and its text name one task, and a greeting names none."""

import json
import re
from collections import Counter, defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

from cairn.runs.actors import USER, side_of
from cairn.runs.model import Split
from cairn.runs.splits import TaskSplits
from cairn.runs.task_keys import TaskKeys, key_of_request, key_of_text
from cairn.values import digest

revision = "0008"
down_revision = "0007"

_KEY = re.compile("[0-9a-f]{32}")


def upgrade() -> None:
    op.add_column("run", sa.Column("text_key", sa.String(), nullable=True))
    op.create_table(
        "task_text",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("owner", sa.String(), nullable=True),
        sa.Column("split", sa.String(32), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["project.id"], name=op.f("fk_task_text_project_id")
        ),
        sa.PrimaryKeyConstraint("project_id", "key", name=op.f("pk_task_text")),
        sqlite_with_rowid=False,
    )
    for project_id in op.get_bind().scalars(sa.text("SELECT id FROM project")).all():
        _regroup(project_id)


def _regroup(project_id: int) -> None:
    def rows(columns: str, table: str, order: str = "id") -> Any:
        query = f'SELECT {columns} FROM {table} WHERE project_id = :p ORDER BY "{order}"'
        return op.get_bind().execute(sa.text(query).execution_options(yield_per=500), own)

    def change(statement: str, records: list[dict[str, Any]]) -> None:
        if records:
            op.get_bind().execute(sa.text(statement), [own | record for record in records])

    own = {"p": project_id}
    old = TaskSplits({key: Split(split) for key, split in rows('"key", split', "task", "key")})
    runs = _runs(rows("id, source_id, task_id, task, steps, task_key, split", "run"), old)
    agent_tasks = {}
    for number, key, text in rows('id, "key", content', "agent_task"):
        task = json.loads(text)
        text_key = key_of_request(task["text"], ()) if task.get("id") else key
        agent_tasks[number] = TaskKeys(key, text_key), task

    # Chats that a greeting held together are dealt anew. None that was held out may train.
    parts, wanted = defaultdict(set), dict[str, Split]()
    for keys, old_key, _ in runs.values():
        parts[old_key].add(keys.key)
    for keys, old_key, split in runs.values():
        if (split != Split.TRAIN or len(parts[old_key]) == 1) and (
            wanted.get(keys.key, Split.TRAIN) is Split.TRAIN
        ):
            wanted[keys.key] = Split(split)
    every = {each[0] for each in runs.values()} | {each[0] for each in agent_tasks.values()}
    new = old.with_tasks(every, wanted, Counter(old.splits.values()))
    places = {keys: place for keys in every if (place := new.place(keys))}

    change("DELETE FROM task WHERE project_id = :p", [{}])
    change(
        'INSERT INTO task (project_id, "key", split) VALUES (:p, :key, :split)',
        [{"key": key, "split": str(split)} for key, split in new.splits.items()],
    )
    change(
        'INSERT INTO task_text (project_id, "key", owner, split) VALUES (:p, :key, :owner, :split)',
        [{"key": key, "owner": o.key, "split": str(o.split)} for key, o in new.owners.items()],
    )
    moved = {number for number, (keys, *place) in runs.items() if places[keys] != tuple(place)}
    change(
        "UPDATE run SET task_key = :key, split = :split, text_key = :text WHERE id = :id",
        [
            {"id": number, "key": places[keys].key, "split": str(places[keys].split)}
            | {"text": keys.text_key if keys.is_by_text else None}
            for number, (keys, *_) in runs.items()
            if number in moved or keys.is_by_text
        ],
    )
    change(
        "UPDATE agent_task SET content = :content WHERE id = :id",
        [
            {"id": number, "content": _in_split(task, places[keys].split)}
            for number, (keys, task) in agent_tasks.items()
            if task.get("split") != places[keys].split
        ],
    )
    if moved:  # the counts are made afresh, and Home offers a refit
        change("DELETE FROM tally WHERE project_id = :p", [{}])
        change("UPDATE project SET runs_stamp = runs_stamp + 1 WHERE id = :p", [{}])


def _runs(rows: Any, old: TaskSplits) -> dict[int, tuple[TaskKeys, str, str]]:
    """By number: what the run's task is known by now, and its key and split so far."""
    found, real_keys = {}, {}
    first_of_case: dict[str, tuple[str, list[str]]] = {}
    for number, case, task_id, task, stored_steps, old_key, split in rows:
        steps = json.loads(stored_steps)
        said = (
            s["text"] for s in steps if not s.get("tool") and side_of(s.get("actor", "")) == USER
        )
        text_key, key = key_of_request(task, said), old_key
        if task_id and _KEY.fullmatch(task_id):  # a dropped field may have left the real key here
            if task_id in old.splits:
                key, text_key = task_id, None
            else:
                real_keys[task_id] = Split(split)
        elif not task_id and text_key:
            key = text_key
        elif not task_id and old_key == key_of_text(task):
            key = digest(["run", case, number])
        elif not task_id and case:  # a second import stored the same case again
            tools = [step.get("tool") for step in steps]
            first_key, first_tools = first_of_case.setdefault(case, (old_key, tools))
            if all(a == b for a, b in zip(tools, first_tools, strict=False)):
                key = first_key
        found[number] = TaskKeys(key, text_key), old_key, split
    old.splits |= real_keys
    return found


def _in_split(task: dict[str, Any], split: Split) -> str:
    must_pass = bool(task.get("must_pass")) and split is not Split.TEST
    return json.dumps(task | {"split": str(split), "must_pass": must_pass})
