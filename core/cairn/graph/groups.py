"""Groups of nodes, and the overview in which each is folded into one card."""

from collections import defaultdict

from pydantic_core import to_json

from cairn.graph.labels import Label, card_label
from cairn.graph.layout import Layout, edge_id, lay_out, lay_out_compactly
from cairn.graph.model import Edge, Graph, Node

_MOST_IN_OVERVIEW = 60  # cards and ungrouped nodes
_GAP = 260  # between the centres of a drawing and those of a group that is put beside it


def group_id(name: str) -> str:
    """What a selection or a gesture calls a group. `static/groups.js` spells it the same."""
    return to_json(["group", name]).decode()


def groups_of(graph: Graph) -> dict[str, list[Node]]:
    """The members of each group, by its name."""
    groups = defaultdict(list)
    for node in graph.nodes:
        if node.group:
            groups[node.group].append(node)
    return dict(groups)


def find_group(graph: Graph, element_id: str) -> list[Node]:
    """Its members, by `group_id`. There are none if it is no group."""
    groups = groups_of(graph)
    return next((groups[name] for name in groups if group_id(name) == element_id), [])


def overview(graph: Graph) -> Layout | None:
    """Cards are placed by `group_id`. Edges that fold into one are routed as the first of them."""
    cards: dict[str, Label] = {group_id(name): card_label(name) for name in groups_of(graph)}
    shown_as = {n.id: group_id(n.group) if n.group else n.id for n in graph.nodes}
    nodes = {shown_as[n.id]: n.model_copy(update={"id": shown_as[n.id]}) for n in graph.nodes}
    if not cards or len(nodes) > _MOST_IN_OVERVIEW:
        return None
    bundles: dict[object, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        source, target = shown_as.get(edge.source), shown_as.get(edge.target)
        if source not in cards and target not in cards:
            bundles[edge.key].append(edge)
        elif source != target:
            bundles[source, target, edge.is_flow].append(edge)
    stand_ins = {
        edge_id(first): Edge(
            source=shown_as[first.source],
            target=shown_as[first.target],
            relation=first.relation,
            condition="" if others else first.condition,
            twin=number,
        )
        for number, (first, *others) in enumerate(bundles.values())
        if first.source in shown_as and first.target in shown_as
    }
    loose = tuple(node.model_copy(update={"group": ""}) for node in nodes.values())
    laid = lay_out_compactly(Graph(nodes=loose, edges=tuple(stand_ins.values())), cards)
    routes = {key: route for key, edge in stand_ins.items() if (route := laid.route_of(edge))}
    return Layout(centres=laid.centres, routes=routes)


def place_new_groups(graph: Graph, layout: Layout) -> Layout:
    """Positions for the groups that have none yet, to the right of all that is placed."""
    groups = groups_of(graph).values()
    new = {
        n.id: n
        for nodes in groups
        if layout.centres.keys().isdisjoint(n.id for n in nodes)
        for n in nodes
    }
    placed = [at for node_id, at in layout.centres.items() if node_id in graph.node_by_id]
    if not new or not placed:
        return Layout()
    edges = tuple(edge for edge in graph.edges if edge.source in new and edge.target in new)
    laid = lay_out(Graph(nodes=tuple(new.values()), edges=edges))
    drawn = [*laid.centres.values(), *(p for route in laid.routes.values() for p in route.points)]
    return laid.shifted(
        max(x for x, _ in placed) + _GAP - min(x for x, _ in drawn),
        min(y for _, y in placed) - min(y for _, y in drawn),
    )
