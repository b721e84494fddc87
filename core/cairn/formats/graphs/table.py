"""A table with one edge a row: from, relation, to. A row with no To describes a node."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

from cairn.errors import CairnError
from cairn.formats.containers import is_zip, refusing_damage
from cairn.formats.files import File
from cairn.formats.graphs import lucidchart
from cairn.formats.graphs.labels import one_line
from cairn.formats.graphs.office import Package
from cairn.formats.graphs.result import PREREQUISITES, ReadGraph
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.formats.graphs.step_table import read_steps
from cairn.formats.graphs.table_cells import (
    NODE_COLUMNS,
    RELATIONS,
    Cells,
    describe_node,
    is_marked,
    set_type,
)
from cairn.formats.graphs.table_columns import WRITTEN, find_columns, lists_edges, lists_steps
from cairn.formats.tables import Table, TableRow, read_tables, write_csv
from cairn.graph.model import EDGE_TEXTS, Graph, Relation
from cairn.graph.sentences import NODE_NOUNS
from cairn.text import humanize, slug

Merges = dict[tuple[int, int], int]  # the last row of a merged cell, by its first row and column
_FIELDS_OF = {"from_type": ("type",), "from_id": ("id",), "relation": ("relation", PREREQUISITES)}


def is_table(file: File) -> bool:
    with suppress(CairnError):
        return any(table.header for table in read_tables(file, _begins_table))
    return False


def read(file: File) -> ReadGraph:
    sketch = Sketch(file.name)
    held: list[frozenset[str]] = []
    tables = list(read_tables(file, _begins_table))
    merges = _merged_cells(file) if is_zip(file) else {}
    for table in tables:
        if table.header and lucidchart.is_header(table.header.cells):
            return lucidchart.read(file.name, table, table.header)
        if table.header:
            held.append(_read_table(sketch, table, table.header, merges.get(table.sheet, {})))
        elif table.above and table.sheet:
            sketch.note("Left out, sheets with no From and To columns", quoted(table.sheet))
    if not held:
        raise CairnError(
            f"{file.name} has no header row with the columns From and To, or Step and Next step. "
            "Add one; Relation, Condition, Guidance and Pitfalls are optional."
        )
    sketch.holds = frozenset.intersection(*held)
    return sketch.finish()


def write(graph: Graph) -> str:
    def end(side: str, node_id: str) -> dict[str, object]:
        node = graph.node_by_id[node_id]
        return {side: node.name, f"{side}_type": NODE_NOUNS[node.type], f"{side}_id": node.id}

    joined = {node_id for edge in graph.edges for node_id in (edge.source, edge.target)}
    rows = [
        dict(edge) | end("from", edge.source) | end("to", edge.target)
        | {"relation": edge.relation.phrase}
        for edge in graph.edges
    ]  # fmt: skip
    rows += [
        dict(node) | end("from", node.id)
        for node in graph.nodes
        if node.id not in joined or node.locked or any(getattr(node, n) for n in NODE_COLUMNS)
    ]
    cells = ([_cell(row.get(column)) for column in WRITTEN] for row in rows)
    return write_csv([[humanize(column) for column in WRITTEN], *cells])


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        return "\n".join(map(one_line, value))
    return "yes" if value is True else str(value or "")


def _is_edge(cells: list[str]) -> bool:
    return len(cells) > 2 and all(cells[:3]) and slug(cells[1]).upper() in Relation.__members__


def _begins_table(cells: list[str]) -> bool:
    columns = find_columns(cells)
    is_header = lists_edges(columns) or lists_steps(columns) or lucidchart.is_header(cells)
    return is_header or _is_edge(cells)


def _merged_cells(file: File) -> dict[str, Merges]:
    from openpyxl.utils import range_boundaries  # slow to import, and seldom needed

    package = Package(file)
    merges: dict[str, Merges] = {}
    with refusing_damage(file.name):
        for sheet, part in package.listed("xl/workbook.xml", "sheets/sheet"):
            merged = package.part(part).iterfind("mergeCells/mergeCell")
            spans = (range_boundaries(each.attrib["ref"]) for each in merged)
            merges[sheet.attrib["name"]] = {(top, left - 1): end for left, top, _, end in spans}
    return merges


def _read_table(sketch: Sketch, table: Table, header: TableRow, merges: Merges) -> frozenset[str]:
    """Gives the fields that the table has columns for."""
    for row in table.above:
        sketch.note("Left out, above the table", quoted(" ".join(row.cells)))
    rows: Iterable[TableRow] = table.rows
    if _is_edge(header.cells):
        columns = {name: index for index, name in enumerate(WRITTEN[:6])}
        rows, width = chain([header], rows), len(columns)
    else:
        columns, width = find_columns(header.cells), len(header.cells)
        rows = (row for row in rows if row.cells != header.cells)
        if lists_edges(columns):
            columns = {"relation": columns["type"]} | columns if "type" in columns else columns
            columns = {name: index for name, index in columns.items() if name in WRITTEN}
        for index, title in enumerate(header.cells):
            if title and index not in columns.values():
                sketch.note("Left out, the columns", quoted(title))
    placed = _placed(sketch.name, table.sheet, rows, columns, width, merges)
    if lists_edges(columns):
        _read_edges(sketch, placed)
    else:
        read_steps(sketch, list(placed), table.sheet)
    if not sketch.is_exact:  # a Description may be an edge's, or a name; an Owner may be a lane
        columns = {name: at for name, at in columns.items() if name not in ("description", "actor")}
    return frozenset(field for name in columns for field in _FIELDS_OF.get(name, (name,)))


def _placed(
    name: str,
    sheet: str,
    rows: Iterable[TableRow],
    columns: dict[str, int],
    width: int,
    merges: Merges,
) -> Iterator[tuple[str, Cells]]:
    """A merged cell counts in each of its rows."""
    above: dict[int, tuple[int, str]] = {}
    for row in rows:
        place = f"row {row.number}" + (f" of {quoted(sheet)}" if sheet else "")
        if any(row.cells[width:]) and not sheet:
            raise CairnError(
                f"{name}, {place}: there are more cells than columns. "
                "Put quotes around a cell that holds the separator."
            )
        for at in columns.values():
            if above.get(at, (0, ""))[0] < row.number:
                above[at] = merges.get((row.number, at), row.number), row[at]
        yield place, {column: above[at][1] for column, at in columns.items()}


def _read_edges(sketch: Sketch, rows: Iterable[tuple[str, Cells]]) -> None:
    source = ""
    keys: dict[str, str] = {}  # so that a row added to an export may name a node without its id
    for place, cells in rows:
        if cells["from"] or cells.get("from_id"):
            source = _node(sketch, keys, cells, "from")
        elif source and cells["to"]:  # as a merged cell is saved in CSV
            what = f"{place}, from {quoted(sketch.boxes[source].label)}"
            sketch.note("From is empty, so it is taken from the row above", what)
        else:
            sketch.note("Left out, as From is empty", place)
            continue
        is_locked = is_marked(cells, "locked", f"{sketch.name}, {place}")
        if cells["to"] or cells.get("to_id"):
            _read_edge(sketch, source, _node(sketch, keys, cells, "to"), cells, is_locked)
            cells = cells | {"description": ""}
        else:
            sketch.boxes[source].fields |= {"locked": True} if is_locked else {}
            if not cells.get("from_id") or any(cells.get(name) for name in EDGE_TEXTS):
                sketch.note("No edge, as To is empty", place)
        describe_node(sketch.boxes[source], cells, f"{sketch.name}, {place}")


def _read_edge(sketch: Sketch, source: str, target: str, cells: Cells, is_locked: bool) -> None:
    said, condition = cells.get("relation", ""), cells.get("condition", "")
    if not (relation := RELATIONS.get(slug(said))):
        sketch.note("Read as conditions, since they are not relations", quoted(said))
        condition = ": ".join(filter(None, (said, condition)))
    sketch.link(
        source,
        target,
        condition,
        relation=relation or Relation.LEADS_TO,
        guidance=" ".join(filter(None, (cells.get("guidance"), cells.get("description")))),
        pitfalls=cells.get("pitfalls", ""),
        locked=is_locked,
    )


def _node(sketch: Sketch, keys: dict[str, str], cells: Cells, side: str) -> str:
    """Without ids, names that differ only in letter case or spacing are one node."""
    label, node_id = one_line(cells[side]), cells.get(f"{side}_id")
    key = node_id or keys.get(label.casefold(), label.casefold())
    is_new = key not in sketch.boxes
    if is_new:
        sketch.add(key, label, Shape.DECISION if label.endswith(("?", "？")) else Shape.BOX)
    box = sketch.boxes[key]
    if node_id:
        sketch.is_exact = True
        keys.setdefault(label.casefold(), key)
        if is_new or "id" not in box.fields:
            box.fields |= {"id": node_id, "label": "" if cells[side] == node_id else cells[side]}
        elif label and label != box.label:
            both = f"{quoted(box.label)}, not {quoted(label)}"
            sketch.note("Rows give one id two names, and the first is kept", both)
    set_type(box, cells.get(f"{side}_type", ""))
    return key
