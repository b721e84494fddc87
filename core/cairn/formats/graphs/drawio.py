"""Reads draw.io diagrams: plain or compressed, on their own or inside an SVG or a PNG."""

import base64
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from cairn.errors import CairnError
from cairn.formats.containers import Inflater, damaged, parse_xml
from cairn.formats.graphs.labels import from_html, one_line
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Shape, Sketch, quoted
from cairn.graph.mentions import CALLS

PNG = b"\x89PNG\r\n\x1a\n"
ROOTS = ("mxfile", "mxGraphModel", "svg")
_REACH = 12  # how near a loose end must be to a shape, in the diagram's pixels
_MOST_COMPARISONS = 500_000
_SHAPES = {
    Shape.DECISION: ("rhombus", "decision", "gateway"),
    Shape.START: ("startstate", "flowchart.start"),
    Shape.END: ("endstate",),
    Shape.NOTE: ("note", "annotation", "callout"),
    Shape.BOX: ("cloud",),  # whose style begins with "ellipse"
    Shape.ROUND: ("ellipse", "terminator", "bpmn.event", "bpmn.shape", "offpage", "off-page"),
}
_UNNAMED = {Shape.DECISION: "Decision", Shape.START: "Start", Shape.END: "End"}


@dataclass(frozen=True)
class _Cell:
    key: str
    label: str
    tooltip: str
    style: dict[str, str]
    element: Element
    link: str

    @property
    def shape(self) -> Shape:
        names = [self.style.get("shape", ""), *(k for k, v in self.style.items() if not v)]
        drawn = " ".join([*names, self.style.get("perimeter", "")]).lower()
        found = (shape for shape, words in _SHAPES.items() if any(w in drawn for w in words))
        is_pill = self.style.get("rounded") == "1" and _number(self.style.get("arcSize")) >= 40
        return next(found, Shape.ROUND if is_pill else Shape.BOX)

    @property
    def is_frame(self) -> bool:
        return "swimlane" in self.style or "group" in self.style


def read(name: str, root: Element) -> ReadGraph:
    inflater = Inflater(name)
    if root.tag == "svg":
        if not (content := root.get("content", "").strip()):
            raise _only_a_picture(name)
        root = _xml(name, content, inflater)
    sketch = Sketch(name)
    pages = [root] if root.tag == "mxGraphModel" else root.findall("diagram")
    titles = [one_line(page.get("name", "")) or f"Page {n}" for n, page in enumerate(pages, 1)]
    links = {f"data:page/id,{p.get('id')}": title for p, title in zip(pages, titles, strict=True)}
    for number, page in enumerate(pages, 1):
        packed = "" if len(page) else (page.text or "").strip()
        model = _xml(name, packed, inflater) if packed else page
        _Page(sketch, number, titles[number - 1] if len(pages) > 1 else "", model, links).read()
    return sketch.finish()


def read_png(name: str, content: bytes) -> ReadGraph:
    position = len(PNG)
    while position + 8 <= len(content):
        size, kind = struct.unpack_from(">I4s", content, position)
        keyword, _, data = content[position + 8 : position + 8 + size].partition(b"\0")
        if kind in (b"tEXt", b"zTXt") and keyword in (b"mxfile", b"mxGraphModel"):
            if kind == b"zTXt":  # older versions, which also wrote spaces as plus signs
                # PNG asks for a zlib header, which draw.io itself leaves off.
                has_header = data[1:2] == b"x"
                data = Inflater(name).inflate(data[1:], has_header=has_header).replace(b"+", b" ")
            return read(name, parse_xml(name, unquote(data)))
        position += size + 12
    raise _only_a_picture(name)


def _xml(name: str, text: str, inflater: Inflater) -> Element:
    if not text.startswith(("<", "%")):
        try:
            packed = base64.b64decode(text)
            text = inflater.inflate(packed, has_header=False).decode()
        except ValueError as error:
            raise damaged(name) from error
    return parse_xml(name, unquote(text) if text.startswith("%") else text)


class _Page:
    def __init__(
        self, sketch: Sketch, number: int, title: str, model: Element, links: dict[str, str]
    ) -> None:
        self.sketch = sketch
        self.links = links  # the titles of the file's pages, by the address of each
        self.number = number
        self.title = title
        cells = list(_cells(model))
        self.arrows = [cell for cell in cells if cell.element.get("edge") == "1"]
        self.shapes = {cell.key: cell for cell in cells if cell.element.get("vertex") == "1"}
        self.children: dict[str, list[_Cell]] = {}
        for cell in self.shapes.values():
            self.children.setdefault(cell.element.get("parent", ""), []).append(cell)
        self.used: set[str] = set()

    def read(self) -> None:
        """A shape is a node if an arrow is attached to it and to another shape."""
        attached = [a for a in self.arrows if all(end in self.shapes for end in _ends(a))]
        joined = {end for arrow in attached for end in _ends(arrow)}
        for cell in self.shapes.values():
            if cell.key in joined:
                self._add(cell)
        for arrow in attached:
            self._link(arrow, *_ends(arrow))
        loose = [a for a in self.arrows if not all(end in self.shapes for end in _ends(a))]
        can_search = len(loose) * len(self.shapes) <= _MOST_COMPARISONS
        areas = self._areas() if loose and can_search else {}
        for arrow in loose:
            self._loose(arrow, areas)
        unnamed = "a shape with no text"
        for cell in self.shapes.values():
            if cell.key not in joined and cell.key not in self.used:
                what = quoted(cell.label) if cell.label else unnamed
                self.sketch.note("Left out, as no arrow joins them to another shape", what)

    def _key(self, cell_key: str) -> str:
        return f"{self.number}/{cell_key}"

    def _label(self, cell: _Cell) -> str:
        """Labels of arrows, and of groups, sit in cells of their own."""
        if cell.label and cell.key in self.shapes:
            return cell.label
        parts = self.children.get(cell.key, [])
        self.used.update(part.key for part in parts)
        return one_line(" ".join([cell.label, *(part.label for part in parts)]))

    def _add(self, cell: _Cell) -> None:
        label, shape = self._label(cell), cell.shape
        if not label and shape is Shape.BOX:
            shape = Shape.STATE
        box = self.sketch.add(
            self._key(cell.key),
            label or _UNNAMED.get(shape, "Unnamed"),
            shape,
            description=cell.tooltip,
            metadata={CALLS: self.links[cell.link]} if cell.link in self.links else {},
        )
        box.page, box.frame = self.title, self._frame(cell)

    def _frame(self, cell: _Cell) -> str:
        """The title of the nearest lane or container that has one."""
        if not (parent := self.shapes.get(cell.element.get("parent", ""))):
            return ""
        self.used.add(parent.key)
        return parent.label or self._frame(parent)

    def _link(self, arrow: _Cell, source: str, target: str, implied_by: str = "") -> None:
        source, target, label = self._key(source), self._key(target), self._label(arrow)
        # Other marks at the tail, such as the diamond of a conditional flow, do not point.
        points_back = arrow.style.get("startArrow", "").startswith(("classic", "block", "open"))
        points_on = arrow.style.get("endArrow") != "none"
        line = self.sketch.line(source, target, label, head=points_on, tail=points_back)
        line.implied_by = implied_by

    def _loose(self, arrow: _Cell, areas: dict[str, tuple[float, float, float, float]]) -> None:
        """An arrow that only touches a shape looks attached, and was meant to be."""
        ends = [
            key if key in self.shapes else self._shape_at(arrow, f"{side}Point", areas)
            for side, key in zip(("source", "target"), _ends(arrow), strict=True)
        ]
        names = [quoted(self.shapes[key].label or "Unnamed") if key else "nothing" for key in ends]
        label = self._label(arrow)
        what = " → ".join(names) + (f" labelled {quoted(label)}" if label else "")
        self.sketch.note("Left out, arrows that are not attached at both ends", what)
        if all(ends) and ends[0] != ends[1]:
            for key in ends:
                if self._key(key) not in self.sketch.boxes:
                    self._add(self.shapes[key])
                    self.sketch.box(self._key(key)).is_implied = True
            self._link(arrow, ends[0], ends[1], "Loose arrows that touch a shape")

    def _shape_at(
        self, arrow: _Cell, end: str, areas: dict[str, tuple[float, float, float, float]]
    ) -> str:
        point = arrow.element.find(f"mxGeometry/mxPoint[@as='{end}']")
        if point is None:
            return ""
        origin = self._origin(arrow)
        x, y = origin[0] + _number(point.get("x")), origin[1] + _number(point.get("y"))
        touched = [
            (width * height, key)
            for key, (left, top, width, height) in areas.items()
            # How far the point is outside the outline; negative inside it.
            if abs(max(left - x, x - left - width, top - y, y - top - height)) <= _REACH
        ]
        return min(touched)[1] if touched else ""

    def _areas(self) -> dict[str, tuple[float, float, float, float]]:
        areas = {}
        for cell in self.shapes.values():
            x, y, width, height = _geometry(cell)
            if cell.label and width and not cell.is_frame:
                left, top = self._origin(cell)
                areas[cell.key] = (left + x, top + y, width, height)
        return areas

    def _origin(self, cell: _Cell) -> tuple[float, float]:
        """Positions count from the corner of the shape that holds the cell."""
        if not (parent := self.shapes.get(cell.element.get("parent", ""))):
            return 0, 0
        (left, top), (x, y, _, _) = self._origin(parent), _geometry(parent)
        return left + x, top + y


def _cells(model: Element) -> Iterator[_Cell]:
    """A cell with a link or other data is wrapped in an object, which has its id and label."""
    for holder in model.iterfind(".//root/*"):
        cell = holder if holder.tag == "mxCell" else holder.find("mxCell")
        if cell is not None:
            style = dict(part.partition("=")[::2] for part in cell.get("style", "").split(";"))
            text = holder.get("label") or cell.get("value", "")
            is_html = style.get("html") == "1"
            label = from_html(text) if is_html else one_line(text)
            key, tooltip = holder.get("id", "?"), holder.get("tooltip", "")
            yield _Cell(key, label, tooltip, style, cell, holder.get("link", ""))


def _ends(arrow: _Cell) -> tuple[str, str]:
    return arrow.element.get("source", ""), arrow.element.get("target", "")


def _geometry(cell: _Cell) -> list[float]:
    geometry = cell.element.find("mxGeometry")
    given = {} if geometry is None else geometry.attrib
    return [_number(given.get(name)) for name in ("x", "y", "width", "height")]


def _number(text: str | None) -> float:
    try:
        return float(text or 0)
    except ValueError:
        return 0


def _only_a_picture(name: str) -> CairnError:
    return CairnError(
        f"{name} is only a picture. In draw.io, export it with “Include a copy of my diagram”, "
        "or import the .drawio file."
    )
