"""Reads Lucidchart's "CSV of Shape Data", which has a row for each page, shape and line."""

import re

from cairn.formats.graphs.labels import one_line
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Sketch, quoted, shape_named
from cairn.formats.tables import Table, TableRow
from cairn.text import slug

Row = dict[str, str]
_COLUMNS = {"id", "name", "line_source", "line_destination"}
_TEXT_AREA = re.compile(r"text_area_\d+")


def is_header(cells: list[str]) -> bool:
    return _COLUMNS.issubset(map(slug, cells))


def read(name: str, table: Table, header: TableRow) -> ReadGraph:
    columns = [slug(title) for title in header.cells]
    rows = [{column: row[at] for at, column in enumerate(columns)} for row in table.rows]
    # A flowchart's Document shape has a library and a page. The document's own row has neither.
    outer = [row for row in rows if not row.get("shape_library") and not row.get("page_id")]
    outer = [row for row in outer if slug(row["name"]) in ("document", "page")]
    pages = {row["id"]: _label(row) for row in outer if slug(row["name"]) == "page"}
    lines = [row for row in rows if _is_line(row)]
    others = {row["id"] for row in (*outer, *lines)}
    shapes = {row["id"]: row for row in rows if row["id"] not in others}
    joined = {end for line in lines if set(_ends(line)) <= shapes.keys() for end in _ends(line)}
    frames = {row.get("contained_by", "").partition(":")[0] for row in shapes.values()}
    sketch = Sketch(name)
    sketch.title = next((_label(row) for row in outer if row["id"] not in pages), "")
    for key, row in shapes.items():
        if key in joined:
            label, *more = _texts(row) or [row["name"]]
            about = "\n".join(filter(None, more))
            box = sketch.add(key, label or row["name"], shape_named(row["name"]), description=about)
            box.page = pages.get(row.get("page_id", ""), "") if len(pages) > 1 else ""
            box.frame = _frame(row, shapes)
        elif key not in frames and _label(row):
            sketch.note("Left out, as no arrow joins them to another shape", quoted(_label(row)))
        if row.get("comments"):
            sketch.note("Left out, the comments on", quoted(_label(row) or row["name"]))
    for line in lines:
        if set(_ends(line)) <= shapes.keys():
            head, tail = (_points(line.get(end)) for end in ("destination_arrow", "source_arrow"))
            head |= "destination_arrow" not in line
            sketch.line(*_ends(line), _label(line), head=head, tail=tail)
        else:
            ends = (
                quoted(_label(shapes[end])) if end in shapes else "nothing" for end in _ends(line)
            )
            sketch.note("Left out, arrows that are not attached at both ends", " → ".join(ends))
    return sketch.finish()


def _is_line(row: Row) -> bool:
    return any(_ends(row)) or slug(row["name"]) == "line"


def _ends(line: Row) -> tuple[str, str]:
    return line["line_source"], line["line_destination"]


def _points(arrowhead: str | None) -> bool:
    return (arrowhead or "none").lower() != "none"


def _texts(row: Row) -> list[str]:
    return [one_line(text) for column, text in row.items() if _TEXT_AREA.fullmatch(column)]


def _label(row: Row) -> str:
    return " ".join(filter(None, _texts(row)))


def _frame(row: Row, shapes: dict[str, Row]) -> str:
    """In "4:2", shape 4 is a set of swim lanes, and its second text is the lane's title."""
    key, _, lane = row.get("contained_by", "").partition("|")[0].partition(":")
    titles = dict(enumerate(_texts(shapes.get(key, {})), 1))
    return titles.get(int(lane) if lane.isdecimal() and len(lane) < 5 else 1, "")
