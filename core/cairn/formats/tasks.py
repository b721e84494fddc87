"""An agent's tasks, from JSON Lines or a table. Fields that Cairn does not know become `data`."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic import ValidationError

from cairn.agents.agent import Task
from cairn.errors import CairnError, explain_invalid
from cairn.formats.files import File, empty, tidy_fields
from cairn.formats.runs.cairn_jsonl import split_named
from cairn.formats.runs.records import is_json, read_records
from cairn.formats.runs.report import Skipped
from cairn.formats.tables import TableRow, named_width, read_tables
from cairn.text import slug

MAX_TASKS = 50_000
MAX_MEGABYTES = 50
Spellings = dict[str, tuple[str, ...]]
_SPELLINGS: Spellings = {
    "text": ("task", "text", "prompt", "instruction", "question"),
    "id": ("task_id", "id"),
    "type": ("task_type", "type"),
    "split": ("split",),
    "must_pass": ("must_pass",),
}
_BESIDE_A_NUMBER = ("description", "request", "query", "input", "goal", "message")
_LABEL = re.compile(r"[!-~]*|(task #?)?\d+", re.IGNORECASE)


def read_tasks(file: File) -> list[Task]:
    """All of them, or a refusal: a task left out would quietly change what the gate measures."""
    file.require_size(MAX_MEGABYTES)
    records = []
    for record in islice(_records(file), 2 * MAX_TASKS):  # some may be there twice
        if isinstance(record, Skipped):
            raise CairnError(f"{record.where}: {record.why}. Fix that and import it again.")
        if not isinstance(record[1], dict):
            raise CairnError(
                f"{record[0]} is not an object with a “task”. Fix it and import again."
            )
        records.append((record[0], tidy_fields(record[1])))
    spellings = _spellings([fields for _, fields in records])
    tasks: dict[str, Task] = {}
    for where, fields in records:
        task = _task(where, fields, spellings)
        if tasks.setdefault(task.key, task) != task:
            raise CairnError(
                f"{where} differs from an earlier task of the same id or text. "
                "Give each its own id."
            )
    if len(tasks) > MAX_TASKS or len(records) == 2 * MAX_TASKS:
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


def _rows(name: str, header: list[str], rows: Iterator[TableRow]) -> Iterator[tuple[str, Any]]:
    for row in rows:
        where = f"{name}, line {row.number}"
        if any(row.cells[named_width(header) if row.line else len(header) :]):
            raise CairnError(f"{where}: it has more cells than the heading. Put text in quotes.")
        if row.cells != header:
            yield where, {key: row[n] for n, key in enumerate(header) if row[n]}


def _spellings(records: list[dict[str, Any]]) -> Spellings:
    """Beside a prompt, a column “task” may only number or label the tasks."""
    labels = [str(fields["task"]) for fields in records if "task" in fields]
    names = _SPELLINGS["text"][1:]
    if all(re.search(r"\d", label) for label in labels):
        names += _BESIDE_A_NUMBER
    prompts = tuple(name for name in names if any(name in fields for fields in records))
    if not prompts or 2 * sum(bool(_LABEL.fullmatch(label)) for label in labels) < len(labels):
        return _SPELLINGS
    if not any("task" in fields and fields.keys() & prompts for fields in records):
        return _SPELLINGS
    is_id = len({*labels}) == len(labels)
    return _SPELLINGS | {"text": prompts, "id": _SPELLINGS["id"] + ("task",) * is_id}


def _task(where: str, fields: dict[str, Any], names: Spellings) -> Task:
    known = {
        name: fields.pop(found)
        for name, spellings in names.items()
        if (found := next((each for each in spellings if each in fields), None))
    }
    known = {name: value for name, value in known.items() if value != ""}  # as an empty cell is
    if "text" not in known:
        raise CairnError(f"{where} has no “task”, the text that the agent is given. Add it.")
    if isinstance(split := known.get("split"), str):
        known["split"] = split_named(split)
    data = fields.pop("data") if isinstance(fields.get("data"), dict) else {}
    try:
        return Task.model_validate(known | {"data": data | fields})
    except ValidationError as error:
        raise CairnError(f"{where}, {explain_invalid(error)}. Fix it and import again.") from error
