"""What a person does to a draft, on the canvas or in a form.

A gesture names its elements by id and is read against the draft as it is now, so one that comes
late or from a second tab still makes sense. If its elements are gone, it does nothing.
"""

from typing import Annotated, Any, Literal
from uuid import uuid4

from pydantic import Field

from cairn.graph.draft import Draft
from cairn.graph.edits import add, remove, remove_nodes, update
from cairn.graph.groups import find_group
from cairn.graph.layout import Point, edge_id
from cairn.graph.model import Edge, Graph, Node, NodeType, Relation
from cairn.values import Value

_IDS_REMEMBERED = 1_000


def find_element(graph: Graph, element_id: str) -> Node | Edge | None:
    """By node id or `edge_id`."""
    if node := graph.node_by_id.get(element_id):
        return node
    return next((edge for edge in graph.edges if edge_id(edge) == element_id), None)


class BaseGesture(Value):
    id: str = Field(default_factory=lambda: uuid4().hex[:12])

    def make(self, draft: Draft) -> None:
        raise NotImplementedError


class Add(BaseGesture):
    kind: Literal["add"] = "add"
    node: str = Field(default_factory=lambda: f"n_{uuid4().hex[:12]}")
    name: str
    type: NodeType = NodeType.ACTION
    at: Point | None = None
    after: str | None = None  # a node that leads to it
    group: str | None = None  # None: that of `after`

    def make(self, draft: Draft) -> None:
        if self.node in draft.graph.node_by_id:
            return
        before = draft.graph.node_by_id.get(self.after or "")
        group = before.group if before and self.group is None else self.group or ""
        node = Node(id=self.node, label=self.name, type=self.type, group=group)
        if node.is_start or node.is_end:
            node = node.model_copy(update={"type": NodeType.STATE})
        sources = [before.id] if before else []
        edits = [add(node), *(add(Edge(source=source, target=node.id)) for source in sources)]
        draft.edit(edits, {node.id: self.at or draft.free_spot_near(sources)})


class Connect(BaseGesture):
    kind: Literal["connect"] = "connect"
    source: str
    target: str
    relation: Relation = Relation.LEADS_TO

    @property
    def edge(self) -> Edge:
        return Edge(source=self.source, target=self.target, relation=self.relation)

    def make(self, draft: Draft) -> None:
        ends_exist = {self.source, self.target} <= draft.graph.node_by_id.keys()
        if ends_exist and self.edge.key not in draft.graph.edge_by_key:
            draft.edit([add(self.edge)])


class Rename(BaseGesture):
    """A node, a group or an edge, whose name is its condition. Only an edge can do without."""

    kind: Literal["rename"] = "rename"
    element: str
    name: str

    def make(self, draft: Draft) -> None:
        if self.element in draft.graph.node_by_id:
            SetFields(element=self.element, fields={"label": self.name}).make(draft)
        elif not find_group(draft.graph, self.element):
            SetFields(element=self.element, fields={"condition": self.name}).make(draft)
        elif self.name.strip():
            Group(elements=(self.element,), name=self.name).make(draft)


class Group(BaseGesture):
    """Puts nodes, and the members of groups, in the group of this name, or with no name in none."""

    kind: Literal["group"] = "group"
    elements: tuple[str, ...]
    name: str

    def make(self, draft: Draft) -> None:
        graph, name = draft.graph, " ".join(self.name.split())
        chosen = set(self.elements)
        for element in chosen - graph.node_by_id.keys():
            chosen |= {node.id for node in find_group(graph, element)}
        draft.edit(
            [update(n, group=name) for n in graph.nodes if n.id in chosen and n.group != name]
        )


class SetFields(BaseGesture):
    kind: Literal["set"] = "set"
    element: str
    fields: dict[str, Any]

    def make(self, draft: Draft) -> None:
        old = find_element(draft.graph, self.element)
        fields = {k: v for k, v in self.fields.items() if k != "label" or v.strip()}
        if old is None or (new := update(old, **fields).element) == old:
            return
        if isinstance(new, Edge) and new.key != old.key:
            while new.key in draft.graph.edge_by_key:
                new = new.model_copy(update={"twin": new.twin + 1})
            draft.edit([remove(old), add(new)])
        else:
            draft.edit([update(old, **fields)])


class Move(BaseGesture):
    kind: Literal["move"] = "move"
    to: dict[str, Point]

    def make(self, draft: Draft) -> None:
        draft.edit([], {n: at for n, at in self.to.items() if n in draft.graph.node_by_id})


class Delete(BaseGesture):
    kind: Literal["delete"] = "delete"
    elements: tuple[str, ...]

    def make(self, draft: Draft) -> None:
        chosen = set(self.elements)
        edges = [
            edge
            for edge in draft.graph.edges
            if chosen.isdisjoint((edge.source, edge.target)) and edge_id(edge) in chosen
        ]
        draft.edit([*map(remove, edges), *remove_nodes(draft.graph, chosen)])


class Command(BaseGesture):
    kind: Literal["undo", "redo", "tidy"]

    def make(self, draft: Draft) -> None:
        {"undo": draft.undo, "redo": draft.redo, "tidy": draft.tidy}[self.kind]()


Gesture = Annotated[
    Add | Connect | Rename | Group | SetFields | Move | Delete | Command,
    Field(discriminator="kind"),
]


def make_once(draft: Draft, gesture: BaseGesture) -> None:
    if gesture.id not in draft.state.gestures:
        gesture.make(draft)
        draft.keep(gestures=(*draft.state.gestures, gesture.id)[-_IDS_REMEMBERED:])
