"""A graph as an SVG picture, or as one interactive HTML file that needs no network."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import Any, NamedTuple

from cairn.formats.graphs.embedded_json import undrawn_facts
from cairn.formats.graphs.labels import one_line
from cairn.graph.geometry import Box, bounds, flattened, point_along
from cairn.graph.groups import groups_of
from cairn.graph.labels import (
    EDGE_FONT,
    LINE_HEIGHT,
    NODE_FONT,
    SIGN_PATHS,
    SIGN_WIDTH,
    Label,
    edge_label,
    node_label,
    signs,
)
from cairn.graph.layout import Layout, Point, Route, edge_id, lay_out
from cairn.graph.model import Edge, Graph, Node, NodeType
from cairn.graph.routing import Link, route_all
from cairn.graph.sentences import NODE_NOUNS
from cairn.palette import Tone, on_white
from cairn.text import shorten

_INK = "#1c2430"
_TONES = {NodeType.ACTION: Tone.STEP, NodeType.REASONING: Tone.DECISION, NodeType.STATE: Tone.PLAIN}
_FILL_OPACITY = 0.12
_FRAME_FILL, _FRAME_LINE = on_white(Tone.PLAIN, 0.07), on_white(Tone.PLAIN, 0.5)
_MARGIN = 24
_PADDING = 12  # between a group's frame and its nodes
_TITLE_HEIGHT = 20
_KEY_WIDTH = 130  # of each entry in the key to the signs

Drawn = dict[str, Any]


class _Drawing(NamedTuple):
    nodes: list[Drawn]
    edges: list[Drawn]
    frames: list[Drawn]


@dataclass(frozen=True)
class Caption:
    """The colour of a node or an edge, and what a reader is told of it."""

    tone: Tone
    facts: Mapping[str, str]
    dashed: bool = False  # for an edge


def svg(
    graph: Graph, layout: Layout | None = None, *, captions: Mapping[str, Caption] | None = None
) -> str:
    nodes, edges, frames = _drawing(graph, layout, captions or {})
    corners = [corner for each in (*nodes, *edges, *frames) for corner in each["corners"]] or [
        (0, 0)
    ]
    left, top = (round(min(axis)) - _MARGIN for axis in zip(*corners, strict=True))
    right, bottom = (round(max(axis)) + _MARGIN for axis in zip(*corners, strict=True))
    used = {sign["name"] for each in (*nodes, *edges) for sign in each["signs"]}
    key = _signs((name for name in SIGN_PATHS if name in used), left + _MARGIN, bottom, _KEY_WIDTH)
    if key:
        right, bottom = max(right, left + _MARGIN + len(key) * _KEY_WIDTH), bottom + _MARGIN
    size = f'width="{right - left}" height="{bottom - top}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
        f'viewBox="{left} {top} {right - left} {bottom - top}" '
        f'font-family="Arial, Helvetica, sans-serif" text-anchor="middle" fill="{_INK}">',
        f'<rect x="{left}" y="{top}" {size} fill="white"/>',
    ]
    for frame in frames:
        x, y, w, h = (f"{number:.0f}" for number in frame["box"])
        lines.append(
            f'<g class="group"><rect x="{x}" y="{y}" width="{w}" height="{h}" rx="8" '
            f'fill="{_FRAME_FILL}" stroke="{_FRAME_LINE}"/><text x="{x}" y="{y}" dx="9" dy="17" '
            f'font-size="{EDGE_FONT}" font-weight="bold" text-anchor="start">'
            f"{escape(frame['title'])}</text></g>"
        )
    for edge in edges:
        dashes = ' stroke-dasharray="6 4"' * edge["dashes"]
        tone = edge["stroke"]
        lines.append(
            f'<g class="edge">{_title(edge)}'
            f'<path d="{edge["path"]}" fill="none" stroke="{tone}" stroke-width="1.4"{dashes}/>'
            f'<path d="{edge["head"]}" fill="{tone}"/></g>'
        )
    lines += [  # after all lines, so that none crosses a label
        f'<g class="label">{_backing(edge)}{_text(edge, EDGE_FONT)}{_marked(edge["signs"])}</g>'
        for edge in edges
        if edge["lines"] or edge["signs"]
    ]
    for node in nodes:
        lines.append(
            f'<g class="node">{_title(node)}<path transform="translate({node["x"]} {node["y"]})" '
            f'd="{node["outline"]}" fill="{node["fill"]}" stroke="{node["stroke"]}" '
            f'stroke-width="1.5"/>{_text(node, NODE_FONT)}{_marked(node["signs"])}</g>'
        )
    lines += [
        f'{_marked([sign])}<text x="{sign["x"] + 12}" y="{sign["y"] + 5}" font-size="{EDGE_FONT}" '
        f'text-anchor="start">{sign["name"]}</text>'
        for sign in key
    ]
    return "\n".join([*lines, "</svg>\n"])


def page(
    graph: Graph,
    layout: Layout | None = None,
    *,
    title: str = "Procedure graph",
    noun: str = "step",
    captions: Mapping[str, Caption] | None = None,
) -> str:
    """Captions are by node id or `edge_id`. Where there is none, it is a procedure's."""
    from pyvis.network import Network  # slow to import, and seldom needed

    network = Network(directed=True, cdn_resources="in_line")
    # Not add_node and add_edge, which search the list of nodes at every call.
    network.nodes, network.edges, frames = _drawing(graph, layout, captions or {})
    # pyvis's own template asks other hosts for scripts, and runs HTML that it finds in labels.
    template = (files(__package__) / "page.html").read_text("utf-8")
    library = (files("pyvis") / "lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    constants = {
        "library": library.partition("//# sourceMappingURL")[0],
        "look": {"ink": _INK, "node": NODE_FONT, "edge": EDGE_FONT},
        "frames": frames,
        "frame_look": {"fillStyle": _FRAME_FILL, "strokeStyle": _FRAME_LINE, "lineWidth": 1},
        "line_height": LINE_HEIGHT,
        "title": title,
        "noun": noun,
    }
    network.template = network.templateEnv.from_string(template, globals=constants)
    return str(network.generate_html(notebook=True))  # the only mode that uses `template`


def _drawing(graph: Graph, layout: Layout | None, captions: Mapping[str, Caption]) -> _Drawing:
    """Nodes are known by number, so that no id reaches a script as a key."""
    if layout is None or not graph.node_by_id.keys() <= layout.centres.keys():
        layout = lay_out(graph)
    nodes = {
        node.id: _node(node, number, layout.centres[node.id], captions.get(node.id))
        for number, node in enumerate(graph.nodes)
    }
    boxes = {key: Box(node["x"], node["y"], node["w"], node["h"]) for key, node in nodes.items()}
    links = [Link(e.source, e.target, _label(e), layout.route_of(e)) for e in graph.edges]
    edges = [
        {"id": number, "from": nodes[edge.source]["id"], "to": nodes[edge.target]["id"]}
        | _edge(edge, route, graph, captions.get(edge_id(edge)))
        for number, (edge, route) in enumerate(
            zip(graph.edges, route_all(boxes, links), strict=True)
        )
    ]
    return _Drawing(list(nodes.values()), edges, list(_frames(graph, boxes, edges)))


def _frames(graph: Graph, boxes: Mapping[str, Box], edges: list[Drawn]) -> Iterator[Drawn]:
    """One round each group or, if that would take in other nodes, one round each member."""
    group_of = {node.id: node.group for node in graph.nodes}
    inner: dict[str, list[Point]] = defaultdict(list)
    for edge, drawn in zip(graph.edges, edges, strict=True):
        if group_of[edge.source] == group_of[edge.target]:
            inner[group_of[edge.source]] += drawn["corners"]
    for name, members in groups_of(graph).items():
        own = sorted((boxes[node.id] for node in members), key=lambda box: box.y)
        corners = [corner for box in own for corner in box.corners]
        others = [box.centre for key, box in boxes.items() if group_of[key] != name]
        wholes = (bounds(corners + inner[name]), bounds(corners))
        clear = [box for box in wholes if not any(map(box.grown(_PADDING).holds, others))]
        for number, box in enumerate(clear[:1] or own):
            x, y, w, h = box.grown(_PADDING)
            title = 0 if number else _TITLE_HEIGHT
            framed = Box(x, y - title / 2, w, h + title)
            yield {
                "box": (x - w / 2, y - h / 2 - title, w, h + title),
                "title": "" if number else shorten(one_line(name), max(4, int(w / 7.5) - 2)),
                "corners": framed.corners,
            }


def _label(edge: Edge) -> Label | None:
    return edge_label(edge.model_copy(update={"condition": one_line(edge.condition)}))


def _signs(names: Iterable[str], x: float, y: float, step: float = SIGN_WIDTH) -> list[Drawn]:
    return [
        {"name": name, "path": SIGN_PATHS[name], "x": x + n * step, "y": y}
        | {"fill": Tone.BAD if name == "High risk" else _INK}
        for n, name in enumerate(names)
    ]


def _node(node: Node, number: int, centre: Point, caption: Caption | None) -> Drawn:
    label = node_label(node.model_copy(update={"label": one_line(node.name) or " "}))
    kind = NodeType.STATE if node.is_start or node.is_end else node.type
    facts = {
        NODE_NOUNS[kind].capitalize(): node.name,
        "About": node.description,
        "Tools": ", ".join(node.tools),
        "Group": node.group,
        "Marks": ", ".join(signs(node)),
    }
    caption = caption or Caption(_TONES[kind], facts)
    return {
        "id": number,
        "name": node.name,
        "outline": _outline(kind, label.width / 2, label.height / 2),
        "stroke": caption.tone,
        "fill": on_white(caption.tone, _FILL_OPACITY),
        "is_start": node.is_start,
        "signs": _signs(
            signs(node), centre[0] - label.width / 2 + 12, centre[1] - label.height / 2
        ),
        **_placed(label, centre, caption.facts),
    }


def _edge(edge: Edge, route: Route, graph: Graph, caption: Caption | None) -> Drawn:
    label, line = _label(edge), flattened(route.points)
    facts = {
        edge.relation.phrase.capitalize(): graph.name_of(edge.target),
        "When": edge.condition,
        **undrawn_facts(edge),
        "Marks": ", ".join(signs(edge)),
    }
    caption = caption or Caption(Tone.PLAIN, facts, dashed=not edge.is_flow)
    at = route.label_at or point_along(line, 0.5)
    drawn = _placed(label or Label(lines=(), width=0, height=0), at, caption.facts)
    first, *rest = (f"{x:.0f} {y:.0f}" for x, y in route.points)
    (x, y), (tip_x, tip_y) = route.points[-1], route.tip
    across_x, across_y = (tip_y - y) * 0.45, (x - tip_x) * 0.45
    head = (x + across_x, y + across_y, tip_x, tip_y, x - across_x, y - across_y)
    return drawn | {
        "path": f"M{first} C{' '.join(rest)}",
        "head": f"M{' '.join(f'{number:.1f}' for number in head)}z",
        "stroke": caption.tone,
        "dashes": caption.dashed,
        "signs": _signs(signs(edge), *point_along(line, 0.15 if label else 0.5)),
        "corners": [*drawn["corners"], *bounds(line).corners],
    }


def _placed(label: Label, centre: Point, facts: Mapping[str, str]) -> Drawn:
    x, y = centre
    return {
        "x": x,
        "y": y,
        "w": label.width,
        "h": label.height,
        "lines": label.lines,
        "facts": [(name, text) for name, text in facts.items() if text],
        "corners": [(x + side * label.width / 2, y + side * label.height / 2) for side in (-1, 1)],
    }


def _outline(kind: NodeType, x: float, y: float) -> str:
    """Around the origin, reaching `x` and `y` to either side."""
    if kind is NodeType.REASONING:
        return f"M{-x} 0 {14 - x} {-y} {x - 14} {-y} {x} 0 {x - 14} {y} {14 - x} {y}z"
    r = min(y, 20) if kind is NodeType.STATE else 5
    arc = f"A{r} {r} 0 0 1"
    return (
        f"M{r - x} {-y} H{x - r} {arc} {x} {r - y} V{y - r} {arc} {x - r} {y} "
        f"H{r - x} {arc} {-x} {y - r} V{r - y} {arc} {r - x} {-y}z"
    )


def _title(drawn: Drawn) -> str:
    facts = "\n".join(f"{name}: {one_line(text)}" for name, text in drawn["facts"])
    return f"<title>{escape(facts)}</title>"


def _backing(drawn: Drawn) -> str:
    x, y, w, h = (drawn[name] for name in "xywh")
    place = f'x="{x - w / 2:.0f}" y="{y - h / 2:.0f}" width="{w:.0f}" height="{h:.0f}"'
    return f'<rect {place} fill="white" opacity="0.85"/>'


def _marked(marks: list[Drawn]) -> str:
    return "".join(
        f'<g class="sign" transform="translate({sign["x"]:.0f} {sign["y"]:.0f})">'
        f'<title>{sign["name"]}</title><path d="{sign["path"]}" fill="{sign["fill"]}" '
        'stroke="white" stroke-width="3" paint-order="stroke"/></g>'
        for sign in marks
    )


def _text(drawn: Drawn, font: int) -> str:
    top = drawn["y"] - (len(drawn["lines"]) - 1) / 2 * font * LINE_HEIGHT + 0.35 * font
    return "".join(
        f'<text x="{drawn["x"]:.0f}" y="{top + n * font * LINE_HEIGHT:.0f}" font-size="{font}">'
        f"{escape(line)}</text>"
        for n, line in enumerate(drawn["lines"])
    )
