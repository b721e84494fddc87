"""The table of the formats that runs are read from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from cairn.formats.files import File, opening
from cairn.formats.runs import (
    atif,
    cairn_jsonl,
    inspect_log,
    langfuse,
    otlp,
    span_dumps,
    table,
    tau2,
    xes,
)
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.records import is_json
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.spans import Traces
from cairn.runs.model import Run

Fields = dict[str, Any]
FORMATS = (
    "chat messages, traces, coding agents' sessions, evaluation logs, Cairn's JSON Lines, "
    "tables (CSV, Excel) or XES"
)


@dataclass(frozen=True)
class FileFormat:
    """Read as a whole file. Any other file is split into records, which may differ in format."""

    fits: Callable[[File], bool]
    read: Callable[[File, ImportContext], Iterable[Run | Skipped]]


@dataclass(frozen=True)
class SpanFormat:
    """A record holds spans, which make runs once all files have ended."""

    fits: Callable[[Fields], object]
    gather: Callable[[str, Fields, Traces], None]  # takes the record as it is spelt
    name: Callable[[Fields], str | None]  # in the preview


@dataclass(frozen=True)
class RecordFormat:
    """A record holds whole runs."""

    fits: Callable[[Fields], bool]
    read: Callable[[str, Fields, ImportContext], Iterable[Run | Skipped]]
    name: str


def _read_own(where: str, fields: Fields, context: ImportContext) -> list[Run | Skipped]:
    return [run_or_skip(where, partial(cairn_jsonl.read, fields))]


def _read_atif(where: str, fields: Fields, context: ImportContext) -> list[Run | Skipped]:
    return [run_or_skip(where, partial(atif.read, fields, context))]


# The first that fits is taken. A record that none fits may be a conversation, or a line of one.
_OF_FILES = (
    FileFormat(fits=lambda file: opening(file).startswith(b"<"), read=xes.read),
    FileFormat(fits=inspect_log.is_archive, read=inspect_log.read_archive),
    FileFormat(fits=lambda file: not is_json(file), read=table.read),
)
_OF_RECORDS: tuple[SpanFormat | RecordFormat, ...] = (
    RecordFormat(atif.fits, _read_atif, "ATIF"),
    RecordFormat(
        lambda fields: isinstance(fields.get("steps"), list) and "simulations" not in fields,
        _read_own,
        "Cairn's JSON Lines",
    ),
    SpanFormat(
        lambda fields: not fields.keys().isdisjoint(otlp.ENVELOPES),
        otlp.gather,
        lambda fields: "OpenTelemetry",
    ),
    SpanFormat(langfuse.fits, langfuse.gather, lambda fields: "Langfuse"),
    RecordFormat(
        lambda fields: "simulations" in fields,
        lambda where, fields, context: tau2.read(where, fields),
        "tau2-bench",
    ),
    RecordFormat(inspect_log.fits, inspect_log.read, "Inspect"),
    SpanFormat(
        lambda fields: "messages" not in fields and span_dumps.name_of(fields),
        span_dumps.gather,
        span_dumps.name_of,
    ),
)


def format_of_file(file: File) -> FileFormat | None:
    return next((each for each in _OF_FILES if each.fits(file)), None)


def format_of_record(fields: Fields) -> SpanFormat | RecordFormat | None:
    for each in _OF_RECORDS:
        if each.fits(fields):
            return each
    return None
