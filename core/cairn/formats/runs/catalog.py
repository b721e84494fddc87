"""Picks the reader for each run log, and for each of its records."""

import gzip
import io
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from tempfile import TemporaryFile
from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.formats.containers import is_old_office, refusing_damage, unpacks_too_far
from cairn.formats.files import MEGABYTE, File, empty, first_bytes, opening, tidy_fields
from cairn.formats.runs.dropping import with_unstored
from cairn.formats.runs.import_context import Column, ImportContext, Scale
from cairn.formats.runs.known_formats import (
    RUN_FORMATS,
    RecordFormat,
    SpanFormat,
    format_of_file,
    format_of_record,
)
from cairn.formats.runs.records import MAX_DOCUMENT_MEGABYTES, read_records
from cairn.formats.runs.report import Skipped
from cairn.formats.runs.scores import named_score, require_known_scale, stated_score
from cairn.formats.runs.spans import Traces
from cairn.runs.model import Run
from cairn.text import listed

MAX_MEGABYTES = 10_000
FORMATS = listed([each.handles for each in reversed(RUN_FORMATS)], "or")
_RUNS_TO_TELL_THE_SCALE = 100
_MOST_PACKED = 200  # times; real logs pack up to about 50


def read_runs(
    file: File, context: ImportContext | None = None
) -> Generator[Run | Skipped, None, None]:
    """Lazily. A file that is cut off or holds no run raises `CairnError`, at its end if need be."""
    file.require_size(MAX_MEGABYTES)
    first_skipped: Skipped | None = None
    found = False
    with _unpacked(file) as plain:
        for item in _on_their_scale(plain, context or ImportContext()):
            if isinstance(item, Skipped):
                first_skipped = first_skipped or item
            else:
                found = True
            yield item
    if not found:
        cause = f" ({first_skipped.where}: {first_skipped.why})" if first_skipped else ""
        raise CairnError(f"{file.name} holds no runs{cause}. Give a file of {FORMATS}.")


@contextmanager
def _unpacked(file: File) -> Iterator[File]:
    if first_bytes(file, 2) != b"\x1f\x8b":
        yield file
        return
    packed = file.stream.seek(0, io.SEEK_END) / MEGABYTE
    most = min(MAX_MEGABYTES, max(50, round(_MOST_PACKED * packed)))
    file.stream.seek(0)
    with TemporaryFile() as plain:
        with refusing_damage(file.name), gzip.GzipFile(fileobj=file.stream, mode="rb") as stream:
            while chunk := stream.read(MEGABYTE):
                if plain.write(chunk) and plain.tell() > most * MEGABYTE:
                    raise unpacks_too_far(file.name, most)
        yield File(file.name.removesuffix(".gz"), plain)


def _on_their_scale(file: File, context: ImportContext) -> Iterator[Run | Skipped]:
    """Begins again if the first outcomes turn out to be stars or points."""
    context.scale, context.columns = Scale(), {}
    with closing(_read_file(file, context)) as items:
        head = list(islice(items, _RUNS_TO_TELL_THE_SCALE))
        if not context.scale.was_misread:
            yield from chain(head, items)
            require_known_scale(file.name, context)
            return
    context.scale = Scale(is_other=True)
    yield from _read_file(file, context)


def _read_file(file: File, context: ImportContext) -> Generator[Run | Skipped, None, None]:
    if not opening(file):
        raise empty(file.name)
    if is_old_office(file):
        raise CairnError(f"{file.name} is in an old Office format. Save it as .xlsx or CSV.")
    found = format_of_file(file)
    yield from found.read(file, context) if found else _read_json(file, context)


def _read_json(file: File, context: ImportContext) -> Iterator[Run | Skipped]:
    traces, size = Traces(), file.stream.seek(0, io.SEEK_END)
    for entry in read_records(file):
        if isinstance(entry, Skipped):
            yield entry
            continue
        where, record = entry
        fields = _fields(record)
        found = format_of_record(fields)
        if not isinstance(found, SpanFormat):
            for item in _read_record(found, where, fields, context):
                if context.choices.drop and isinstance(item, Run):
                    item = with_unstored(item, [_beside_steps(fields)])
                yield item
            continue
        if size > MAX_DOCUMENT_MEGABYTES * MEGABYTE:  # spans wait in memory for their siblings
            file.require_size(MAX_DOCUMENT_MEGABYTES)
        context.formats[found.name] = None
        try:
            found.gather(where, fields, traces)
        except ValidationError as error:
            yield Skipped(where=where, why=explain_invalid(error))
    yield from traces.runs(context)


def _fields(record: Any) -> dict[str, Any]:
    if isinstance(record, dict):
        return tidy_fields(record)
    return {"messages": record} if isinstance(record, list) and record else {}


def _beside_steps(fields: dict[str, Any]) -> dict[str, Any]:
    """Such as the customer's details. Messages have keys of their own, like a tool's "name"."""
    return {
        name: _beside_steps(value) if isinstance(value, dict) else value
        for name, value in fields.items()
        if not (isinstance(value, list) and any(isinstance(each, dict) for each in value))
    }


def _read_record(
    found: RecordFormat | None, where: str, fields: dict[str, Any], context: ImportContext
) -> Iterator[Run | Skipped]:
    if Column.OUTCOME in context.choices.columns:
        fields["score"] = named_score(fields, context)
    elif "score" in fields or "reward" in fields:
        fields["score"] = stated_score(fields.get("score", fields.get("reward")), context)
    else:
        plain = {k: v for k, v in fields.items() if isinstance(v, str | int | float)}
        others = {name: value for name, value in plain.items() if name not in Run.model_fields}
        fields["score"] = named_score(others, context)
    if found:
        if found.name:
            context.formats[found.name] = None
        yield from found.read(where, fields, context)
    elif "nodes" in fields:
        yield Skipped(where=where, why="this is a graph, so import it as a graph")
    else:
        yield Skipped(where=where, why="it has no list of “steps” or of “messages”")
