"""Splits a JSON or JSON Lines file into records. JSON Lines is read a line at a time."""

import gzip
import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import Any

from pydantic_core import from_json

from cairn.errors import CairnError
from cairn.formats.containers import is_zip, refusing_damage, unpacks_too_far
from cairn.formats.files import (
    MEGABYTE,
    File,
    cut_off,
    ends_early,
    first_bytes,
    opening,
    read_json,
    read_text,
)
from cairn.formats.runs.frameworks import is_message
from cairn.formats.runs.report import MAX_NESTING, Skipped

MAX_MEGABYTES = 10_000
MAX_DOCUMENT_MEGABYTES = 500  # one JSON document is held in memory whole
MAX_LINE_MEGABYTES = 100
MOST_PACKED = 200  # times; real logs pack up to about 50
_TITLE_LINES = 5
_PAGES = ("data", "traces", "runs")  # of an API's answer
_BETWEEN_DOCUMENTS = re.compile(r"(?<=\n})\s*(?={\n)")
_TOO_DEEP = f"nested past the limit of {MAX_NESTING} levels"
_JSON_START = re.compile(rb'\[\s*[\[{\]]|\{|(.*\n){1,5}\{"')


@contextmanager
def unpacked(file: File) -> Iterator[File]:
    if first_bytes(file, 2) != b"\x1f\x8b":
        yield file
        return
    packed = file.stream.seek(0, io.SEEK_END) / MEGABYTE
    most = min(MAX_MEGABYTES, max(50, round(MOST_PACKED * packed)))
    file.stream.seek(0)
    with TemporaryFile() as plain:
        with refusing_damage(file.name), gzip.GzipFile(fileobj=file.stream, mode="rb") as stream:
            while chunk := stream.read(MEGABYTE):
                if plain.write(chunk) and plain.tell() > most * MEGABYTE:
                    raise unpacks_too_far(file.name, most)
        yield File(file.name.removesuffix(".gz"), plain)


def is_json(file: File) -> bool:
    if is_zip(file):
        return False
    named = file.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return named or bool(_JSON_START.match(opening(file)))


def read_records(file: File) -> Generator[tuple[str, Any] | Skipped, None, None]:
    """Each record with its place in the file."""
    if _is_json_lines(file):
        yield from _lines(file)
        return
    file.require_size(MAX_DOCUMENT_MEGABYTES)
    try:
        document = _documents(file)
    except CairnError as error:
        if _is_too_deep(error):
            raise CairnError(f"{file.name} is {_TOO_DEEP}. Flatten its deepest values.") from error
        raise
    if isinstance(document, dict) and "steps" not in document and "messages" not in document:
        document = next(
            (document[n] for n in _PAGES if isinstance(document.get(n), list)), document
        )
    if isinstance(document, list) and not any(map(is_message, document[:1])):
        yield from ((f"{file.name}, item {n}", item) for n, item in enumerate(document, 1))
    else:
        yield file.name, document


def _documents(file: File) -> Any:
    """One or, as OpenTelemetry's console exporter prints them, several indented ones in a row."""
    try:
        return read_json(file)
    except CairnError as error:
        if "trailing characters" not in str(error):
            raise
        with suppress(ValueError):
            return [*map(from_json, _BETWEEN_DOCUMENTS.split(read_text(file)))]
        raise


def _is_too_deep(error: Exception) -> bool:
    return "recursion limit exceeded" in str(error)


def _is_json_lines(file: File) -> bool:
    with file.text() as reader:
        lines = iter(partial(reader.readline, MAX_LINE_MEGABYTES * MEGABYTE), "")
        head = list(islice(filter(None, map(str.strip, lines)), _TITLE_LINES))
    first = next((line for line in head if line.startswith(("{", "["))), None)
    if len(head) < 2 or first is None:
        return False
    # The first record may be the broken one; the lines of one document never all stand alone.
    return _parses(first) or all(_parses(line) for line in head[1:])


def _parses(line: str) -> bool:
    try:
        return isinstance(from_json(line), dict | list)
    except ValueError:
        return False


def _lines(file: File) -> Iterator[tuple[str, Any] | Skipped]:
    last_is_cut = False
    with file.text() as reader:
        longest = MAX_LINE_MEGABYTES * MEGABYTE
        for number, line in enumerate(iter(partial(reader.readline, longest), ""), 1):
            if len(line) == longest:
                raise CairnError(
                    f"{file.name}, line {number} is longer than the limit of "
                    f"{MAX_LINE_MEGABYTES} MB. Put one run on each line."
                )
            if not (record := line.strip()):
                continue
            where = f"{file.name}, line {number}"
            try:
                parsed = from_json(record)
            except ValueError as error:
                last_is_cut = ends_early(error)
                problem = str(error).replace("line 1 column", "column")
                why = f"it is {_TOO_DEEP}" if _is_too_deep(error) else f"not valid JSON: {problem}"
                yield Skipped(where=where, why=why)
            else:
                last_is_cut = False
                yield where, parsed
    if last_is_cut:
        raise cut_off(file.name)
