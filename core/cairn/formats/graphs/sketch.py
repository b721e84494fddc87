"""Shapes and arrows as a reader finds them, and the graph that they make."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.formats.graphs.result import ReadGraph
from cairn.graph.model import MAX_EDGES, MAX_NODES, START, Edge, Graph, Node, NodeType, number_twins
from cairn.text import count, listed, shorten, slug

_MOST_NAMED = 50
_START_NAME = re.compile(r"(start|begin|entry|开始)(\s*[:：].*| here)?", re.I)
_END_NAME = re.compile(r"(end|finish|finished|done|stop|exit|结束)(\s*[:：].*)?", re.I)


class Shape(Enum):
    BOX = auto()
    DECISION = auto()
    ROUND = auto()  # a start, an end or a state, unless the whole diagram is drawn that way
    STATE = auto()
    START = auto()
    END = auto()


_TYPES = {Shape.BOX: NodeType.ACTION, Shape.DECISION: NodeType.REASONING}


@dataclass
class Box:
    label: str = ""
    shape: Shape = Shape.BOX
    fields: dict[str, Any] = field(default_factory=dict)  # of a Node; these have the last word
    is_implied: bool = False
    is_opened: bool = False  # in the completed graph, implied arrows lead through steps inside it


@dataclass
class Arrow:
    source: str
    target: str
    label: str = ""
    fields: dict[str, Any] = field(default_factory=dict)  # of an Edge
    implied_by: str = ""  # what in the file stands for this arrow, if it is not drawn


class Sketch:
    def __init__(self, name: str, *, keys_are_names: bool = False) -> None:
        """Where keys are a drawing tool's serial numbers, ids are made from the labels."""
        self.name = name
        self.keys_are_names = keys_are_names
        self.is_exact = False  # Cairn wrote it, so there is nothing to infer
        self.has_lone_entries = False  # whether a run can begin at a box that has no arrows
        self.boxes: dict[str, Box] = {}
        self.arrows: list[Arrow] = []
        self._notes: dict[str, list[str]] = {}

    def box(self, key: str) -> Box:
        """Made at its first mention."""
        if key not in self.boxes:
            self.require_room(nodes=1)
            self.boxes[key] = Box()
        return self.boxes[key]

    def add(self, key: str, label: str, shape: Shape = Shape.BOX, **fields: Any) -> Box:
        box = self.box(key)
        box.label, box.shape, box.fields = label, shape, fields
        return box

    def link(self, source: str, target: str, label: str = "", /, **fields: Any) -> Arrow:
        self.require_room(edges=1)
        self.arrows.append(Arrow(source, target, label, fields))
        return self.arrows[-1]

    def imply(self, why: str, source: str, target: str, label: str = "", **fields: Any) -> None:
        self.link(source, target, label, **fields).implied_by = why

    def imply_way_back(self, source: str, target: str, label: str) -> None:
        self.imply("The way back along two-headed arrows", target, source, label)

    def note_headless(self, arrow: Arrow) -> None:
        between = self.between(arrow.source, arrow.target)
        self.note("Lines with no arrowhead run as they are written", between)

    def note_invisible(self, arrow: Arrow) -> None:
        self.note("Kept, though drawn invisible", self.between(arrow.source, arrow.target))

    def require_room(self, nodes: int = 0, edges: int = 0) -> None:
        if len(self.boxes) + nodes > MAX_NODES or len(self.arrows) + edges > MAX_EDGES:
            raise too_big(self.name)

    def note(self, heading: str, item: str) -> None:
        """Items under one heading make one warning."""
        self._notes.setdefault(heading, []).append(item)

    def between(self, source: str, target: str) -> str:
        names = (self.boxes[key].label or key for key in (source, target))
        return " → ".join(map(quoted, names))

    def finish(self) -> ReadGraph:
        if all(box.is_implied for box in self.boxes.values()):
            raise CairnError(f"{self.name} has no steps in it. Check that it is the right file.")
        if not self.is_exact:
            self._settle_shapes()
        ids = self._ids()
        try:
            nodes = {key: self._node(ids[key], box) for key, box in self.boxes.items()}
            edges = [(arrow, _edge(arrow, nodes)) for arrow in self.arrows]
            graph = Graph(
                nodes=tuple(nodes[key] for key, box in self.boxes.items() if not box.is_implied),
                edges=number_twins([edge for arrow, edge in edges if not arrow.implied_by]),
            )
        except ValidationError as error:
            raise CairnError(
                f"{self.name}: {explain_invalid(error)}. Fix that and import it again."
            ) from error
        additions: dict[str, list[str]] = {}
        for arrow in self.arrows:
            if arrow.implied_by:
                between = self.between(arrow.source, arrow.target)
                additions.setdefault(arrow.implied_by, []).append(between)
        return ReadGraph(
            graph=graph,
            warnings=_sentences(self._notes),
            completed=self._completed(nodes, edges) if additions else None,
            implied=_sentences(additions),
        )

    def _completed(self, nodes: dict[str, Node], edges: list[tuple[Arrow, Edge]]) -> Graph:
        opened = {key for key, box in self.boxes.items() if box.is_opened}
        passed = {key: nodes[key].model_copy(update={"type": NodeType.STATE}) for key in opened}
        kept = [edge for arrow, edge in edges if arrow.implied_by or arrow.source not in opened]
        return Graph(nodes=tuple((nodes | passed).values()), edges=number_twins(kept))

    def _settle_shapes(self) -> None:
        """Reads each shape by its place in the flow, as a person would."""
        entered = {arrow.target for arrow in self.arrows}
        exits = Counter(arrow.source for arrow in self.arrows)
        plain = sum(box.shape is Shape.BOX for box in self.boxes.values())
        inner = [key for key in exits if key in entered and self.boxes[key].shape is Shape.ROUND]
        for key, box in self.boxes.items():
            if box.shape not in (Shape.BOX, Shape.ROUND):
                continue
            names = [box.label, slug(key)] if self.keys_are_names else [box.label]
            is_marker = box.shape is Shape.ROUND and plain > 0
            if box.label.endswith(("?", "？")) and exits[key] > 1:
                box.shape = Shape.DECISION
            elif key not in entered and (is_marker or any(map(_START_NAME.fullmatch, names))):
                box.shape = Shape.START if exits[key] else Shape.STATE
            elif not exits[key] and (is_marker or any(map(_END_NAME.fullmatch, names))):
                box.shape = Shape.END
            else:
                box.shape = Shape.STATE if is_marker and len(inner) < plain else Shape.BOX

    def _ids(self) -> dict[str, str]:
        """A lone start or end gets the id that makes it one."""
        ids = {key: key for key in self.boxes} if self.keys_are_names else self._ids_from_labels()
        if self.is_exact:
            return ids
        nodes = [Node(id=ids[key], label=box.label) for key, box in self.boxes.items()]
        starts, ends = (
            [key for key, box in self.boxes.items() if box.shape is shape]
            for shape in (Shape.START, Shape.END)
        )
        if len(ends) == 1 and not self.keys_are_names and not any(n.is_end for n in nodes):
            ids[ends[0]] = "end"
        if any(node.is_start for node in nodes):
            return ids
        entered = {arrow.target for arrow in self.arrows}
        starts = [key for key in starts if key not in entered] or starts
        if len(starts) == 1 and not self.has_lone_entries:
            self.boxes[starts[0]].label = self.boxes[starts[0]].label or ids[starts[0]]
            ids[starts[0]] = START.id
        elif len(self.boxes) < MAX_NODES and len(self.arrows) + len(self.boxes) <= MAX_EDGES:
            left = {arrow.source for arrow in self.arrows}
            entries = [key for key in self.boxes if key not in entered]
            entries = [key for key in entries if key in left or self.has_lone_entries]
            entries = entries or list(self.boxes)[:1]
            self.boxes = {"": Box(START.label, Shape.START, is_implied=True)} | self.boxes
            ids[""] = START.id
            for key in entries:
                self.imply("A start", "", key)
        return ids

    def _ids_from_labels(self) -> dict[str, str]:
        ids: dict[str, str] = {}
        taken: set[str] = set()
        uses = Counter[str]()
        for key, box in self.boxes.items():
            name = stem = slug(box.label)[:60] or "node"
            while name in taken:
                uses[stem] += 1
                name = f"{stem}_{uses[stem] + 1}"
            taken.add(name)
            ids[key] = name
        return ids

    def _node(self, node_id: str, box: Box) -> Node:
        kind = _TYPES.get(box.shape, NodeType.STATE)
        return Node.model_validate({"id": node_id, "label": box.label, "type": kind} | box.fields)


def quoted(text: str) -> str:
    return f"“{shorten(text, 60)}”"


def too_big(name: str) -> CairnError:
    return CairnError(
        f"{name} is past the limit of {MAX_NODES:,} nodes and {MAX_EDGES:,} edges. "
        "Split it into several projects."
    )


def _edge(arrow: Arrow, nodes: dict[str, Node]) -> Edge:
    ends = {"source": nodes[arrow.source].id, "target": nodes[arrow.target].id}
    return Edge.model_validate({"condition": arrow.label} | arrow.fields | ends)


def _sentences(notes: dict[str, list[str]]) -> tuple[str, ...]:
    sentences = []
    for heading, items in notes.items():
        named = [item if n == 1 else f"{item} ({n} times)" for item, n in Counter(items).items()]
        if len(named) > _MOST_NAMED:
            named[_MOST_NAMED:] = [count(len(named) - _MOST_NAMED, "other")]
        sentences.append(f"{heading}: {listed(named)}.")
    return tuple(sentences)
