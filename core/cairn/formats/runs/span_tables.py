"""Langfuse's and Phoenix's exports as CSV, whose rows are the records of their JSON."""

import re
from collections.abc import Iterator
from typing import Any

from cairn.formats.files import File, opening
from cairn.formats.runs.table import MAX_MEGABYTES
from cairn.formats.tables import read_tables
from cairn.text import slug

_HEADERS = (
    {"id", "trace_id", "type", "start_time", "parent_observation_id"},
    {"id", "trace_id", "type", "start_time", "level"},
    {"id", "timestamp", "bookmarked"},
    {"trace_id", "name", "value", "data_type"},
    {"context_trace_id", "context_span_id", "start_time"},
)
_SPELLINGS = {name.replace("_", ""): name for header in _HEADERS for name in header}
_SEPARATOR = re.compile(r"[,;\t|]")
_LINES_SEARCHED = 30


def fits(file: File) -> bool:
    lines = opening(file).decode(errors="replace").splitlines()[:_LINES_SEARCHED]
    return any(_is_header(_SEPARATOR.split(line)) for line in lines)


def read_records(file: File) -> Iterator[tuple[str, Any]]:
    file.require_size(MAX_MEGABYTES)
    for table in read_tables(file, _is_header):
        header = table.header.cells if table.header else []
        names = [name if "." in name else _named(name) for name in header]
        for row in table.rows if header else ():
            cells = zip(names, row.cells, strict=False)
            yield (
                f"{file.name}, row {row.number}",
                {n: c for n, c in cells if c not in ("", "null")},
            )


def _named(cell: str) -> str:
    """Also in capitals, which hide where the words of "traceId" part."""
    return _SPELLINGS.get(slug(cell).replace("_", ""), slug(cell))


def _is_header(cells: list[str]) -> bool:
    names = {*map(_named, cells)}
    return any(header <= names for header in _HEADERS)
