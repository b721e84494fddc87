"""Wraps and measures labels, so that layout and every renderer agree on their sizes."""

import re
import unicodedata
from functools import lru_cache

from cairn.graph.model import Edge, Node, NodeType, Relation
from cairn.values import Value

NODE_FONT = 15  # pixels, in Arial or a font of its widths
EDGE_FONT = 13
LINE_HEIGHT = 1.25
# SVG paths about the origin, since a machine may have no font for such signs.
SIGN_PATHS = {
    "High risk": "M0-7 8 7H-8zM-.9-2.5v5h1.8v-5zM-.9 3.6v1.8h1.8v-1.8z",
    "Locked": "M-5.5-1h11v8h-11zM-4-1v-2a4 4 0 0 1 8 0v2h-1.8v-2a2.2 2.2 0 0 0-4.4 0v2z",
    "Done by the user": "M-3-4a3 3 0 1 1 6 0a3 3 0 1 1-6 0zM-6 7a6 6.5 0 0 1 12 0z",
}
SIGN_WIDTH = 17
_BREAKS = re.compile(r"[\u2e80-\U0001ffff]|[^\s_/\u2e80-\U0001ffff]*[\s_/]?")


class Label(Value):
    lines: tuple[str, ...]
    width: float
    height: float


def node_label(node: Node) -> Label:
    """Its size is that of the whole box."""
    return _box(node.name, 40 if node.type is NodeType.REASONING else 26)


def card_label(group: str) -> Label:
    """A folded group has room for the button that opens it, and for a count below its name."""
    box = _box(group, 54)
    return Label(lines=box.lines, width=max(130, box.width), height=box.height + 20)


def signs(element: Node | Edge) -> list[str]:
    """Keys of `SIGN_PATHS`."""
    applies = {"Locked": element.locked}
    if isinstance(element, Node):
        applies |= {"High risk": element.high_risk, "Done by the user": element.actor == "user"}
    return [name for name in SIGN_PATHS if applies.get(name)]


@lru_cache(maxsize=8_192)
def _box(name: str, padding: int) -> Label:
    text = _wrap(name, NODE_FONT, widest=140 if len(name) <= 36 else 230, most_lines=4)
    return Label(lines=text.lines, width=max(64, text.width + padding), height=text.height + 16)


def edge_label(edge: Edge) -> Label | None:
    plain = edge.relation in (Relation.LEADS_TO, Relation.CONVERGES_TO)
    text = edge.when.strip() or ("" if plain else edge.relation.phrase)
    return _wrap(text, EDGE_FONT, widest=120, most_lines=3) if text else None


@lru_cache(maxsize=8_192)
def _wrap(text: str, font: int, widest: float, most_lines: int) -> Label:
    lines = [""]
    for piece in _BREAKS.findall(" ".join(text[:400].split())):
        for part in piece if _ems(piece) * font > 1.5 * widest else [piece]:
            if part.strip() and lines[-1] and _ems((lines[-1] + part).rstrip()) * font > widest:
                lines.append("")
            lines[-1] += part
    if len(lines) > most_lines:
        lines[most_lines - 1] = lines[most_lines - 1].rstrip() + "…"
    kept = tuple(line.strip() for line in lines[:most_lines])
    width = max(map(_ems, kept)) * font
    return Label(lines=kept, width=round(width), height=round(len(kept) * font * LINE_HEIGHT))


def _ems(text: str) -> float:
    return sum(map(_character_ems, text))


def _character_ems(character: str) -> float:
    if character in " ijlftr.,:;'!|()[]/-I":
        return 0.3
    if character in "mwMW@%…":
        return 0.9
    if unicodedata.east_asian_width(character) in "WF":
        return 1.1
    return 0.7 if character.isupper() else 0.56
