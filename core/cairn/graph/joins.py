"""Joins references to their targets, and leads back from there to what comes next.

A graph keeps no call stack, so the condition on each way back names where the run came from.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import networkx as nx

from cairn.graph.adding import unused_id
from cairn.graph.callers import CAME_FROM
from cairn.graph.edits import Edit, add, apply, update
from cairn.graph.mentions import Mention, Mentions, Target
from cairn.graph.model import END, Edge, Graph, Node, NodeType
from cairn.text import listed, shorten

JOINS = "joins"  # metadata of the edges made here: the title of what they join
MOST_JOINS = 200  # offered at one time, since each searches the graph
_AFTERWARDS = re.compile(r"(?:after|once|then|when .*\b(?:done|complete|finish|resolv))", re.I)
_GIVING_UP = re.compile(
    r"\b(?:escalat|transfer(?:red)? to|hand(?:ed)? ?o|abort|error|terminat)", re.I
)


@dataclass(frozen=True)
class Join:
    reference: Node
    target: Target
    is_whole: bool  # the reference has no work of its own
    is_sure: bool  # if not, it is made only when a person picks it
    ends: tuple[str, ...] = ()  # of the target, from which the run comes back
    onward: tuple[Edge, ...] = ()  # what was to follow the reference

    def sentence(self, graph: Graph) -> str:
        def names(node_ids: Iterable[str]) -> str:
            return listed((f"“{shorten(graph.name_of(each), 60)}”" for each in node_ids), "or")

        place = f" in “{self.reference.group}”" if self.reference.group else ""
        there = f"{names([self.reference.id])}{place} leads to “{self.target.title}”"
        if not (self.ends and self.onward):
            return f"{there}."
        back = names(dict.fromkeys(edge.target for edge in self.onward))
        return f"{there}, and from {names(self.ends[:3])} back to {back}."


def find_joins(graph: Graph) -> list[Join]:
    """For the references that lead nowhere yet. One with several likely targets gives several."""
    mentions, flow = Mentions(graph), _drawn_flow(graph)
    found = {node.id: mention for node in graph.nodes if (mention := mentions.of(node))}
    joins = (
        _join(graph, flow, found, graph.node_by_id[node_id], target)
        for node_id, mention in found.items()
        if not _is_joined(graph, node_id, mention)
        for target in mention.targets
    )
    return list(islice(joins, MOST_JOINS))


def missing_targets(graph: Graph) -> list[str]:
    """A sentence for each reference to a part that the graph does not have."""
    mentions = Mentions(graph)
    found = ((node, mentions.of(node)) for node in graph.nodes)
    names = (node.name for node, said in found if said and said.is_sure and not said.targets)
    return [
        f"“{name}” refers to something that is not in the graph. Add its file to join them."
        for name in islice(dict.fromkeys(names), MOST_JOINS)
    ]


def with_joins(graph: Graph, joins: Sequence[Join]) -> Graph:
    """Adds and rewords, and removes nothing."""
    changes: dict[object, Edit] = {}
    edges: list[Edge] = []
    for join in joins:
        node, title = join.reference, join.target.title
        own = [edge for edge in graph.edges_from(node.id) if edge.is_flow]
        condition = f"“{title}” applies" if own and not join.is_whole else ""
        edges += [_edge(node.id, entry, condition, title) for entry in join.target.entries]
        if join.is_whole:
            changes[node.key] = update(node, type=NodeType.STATE)
            for edge in own:
                if not edge.condition.startswith(done := f"“{title}” is done"):  # joined before
                    changes[edge.key] = update(edge, condition=_both(done, edge))
        for edge in join.onward:
            origin = f"{CAME_FROM} “{shorten(graph.name_of(edge.source), 60)}”"
            condition = _both(origin, edge) if edge.source == node.id else origin
            edges += [_edge(end, edge.target, condition, title) for end in join.ends]
    finish = next((n for n in graph.nodes if n.is_end and not n.group), None)
    if finish is None or graph.edges_from(finish.id) or any(finish.id in j.ends for j in joins):
        finish = END.model_copy(update={"id": unused_id(END.id, graph.node_by_id)})
    for end, title in _still_final(graph, joins).items():
        edges.append(_edge(end, finish.id, "otherwise", title))
        if finish.id not in graph.node_by_id:
            changes[finish.key] = add(finish)
    return apply(graph, [*changes.values(), *map(add, _beside(graph, edges))])


def _join(
    graph: Graph, flow: nx.DiGraph, mentions: dict[str, Mention], node: Node, target: Target
) -> Join:
    mention = mentions[node.id]
    is_sure = mention.is_sure and len(mention.targets) == 1
    onward = [edge for edge in graph.edges_from(node.id) if edge.is_flow]
    if not onward:  # drawn beside the step that calls it, whose other arrow says "After Path 1"
        beside = chain.from_iterable(map(graph.edges_from, flow.predecessors(node.id)))
        onward = [e for e in beside if e.target != node.id and _AFTERWARDS.match(e.condition)]
    if mention.is_jump or not onward:
        return Join(node, target, mention.is_whole, is_sure)
    ends = (
        each
        for each in _reached(flow, target.entries)
        if not flow.out_degree(each)
        and not (each in mentions and mentions[each].is_whole)
        and not _GIVING_UP.search(graph.name_of(each))
    )
    return Join(node, target, mention.is_whole, is_sure, tuple(ends), tuple(onward))


def _is_joined(graph: Graph, node_id: str, mention: Mention) -> bool:
    entries = {entry for target in mention.targets for entry in target.entries}
    titles = [target.title for target in mention.targets]
    edges = graph.edges_from(node_id)
    return any(edge.target in entries or edge.metadata.get(JOINS) in titles for edge in edges)


def _still_final(graph: Graph, joins: Sequence[Join]) -> dict[str, str]:
    """The ends that now lead back, but at which a run that was not sent there must still finish."""
    roots = [graph.start.id] if graph.start else list(graph.node_by_id)
    roots += [entry for join in joins if not join.onward for entry in join.target.entries]
    reached = set(_reached(_drawn_flow(graph), roots))
    return {
        end: join.target.title
        for join in joins
        for end in join.ends
        if end in reached
        and not graph.node_by_id[end].is_end
        and not any(edge.is_flow for edge in graph.edges_from(end))
    }


def _drawn_flow(graph: Graph) -> nx.DiGraph:
    """Without earlier joins, so that the order of joining does not matter."""
    flow = nx.DiGraph()
    flow.add_nodes_from(graph.node_by_id)
    drawn = (edge for edge in graph.edges if edge.is_flow and JOINS not in edge.metadata)
    flow.add_edges_from((edge.source, edge.target) for edge in drawn)
    return flow


def _reached(flow: nx.DiGraph, roots: Iterable[str]) -> Iterable[str]:
    return chain.from_iterable(nx.bfs_layers(flow, list(dict.fromkeys(roots))))


def _edge(source: str, target: str, condition: str, title: str) -> Edge:
    return Edge(source=source, target=target, condition=condition, metadata={JOINS: title})


def _both(condition: str, edge: Edge) -> str:
    return f"{condition}, and {edge.condition}" if edge.condition else condition


def _beside(graph: Graph, edges: list[Edge]) -> Iterable[Edge]:
    """Numbered after the graph's own edges with the same ends, and each only once."""
    known: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        known[edge.source, edge.target].append(edge)
    for edge in edges:
        twins = known[edge.source, edge.target]
        if not any(twin.is_flow and twin.condition == edge.condition for twin in twins):
            number = max((twin.twin + 1 for twin in twins), default=0)
            twins.append(edge.model_copy(update={"twin": number}))
            yield twins[-1]
