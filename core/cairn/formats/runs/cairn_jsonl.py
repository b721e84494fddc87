"""Cairn's own runs, one JSON object a line."""

from typing import Any

from cairn.formats.files import tidy_fields
from cairn.formats.runs.transcript import require_step_limit
from cairn.runs.model import Run, Step
from cairn.text import slug

_FIELDS = ("id", "task_id", "task", "task_type", "score", "split", "time", "model", "steps")
_SPLITS = {"training": "train", "dev": "validation", "val": "validation", "valid": "validation"}
_STEP_FIELDS = frozenset(Step.model_fields)


def read(record: dict[str, Any]) -> Run:
    fields = {name: record[name] for name in _FIELDS if record.get(name, "") != ""}
    if record.get("model_labelled") is True:  # or it would come back as a given outcome
        fields.pop("score", None)
    if isinstance(fields.get("split"), str):
        fields["split"] = split_named(fields["split"])
    if isinstance(steps := fields.get("steps"), list):
        require_step_limit(len(steps))
        fields["steps"] = [tidy_fields(step) if _is_untidy(step) else step for step in steps]
    return Run.model_validate(fields)


def split_named(word: str) -> str:
    return _SPLITS.get(slug(word), slug(word))


def _is_untidy(step: Any) -> bool:
    return isinstance(step, dict) and (not _STEP_FIELDS.issuperset(step) or None in step.values())
