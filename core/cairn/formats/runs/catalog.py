"""Picks the reader for each run log."""

import io
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice

from cairn.errors import CairnError
from cairn.formats.containers import is_old_office
from cairn.formats.files import MEGABYTE, File, empty, first_bytes, opening
from cairn.formats.runs import span_tables, trace_runs
from cairn.formats.runs.import_context import Column, ImportContext, Scale
from cairn.formats.runs.known_formats import FORMATS, format_of_file
from cairn.formats.runs.record_reader import RecordReader
from cairn.formats.runs.records import MAX_MEGABYTES, is_json, read_records, unpacked
from cairn.formats.runs.report import Skipped
from cairn.formats.runs.request_files import JoinedLogs
from cairn.formats.runs.scores import require_known_scale
from cairn.formats.runs.spans import Traces
from cairn.runs.model import Run

__all__ = ["FORMATS", "MAX_MEGABYTES", "read_runs", "read_traces"]

_RUNS_TO_TELL_THE_SCALE = 100
_SEARCHED_FOR_CALLS = 5 * MEGABYTE
# In JSON without its spaces and backslashes, in lower case. A list of the tools on offer is none.
_CALL = re.compile(
    rb'(?:tool|function)[_.-]?(?:calls?|uses?|invocations?|results?)":"?\[?\{"|tool[_.-]?name":"\w'
    rb'|":"(?:tool|function)[_.-]?(?:call|use|result|response)\w*"'
    rb'|"(?:role|type|kind|from)":"tool"|<(?:tool_call|function_calls)>|<function='
)
Items = Generator[Run | Skipped, None, None]


def read_runs(
    file: File, context: ImportContext | None = None, traces: Traces | None = None
) -> Items:
    """Lazily. A file that is cut off or holds no run raises `CairnError`, at its end if need be.

    Given `traces`, it adds spans to those; `read_traces` gives their runs after the last file.
    """
    file.require_size(MAX_MEGABYTES)
    context, gathered = context or ImportContext(), traces or Traces()
    gathered.touched = {}
    first_skipped: Skipped | None = None
    found = has_calls = False
    with unpacked(file) as plain:
        items = _on_their_scale(file.name, partial(_read_file, plain, context, gathered), context)
        for item in items if traces else chain(items, read_traces(file.name, gathered, context)):
            if isinstance(item, Skipped):
                first_skipped = first_skipped or item
            else:
                found, has_calls = True, has_calls or bool(item.calls)
            yield item
        for trace in gathered.touched.values():
            if trace.fault:
                first_skipped = first_skipped or Skipped(where=trace.where, why=trace.fault)
            found = found or bool(traces and not trace.fault)
            has_calls = has_calls or any(
                s.ran or s.requested or any(call.tool for call in s.history)
                for s in trace.spans.values()
            )
        if found and not has_calls and _seems_to_hold_calls(plain):
            context.note(
                f"{file.name} seems to hold tool calls, but Cairn could read none. To keep them, "
                "convert it to OpenAI's chat messages or to Cairn's JSON Lines."
            )
    if not found:
        cause = f" ({first_skipped.where}: {first_skipped.why})" if first_skipped else ""
        raise CairnError(f"{file.name} holds no runs{cause}. Give a file of {FORMATS}.")


def read_traces(name: str, traces: Traces, context: ImportContext) -> Iterator[Run | Skipped]:
    if traces.by_id:
        yield from _on_their_scale(name, partial(trace_runs.runs_of, traces, context), context)


def _on_their_scale(
    name: str, read: Callable[[], Items], context: ImportContext
) -> Iterator[Run | Skipped]:
    """Begins again if the first outcomes turn out to be stars or points."""
    context.scale = Scale()
    with closing(read()) as items:
        head = list(islice(items, _RUNS_TO_TELL_THE_SCALE))
        if not context.scale.was_misread:
            yield from chain(head, items)
            require_known_scale(name, context)
            return
    context.scale = Scale(is_other=True)
    yield from read()


def _read_file(file: File, context: ImportContext, traces: Traces) -> Items:
    context.columns = {}
    if not opening(file):
        raise empty(file.name)
    if is_old_office(file):
        raise CairnError(f"{file.name} is in an old Office format. Save it as .xlsx or CSV.")
    is_events = Column.ACTIVITY in context.choices.columns
    if isinstance(file, JoinedLogs):
        yield from RecordReader(file, context, traces).read(file.records())
    elif not is_events and not is_json(file) and span_tables.fits(file):
        yield from RecordReader(file, context, traces).read(span_tables.read_records(file))
    elif found := format_of_file(file):
        yield from found.read(file, context)
    else:
        yield from RecordReader(file, context, traces).read(read_records(file))


def _seems_to_hold_calls(file: File) -> bool:
    text = first_bytes(file, _SEARCHED_FOR_CALLS).translate(None, b" \t\r\n\\\0").lower()
    file.stream.seek(0, io.SEEK_END)  # which tells how far the reading has come
    return bool(_CALL.search(text))
