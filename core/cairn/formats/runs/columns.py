"""Finds a table's header, and what each of its columns means."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs import scores
from cairn.formats.runs.reading import Column, QuestionError, Reading
from cairn.formats.tables import Table, read_tables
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
    file: File, reading: Reading, is_enough: Callable[[list[str]], bool], needed: str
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
            yield table, header, _checked_places(file, header, reading)
        elif table.sheet and table.above:
            reading.note(f"{file.name}: the sheet “{table.sheet}” lacks the columns, and was left.")
    widths = Counter(len(cells) for cells in seen if sum(map(bool, cells)) > 1)
    if not found and widths and max(widths.values()) > 1:
        width = max(widths, key=lambda width: (widths[width], width))
        header = max((c for c in seen if len(c) == width), key=lambda c: sum(map(bool, c)))
        _checked_places(file, header, reading)
        raise QuestionError(f"{file.name} has the columns {_quoted(header)}. {needed}")


def _checked_places(file: File, header: list[str], reading: Reading) -> Places:
    places = find_places(header, reading.choices.columns)
    reading.header = [name for name in header if name]
    reading.columns = {column: header[at] for column, at in places.items()}
    for column, name in reading.choices.columns.items():
        if name and column not in places:
            raise CairnError(f"{file.name} has no column “{name}”. Choose {_quoted(header, 'or')}.")
    return places


def _key(name: str) -> str:
    return slug(name).replace("_", "")


def _quoted(header: list[str], joint: str = "and") -> str:
    return listed([f"“{shorten(name, 30)}”" for name in header if name][:20], joint)
