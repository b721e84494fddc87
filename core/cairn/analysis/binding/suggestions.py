"""Suggests a tool and an actor for each step that no call belongs to, and makes the edits."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from cairn.analysis.binding.matching import Match, Matcher
from cairn.analysis.binding.names import read_name, stem, words_of
from cairn.analysis.binding.tools import Actor, SeenTool
from cairn.graph.edits import Edit, update
from cairn.graph.joins import JOINS
from cairn.graph.model import Graph, Node, NodeType
from cairn.text import slug

_WEAK, _GOOD = 0.35, 0.62
_STATE = 0.9  # for a state that gives no order, such as "Order cancelled"
_CLEAR_LEAD = 0.05  # over the next best tool


@dataclass(frozen=True)
class Suggestion:
    node: Node
    tool: SeenTool | None = None  # None if nothing is like it
    is_sure: bool = False  # if not, it is made only when a person picks it
    is_heading: bool = False  # it only announces the next step, which has the tool

    @property
    def is_good(self) -> bool:
        return self.is_sure or self.is_heading

    @property
    def actor(self) -> Actor | None:
        return self.node.actor or (self.tool.actor if self.tool else None)


def is_unbound(node: Node, called: Collection[str]) -> bool:
    """`called` has the slugs of the tools in the runs."""
    return node.is_step and not node.phrases and not any(t in called for t in node.tool_slugs)


def suggest(graph: Graph, tools: Sequence[SeenTool]) -> list[Suggestion]:
    """For each unbound step, and each state that sounds like a call, in the graph's order."""
    called, matcher = {slug(tool.name) for tool in tools}, Matcher(graph, tools)
    found: dict[str, Suggestion] = {}
    for node in graph.nodes:
        if not (is_unbound(node, called) or is_plain_state(node)):
            continue
        if not node.is_step and any(JOINS in edge.metadata for edge in graph.edges_from(node.id)):
            continue  # "Run Path 2 first" is done by the steps that it leads to
        matches = matcher.matches(node)
        best, second = [*(match.score for match in matches[:2]), 0.0, 0.0][:2]
        # Whoever named a tool meant it, and a state such as "Order cancelled" is no order.
        is_open = not node.tools and (node.is_step or read_name(node.name).is_order)
        # A title such as "Data roaming" is as much about checking a thing as about changing it.
        is_open = is_open and bool(read_name(node.name).verb or _names_a_verb(node, matches))
        is_sure = is_open and best >= _GOOD and best - second >= _CLEAR_LEAD
        if node.is_step or best >= (_WEAK if is_open else _STATE):
            found[node.id] = Suggestion(node, matches[0].tool if best >= _WEAK else None, is_sure)
    return _without_repeats(graph, found)


def _names_a_verb(node: Node, matches: Sequence[Match]) -> bool:
    """One that Cairn knows only as the first word of the best tool's name."""
    first = [stem(word) for match in matches[:1] for word in words_of(match.tool.name)[:1]]
    return not set(first).isdisjoint(read_name(node.name).nouns)


def is_plain_state(node: Node) -> bool:
    return node.type is NodeType.STATE and not (node.is_step or node.is_start or node.is_end)


def _without_repeats(graph: Graph, found: dict[str, Suggestion]) -> list[Suggestion]:
    """One call cannot be two steps in a row: advice would ask for it again."""

    def tools_of(node_id: str) -> set[str]:
        if each := found.get(node_id):
            return {slug(each.tool.name)} if each.tool and each.is_sure else set()
        node = graph.node_by_id.get(node_id)
        return node.tool_slugs if node and node.is_step else set()

    settled = dict(found)
    needed = {edge.target for edge in graph.edges if not edge.is_flow}
    for edge in graph.edges:
        first, then = found.get(edge.source), found.get(edge.target)
        is_loop = edge.source == edge.target
        if is_loop or not edge.is_flow or tools_of(edge.source).isdisjoint(tools_of(edge.target)):
            continue
        may_go = edge.source not in needed
        if first and may_go and _announces(graph, first.node, graph.node_by_id[edge.target]):
            settled[edge.source] = replace(first, is_sure=False, is_heading=True)
        elif then and not (first and then.node.is_step and not first.node.is_step):
            settled[edge.target] = replace(then, is_sure=False)
        elif first:
            settled[edge.source] = replace(first, is_sure=False)
    return list(settled.values())


def _announces(graph: Graph, first: Node, then: Node) -> bool:
    """Whether it says nothing that the next step does not, so that advice may leave it out."""
    said, again = read_name(first.name), read_name(then.name)
    return (
        first.is_step
        and len(graph.edges_from(first.id)) == 1
        and not (first.high_risk or first.locked)
        and {said.verb, *said.nouns} <= {again.verb, *again.nouns}
    )


def tools_without_step(
    graph: Graph, tools: Sequence[SeenTool], suggestions: Iterable[Suggestion] = ()
) -> list[SeenTool]:
    """Once the sure ones among the suggestions are accepted."""
    had = {tool for node in graph.nodes if node.is_step for tool in node.tool_slugs}
    had |= {slug(each.tool.name) for each in suggestions if each.tool and each.is_sure}
    return [tool for tool in tools if slug(tool.name) not in had]


def bound(node: Node, tools: Iterable[str], actor: Actor | None) -> Edit:
    """A state stays one: "Hand over to a person" still ends the run."""
    return update(node, tools=tuple(dict.fromkeys([*node.tools, *tools])), actor=actor)
