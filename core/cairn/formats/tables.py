"""CSV and Excel tables as people save them: any separator, titles above, empty rows between."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from cairn.errors import CairnError
from cairn.formats.containers import is_zip, office_parts, refusing_damage
from cairn.formats.files import File, read_text

MAX_WORKBOOK_CELLS = 5_000_000
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 30
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_RULE = re.compile(r"[-:| ]*---[-:| ]*")  # under the header of a Markdown table

Lines = Iterable[
    tuple[int, list[str], str]
]  # a row's number, its cells, and its text in a CSV file
Cells = dict[int, list[str]]  # by row number


@dataclass(frozen=True)
class TableRow:
    number: int  # as a spreadsheet counts them
    cells: list[str]
    line: str = ""  # as it was typed, if it has more cells than the header has names

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    sheet: str  # empty unless it comes from a workbook
    above: list[TableRow]
    header: TableRow | None  # None if no row near the top is one
    rows: Iterator[TableRow]
    separator: str = ""  # empty in a workbook


def read_tables(file: File, is_header: Callable[[list[str]], bool]) -> Iterator[Table]:
    """Each sheet of a workbook, or the one table of a text file."""
    if is_zip(file):
        for sheet, cells in _sheets(file).items():
            yield _table(sheet, ((n, row, "") for n, row in cells.items()), is_header)
        return
    text = read_text(file)
    for separator in _SEPARATORS:
        table = _table("", _split(file.name, text, separator, strict=False), is_header)
        if table.header:
            yield _table("", _split(file.name, text, separator, strict=True), is_header, separator)
            return
    yield table


def write_csv(rows: Iterable[Sequence[str]]) -> str:
    """A cell that a spreadsheet would run gets an apostrophe, which reading takes off again."""
    text = io.StringIO()
    # Quoted throughout, so that a spreadsheet set to semicolons cannot start a cell mid-text.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerows([f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows)
    return "\ufeff" + text.getvalue()  # without the mark, Excel does not read it as UTF-8


def _table(
    sheet: str, lines: Lines, is_header: Callable[[list[str]], bool], separator: str = ""
) -> Table:
    width = 0  # until the header is found
    numbered = (
        TableRow(n, [cell.strip() for cell in row], line if len(row) > width else "")
        for n, row, line in lines
    )
    rows = (row for row in numbered if any(row.cells) and not _RULE.fullmatch("".join(row.cells)))
    above: list[TableRow] = []
    for row in islice(rows, _MOST_TITLE_ROWS):
        if is_header(row.cells):
            width = named_width(row.cells)
            return Table(sheet, above, row, rows, separator)
        if not row[0].startswith("sep="):
            above.append(row)
    return Table(sheet, above, None, rows, separator)


def named_width(header: list[str]) -> int:
    """Without the nameless columns at its end."""
    return max((at for at, name in enumerate(header, 1) if name), default=0)


def _split(name: str, text: str, separator: str, *, strict: bool) -> Lines:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a tool's result can be long
    source, start = io.StringIO(text), 0
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for number, row in enumerate(reader, 1):
            cells = [cell.removeprefix("'") if _FORMULA.match(cell) else cell for cell in row]
            yield number, cells, text[start : (start := source.tell())]
    except csv.Error as error:
        if strict:
            raise CairnError(
                f"{name}, line {reader.line_num}: a quoted cell does not end properly ({error}). "
                "Fix the quotes, or save the table again."
            ) from error


def _sheets(file: File) -> dict[str, Cells]:
    if not any(part.startswith("xl/") for part in office_parts(file)):
        raise CairnError(f"{file.name} is not an Excel workbook. Save the table as .xlsx or CSV.")
    sheets = _cells(file, results=False)
    rows = (row for sheet in sheets.values() for row in sheet.values())
    if any(cell.startswith("=") for row in rows for cell in row):
        # A formula counts as its saved result. One that has none stays the text that was typed.
        for title, sheet in _cells(file, results=True).items():
            for number, results in sheet.items():
                pairs = zip_longest(sheets[title][number], results)
                sheets[title][number] = [result or typed for typed, result in pairs]
    return sheets


def _cells(file: File, *, results: bool) -> dict[str, Cells]:
    from openpyxl import load_workbook  # slow to import, and seldom needed

    sheets: dict[str, Cells] = {}
    room = MAX_WORKBOOK_CELLS
    with refusing_damage(file.name):
        for sheet in load_workbook(file.stream, read_only=True, data_only=results).worksheets:
            sheet.reset_dimensions()  # some programs state a wrong size
            rows = sheets[sheet.title] = {}
            for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                room -= len(row) or 1  # a tiny file can place a cell a million rows down
                if room < 0:
                    raise CairnError(
                        f"{file.name} is past the limit of {MAX_WORKBOOK_CELLS:,} cells, empty "
                        "ones included. Save the table as CSV."
                    )
                if row.count(None) < len(row):
                    rows[number] = ["" if cell is None else str(cell) for cell in row]
    return sheets
