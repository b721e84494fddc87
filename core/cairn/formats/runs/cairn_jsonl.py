"""Cairn's own runs, one JSON object a line."""

from typing import Any

from cairn.formats.files import tidy_fields
from cairn.runs.model import Run

_FIELDS = ("id", "task_id", "task", "task_type", "score", "split", "time", "model", "steps")


def read(record: dict[str, Any]) -> Run:
    fields = {name: record[name] for name in _FIELDS if record.get(name, "") != ""}
    if isinstance(fields.get("split"), str):
        fields["split"] = fields["split"].strip().lower()
    if isinstance(steps := fields.get("steps"), list):
        fields["steps"] = [tidy_fields(step) if isinstance(step, dict) else step for step in steps]
    return Run.model_validate(fields)
