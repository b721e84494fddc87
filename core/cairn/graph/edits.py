"""Every change to a graph is a list of edits: from the canvas, a refiner or a diff alike."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Generic, Literal, TypeVar

import networkx as nx
from pydantic import Field, ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.graph.model import Edge, Element, Graph, Node
from cairn.graph.rules import Rule
from cairn.text import slug
from cairn.values import Value

Edited = TypeVar("Edited", Node, Edge, Rule)


class _Edit(Value, Generic[Edited]):
    """Holds both sides, so it can be undone. An update keeps the element's key."""

    before: Edited | None = None
    after: Edited | None = None

    @property
    def action(self) -> Literal["add", "update", "remove"]:
        return "add" if self.before is None else "remove" if self.after is None else "update"

    @property
    def element(self) -> Edited:
        element = self.after or self.before
        assert element is not None
        return element

    @property
    def changed_fields(self) -> list[str]:
        """The fields that an update changes."""
        if self.before is None or self.after is None:
            return []
        return [name for name, old in self.before if getattr(self.after, name) != old]


class NodeEdit(_Edit[Node]):
    kind: Literal["node"] = "node"

    @property
    def node_ids(self) -> set[str]:
        return {self.element.id}


class EdgeEdit(_Edit[Edge]):
    kind: Literal["edge"] = "edge"

    @property
    def node_ids(self) -> set[str]:
        return {self.element.source, self.element.target}


class RuleEdit(_Edit[Rule]):
    kind: Literal["rule"] = "rule"

    @property
    def node_ids(self) -> set[str]:
        """None, since a rule names tools. `nodes_touched` finds their nodes in a graph."""
        return set()


Edit = Annotated[NodeEdit | EdgeEdit | RuleEdit, Field(discriminator="kind")]
_EDIT_OF: dict[type, Any] = {Node: NodeEdit, Edge: EdgeEdit, Rule: RuleEdit}


class StaleEditError(CairnError):
    """The graph is not as the edit expects to find it."""


def edit_between(before: Element | None, after: Element | None) -> Edit:
    edit: Edit = _EDIT_OF[type(after or before)](before=before, after=after)
    return edit


def add(element: Element) -> Edit:
    return edit_between(None, element)


def remove(element: Element) -> Edit:
    return edit_between(element, None)


def update(element: Element, **fields: Any) -> Edit:
    return edit_between(element, element.model_validate(dict(element) | fields))


def nodes_touched(edit: Edit, graph: Graph) -> set[str]:
    """For a rule, the nodes of its tools."""
    if edit.kind != "rule":
        return edit.node_ids
    tools = {slug(tool) for rule in (edit.before, edit.after) if rule for tool in rule.tools}
    return {node.id for node in graph.nodes if node.is_step and tools & node.tool_slugs}


def remove_nodes(graph: Graph, node_ids: Iterable[str]) -> list[Edit]:
    """Removes nodes with their edges, spelled out so that undoing it brings the edges back."""
    gone = set(node_ids)
    edges = [edge for edge in graph.edges if edge.source in gone or edge.target in gone]
    return [*map(remove, edges), *(remove(node) for node in graph.nodes if node.id in gone)]


def apply(graph: Graph, edits: Iterable[Edit]) -> Graph:
    """The graph after the edits, or `StaleEditError` if one of them does not fit.

    What they touch becomes a person's. For a refiner's edits, see `ownership.apply_learned`.
    """
    learned = set(graph.learned)
    nodes: dict[Any, Any] = dict(graph.node_by_id)
    edges: dict[Any, Any] = dict(graph.edge_by_key)
    rules: dict[Any, Any] = dict(graph.rule_by_key)
    for edit in edits:
        elements = {"node": nodes, "edge": edges, "rule": rules}[edit.kind]
        key = edit.element.key
        if elements.get(key) != edit.before:
            raise StaleEditError(
                f"The graph has changed at the {edit.kind} that this edit would {edit.action}. "
                "Make the edit again on the current graph."
            )
        learned.discard(key)
        if edit.after is None:
            del elements[key]
        else:
            elements[key] = edit.after
    try:
        changed = Graph(
            nodes=tuple(nodes.values()), edges=tuple(edges.values()), rules=tuple(rules.values())
        )
    except ValidationError as error:
        raise CairnError(f"These edits do not give a graph: {explain_invalid(error)}.") from error
    return changed.with_learned(learned) if learned else changed


def without_unreached(graph: Graph, roots: Iterable[str]) -> Graph:
    """Less the nodes that no edges lead to from one of the roots."""
    flow = nx.DiGraph([(edge.source, edge.target) for edge in graph.edges])
    flow.add_nodes_from(graph.node_by_id)
    reached = set().union(*nx.bfs_layers(flow, list(roots)))
    return apply(graph, remove_nodes(graph, graph.node_by_id.keys() - reached))


def invert(edits: Sequence[Edit]) -> list[Edit]:
    """The edits that undo these."""
    return [
        edit.model_copy(update={"before": edit.after, "after": edit.before})
        for edit in reversed(edits)
    ]


def diff(source: Graph, target: Graph) -> list[Edit]:
    """The fewest edits that turn `source` into `target`: nodes, then edges, then rules."""
    edits: list[Edit] = [
        NodeEdit(before=source.node_by_id.get(node_id), after=target.node_by_id.get(node_id))
        for node_id in source.node_by_id | target.node_by_id
        if source.node_by_id.get(node_id) != target.node_by_id.get(node_id)
    ]
    edits += [
        EdgeEdit(before=source.edge_by_key.get(key), after=target.edge_by_key.get(key))
        for key in source.edge_by_key | target.edge_by_key
        if source.edge_by_key.get(key) != target.edge_by_key.get(key)
    ]
    edits += [
        RuleEdit(before=source.rule_by_key.get(key), after=target.rule_by_key.get(key))
        for key in source.rule_by_key | target.rule_by_key
        if source.rule_by_key.get(key) != target.rule_by_key.get(key)
    ]
    return edits


def is_wording(edit: Edit) -> bool:
    """Whether it changes only what is said, and not which steps are offered or warned of."""
    if edit.kind == "rule":
        sides = [rule for rule in (edit.before, edit.after) if rule and rule.check.kind != "policy"]
        is_same_check = len(sides) == 2 and {"tools", "check"}.isdisjoint(edit.changed_fields)
        return not sides or is_same_check
    if edit.before is None or edit.after is None:
        return False
    if isinstance(edit, NodeEdit) and _binding(edit.before) != _binding(edit.after):
        return False
    return {"high_risk", "test"}.isdisjoint(edit.changed_fields)


def _binding(node: Node) -> object:
    return node.is_step and node.tool_slugs, node.is_start, node.patterns, node.phrases, node.actor


def touches_lock(edit: Edit) -> bool:
    return edit.before is not None and edit.before.locked
