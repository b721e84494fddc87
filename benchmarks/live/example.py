"""Writes the model's refund-desk runs as the file of the example `real-model`."""

from collections.abc import Iterable

from cairn.paths import app_folder
from cairn.runs.model import Run

# A time would be that of reading the saved reply.
_FIELDS = {"id", "task_id", "task", "task_type", "score", "split", "model", "steps"}


def write_example(runs: Iterable[Run]) -> None:
    lines = (run.model_dump_json(include=_FIELDS, exclude_defaults=True) + "\n" for run in runs)
    (app_folder() / "data" / "real-model" / "runs.jsonl").write_text("".join(lines))
