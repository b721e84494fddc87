"""A second file that says how runs ended: a table or JSON records, each a run and its score."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.columns import Places, find_places, tables_with
from cairn.formats.runs.import_context import Column, ImportContext
from cairn.formats.runs.records import is_json, read_records
from cairn.formats.runs.report import Skipped
from cairn.formats.runs.scores import read_score, require_known_scale
from cairn.formats.runs.table import MAX_MEGABYTES
from cairn.runs.model import as_text
from cairn.text import shorten, slug

_NEEDED = "Say which one names the run (--case) and which holds its outcome (--outcome)."
# A spreadsheet may add ".0" or ".00". With three zeros it could be a thousand.
_NUMBER = re.compile(r"(?:run[\s_-]*#?|#)?\s*(?P<digits>(?!0)\d{1,9})(?:[.,]00?)?", re.I)
_NUMBER_HEADERS = ("run_number", "run_no", "run_nr", "run_num")


class Key(Enum):
    """What a column's header says that its cells are."""

    ID = auto()
    TASK_ID = auto()
    NUMBER = auto()  # as the pages show it
    ID_OR_NUMBER = auto()


@dataclass(frozen=True)
class ListedOutcome:
    where: str
    name: str
    key: Key
    number: int | None  # the name as a run's number, if it can be read as one
    score: float


def read_outcomes(file: File, context: ImportContext) -> list[ListedOutcome | Skipped]:
    file.require_size(MAX_MEGABYTES)
    found = list(_from_json(file, context) if is_json(file) else _from_table(file, context))
    require_known_scale(file.name, context)
    if not any(isinstance(item, ListedOutcome) for item in found):
        cause = (
            f" ({found[0].where}: {found[0].why})"
            if found and isinstance(found[0], Skipped)
            else ""
        )
        raise CairnError(
            f"{file.name} holds no outcomes{cause}. Give each run's id or number, with a score "
            "from 0 to 1 or a word such as success or failure."
        )
    return found


def _from_table(file: File, context: ImportContext) -> Iterator[ListedOutcome | Skipped]:
    def is_header(cells: list[str]) -> bool:
        return len(_places(cells, context)) == 2

    for table, header, _ in tables_with(file, context, is_header, _NEEDED):
        places = _places(header, context)
        context.columns = {column: header[at] for column, at in places.items()}
        for row in table.rows:
            cells = [row[at] for at in range(len(header))]
            yield _outcome(f"{file.name}, row {row.number}", header, cells, places, context)


def _from_json(file: File, context: ImportContext) -> Iterator[ListedOutcome | Skipped]:
    for entry in read_records(file):
        if isinstance(entry, Skipped):
            yield entry
            continue
        where, record = entry
        fields: dict[str, Any] = record if isinstance(record, dict) else {}
        if "number" in fields and fields.get("id") is None:  # as `runs list` prints a run with none
            fields = {name: fields[name] for name in fields if name not in ("id", "task_id")}
        if len(places := _places(list(fields), context)) == 2:
            yield _outcome(where, list(fields), [*map(as_text, fields.values())], places, context)
        else:
            yield Skipped(where=where, why="it needs an “id” or a “number”, and a “score”")


def _places(header: list[str], context: ImportContext) -> Places:
    chosen, slugs = context.choices.columns, [slug(name) for name in header]
    found = find_places(header, chosen)
    case = found.get(Column.CASE)
    if Column.CASE not in chosen:
        is_weak = case is None or slugs[case] == "task_id"
        names = (*_NUMBER_HEADERS, *(("id", "number") if is_weak else ()))
        case = next((slugs.index(name) for name in names if name in slugs), case)
    outcomes = (found[c] for c in (Column.OUTCOME, Column.RESULT, Column.STATUS) if c in found)
    places = {Column.CASE: case, Column.OUTCOME: next(outcomes, None)}
    return {column: at for column, at in places.items() if at is not None}


def _outcome(
    where: str, header: list[str], cells: list[str], places: Places, context: ImportContext
) -> ListedOutcome | Skipped:
    name, said = cells[places[Column.CASE]], cells[places[Column.OUTCOME]]
    if (score := read_score(said, context)) is None:
        why = f"“{shorten(said, 40)}” is no outcome that Cairn knows" if said else "no outcome"
        return Skipped(where=where, why=why)
    if not (name := name.strip()):
        return Skipped(where=where, why="it names no run")
    key, number = _key(header[places[Column.CASE]], context), _NUMBER.fullmatch(name)
    if key is Key.NUMBER and not number:
        key = Key.ID  # ticket systems call their ids numbers
    elif key is Key.ID and number and name.casefold().startswith("run "):
        key = Key.ID_OR_NUMBER
    return ListedOutcome(where, name, key, int(number["digits"]) if number else None, score)


def _key(header: str, context: ImportContext) -> Key:
    name = slug(header)
    if name in _NUMBER_HEADERS or (name == "run" and "#" in header):
        return Key.NUMBER
    if name == "number":
        return Key.ID_OR_NUMBER if Column.CASE in context.choices.columns else Key.NUMBER
    return {"task_id": Key.TASK_ID, "run": Key.ID_OR_NUMBER}.get(name, Key.ID)
