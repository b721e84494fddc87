"""Places nodes, edges and labels with Graphviz. Positions are no part of a graph's meaning."""

import heapq
import json
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import networkx as nx
from pydantic import Field
from pydantic_core import to_json

from cairn.graph.labels import Label, edge_label, node_label
from cairn.graph.model import Edge, Graph
from cairn.values import Value

Point = tuple[float, float]  # in pixels; y grows downwards

_SECONDS_ALLOWED = 8
_MOST_ELEMENTS = 2_500
_ROW_LENGTH = 12
_MOST_NODES_SPACED = 16  # with more, ranks close up, so that more of the graph is in view
_LEGIBLE_SIZE = (1_500, 800)  # what a laptop's canvas shows at a scale that can be read
_WIDEST_FAN = 5
# In a process of its own, Graphviz can be stopped, and needs no lock against other threads.
_RUN_DOT = (
    "import sys, pygraphviz;"
    "sys.stdout.buffer.write(pygraphviz.AGraph(string=sys.stdin.read())"
    ".draw(format='json0', prog='dot'))"
)


class Route(Value):
    """A cubic spline: a start, then three points a segment. Its arrow runs on to `tip`."""

    points: tuple[Point, ...]
    tip: Point
    label_at: Point | None = None
    ends: tuple[Point, Point]  # the centres of its nodes; it is void once either has moved


class Layout(Value):
    centres: dict[str, Point] = Field(default_factory=dict)
    routes: dict[str, Route] = Field(default_factory=dict)  # by `edge_id`

    def route_of(self, edge: Edge) -> Route | None:
        route = self.routes.get(edge_id(edge))
        ends = (self.centres.get(edge.source), self.centres.get(edge.target))
        return route if route and route.ends == ends else None

    @property
    def screenfuls(self) -> float:
        """Above 1, it is too wide or too tall to be read all at once."""
        axes = zip(*self.centres.values(), strict=True)
        spans = zip(axes, _LEGIBLE_SIZE, strict=False)
        return max(((max(axis) - min(axis)) / room for axis, room in spans), default=0)

    def shifted(self, dx: float, dy: float) -> "Layout":
        def move(point: Point) -> Point:
            return point[0] + dx, point[1] + dy

        routes = {
            key: Route(
                points=tuple(map(move, route.points)),
                tip=move(route.tip),
                label_at=route.label_at and move(route.label_at),
                ends=(move(route.ends[0]), move(route.ends[1])),
            )
            for key, route in self.routes.items()
        }
        return Layout(centres={n: move(at) for n, at in self.centres.items()}, routes=routes)


def edge_id(edge: Edge) -> str:
    return to_json(edge.key).decode()


def lay_out(graph: Graph) -> Layout:
    """If Graphviz would take too long, nodes go in plain rows and edges get no routes."""
    return _lay_out(graph, {})


def lay_out_compactly(graph: Graph, boxes: Mapping[str, Label]) -> Layout:
    """Downwards or, if more is then legible, to the right. `boxes` overrule nodes' own sizes."""
    down = _lay_out(graph, boxes, "pack=30", stagger=True)
    if down.screenfuls <= 0.8:
        return down
    across = _lay_out(graph, boxes, "pack=30 rankdir=LR", stagger=True)
    return min(down, across, key=lambda layout: layout.screenfuls)


def _lay_out(
    graph: Graph, boxes: Mapping[str, Label], options: str = "", stagger: bool = False
) -> Layout:
    edges = [
        e for e in graph.edges if e.source in graph.node_by_id and e.target in graph.node_by_id
    ]
    small_enough = 0 < len(graph.nodes) + len(edges) <= _MOST_ELEMENTS
    drawn = None
    if small_enough:
        lengths = _staggered(edges) if stagger else {}
        body = _dot_body(graph, edges, boxes, lengths) + f"\ngraph [{options}]"
        clusters = _dot_clusters(graph)
        drawn = _run_dot(f"digraph {{ {body}\n{clusters} }}")
        if drawn is None and clusters:  # Graphviz gives up on some graphs with clusters
            drawn = _run_dot(f"digraph {{ {body} }}")
    if drawn is None:
        return _in_rows(graph, edges)
    centres = {
        graph.nodes[int(o["name"])].id: _point(o["pos"]) for o in drawn["objects"] if "pos" in o
    }
    routes = {}
    for spline in drawn.get("edges", []):
        if "pos" in spline:
            edge = edges[int(spline["id"])]
            routes[edge_id(edge)] = _route(spline, edge, centres)
    return Layout(centres=centres, routes=routes)


def _dot_body(
    graph: Graph, edges: list[Edge], boxes: Mapping[str, Label], lengths: Mapping[int, int]
) -> str:
    """Only sizes and numbers: no user's text reaches Graphviz."""
    number = {node.id: n for n, node in enumerate(graph.nodes)}
    is_quick = len(edges) <= max(150, min(400, 1.6 * len(graph.nodes)))
    effort = "mclimit=2" if is_quick else "nslimit=1 nslimit1=1 mclimit=0.2"
    spacing = 0.55 if len(graph.nodes) <= _MOST_NODES_SPACED else 0.38
    lines = [
        f"graph [nodesep=0.28 ranksep={spacing} {effort}]",
        'node [shape=box fixedsize=true label=""] edge [arrowsize=0.9]',
    ]
    for node in graph.nodes:
        box = boxes.get(node.id) or node_label(node)
        lines.append(f"{number[node.id]} [width={box.width / 72:.3f} height={box.height / 72:.3f}]")
    upward = _upward(graph, edges)
    for n, edge in enumerate(edges):
        ends, options = (edge.source, edge.target), f'id="{n}" minlen={lengths.get(n, 1)}'
        if n in upward:
            ends, options = (edge.target, edge.source), options + " dir=back"
        if label := edge_label(edge):
            size = f'WIDTH="{label.width + 10:.0f}" HEIGHT="{label.height + 4:.0f}"'
            options += (
                f' label=<<TABLE BORDER="0" CELLSPACING="0"><TR><TD {size}></TD></TR></TABLE>>'
            )
        lines.append(f"{number[ends[0]]} -> {number[ends[1]]} [{options}]")
    return "\n".join(lines)


def _dot_clusters(graph: Graph) -> str:
    """Each group keeps together, with room for its frame and its title."""
    members = defaultdict(list)
    for number, node in enumerate(graph.nodes):
        if node.group:
            members[node.group].append(str(number))
    return "\n".join(
        f'subgraph cluster_{n} {{ margin=18 label="." fontsize=16 {" ".join(numbers)} }}'
        for n, numbers in enumerate(members.values())
    )


def _staggered(edges: list[Edge]) -> dict[int, int]:
    """How many ranks each edge spans, so that a wide fan takes several rows."""
    fans = defaultdict(list)
    for n, edge in enumerate(edges):
        fans[edge.source].append(n)
    return {
        n: 1 + place % min(4, 1 + len(fan) // _WIDEST_FAN)
        for fan in fans.values()
        if len(fan) > _WIDEST_FAN
        for place, n in enumerate(fan)
    }


def _upward(graph: Graph, edges: list[Edge]) -> set[int]:
    """The edges that point up the page: prerequisites, and those that close a loop.

    From the start, the first-listed edge is followed first, so the main path runs straight down.
    """
    leaving: dict[str, list[int]] = defaultdict(list)
    for n, edge in enumerate(edges):
        if edge.is_flow:
            leaving[edge.source].append(n)
    upward = {n for n, edge in enumerate(edges) if not edge.is_flow}
    downward = nx.empty_graph(graph.node_by_id, nx.DiGraph)
    for root in sorted(graph.nodes, key=lambda node: not node.is_start):
        waiting = leaving.pop(root.id, [])
        while waiting:
            edge = edges[n := heapq.heappop(waiting)]
            if edge.source != edge.target and nx.has_path(downward, edge.target, edge.source):
                upward.add(n)
            else:
                downward.add_edge(edge.source, edge.target)
            for onward in leaving.pop(edge.target, []):
                heapq.heappush(waiting, onward)
    return upward


@lru_cache(maxsize=32)
def _run_dot(source: str) -> dict[str, Any] | None:
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _RUN_DOT],
            input=source.encode(),
            capture_output=True,
            timeout=_SECONDS_ALLOWED,
            check=True,
        )
    except subprocess.SubprocessError:
        return None
    return dict(json.loads(done.stdout))


def _route(spline: dict[str, str], edge: Edge, centres: dict[str, Point]) -> Route:
    tip, *points = spline["pos"].partition(";")[0].split()
    return Route(
        points=tuple(map(_point, points if tip.startswith("e") else reversed(points))),
        tip=_point(tip[2:]),  # written as "e,x,y", or "s,x,y" on a reversed edge
        label_at=_point(spline["lp"]) if "lp" in spline else None,
        ends=(centres[edge.source], centres[edge.target]),
    )


def _point(text: str) -> Point:
    x, y = text.split(",")
    return round(float(x)), -round(float(y))


def _in_rows(graph: Graph, edges: list[Edge]) -> Layout:
    network = nx.DiGraph([(edge.source, edge.target) for edge in edges])
    network.add_nodes_from(graph.node_by_id)
    first = graph.start or next(iter(graph.nodes), None)
    depths = nx.single_source_shortest_path_length(network, first.id) if first else {}
    centres: dict[str, Point] = {}
    filled: Counter[float] = Counter()
    row = -1
    for node_id in sorted(graph.node_by_id, key=lambda n: depths.get(n, len(depths))):
        depth = depths.get(node_id, len(depths))
        column = filled[depth] % _ROW_LENGTH
        row += column == 0
        filled[depth] += 1
        centres[node_id] = (column * 210, row * 130)
    return Layout(centres=centres)
