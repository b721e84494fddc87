"""The table of the formats that runs are read from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from cairn.formats.files import File, opening
from cairn.formats.runs import cairn_jsonl, conversation, langfuse, otlp, table, tau2, xes
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.records import is_json
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.spans import Traces
from cairn.runs.model import Run

Fields = dict[str, Any]


@dataclass(frozen=True)
class FileFormat:
    """Read as a whole file. Any other file is JSON, whose records may differ in format."""

    handles: str
    fits: Callable[[File], bool]
    read: Callable[[File, ImportContext], Iterable[Run | Skipped]]


@dataclass(frozen=True)
class SpanFormat:
    """A JSON record holds spans, which make runs once the file has ended."""

    handles: str
    fits: Callable[[Fields], bool]
    gather: Callable[[str, Fields, Traces], None]
    name: str  # in the preview


@dataclass(frozen=True)
class RecordFormat:
    """A JSON record holds whole runs."""

    handles: str
    fits: Callable[[Fields], bool]
    read: Callable[[str, Fields, ImportContext], Iterable[Run | Skipped]]
    name: str = ""  # in the preview, unless the reader finds a more exact one


def _read_own(where: str, fields: Fields, context: ImportContext) -> list[Run | Skipped]:
    return [run_or_skip(where, partial(cairn_jsonl.read, fields))]


def _read_messages(where: str, fields: Fields, context: ImportContext) -> list[Run | Skipped]:
    messages = conversation.messages_in(fields) or []
    return [run_or_skip(where, partial(conversation.read, fields, messages, context))]


# The first that fits is taken.
RUN_FORMATS = (
    FileFormat("XES", fits=lambda file: opening(file).startswith(b"<"), read=xes.read),
    FileFormat(
        "event tables or chat transcripts (CSV, Excel)",
        fits=lambda file: not is_json(file),
        read=table.read,
    ),
    SpanFormat(
        "OpenTelemetry traces",
        fits=lambda fields: "steps" not in fields and not fields.keys().isdisjoint(otlp.ENVELOPES),
        gather=otlp.gather,
        name="OpenTelemetry",
    ),
    SpanFormat(
        "Langfuse traces",
        fits=lambda fields: "steps" not in fields and langfuse.fits(fields),
        gather=langfuse.gather,
        name="Langfuse",
    ),
    RecordFormat(
        "tau-bench results",
        fits=lambda fields: "simulations" in fields,
        read=lambda where, fields, context: tau2.read(where, fields),
        name="tau2-bench",
    ),
    RecordFormat(
        "Cairn's JSON Lines",
        fits=lambda fields: isinstance(fields.get("steps"), list),
        read=_read_own,
        name="Cairn's JSON Lines",
    ),
    RecordFormat(
        "OpenAI or Anthropic messages",
        fits=lambda fields: conversation.messages_in(fields) is not None,
        read=_read_messages,
    ),
)
_OF_FILES = [each for each in RUN_FORMATS if isinstance(each, FileFormat)]
_OF_RECORDS = [each for each in RUN_FORMATS if not isinstance(each, FileFormat)]


def format_of_file(file: File) -> FileFormat | None:
    return next((each for each in _OF_FILES if each.fits(file)), None)


def format_of_record(fields: Fields) -> SpanFormat | RecordFormat | None:
    for each in _OF_RECORDS:
        if each.fits(fields):
            return each
    return None
