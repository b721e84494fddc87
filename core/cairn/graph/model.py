"""Nodes (procedures) joined by edges, and rules on the data of a run. Cycles are normal."""

from collections import Counter
from collections.abc import Container
from enum import StrEnum
from functools import cached_property
from operator import not_
from typing import Literal, NamedTuple, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from cairn.graph.rules import MAX_RULES, EdgeTest, Rule, RuleKey, State
from cairn.text import slug
from cairn.values import Value

MAX_NODES = 20_000
MAX_EDGES = 100_000
EDGE_TEXTS = ("condition", "guidance", "pitfalls")
TEXT_FIELDS = ("description", *EDGE_TEXTS)  # free text that agents read, of nodes and of edges
END_NAMES = frozenset({"end", "finish", "done", "stop"})


class NodeType(StrEnum):
    ACTION = "ACTION"
    REASONING = "REASONING"
    STATE = "STATE"


class Relation(StrEnum):
    """`A DEPENDS_ON B` puts B first, at any distance. The others run from earlier to later."""

    LEADS_TO = "LEADS_TO"
    TRIGGERS = "TRIGGERS"
    DEPENDS_ON = "DEPENDS_ON"
    CONVERGES_TO = "CONVERGES_TO"
    PROVIDES_INPUT_FOR = "PROVIDES_INPUT_FOR"

    @property
    def phrase(self) -> str:
        return self.replace("_", " ").lower()


class Node(Value):
    """A stage of the work. With no `tools`, it matches the tool named like its id or label."""

    id: str = Field(min_length=1)
    type: NodeType = NodeType.ACTION
    label: str = ""
    description: str = ""
    tools: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()  # globs; if given, an argument of the call must match one
    phrases: tuple[str, ...] = ()  # examples of the messages that belong to this stage
    actor: Literal["agent", "user"] | None = None  # None: whoever takes this step in the runs
    group: str = ""  # folds on the canvas, and means nothing to the advice
    locked: bool = False
    high_risk: bool = False
    metadata: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def key(self) -> str:
        return self.id

    @property
    def name(self) -> str:
        return self.label if self.label.strip() else self.id

    @property
    def tool_slugs(self) -> set[str]:
        return {slug(name) for name in self.tools or (self.id, self.name)}

    @property
    def is_start(self) -> bool:
        return self.type is not NodeType.REASONING and "start" in (slug(self.id), slug(self.label))

    @property
    def is_end(self) -> bool:
        could_be = not self.tools and self.type is not NodeType.REASONING  # "Done?" is a decision
        return could_be and not END_NAMES.isdisjoint(self.tool_slugs)

    @property
    def is_step(self) -> bool:
        """Whether a run shows that the agent was here. Advice passes through the other nodes."""
        if self.tools or self.phrases:
            return True
        return self.type is NodeType.ACTION and not self.is_start and not self.is_end


class EdgeKey(NamedTuple):
    source: str
    relation: Relation
    target: str
    twin: int


class Edge(Value):
    source: str = Field(min_length=1)
    target: str = Field(min_length=1)
    relation: Relation = Relation.LEADS_TO
    condition: str = ""
    test: EdgeTest | None = Field(default=None, exclude_if=not_)  # a condition that is checked
    guidance: str = ""
    pitfalls: str = ""
    locked: bool = False
    twin: int = Field(default=0, ge=0)  # tells apart edges with the same ends and relation
    metadata: dict[str, JsonValue] = Field(default_factory=dict)

    @field_validator("test")
    @classmethod
    def _needs_no_call(cls, test: EdgeTest | None) -> EdgeTest | None:
        if isinstance(test, State) and test.argument:
            raise ValueError("an edge has no call, so its test takes no “argument”")
        return test

    @property
    def when(self) -> str:
        """Its condition in the author's words, or else its test in Cairn's."""
        return self.condition or (self.test.clause if self.test else "")

    @property
    def key(self) -> EdgeKey:
        return EdgeKey(self.source, self.relation, self.target, self.twin)

    @property
    def is_flow(self) -> bool:
        return self.relation is not Relation.DEPENDS_ON


Element = Node | Edge | Rule
ElementKey = str | EdgeKey | RuleKey


class Graph(Value):
    """Keeps the order of its elements, but two graphs are equal in any order.

    What it does not list as learned is a person's. Whose an element is does not affect equality.
    """

    nodes: tuple[Node, ...] = Field(default=(), max_length=MAX_NODES)
    edges: tuple[Edge, ...] = Field(default=(), max_length=MAX_EDGES)
    learned_nodes: tuple[str, ...] = ()
    learned_edges: tuple[EdgeKey, ...] = ()
    rules: tuple[Rule, ...] = Field(default=(), max_length=MAX_RULES, exclude_if=not_)
    learned_rules: tuple[str, ...] = Field(default=(), exclude_if=not_)

    @model_validator(mode="after")
    def _keys_are_unique(self) -> Self:
        if len(self.node_by_id) < len(self.nodes):
            repeated, _ = Counter(node.id for node in self.nodes).most_common(1)[0]
            raise ValueError(f"two nodes have the id “{repeated}”")
        if len(self.edge_by_key) < len(self.edges):
            key, _ = Counter(edge.key for edge in self.edges).most_common(1)[0]
            raise ValueError(f"the edge from “{key.source}” to “{key.target}” is there twice")
        if len(self.rule_by_key) < len(self.rules):
            repeated, _ = Counter(rule.id for rule in self.rules).most_common(1)[0]
            raise ValueError(f"two rules have the id “{repeated}”")
        return self

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Graph)
            and self.node_by_id == other.node_by_id
            and self.edge_by_key == other.edge_by_key
            and self.rule_by_key == other.rule_by_key
        )

    @cached_property
    def node_by_id(self) -> dict[str, Node]:
        return {node.id: node for node in self.nodes}

    @cached_property
    def edge_by_key(self) -> dict[EdgeKey, Edge]:
        return {edge.key: edge for edge in self.edges}

    @cached_property
    def rule_by_key(self) -> dict[RuleKey, Rule]:
        return {rule.key: rule for rule in self.rules}

    @property
    def elements(self) -> list[Element]:
        return [*self.nodes, *self.edges, *self.rules]

    @cached_property
    def start(self) -> Node | None:
        return next((node for node in self.nodes if node.is_start), None)

    @cached_property
    def _edges_by_source(self) -> dict[str, list[Edge]]:
        grouped: dict[str, list[Edge]] = {}
        for edge in self.edges:
            grouped.setdefault(edge.source, []).append(edge)
        return grouped

    @cached_property
    def learned(self) -> frozenset[ElementKey]:
        rules = map(RuleKey, self.learned_rules)
        return frozenset([*self.learned_nodes, *self.learned_edges, *rules])

    def with_learned(self, keys: Container[ElementKey]) -> "Graph":
        return Graph(
            nodes=self.nodes,
            edges=self.edges,
            learned_nodes=tuple(key for key in self.node_by_id if key in keys),
            learned_edges=tuple(key for key in self.edge_by_key if key in keys),
            rules=self.rules,
            learned_rules=tuple(key.id for key in self.rule_by_key if key in keys),
        )

    def find(self, element: Element) -> Element | None:
        """What this graph has in that element's place."""
        if isinstance(element, Node):
            return self.node_by_id.get(element.id)
        if isinstance(element, Rule):
            return self.rule_by_key.get(element.key)
        return self.edge_by_key.get(element.key)

    def edges_from(self, node_id: str) -> list[Edge]:
        return self._edges_by_source.get(node_id, [])

    def name_of(self, node_id: str) -> str:
        node = self.node_by_id.get(node_id)
        return node.name if node else node_id


START = Node(id="start", label="Start", type=NodeType.STATE)
END = Node(id="end", label="Finish", type=NodeType.STATE)
LONE_START = Graph(nodes=(START,))


def number_twins(edges: list[Edge]) -> tuple[Edge, ...]:
    """Keeps every one of a file's parallel edges, by giving each repeat the next twin number."""
    next_twin: dict[EdgeKey, int] = {}
    numbered = []
    for edge in edges:
        ends = edge.key._replace(twin=0)
        twin = max(edge.twin, next_twin.get(ends, 0))
        next_twin[ends] = twin + 1
        numbered.append(edge.model_copy(update={"twin": twin}))
    return tuple(numbered)
