"""Finds a table's header, and what each of its columns means."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs import scores
from cairn.formats.runs.import_context import Column, ImportContext, QuestionError
from cairn.formats.tables import Table, TableRow, named_width, read_tables
from cairn.text import listed, shorten, slug

Places = dict[Column, int]
# Likeliest first, without spaces or punctuation. A column takes the first meaning that fits.
_NAMES = {
    Column.CASE: "caseconceptname caseid case casenumber caseno casekey runid run traceid trace "
    "conversationid conversation sessionid session chatid chat dialogueid dialogid threadid "
    "episodeid episode processinstanceid instanceid ticketid ticket incidentid orderid "
    "applicationid claimid requestid patientid patient taskid",
    Column.ACTIVITY: "conceptname activity activityname tool toolname action actionname eventname "
    "event stepname step operation function eventtype activityid handling task taskname",
    Column.TIME: "timetimestamp timestamp datetime eventtime time starttimestamp starttime start "
    "startedat completetimestamp endtimestamp endtime createdat sentat ts when",
    Column.DATE: "date eventdate startdate day",
    Column.OUTCOME: " ".join([*scores.NAMES, "caseoutcome casescore caseresult finaloutcome"]),
    Column.SPEAKER: "speaker role sender author from who participant actor",
    Column.TEXT: "text message utterance content body messagetext said",
    Column.ORDER: "stepnumber stepindex stepno turn turnid turnindex sequence seq position step",
    Column.LIFECYCLE: "lifecycletransition lifecycle transition",
    Column.STATUS: "ok status stepstatus",
    Column.ARGUMENTS: "arguments args input parameters",
    Column.RESULT: "result output observation",
    Column.TASK: "task goal instruction",
    Column.TASK_ID: "taskid",
    Column.TASK_TYPE: "tasktype casetype intent",
    Column.MODEL: "model",
    Column.SPLIT: "split",
}
_END_TIMES = (
    "completetimestamp endtimestamp endtime end endedat completedat finishedat completetime "
    "completiontime complete finishtime finish enddate enddatetime timetimestamp timestamp"
)


def end_time_place(header: list[str]) -> int | None:
    keys = [_key(name) for name in header]
    return next((keys.index(name) for name in _END_TIMES.split() if name in keys), None)


def find_places(header: list[str], chosen: Mapping[Column, str]) -> Places:
    keys = [_key(name) for name in header]
    places = {
        c: keys.index(_key(name)) for c, name in chosen.items() if name and _key(name) in keys
    }
    for column, names in _NAMES.items():
        free = (keys.index(name) for name in names.split() if name in keys)
        place = next((at for at in free if at not in places.values()), None)
        if column not in chosen and place is not None:
            places[column] = place
    return places


def tables_with(
    file: File, context: ImportContext, is_enough: Callable[[list[str]], bool], needed: str
) -> Iterator[tuple[Table, list[str], Places]]:
    """The sheets that have the columns needed, with their headers. If none has, it asks."""
    seen: list[list[str]] = []

    def is_header(cells: list[str]) -> bool:
        seen.append(cells)
        return is_enough(cells)

    found = False
    for table in read_tables(file, is_header):
        if table.header:
            found, header = True, table.header.cells
            places = _checked_places(file, header, context)
            rows = _whole_rows(file.name, table, header, places, context)
            yield replace(table, rows=rows), header, places
        elif table.sheet and table.above:
            context.note(f"{file.name}: the sheet “{table.sheet}” lacks the columns, and was left.")
    widths = Counter(len(cells) for cells in seen if sum(map(bool, cells)) > 1)
    if not found and widths and max(widths.values()) > 1:
        width = max(widths, key=lambda width: (widths[width], width))
        header = max((c for c in seen if len(c) == width), key=lambda c: sum(map(bool, c)))
        _checked_places(file, header, context)
        raise QuestionError(f"{file.name} has the columns {_quoted(header)}. {needed}")


def _whole_rows(
    name: str, table: Table, header: list[str], places: Places, context: ImportContext
) -> Iterator[TableRow]:
    """A separator outside quotes makes a cell too many. In a message, it is put back."""
    width, at = named_width(header), places.get(Column.TEXT)
    if at is not None and not {*range(at, width)} <= {*places.values()}:
        at = None  # it could as well be in a later column
    for row in table.rows:
        pieces = row.line.split(table.separator) if row.line else []
        is_plain = len(pieces) == len(row.cells)  # no quotes hide a separator
        if at is not None and is_plain and _spills(pieces, at, width):
            end = at + 1 + max(named_width(row.cells), len(pieces) + width - len(header)) - width
            while not pieces[end - 1].strip():
                end -= 1
            text = table.separator.join(pieces[at:end]).strip()
            context.note(
                f"{name}: a row's extra cells were taken to be part of its “{header[at]}”."
            )
            yield TableRow(row.number, [*row.cells[:at], text, *row.cells[end:]])
        elif row.line and any(row.cells[len(header) :]):
            raise CairnError(
                f"{name}, row {row.number} has more cells than the header. Put quotes around a "
                "cell that holds the separator, or name the extra column."
            )
        else:
            yield row


def _spills(pieces: list[str], at: int, width: int) -> bool:
    """If the last columns are empty, only the space after a comma in prose shows it."""
    goes_on = pieces[at + 1].strip() and pieces[at + 1][0] == " " and pieces[at][:1] != " "
    return bool(goes_on) or any(map(str.strip, pieces[width:]))


def _checked_places(file: File, header: list[str], context: ImportContext) -> Places:
    places = find_places(header, context.choices.columns)
    context.header = [name for name in header if name]
    context.columns = {column: header[at] for column, at in places.items()}
    for column, name in context.choices.columns.items():
        if name and column not in places:
            raise CairnError(f"{file.name} has no column “{name}”. Choose {_quoted(header, 'or')}.")
    return places


def _key(name: str) -> str:
    return slug(name).replace("_", "")


def _quoted(header: list[str], joint: str = "and") -> str:
    return listed([f"“{shorten(name, 30)}”" for name in header if name][:20], joint)
