"""The logs of Inspect's evaluations: JSON, or `.eval`, which is a zip with a file a sample."""

import io
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json

from cairn.formats.containers import is_zip, refusing_damage, unpacks_too_far
from cairn.formats.files import MEGABYTE, File
from cairn.formats.runs import conversation, frameworks
from cairn.formats.runs.import_context import Column, ImportContext
from cairn.formats.runs.records import MAX_DOCUMENT_MEGABYTES, MOST_PACKED
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.scores import named_score, read_score
from cairn.runs.model import Run, as_text

if sys.version_info >= (3, 14):  # Inspect packs with Zstandard
    import zipfile
else:
    from backports.zstd import zipfile

_HEADERS = ("header.json", "_journal/start.json")  # the second while it is still running
_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}  # correct, partly, incorrect, no answer


class _Score(BaseModel):
    value: Any = None


class _Sample(BaseModel, coerce_numbers_to_str=True):
    id: str
    epoch: int = 1
    uuid: str | None = None
    messages: list[dict[str, Any]]
    scores: dict[str, _Score] | None = None
    attachments: dict[str, str] | None = None


def fits(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("eval"), dict) and "task" in fields["eval"]


def read(where: str, log: dict[str, Any], context: ImportContext) -> Iterator[Run | Skipped]:
    samples = log.get("samples")
    if not isinstance(samples, list):
        yield Skipped(
            where=where, why="this Inspect log has no samples; log them, and export again"
        )
        return
    for number, sample in enumerate(samples, 1):
        yield run_or_skip(f"{where}, sample {number}", partial(_run, log["eval"], sample, context))


def is_archive(file: File) -> bool:
    if not is_zip(file):
        return False
    with refusing_damage(file.name), zipfile.ZipFile(file.stream) as archive:
        return not {*archive.namelist()}.isdisjoint(_HEADERS)


def read_archive(file: File, context: ImportContext) -> Iterator[Run | Skipped]:
    context.formats["Inspect"] = None
    most = max(MAX_DOCUMENT_MEGABYTES, MOST_PACKED * file.stream.seek(0, io.SEEK_END) // MEGABYTE)
    with zipfile.ZipFile(file.stream) as archive:
        sizes = {part.filename: part.file_size / MEGABYTE for part in archive.infolist()}
        if sum(sizes.values()) > most:
            raise unpacks_too_far(file.name, most)
        if max(sizes.values()) > MAX_DOCUMENT_MEGABYTES:
            raise unpacks_too_far(file.name, MAX_DOCUMENT_MEGABYTES)
        with refusing_damage(file.name):
            about = dict(from_json(archive.read(next(n for n in _HEADERS if n in sizes)))["eval"])
        for name in sizes:
            if name.startswith("samples/") and name.endswith(".json"):
                with refusing_damage(file.name):
                    sample = from_json(archive.read(name))
                yield run_or_skip(f"{file.name}, {name}", partial(_run, about, sample, context))


def _run(about: dict[str, Any], record: Any, context: ImportContext) -> Run:
    sample = _Sample.model_validate(record)
    attached = {f"attachment://{key}": text for key, text in (sample.attachments or {}).items()}
    items = _resolved(sample.messages, attached) if attached else sample.messages
    task_id = f"{as_text(about.get('task'))}/{sample.id}"
    log_id = as_text(about.get("eval_id") or about.get("task_id"))
    facts = {
        "id": sample.uuid or f"{log_id}/{task_id}/{sample.epoch}".lstrip("/"),
        "task_id": task_id,
        "model": about.get("model"),
        "time": record.get("started_at") or about.get("created"),
        "score": _score(sample.scores or {}, context),
    }
    return conversation.run_of(facts, [*map(frameworks.message, items)], context)


def _resolved(content: Any, attached: dict[str, str]) -> Any:
    """Long texts are kept apart."""
    if isinstance(content, dict):
        return {key: _resolved(value, attached) for key, value in content.items()}
    if isinstance(content, list):
        return [_resolved(value, attached) for value in content]
    return attached.get(content, content) if isinstance(content, str) else content


def _score(scores: dict[str, _Score], context: ImportContext) -> float | None:
    """The chosen scorer's, or else the first's, which is the task's headline."""
    values: dict[str, Any] = {}
    for name, score in scores.items():
        values |= score.value if isinstance(score.value, dict) else {name: score.value}
    values = {name: _GRADES.get(str(value), value) for name, value in values.items()}
    named = named_score(values, context)
    if named is not None or Column.OUTCOME in context.choices.columns:
        return named
    return read_score(next(iter(values.values()), None), context)
