"""What the canvas is asked to draw."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from cairn.graph.edits import diff, nodes_touched
from cairn.graph.groups import groups_of, overview
from cairn.graph.labels import Label, card_label, edge_label, node_label, signs
from cairn.graph.layout import Layout, Route, edge_id, lay_out
from cairn.graph.model import Edge, Element, Graph, Node, NodeType
from cairn.graph.rules import Rule
from cairn.graph.window import window
from cairn.palette import Tone


@dataclass(frozen=True)
class Mark:
    """How an element stands out. Colour is never the only sign: give a badge too."""

    tone: Tone | None = None
    badge: str = ""
    width: float = 0  # of its line; 0 is the usual
    dashed: bool = False
    faded: bool = False
    arched: bool = False  # an edge that keeps well clear of those that are laid out
    offer: bool = False  # an edge that the graph lacks, which a click adopts


@dataclass(frozen=True)
class Scene:
    """Marks are by node id or `edge_id`. With no layout, Graphviz makes one."""

    graph: Graph
    marks: Mapping[str, Mark] = field(default_factory=dict)
    legend: Mapping[str, Mark] = field(default_factory=dict)
    layout: Layout | None = None
    around: tuple[str, ...] = ()  # the nodes to show first, if not all can be legible at once

    def as_data(self) -> dict[str, Any]:
        graph = self.graph if self.layout else window(self.graph, self.around)
        layout = self.layout or lay_out(graph)
        placed = layout.centres
        nodes = [self._node(node, layout) for node in graph.nodes if node.id in placed]
        shown = {node["id"] for node in nodes}
        edges = [edge for edge in graph.edges if edge.source in shown and edge.target in shown]
        hidden, groups = len(self.graph.nodes) - len(nodes), groups_of(graph)
        folded = overview(graph) if groups and not hidden and layout.screenfuls > 0.6 else None
        return {
            "nodes": nodes,
            "edges": [self._edge(edge, layout) for edge in edges],
            "legend": [{"text": text, **_drawn(mark)} for text, mark in self.legend.items()],
            "around": self.around,
            "start": graph.start and graph.start.id,
            "hidden": hidden,
            "cards": [{"name": name, **_sized(card_label(name))} for name in groups],
            "overview": folded
            and {
                "centres": list(folded.centres.items()),
                "routes": [(key, _course(route)) for key, route in folded.routes.items()],
            },
        }

    def _node(self, node: Node, layout: Layout) -> dict[str, Any]:
        label = node_label(node)
        x, y = layout.centres[node.id]
        shape, tone = _LOOKS[NodeType.STATE if node.is_start or node.is_end else node.type]
        return {
            "id": node.id,
            "name": node.name,
            "hint": node.description,
            "x": x,
            "y": y,
            **_sized(label),
            "group": node.group,
            "shape": shape,
            "tone": tone,
            "signs": signs(node),
            **_drawn(self.marks.get(node.id)),
        }

    def _edge(self, edge: Edge, layout: Layout) -> dict[str, Any]:
        label, route, key = edge_label(edge), layout.route_of(edge), edge_id(edge)
        return {
            "id": key,
            "source": edge.source,
            "target": edge.target,
            "name": edge.condition,
            "hint": "\n".join(filter(None, (edge.guidance, edge.pitfalls))),
            "signs": signs(edge),
            "rule": not edge.is_flow,
            "label": label and _sized(label),
            "route": route and _course(route),
            "tone": Tone.PLAIN,
            **_drawn(self.marks.get(key)),
        }


_LOOKS = {
    NodeType.ACTION: ("box", Tone.STEP),
    NodeType.REASONING: ("hexagon", Tone.DECISION),
    NodeType.STATE: ("pill", Tone.PLAIN),
}
CHANGE_MARKS = {
    "add": Mark(Tone.GOOD, "+", width=2.5),
    "remove": Mark(Tone.BAD, "−", width=2.5, dashed=True),
    "update": Mark(Tone.UNSURE, "~", width=2.5),
}
_CHANGE_NAMES = {"add": "Added", "remove": "Removed", "update": "Changed"}
_UNCHANGED = Mark(Tone.PLAIN)


def element_id(element: Element) -> str:
    if isinstance(element, Rule):
        return f"rule:{element.id}"  # which is not drawn
    return element.id if isinstance(element, Node) else edge_id(element)


def excerpt(nodes: Iterable[Node], edges: Iterable[Edge], *, grouped: bool = False) -> Graph:
    """These nodes and the edges between them. Groups would crowd a few, or fold them away."""
    kept = {node.id: node if grouped else node.model_copy(update={"group": ""}) for node in nodes}
    between = (edge for edge in edges if edge.source in kept and edge.target in kept)
    return Graph(nodes=tuple(kept.values()), edges=tuple(between))


def change_scene(before: Graph, after: Graph) -> Scene:
    """Both graphs in one drawing, with what is added, removed and changed marked."""
    both = Graph(
        nodes=tuple((before.node_by_id | after.node_by_id).values()),
        edges=tuple((before.edge_by_key | after.edge_by_key).values()),
    )
    edits = diff(before, after)
    marks = dict.fromkeys(both.node_by_id, _UNCHANGED)
    marks |= {element_id(edit.element): CHANGE_MARKS[edit.action] for edit in edits}
    # An edge that comes or goes with its node needs no badge of its own.
    whole = {(e.action, e.element.id) for e in edits if e.kind == "node" and e.action != "update"}
    for edit in edits:
        if edit.kind == "edge" and any((edit.action, end) in whole for end in edit.node_ids):
            marks[edge_id(edit.element)] = replace(CHANGE_MARKS[edit.action], badge="")
    ruled = {n for edit in edits if edit.kind == "rule" for n in nodes_touched(edit, both)}
    marks |= {n: CHANGE_MARKS["update"] for n in ruled if marks[n] is _UNCHANGED}
    touched = (node_id for edit in edits for node_id in sorted(nodes_touched(edit, both)))
    legend = {_CHANGE_NAMES[action]: mark for action, mark in CHANGE_MARKS.items()}
    return Scene(both, marks, legend, around=tuple(dict.fromkeys(touched)))


def _sized(label: Label) -> dict[str, Any]:
    return {"lines": label.lines, "w": label.width, "h": label.height}


def _course(route: Route) -> dict[str, Any]:
    return {"points": route.points, "tip": route.tip, "at": route.label_at}


def _drawn(mark: Mark | None) -> dict[str, Any]:
    return {name: value for name, value in vars(mark).items() if value} if mark else {}
