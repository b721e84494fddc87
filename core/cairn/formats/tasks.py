"""An agent's tasks, from JSON Lines or CSV. Fields that Cairn does not know become `data`."""

import csv
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from cairn.agents.agent import Task
from cairn.errors import CairnError, explain_invalid
from cairn.formats.files import File, empty, tidy_fields
from cairn.formats.runs.records import read_records
from cairn.formats.runs.report import Skipped
from cairn.text import slug

MAX_TASKS = 50_000
MAX_MEGABYTES = 50
_TITLE_ROWS = 10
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
    with file.text() as reader:
        lines = reader.readlines()
    head = [line.strip() for line in lines if line.strip()][:_TITLE_ROWS]
    if not head:
        raise empty(file.name)
    table = _header(lines)
    is_json = not table and any(line.startswith(("{", "[")) for line in head)
    if not table and not is_json:
        raise CairnError(f"{file.name} has no column “task”. Give the tasks' text that heading.")
    tasks: dict[str, Task] = {}
    for record in _rows(file.name, lines, *table) if table else read_records(file):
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


def _header(lines: list[str]) -> tuple[int, str] | None:
    """The line that names the text's column, and the separator under which it does."""
    for number, line in enumerate(lines[:_TITLE_ROWS]):
        if line.lstrip().startswith(("{", "[")):
            break
        for separator in sorted(",;\t|", key=lambda each: -line.count(each)):
            names = {slug(name) for name in line.split(separator)}
            if not names.isdisjoint(_SPELLINGS["text"]):
                return number, separator
    return None


def _rows(name: str, lines: list[str], first: int, separator: str) -> Iterator[tuple[str, Any]]:
    rows = csv.reader(lines[first:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        header = next(rows)
        for row in rows:
            cells = [cell.strip() for cell in row]
            if any(cells[len(header) :]):
                raise csv.Error("it has more cells than the heading; put its text in quotes")
            if any(cells) and row != header:
                filled = {key: cell for key, cell in zip(header, cells, strict=False) if cell}
                yield f"{name}, line {first + rows.line_num}", filled
    except csv.Error as error:
        raise CairnError(f"{name}, line {first + rows.line_num}: {error}.") from error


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
