"""What the cells of a graph's table say of a node."""

import re
from typing import Any

from cairn.errors import CairnError
from cairn.formats.graphs.actors import is_customer
from cairn.formats.graphs.sketch import Box, Shape, quoted, shape_named
from cairn.graph.model import Relation
from cairn.graph.sentences import NODE_NOUNS
from cairn.text import humanize, slug

Cells = dict[str, str]  # of a row, by column
NODE_COLUMNS = ("description", "group", "actor", "high_risk", "tools", "patterns", "phrases")
RELATIONS = {relation.lower(): relation for relation in Relation} | {
    **dict.fromkeys(("", "then", "next", "goes_to", "followed_by", "->", "→"), Relation.LEADS_TO),
    **dict.fromkeys(("requires", "needs"), Relation.DEPENDS_ON),
}
RELATIONS |= {name.replace("_", ""): relation for name, relation in RELATIONS.items()}
_TYPES = {name: kind for kind, noun in NODE_NOUNS.items() for name in (kind.lower(), noun)}
_MARKS = dict.fromkeys(("yes", "y", "true", "1", "x", "✓"), True)
_MARKS |= dict.fromkeys(("no", "n", "false", "0", "-", ""), False)


def is_marked(cells: Cells, column: str, place: str) -> bool:
    said = cells.get(column, "")
    if said.lower() not in _MARKS:
        raise CairnError(f"{place}: {humanize(column)} is {quoted(said)}. Write yes or no.")
    return _MARKS[said.lower()]


def set_type(box: Box, said: str) -> None:
    if kind := _TYPES.get(slug(said)):
        box.fields["type"] = kind
    elif (shape := shape_named(said)) not in (Shape.BOX, Shape.NOTE):
        box.shape = shape


def describe_node(box: Box, cells: Cells, place: str) -> None:
    """An empty cell leaves what another row has said of the node."""
    who = cells.get("actor", "")
    actor = "user" if is_customer(who) else "agent" if slug(who) == "agent" else None
    tools = cells.get("tools", "")
    fields: dict[str, Any] = {
        "description": cells.get("description"),
        "actor": actor,
        "high_risk": is_marked(cells, "high_risk", place),
        "tools": _items(tools if cells.get("from_id") else re.sub("[,;]", "\n", tools)),
        "patterns": _items(cells.get("patterns", "")),
        "phrases": _items(cells.get("phrases", "")),
    }
    box.fields |= {name: value for name, value in fields.items() if value}
    box.frame = cells.get("group") or box.frame or ("" if actor else who)
    if who and not actor and box.frame != who:
        box.fields["metadata"] = {"owner": who}


def _items(cell: str) -> list[str]:
    return [line.strip() for line in cell.split("\n") if line.strip()]
