"""An agent's tasks, from JSON Lines or a table. Fields that Cairn does not know become `data`."""

from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from cairn.agents.agent import Task
from cairn.errors import CairnError, explain_invalid
from cairn.formats.files import File, empty, tidy_fields
from cairn.formats.runs.records import is_json, read_records
from cairn.formats.runs.report import Skipped
from cairn.formats.tables import Row, read_tables
from cairn.text import slug

MAX_TASKS = 50_000
MAX_MEGABYTES = 50
_SPELLINGS = {
    "text": ("task", "text", "prompt", "instruction", "question"),
    "id": ("task_id", "id"),
    "type": ("task_type", "type"),
    "split": ("split",),
    "must_pass": ("must_pass",),
}
_SPLITS = {"training": "train", "dev": "validation", "val": "validation", "valid": "validation"}


def read_tasks(file: File) -> list[Task]:
    """All of them, or a refusal: a task left out would quietly change what the gate measures."""
    file.require_size(MAX_MEGABYTES)
    tasks: dict[str, Task] = {}
    for record in _records(file):
        if isinstance(record, Skipped):
            raise CairnError(f"{record.where}: {record.why}. Mend that and import it again.")
        task = _task(*record)
        if tasks.setdefault(task.key, task) != task:
            raise CairnError(
                f"{record[0]} differs from an earlier task of the same id or text. "
                "Give each its own id."
            )
        if len(tasks) > MAX_TASKS:
            raise CairnError(f"{file.name} is past the limit of {MAX_TASKS:,} tasks. Use fewer.")
    if not tasks:
        raise empty(file.name)
    return list(tasks.values())


def _records(file: File) -> Iterator[tuple[str, Any] | Skipped]:
    if is_json(file):
        return read_records(file)
    has_rows = False
    for table in read_tables(file, _is_header):
        if table.header:
            return _rows(file.name, table.header.cells, table.rows)
        has_rows = has_rows or bool(table.above)
    if not has_rows:
        raise empty(file.name)
    raise CairnError(f"{file.name} has no column “task”. Give the tasks' text that heading.")


def _is_header(cells: list[str]) -> bool:
    return any(slug(cell) in _SPELLINGS["text"] for cell in cells)


def _rows(name: str, header: list[str], rows: Iterator[Row]) -> Iterator[tuple[str, Any]]:
    for row in rows:
        where = f"{name}, line {row.number}"
        if any(row.cells[len(header) :]):
            raise CairnError(f"{where}: it has more cells than the heading. Put text in quotes.")
        if row.cells != header:
            yield where, {key: row[n] for n, key in enumerate(header) if row[n]}


def _task(where: str, record: Any) -> Task:
    if not isinstance(record, dict):
        raise CairnError(f"{where} is not an object with a “task”. Mend it and import again.")
    fields = tidy_fields(record)
    known = {
        name: fields.pop(found)
        for name, spellings in _SPELLINGS.items()
        if (found := next((each for each in spellings if each in fields), None))
    }
    known = {name: value for name, value in known.items() if value != ""}  # as an empty cell is
    if "text" not in known:
        raise CairnError(f"{where} has no “task”, the text that the agent is given. Add it.")
    if isinstance(split := known.get("split"), str):
        known["split"] = _SPLITS.get(slug(split), slug(split))
    data = fields.pop("data") if isinstance(fields.get("data"), dict) else {}
    try:
        return Task.model_validate(known | {"data": data | fields})
    except ValidationError as error:
        raise CairnError(f"{where}, {explain_invalid(error)}. Mend it and import again.") from error
