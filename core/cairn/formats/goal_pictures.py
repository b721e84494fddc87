"""Goals as a drawing, for the canvas and for the exported page."""

from collections.abc import Iterable

from cairn.formats.graphs import pictures
from cairn.formats.graphs.pictures import Caption
from cairn.goals.appraisal import feeling
from cairn.goals.model import Goal, GoalGraph, GoalLink, GoalStatus, LinkType
from cairn.graph.layout import Layout, edge_id, lay_out
from cairn.graph.model import Edge, Graph, Node, Relation, number_twins
from cairn.palette import Tone

STATUS_TONES = {
    GoalStatus.ACTIVE: Tone.STEP,
    GoalStatus.BLOCKED: Tone.UNSURE,
    GoalStatus.COMPLETED: Tone.GOOD,
    GoalStatus.DORMANT: Tone.PLAIN,
    GoalStatus.ABANDONED: Tone.PLAIN,
}
LINK_TONES = {
    LinkType.DECOMPOSES_INTO: Tone.PLAIN,
    LinkType.REQUIRES: Tone.UNSURE,
    LinkType.BLOCKS: Tone.UNSURE,
    LinkType.ENABLES: Tone.GOOD,
    LinkType.CONTRIBUTES_TO: Tone.DECISION,
}
DASHED = (LinkType.ENABLES, LinkType.CONTRIBUTES_TO)
_UPWARD = (LinkType.CONTRIBUTES_TO, LinkType.BLOCKS, LinkType.ENABLES)  # so that ends sit on top
_LOOSE_A_ROW = 3


def drawing(goals: Iterable[Goal], links: Iterable[GoalLink]) -> tuple[Graph, dict[str, GoalLink]]:
    """A graph to look at, and the link behind each of its edges, by `edge_id`."""
    nodes = {goal.id: Node(id=goal.id, label=goal.description) for goal in goals}
    drawn = [link for link in links if link.source in nodes and link.target in nodes]
    edges = number_twins(
        [Edge(source=link.source, target=link.target, condition=link.type.phrase) for link in drawn]
    )
    graph = Graph(nodes=tuple(nodes.values()), edges=edges)
    return graph, dict(zip(map(edge_id, edges), drawn, strict=True))


def arrange(graph: Graph, links: dict[str, GoalLink]) -> Layout:
    """Ends above their means, and goals with no links in columns, not in one long row."""
    stand_ins = {
        edge_id(edge): edge.model_copy(update={"relation": Relation.DEPENDS_ON})
        if links[edge_id(edge)].type in _UPWARD
        else edge
        for edge in graph.edges
    }
    joined = {end for edge in graph.edges for end in (edge.source, edge.target)}
    loose = [node.id for node in graph.nodes if node.id not in joined]
    across = 1 + len(loose) // 6 if joined else max(_LOOSE_A_ROW, round(len(loose) ** 0.5))
    columns = [Edge(source=a, target=b) for a, b in zip(loose, loose[across:], strict=False)]
    laid = lay_out(Graph(nodes=graph.nodes, edges=(*stand_ins.values(), *columns)))
    routes = {key: route for key, edge in stand_ins.items() if (route := laid.route_of(edge))}
    return Layout(centres=laid.centres, routes=routes)


def page(goals: GoalGraph) -> str:
    """One interactive HTML file that needs no network."""
    graph, links = drawing(goals.goals, goals.links)
    graph = Graph(nodes=tuple(map(_labelled, goals.goals)), edges=graph.edges)
    captions = {goal.id: _caption(goal) for goal in goals.goals}
    for key, link in links.items():
        facts = {link.type.phrase.capitalize(): goals.by_id[link.target].description}
        captions[key] = Caption(LINK_TONES[link.type], facts, link.type in DASHED)
    layout = arrange(graph, links)
    return pictures.page(graph, layout, title="Goals", noun="goal", captions=captions)


def _labelled(goal: Goal) -> Node:
    standing = f"{goal.priority:.2f}" if goal.status is GoalStatus.ACTIVE else goal.status
    return Node(id=goal.id, label=f"[{standing}] {goal.description}")


def _caption(goal: Goal) -> Caption:
    terms = " + ".join(f"{name} {term:.2f}" for name, term in goal.terms.items())
    facts = {
        "Goal": goal.description,
        "Status": f"{goal.status.title()}; it brings {feeling(goal)}",
        "Priority": f"{goal.priority:.2f} = {terms}" * (goal.status is GoalStatus.ACTIVE),
        "Deadline": f"{goal.deadline:%Y-%m-%d %H:%M} UTC" if goal.deadline else "",
    }
    return Caption(STATUS_TONES[goal.status], facts)
