"""Picks the reader for each record of a run log."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from cairn.errors import CairnError
from cairn.formats.files import File, tidy_fields
from cairn.formats.runs import cairn_jsonl, openai_chat, tau2
from cairn.formats.runs.records import is_conversation, read_records
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.runs.model import Run

MAX_MEGABYTES = 10_000
FORMATS = "Cairn's JSON Lines, OpenAI chat messages, or tau-bench and tau2-bench results"


def read_runs(file: File) -> Iterator[Run | Skipped]:
    """Lazily. A file that is cut off or holds no run raises `CairnError`, at its end if need be."""
    file.require_size(MAX_MEGABYTES)
    first_skipped: Skipped | None = None
    found = False
    for entry in read_records(file):
        for item in [entry] if isinstance(entry, Skipped) else _read_record(*entry):
            if isinstance(item, Skipped):
                first_skipped = first_skipped or item
            else:
                found = True
            yield item
    if not found:
        cause = f" ({first_skipped.where}: {first_skipped.why})" if first_skipped else ""
        raise CairnError(f"{file.name} holds no runs{cause}. Give a file of {FORMATS}.")


def _read_record(where: str, record: Any) -> Iterator[Run | Skipped]:
    if is_conversation(record):
        record = {"messages": record}
    fields = tidy_fields(record) if isinstance(record, dict) else {}
    if "simulations" in fields:
        yield from tau2.read(where, fields)
    elif "messages" in fields or "traj" in fields:
        yield run_or_skip(where, partial(openai_chat.read, fields))
    elif "steps" in fields:
        yield run_or_skip(where, partial(cairn_jsonl.read, fields))
    elif "nodes" in fields:
        yield Skipped(where=where, why="this is a graph, so import it as a graph")
    else:
        yield Skipped(where=where, why="it has neither “steps” nor “messages”")
