"""A graph as an SVG picture, or as one interactive HTML file that needs no network."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import Any

from cairn.formats.graphs.embedded_json import undrawn_facts
from cairn.formats.graphs.labels import one_line
from cairn.graph.labels import EDGE_FONT, LINE_HEIGHT, NODE_FONT, Label, edge_label, node_label
from cairn.graph.layout import Layout, Point, Route, edge_id, lay_out
from cairn.graph.model import Edge, Graph, Node, NodeType
from cairn.graph.sentences import NODE_NOUNS
from cairn.palette import Tone, on_white

_INK = "#1c2430"
_TONES = {NodeType.ACTION: Tone.STEP, NodeType.REASONING: Tone.DECISION, NodeType.STATE: Tone.PLAIN}
_FILL_OPACITY = 0.12
_MARGIN = 24
_ARROW = 9

Drawn = dict[str, Any]


@dataclass(frozen=True)
class Caption:
    """The colour of a node or an edge, and what a reader is told of it."""

    tone: Tone
    facts: Mapping[str, str]
    dashed: bool = False  # for an edge


def svg(
    graph: Graph, layout: Layout | None = None, *, captions: Mapping[str, Caption] | None = None
) -> str:
    nodes, edges = _drawing(graph, layout, captions or {})
    corners = [corner for each in (*nodes, *edges) for corner in each["corners"]] or [(0, 0)]
    left, top = (round(min(axis)) - _MARGIN for axis in zip(*corners, strict=True))
    right, bottom = (round(max(axis)) + _MARGIN for axis in zip(*corners, strict=True))
    size = f'width="{right - left}" height="{bottom - top}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
        f'viewBox="{left} {top} {right - left} {bottom - top}" '
        f'font-family="Arial, Helvetica, sans-serif" text-anchor="middle" fill="{_INK}">',
        f'<rect x="{left}" y="{top}" {size} fill="white"/>',
    ]
    for edge in edges:
        dashes = ' stroke-dasharray="6 4"' * edge["dashes"]
        tone = edge["stroke"]
        lines.append(
            f'<g class="edge">{_title(edge)}'
            f'<path d="{edge["path"]}" fill="none" stroke="{tone}" stroke-width="1.4"{dashes}/>'
            f'<path d="{edge["head"]}" fill="{tone}"/>{_text(edge, EDGE_FONT)}</g>'
        )
    for node in nodes:
        lines.append(
            f'<g class="node">{_title(node)}<path transform="translate({node["x"]} {node["y"]})" '
            f'd="{node["outline"]}" fill="{node["fill"]}" stroke="{node["stroke"]}" '
            f'stroke-width="1.5"/>{_text(node, NODE_FONT)}</g>'
        )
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
    network.nodes, network.edges = _drawing(graph, layout, captions or {})
    # pyvis's own template asks other hosts for scripts, and runs HTML that it finds in labels.
    template = (files(__package__) / "page.html").read_text("utf-8")
    library = (files("pyvis") / "lib/vis-9.1.2/vis-network.min.js").read_text("utf-8")
    constants = {
        "library": library.partition("//# sourceMappingURL")[0],
        "look": {"ink": _INK, "node": NODE_FONT, "edge": EDGE_FONT},
        "line_height": LINE_HEIGHT,
        "title": title,
        "noun": noun,
    }
    network.template = network.templateEnv.from_string(template, globals=constants)
    return str(network.generate_html(notebook=True))  # the only mode that uses `template`


def _drawing(
    graph: Graph, layout: Layout | None, captions: Mapping[str, Caption]
) -> tuple[list[Drawn], list[Drawn]]:
    """Nodes are known by number, so that no id reaches a script as a key."""
    if layout is None or not graph.node_by_id.keys() <= layout.centres.keys():
        layout = lay_out(graph)
    nodes = {
        node.id: _node(node, number, layout.centres[node.id], captions.get(node.id))
        for number, node in enumerate(graph.nodes)
    }
    edges = []
    bends = Counter[frozenset[str]]()
    for number, edge in enumerate(graph.edges):
        source, target = nodes[edge.source], nodes[edge.target]
        pair = frozenset((edge.source, edge.target))
        route = layout.route_of(edge) or _direct(source, target, bends[pair])
        bends[pair] += 1
        ends = {"id": number, "from": source["id"], "to": target["id"]}
        edges.append(ends | _edge(edge, route, graph, captions.get(edge_id(edge))))
    return list(nodes.values()), edges


def _node(node: Node, number: int, centre: Point, caption: Caption | None) -> Drawn:
    label = node_label(node.model_copy(update={"label": one_line(node.name) or " "}))
    kind = NodeType.STATE if node.is_start or node.is_end else node.type
    facts = {
        NODE_NOUNS[kind].capitalize(): node.name,
        "About": node.description,
        "Tools": ", ".join(node.tools),
        "Caution": "High risk" * node.high_risk,
    }
    caption = caption or Caption(_TONES[kind], facts)
    return {
        "id": number,
        "name": node.name,
        "outline": _outline(kind, label.width / 2, label.height / 2),
        "stroke": caption.tone,
        "fill": on_white(caption.tone, _FILL_OPACITY),
        "is_start": node.is_start,
        **_placed(label, centre, caption.facts),
    }


def _edge(edge: Edge, route: Route, graph: Graph, caption: Caption | None) -> Drawn:
    label = edge_label(edge.model_copy(update={"condition": one_line(edge.condition)}))
    facts = {
        edge.relation.phrase.capitalize(): graph.name_of(edge.target),
        "When": edge.condition,
        **undrawn_facts(edge),
    }
    caption = caption or Caption(Tone.PLAIN, facts, dashed=not edge.is_flow)
    at = route.label_at or route.points[len(route.points) // 2]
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
        "corners": [*drawn["corners"], *route.points],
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


def _direct(source: Drawn, target: Drawn, bend: int) -> Route:
    """For an edge that Graphviz did not route. Each further one between two nodes bends more."""
    start, end = (source["x"], source["y"]), (target["x"], target["y"])
    if start == end:
        x, y, reach = start[0] + source["w"] / 2, start[1], 45 + 25 * bend
        loop = ((x, y - 8), (x + reach, y - 24), (x + reach, y + 24), (x + _ARROW, y + 10))
        return Route(points=loop, tip=(x, y + 8), label_at=(x + reach, y), ends=(start, end))
    shift = 60 * bend / math.dist(start, end)
    middle = (
        (start[0] + end[0]) / 2 + shift * (end[1] - start[1]),
        (start[1] + end[1]) / 2 - shift * (end[0] - start[0]),
    )
    points = (_border(source, middle), middle, middle, _border(target, middle, _ARROW))
    return Route(points=points, tip=_border(target, middle), label_at=middle, ends=(start, end))


def _border(node: Drawn, towards: Point, gap: float = 0) -> Point:
    dx, dy = towards[0] - node["x"], towards[1] - node["y"]
    share = 1 / max(abs(dx) * 2 / node["w"], abs(dy) * 2 / node["h"], 1)
    share += gap / (math.hypot(dx, dy) or 1)
    return node["x"] + dx * share, node["y"] + dy * share


def _title(drawn: Drawn) -> str:
    facts = "\n".join(f"{name}: {one_line(text)}" for name, text in drawn["facts"])
    return f"<title>{escape(facts)}</title>"


def _text(drawn: Drawn, font: int) -> str:
    top = drawn["y"] - (len(drawn["lines"]) - 1) / 2 * font * LINE_HEIGHT + 0.35 * font
    return "".join(
        f'<text x="{drawn["x"]:.0f}" y="{top + n * font * LINE_HEIGHT:.0f}" font-size="{font}">'
        f"{escape(line)}</text>"
        for n, line in enumerate(drawn["lines"])
    )
