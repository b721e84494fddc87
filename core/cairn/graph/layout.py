"""Places nodes, edges and labels with Graphviz. Positions are no part of a graph's meaning."""

import heapq
import json
import subprocess
import sys
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any

import networkx as nx
from pydantic import Field
from pydantic_core import to_json

from cairn.graph.labels import edge_label, node_label
from cairn.graph.model import Edge, Graph
from cairn.values import Value

Point = tuple[float, float]  # in pixels; y grows downwards

_SECONDS_ALLOWED = 8
_MOST_ELEMENTS = 2_500
_ROW_LENGTH = 12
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


def edge_id(edge: Edge) -> str:
    return to_json(edge.key).decode()


def lay_out(graph: Graph) -> Layout:
    """If Graphviz would take too long, nodes go in plain rows and edges get no routes."""
    edges = [
        e for e in graph.edges if e.source in graph.node_by_id and e.target in graph.node_by_id
    ]
    small_enough = 0 < len(graph.nodes) + len(edges) <= _MOST_ELEMENTS
    drawn = _run_dot(_dot_source(graph, edges)) if small_enough else None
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


def _dot_source(graph: Graph, edges: list[Edge]) -> str:
    """Only sizes and numbers: no user's text reaches Graphviz."""
    number = {node.id: n for n, node in enumerate(graph.nodes)}
    effort = "nslimit=1 nslimit1=1 mclimit=0.2" if len(edges) > 150 else "mclimit=2"
    lines = [
        f"digraph {{ graph [nodesep=0.28 ranksep=0.55 {effort}]",
        'node [shape=box fixedsize=true label=""] edge [arrowsize=0.9]',
    ]
    for node in graph.nodes:
        box = node_label(node)
        lines.append(f"{number[node.id]} [width={box.width / 72:.3f} height={box.height / 72:.3f}]")
    upward = _upward(graph, edges)
    for n, edge in enumerate(edges):
        ends, options = (edge.source, edge.target), f'id="{n}"'
        if n in upward:
            ends, options = (edge.target, edge.source), options + " dir=back"
        if label := edge_label(edge):
            size = f'WIDTH="{label.width + 10:.0f}" HEIGHT="{label.height + 4:.0f}"'
            options += (
                f' label=<<TABLE BORDER="0" CELLSPACING="0"><TR><TD {size}></TD></TR></TABLE>>'
            )
        lines.append(f"{number[ends[0]]} -> {number[ends[1]]} [{options}]")
    return "\n".join([*lines, "}"])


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
