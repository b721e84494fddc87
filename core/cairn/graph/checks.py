"""What is wrong with a graph. Checks report; they never cut anything."""

from collections.abc import Collection, Iterator

import networkx as nx

from cairn.errors import CairnError
from cairn.graph.model import Graph
from cairn.text import listed, slug
from cairn.values import Value

CONFIRM = "confirm"  # metadata: how an import read a sentence that it was unsure of
_MOST_NAMED = 4


class GraphProblem(Value):
    message: str
    nodes: tuple[str, ...] = ()
    blocking: bool = False  # a graph with a blocking finding cannot be proposed


def check(graph: Graph, seen_tools: Collection[str] = ()) -> list[GraphProblem]:
    """Blocking findings first. Tools are checked only if some have been seen in runs."""
    if not graph.nodes:
        return [GraphProblem(message="The graph is empty.", blocking=True)]
    flow = nx.DiGraph()
    flow.add_nodes_from(graph.node_by_id)
    flow.add_edges_from((edge.source, edge.target) for edge in graph.edges if edge.is_flow)
    return [
        *_dangling_edges(graph),
        *_circular_prerequisites(graph),
        *_unreachable_nodes(graph, flow),
        *_closed_loops(graph, flow),
        *_unseen_tools(graph, seen_tools),
        *_idle_rules(graph, seen_tools),
        *_unconfirmed(graph),
    ]


def require_sound(graph: Graph) -> None:
    if blocking := [finding.message for finding in check(graph) if finding.blocking]:
        raise CairnError(" ".join([*blocking[:_MOST_NAMED], "Fix that and try again."]))


def _dangling_edges(graph: Graph) -> Iterator[GraphProblem]:
    for edge in graph.edges:
        ends = (edge.source, edge.target)
        if missing := [end for end in ends if end not in graph.node_by_id]:
            yield GraphProblem(
                message=f"An edge joins {_names(graph, ends)}, but “{missing[0]}” is no node.",
                nodes=tuple(end for end in ends if end not in missing),
                blocking=True,
            )


def _circular_prerequisites(graph: Graph) -> Iterator[GraphProblem]:
    needs = nx.DiGraph([(edge.source, edge.target) for edge in graph.edges if not edge.is_flow])
    for circle in _cycles(needs):
        yield GraphProblem(
            message=f"Prerequisites go in a circle at {_names(graph, circle)}, "
            "so nothing there can come first.",
            nodes=circle,
            blocking=True,
        )


def _unreachable_nodes(graph: Graph, flow: nx.DiGraph) -> Iterator[GraphProblem]:
    if graph.start is None:
        yield GraphProblem(
            message="No node is named Start, so runs begin wherever no edge leads in."
        )
        return
    # Advice offers an unmet prerequisite, so being needed is a way of being reached.
    ways = nx.compose(flow, nx.DiGraph([(edge.source, edge.target) for edge in graph.edges]))
    reached = nx.descendants(ways, graph.start.id) | {graph.start.id}
    if cut_off := tuple(node.id for node in graph.nodes if node.id not in reached):
        yield GraphProblem(
            message=f"No path leads from Start to {_names(graph, cut_off)}.", nodes=cut_off
        )


def _closed_loops(graph: Graph, flow: nx.DiGraph) -> Iterator[GraphProblem]:
    ends = {node.id for node in graph.nodes if node.is_end}
    for loop in _cycles(flow):
        if ends.isdisjoint(loop) and not nx.node_boundary(flow, loop):
            yield GraphProblem(
                message=f"The loop at {_names(graph, loop)} has no way out.", nodes=loop
            )


def _unseen_tools(graph: Graph, seen_tools: Collection[str]) -> Iterator[GraphProblem]:
    seen = {slug(tool) for tool in seen_tools}
    unseen = tuple(
        node.id
        for node in graph.nodes
        if node.is_step and not node.phrases and seen.isdisjoint(node.tool_slugs)
    )
    if seen and unseen:
        yield GraphProblem(
            message=f"No run calls a tool for {_names(graph, unseen)}."
            + " “Bind tools” in the Editor suggests some." * (len(unseen) > _MOST_NAMED),
            nodes=unseen,
        )


def _unconfirmed(graph: Graph) -> Iterator[GraphProblem]:
    if marked := tuple(node.id for node in graph.nodes if CONFIRM in node.metadata):
        yield GraphProblem(
            message=f"The import was unsure of {_names(graph, marked)}. Check the sentence in "
            f"the notes of each, then delete the line “{CONFIRM}”.",
            nodes=marked,
        )


def _idle_rules(graph: Graph, seen_tools: Collection[str]) -> Iterator[GraphProblem]:
    """A misspelt tool would make a rule never apply, or a duty never be met."""
    seen = {slug(tool) for tool in seen_tools}
    named = (t for rule in graph.rules for t in (*rule.tools, *getattr(rule.check, "then", ())))
    if seen and (unseen := [*dict.fromkeys(tool for tool in named if slug(tool) not in seen)]):
        tools = listed(f"“{tool}”" for tool in unseen[:_MOST_NAMED])
        yield GraphProblem(message=f"A rule names {tools}, which no run calls.")


def _cycles(network: nx.DiGraph) -> Iterator[tuple[str, ...]]:
    for component in nx.strongly_connected_components(network):
        nodes = tuple(sorted(component))
        if len(nodes) > 1 or network.has_edge(nodes[0], nodes[0]):
            yield nodes


def _names(graph: Graph, node_ids: tuple[str, ...]) -> str:
    names = [f"“{graph.name_of(node_id)}”" for node_id in node_ids[:_MOST_NAMED]]
    if len(node_ids) > _MOST_NAMED:
        names.append(f"{len(node_ids) - _MOST_NAMED:,} more")
    return listed(names)
