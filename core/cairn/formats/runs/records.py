"""Splits a JSON or JSON Lines file into records. JSON Lines is read a line at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic_core import from_json

from cairn.formats.files import File, cut_off, ends_early, read_json
from cairn.formats.runs.report import Skipped

MAX_DOCUMENT_MEGABYTES = 500  # one JSON document is held in memory whole
_TITLE_LINES = 5


def read_records(file: File) -> Iterator[tuple[str, Any] | Skipped]:
    """Each record with its place in the file."""
    if _is_json_lines(file):
        yield from _lines(file)
        return
    file.require_size(MAX_DOCUMENT_MEGABYTES)
    document = read_json(file)
    if isinstance(document, list) and not is_conversation(document):
        yield from ((f"{file.name}, item {n}", item) for n, item in enumerate(document, 1))
    else:
        yield file.name, document


def is_conversation(record: Any) -> bool:
    """Whether this is a bare list of messages."""
    return isinstance(record, list) and any(
        isinstance(item, dict) and "role" in item for item in record[:1]
    )


def _is_json_lines(file: File) -> bool:
    with file.text() as reader:
        head = list(islice(filter(None, map(str.strip, reader)), _TITLE_LINES))
    opening = next((line for line in head if line.startswith(("{", "["))), None)
    if len(head) < 2 or opening is None:
        return False
    # The first record may be the broken one; the lines of one document never all stand alone.
    return _parses(opening) or all(_parses(line) for line in head[1:])


def _parses(line: str) -> bool:
    try:
        return isinstance(from_json(line), dict | list)
    except ValueError:
        return False


def _lines(file: File) -> Iterator[tuple[str, Any] | Skipped]:
    last_is_cut = False
    with file.text() as reader:
        for number, line in enumerate(reader, 1):
            if not (record := line.strip()):
                continue
            where = f"{file.name}, line {number}"
            try:
                parsed = from_json(record)
            except ValueError as error:
                last_is_cut = ends_early(error)
                problem = str(error).replace("line 1 column", "column")
                yield Skipped(where=where, why=f"not valid JSON: {problem}")
            else:
                last_is_cut = False
                yield where, parsed
    if last_is_cut:
        raise cut_off(file.name)
