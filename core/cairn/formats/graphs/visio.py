"""Reads Visio drawings (.vsdx): the shapes that connectors are glued to."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from cairn.formats.containers import is_zip, office_parts
from cairn.formats.files import File
from cairn.formats.graphs.labels import one_line
from cairn.formats.graphs.office import Package
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.sketch import Sketch, quoted, shape_named
from cairn.graph.mentions import CALLS

_MOST_FRAMES = 200  # on a page; each step is compared with each
_NOT_FRAMES = ("CFF Container", "CFF List", "Phase")  # the title, lists and phases round lanes


@dataclass(frozen=True)
class _Shape:
    element: Element
    master: Element | None  # from which it takes every cell and text that it lacks
    kind: str  # the master's name, the same in every language
    parent: "_Shape | None"
    parts: list["_Shape"]

    def find(self, path: str) -> Element | None:
        found = self.element.find(path)
        return self.master.find(path) if found is None and self.master is not None else found

    def cell(self, name: str, row: str = "") -> str:
        cell = self.find(f"{row}Cell[@N='{name}']")
        return "" if cell is None else cell.get("V", "")

    def user_cell(self, name: str) -> str:
        return self.cell("Value", f"Section[@N='User']/Row[@N='{name}']/")

    def number(self, name: str) -> float:
        try:
            return float(self.cell(name))
        except ValueError:
            return 0

    @property
    def text(self) -> str:
        """A group's text may sit in one of its parts."""
        own = self.find("Text")
        text = one_line("".join(own.itertext())) if own is not None else ""
        return text or one_line(" ".join(part.text for part in self.parts))

    @property
    def corner(self) -> tuple[float, float]:
        """Positions count from the lower left of the group that holds the shape."""
        x, y = self.parent.corner if self.parent else (0, 0)
        x += self.number("PinX") - self.number("LocPinX")
        return x, y + self.number("PinY") - self.number("LocPinY")

    @property
    def is_frame(self) -> bool:
        categories = self.user_cell("msvShapeCategories")
        is_container = self.user_cell("msvStructureType") == "Container"
        is_lane = self.kind.lower().startswith("swimlane") and "list" not in self.kind.lower()
        return is_lane or (is_container and not any(name in categories for name in _NOT_FRAMES))


def is_visio(file: File) -> bool:
    return is_zip(file) and any(part.startswith("visio/") for part in office_parts(file))


def read(file: File) -> ReadGraph:
    package, sketch = Package(file), Sketch(file.name)
    masters = _Masters(package)
    listed = package.listed("visio/pages/pages.xml", "Page")
    pages = {part: page for page, part in listed if page.get("Background") != "1"}
    titles = [one_line(page.get("Name") or page.get("NameU", "")) for page in pages.values()]
    for part, title in zip(pages, titles, strict=True):
        content = package.part(part)
        shapes = {f"{part}/{s.element.get('ID')}": s for s in masters.shapes_in(content, None, "")}
        _read_page(sketch, shapes, _connectors(content, part), title if len(pages) > 1 else "")
    return sketch.finish()


class _Masters:
    def __init__(self, package: Package) -> None:
        self.names: dict[str, str] = {}
        self.shapes: dict[str, dict[str | None, Element]] = {}  # None is the master's top shape
        listed = package.listed("visio/masters/masters.xml", "Master")
        for part, master in {part: master for master, part in listed}.items():
            key, shapes = master.get("ID", ""), list(package.part(part).iter("Shape"))
            self.names[key] = master.get("NameU") or master.get("Name", "")
            self.shapes[key] = {shape.get("ID"): shape for shape in shapes}
            self.shapes[key] |= {None: shapes[0]} if shapes else {}

    def shapes_in(self, holder: Element, parent: _Shape | None, master: str) -> Iterator[_Shape]:
        for element in holder.iterfind("Shapes/Shape"):
            if element.get("Del") == "1":
                continue
            key = element.get("Master") or (master if element.get("MasterShape") else "")
            pattern = self.shapes.get(key, {}).get(element.get("MasterShape"))
            kind = self.names.get(element.get("Master", ""), element.get("NameU", ""))
            shape = _Shape(element, pattern, kind, parent, [])
            if parent:
                parent.parts.append(shape)
            yield shape
            yield from self.shapes_in(element, shape, key or master)


def _connectors(page: Element, part: str) -> dict[str, dict[str, str]]:
    """For each connector, the shapes at its "BeginX" and "EndX"."""
    found: dict[str, dict[str, str]] = {}
    for glue in page.iterfind("Connects/Connect"):
        if (end := glue.get("FromCell", "")) in ("BeginX", "EndX"):
            ends = found.setdefault(f"{part}/{glue.get('FromSheet')}", {})
            ends[end] = f"{part}/{glue.get('ToSheet')}"
    return found


def _read_page(
    sketch: Sketch, shapes: dict[str, _Shape], connectors: dict[str, dict[str, str]], title: str
) -> None:
    lines = {key: s for key, s in shapes.items() if key in connectors or s.cell("BeginX")}
    solid = shapes.keys() - lines.keys()
    ends = {
        key: [connectors.get(key, {}).get(at, "") for at in ("BeginX", "EndX")] for key in lines
    }
    joined = {end for pair in ends.values() if solid.issuperset(pair) for end in pair}
    frames = [_frame(shape) for shape in shapes.values() if shape.is_frame][:_MOST_FRAMES]
    holders = {id(None), *(id(shapes[key].parent) for key in joined)}  # the page and groups
    for key, shape in shapes.items():
        if key in joined:
            about = shape.cell("Comment")
            label = shape.text or shape.kind or "Unnamed"
            box = sketch.add(key, label, shape_named(shape.kind), description=about)
            box.page, box.frame = title, _frame_round(shape, frames)
            if page := shape.cell("SubAddress", "Section[@N='Hyperlink']/Row/").partition("/")[0]:
                box.fields["metadata"] = {CALLS: page}
        elif id(shape) not in holders and id(shape.parent) in holders:
            is_lost = key in solid and shape.text and not shape.is_frame
            if is_lost:
                sketch.note("Left out, as no arrow joins them to another shape", quoted(shape.text))
    for key, line in lines.items():
        source, target = ends[key]
        if solid.issuperset(ends[key]):
            # Unless the connector says otherwise, its theme puts an arrowhead at its end.
            tail = line.cell("BeginArrow") not in ("", "0", "Themed") or "Double" in line.kind
            sketch.line(source, target, line.text, head=line.cell("EndArrow") != "0", tail=tail)
        elif line.parent is None:
            names = (quoted(shapes[end].text) if end in solid else "nothing" for end in ends[key])
            what = " → ".join(names) + (f" labelled {quoted(line.text)}" if line.text else "")
            sketch.note("Left out, arrows that are not attached at both ends", what)


Frame = tuple[float, float, float, float, str]  # left, bottom, width, height and title


def _frame(shape: _Shape) -> Frame:
    title = one_line(shape.user_cell("visHeadingText")) or shape.text
    return *shape.corner, shape.number("Width"), shape.number("Height"), title


def _frame_round(shape: _Shape, frames: list[Frame]) -> str:
    """The smallest that holds the shape's centre."""
    x, y = shape.corner
    x, y = x + shape.number("Width") / 2, y + shape.number("Height") / 2
    holding = (
        (width * height, title)
        for left, bottom, width, height, title in frames
        if title and 0 <= x - left <= width and 0 <= y - bottom <= height
    )
    return min(holding, default=(0, ""))[1]
