"""A table with one edge a row: from, relation, to."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.graphs.embedded_json import UNDRAWN_TEXTS
from cairn.formats.graphs.labels import one_line
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.formats.tables import Table, TableRow, read_tables, write_csv
from cairn.graph.model import Graph, Relation
from cairn.graph.sentences import NODE_NOUNS
from cairn.text import humanize, slug

_COLUMNS = {
    spelling: column
    for column, spellings in {
        "from": "source src from_step from_node source_node step current_step start head subject",
        "relation": "relationship relation_type type edge link predicate",
        "to": "target dst destination to_step to_node target_node next next_step end tail object",
        "condition": "conditions when if label",
        "guidance": "advice instructions notes note description",
        "pitfalls": "pitfall warning warnings",
        "from_type": "source_type",
        "to_type": "target_type",
        "from_id": "source_id",
        "to_id": "target_id",
    }.items()
    for spelling in (column, *spellings.split())
}
_RELATIONS = {relation.lower(): relation for relation in Relation} | {
    **dict.fromkeys(("", "then", "next", "goes_to", "followed_by", "->", "→"), Relation.LEADS_TO),
    **dict.fromkeys(("requires", "needs"), Relation.DEPENDS_ON),
}
_RELATIONS |= {name.replace("_", ""): relation for name, relation in _RELATIONS.items()}
_TYPES = {name: kind for kind, noun in NODE_NOUNS.items() for name in (kind.lower(), noun)}
_WRITTEN = tuple(dict.fromkeys(_COLUMNS.values()))


def is_table(file: File) -> bool:
    with suppress(CairnError):
        return any(table.header for table in read_tables(file, _begins_table))
    return False


def read(file: File) -> ReadGraph:
    sketch = Sketch(file.name)
    found = False
    for table in read_tables(file, _begins_table):
        if table.header:
            found = True
            _read_table(sketch, table, table.header)
        elif table.above and table.sheet:
            sketch.note("Left out, sheets with no From and To columns", quoted(table.sheet))
    if not found:
        raise CairnError(
            f"{file.name} has no header row with the columns From and To. Add one; "
            "Relation, Condition, Guidance and Pitfalls are optional."
        )
    return sketch.finish()


def write(graph: Graph) -> str:
    def end(side: str, node_id: str) -> dict[str, str]:
        node = graph.node_by_id[node_id]
        return {side: node.name, f"{side}_type": NODE_NOUNS[node.type], f"{side}_id": node.id}

    joined = {node_id for edge in graph.edges for node_id in (edge.source, edge.target)}
    rows = [
        dict(edge) | end("from", edge.source) | end("to", edge.target)
        | {"relation": edge.relation.phrase}
        for edge in graph.edges
    ]  # fmt: skip
    rows += [end("from", node.id) for node in graph.nodes if node.id not in joined]
    cells = ([row.get(column, "") for column in _WRITTEN] for row in rows)
    return write_csv([[humanize(column) for column in _WRITTEN], *cells])


def _columns(cells: list[str]) -> dict[str, int]:
    """A column called exactly From wins over one called Step, wherever it stands."""
    names = sorted(enumerate(map(slug, cells)), key=lambda each: each[1] not in _WRITTEN)
    return {_COLUMNS[name]: index for index, name in reversed(names) if name in _COLUMNS}


def _is_edge(cells: list[str]) -> bool:
    return len(cells) > 2 and all(cells[:3]) and slug(cells[1]).upper() in Relation.__members__


def _begins_table(cells: list[str]) -> bool:
    return _is_edge(cells) or {"from", "to"} <= _columns(cells).keys()


def _read_table(sketch: Sketch, table: Table, header: TableRow) -> None:
    for row in table.above:
        sketch.note("Left out, above the table", quoted(" ".join(row.cells)))
    rows: Iterable[TableRow] = table.rows
    if _is_edge(header.cells):
        columns = {name: index for index, name in enumerate(_WRITTEN[:6])}
        rows, width = chain([header], rows), len(columns)
    else:
        columns, width = _columns(header.cells), len(header.cells)
        for index, title in enumerate(header.cells):
            if title and index not in columns.values():
                sketch.note("Left out, the columns", quoted(title))
    for row in rows:
        place = f"row {row.number}" + (f" of {quoted(table.sheet)}" if table.sheet else "")
        if any(row.cells[width:]) and not table.sheet:
            raise CairnError(
                f"{sketch.name}, {place}: there are more cells than columns. "
                "Put quotes around a cell that holds the separator."
            )
        if row.cells != header.cells or _is_edge(row.cells):
            _read_row(sketch, {name: row[index] for name, index in columns.items()}, place)


def _read_row(sketch: Sketch, cells: dict[str, str], place: str) -> None:
    if not cells["from"]:
        sketch.note("Left out, as From is empty", place)
        return
    source = _node(sketch, cells, "from")
    if not cells["to"]:
        if not cells.get("from_id"):
            sketch.note("No edge, as To is empty", place)
        return
    said, condition = cells.get("relation", ""), cells.get("condition", "")
    if not (relation := _RELATIONS.get(slug(said))):
        sketch.note("Read as conditions, since they are not relations", quoted(said))
        condition = ": ".join(filter(None, (said, condition)))
    sketch.link(
        source,
        _node(sketch, cells, "to"),
        condition,
        relation=relation or Relation.LEADS_TO,
        **{name: cells.get(name, "") for name in UNDRAWN_TEXTS},
    )


def _node(sketch: Sketch, cells: dict[str, str], side: str) -> str:
    """Without ids, names that differ only in letter case or spacing are one node."""
    label, node_id = one_line(cells[side]), cells.get(f"{side}_id")
    key = node_id or label.casefold()
    if key not in sketch.boxes:
        sketch.add(key, label, Shape.DECISION if label.endswith(("?", "？")) else Shape.BOX)
    fields = sketch.boxes[key].fields
    if node_id:
        fields |= {"id": node_id, "label": "" if cells[side] == node_id else cells[side]}
        sketch.is_exact = True
    if kind := _TYPES.get(slug(cells.get(f"{side}_type", ""))):
        fields["type"] = kind
    return key
