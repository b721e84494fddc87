"""Shapes and arrows as a reader finds them, and the graph that they make."""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from pydantic import ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.formats.graphs.actors import is_customer, is_customers_step
from cairn.formats.graphs.result import Doubt, ReadGraph
from cairn.formats.passages import Passage, citation
from cairn.graph.adding import group_path
from cairn.graph.checks import CONFIRM
from cairn.graph.mentions import CALLS, PROCESS, may_refer
from cairn.graph.model import MAX_EDGES, MAX_NODES, START, Edge, Graph, Node, NodeType, number_twins
from cairn.graph.rules import MAX_RULES, Policy, Rule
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
    NOTE = auto()  # it describes the step that it is tied to


_TYPES = {Shape.BOX: NodeType.ACTION, Shape.DECISION: NodeType.REASONING}
_SHAPE_NAMES = {
    Shape.DECISION: r"decision|diamond|gateway|question",
    Shape.NOTE: r"\bnote|annotation|callout|comment",
    Shape.ROUND: r"start.?end|terminator|ellipse|oval|circle|event|^connector|page (?:ref|link)",
    Shape.START: r"^start",
    Shape.END: r"^end\b",
    Shape.STATE: r"^state",
}
_DRAWN = frozenset({"label", "type", "condition"})


@dataclass
class Box:
    label: str = ""
    shape: Shape = Shape.BOX
    fields: dict[str, Any] = field(default_factory=dict)  # of a Node; these have the last word
    page: str = ""  # or process, in a file that has several
    frame: str = ""  # the lane, subgraph or heading that holds it
    doubts: list[tuple[str, str, str]] = field(default_factory=list)  # where, passage, reading
    is_implied: bool = False
    is_opened: bool = False  # in the completed graph, implied arrows lead through steps inside it


@dataclass
class Arrow:
    source: str
    target: str
    label: str = ""
    fields: dict[str, Any] = field(default_factory=dict)  # of an Edge
    implied_by: str = ""  # what in the file stands for this arrow, if it is not drawn
    is_headless: bool = False


class Sketch:
    def __init__(self, name: str, *, keys_are_names: bool = False) -> None:
        """Where keys are a drawing tool's serial numbers, ids are made from the labels."""
        self.name = name
        self.keys_are_names = keys_are_names
        self.is_exact = False  # Cairn wrote it, so there is nothing to infer
        self.holds: frozenset[str] | None = _DRAWN  # see ReadGraph
        self.title = ""
        self.has_lone_entries = False  # whether a run can begin at a box that has no arrows
        self.boxes: dict[str, Box] = {}
        self.arrows: list[Arrow] = []
        self.rules: dict[str, Rule] = {}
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

    def line(self, source: str, target: str, label: str, *, head: bool, tail: bool) -> Arrow:
        """A drawn line, which runs as its arrowheads say."""
        if tail and not head:
            source, target = target, source
        elif tail:
            self.imply_way_back(source, target, label)
        arrow = self.link(source, target, label)
        arrow.is_headless = not head and not tail
        return arrow

    def describe(self, key: str, text: str) -> None:
        fields = self.boxes[key].fields
        fields["description"] = f"{fields.get('description', '')}\n{text}".strip()

    def add_rule(self, rule: Rule) -> None:
        self.rules.setdefault(rule.id, rule)
        if len(self.rules) > MAX_RULES:
            raise CairnError(f"{self.name} is past the limit of {MAX_RULES:,} rules. Split it.")

    def add_policy(self, text: str, passage: Passage) -> None:
        self.add_rule(Rule.of(Policy(text=text), metadata=citation(self.name, passage)))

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
        if self.rules and not self.boxes:
            self.add(START.id, START.label, Shape.START)
        if all(box.is_implied for box in self.boxes.values()):
            raise CairnError(f"{self.name} has no steps in it. Check that it is the right file.")
        if not self.is_exact:
            self._attach_notes()
            self._settle_shapes()
            self._qualify_markers()
            spellings: dict[str, str] = {}
            for box in self.boxes.values():
                box.frame = spellings.setdefault(slug(box.frame), box.frame)
        for arrow in self.arrows:
            if arrow.is_headless:
                between = self.between(arrow.source, arrow.target)
                self.note("Lines with no arrowhead run as they are written", between)
        ids = self._ids()
        try:
            nodes = {key: self._node(ids[key], box) for key, box in self.boxes.items()}
            edges = [(arrow, _edge(arrow, nodes)) for arrow in self.arrows]
            graph = Graph(
                nodes=tuple(nodes[key] for key, box in self.boxes.items() if not box.is_implied),
                edges=number_twins([edge for arrow, edge in edges if not arrow.implied_by]),
                rules=tuple(self.rules.values()),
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
            doubts=tuple(
                Doubt(node=nodes[key].id, where=where, passage=passage, reading=reading)
                for key, box in self.boxes.items()
                for where, passage, reading in box.doubts
            ),
            title=self.title,
            holds=self.holds,
        )

    def _attach_notes(self) -> None:
        """A note is no step. Nor is a box that only hangs on a plain line, among arrows."""
        directed = [arrow for arrow in self.arrows if not arrow.is_headless]
        entered = {arrow.target for arrow in directed}
        in_flow = entered | {arrow.source for arrow in directed}
        lines: dict[str, list[tuple[Arrow, str]]] = {}
        for arrow in self.arrows:
            lines.setdefault(arrow.source, []).append((arrow, arrow.target))
            lines.setdefault(arrow.target, []).append((arrow, arrow.source))

        def is_note(key: str, box: Box) -> bool:
            if box.shape is Shape.NOTE:
                shapes = {self.boxes[each].shape for _, each in lines[key]}
                return key not in entered and Shape.NOTE not in shapes
            if box.shape is not Shape.BOX or key in in_flow:
                return False
            if _START_NAME.fullmatch(box.label) or _END_NAME.fullmatch(box.label):
                return False
            leads_in = [arrow.target == key for arrow, _ in lines[key]]
            is_passed_through = any(leads_in) and not all(leads_in)
            return not is_passed_through and all(hangs_on(*line) for line in lines[key])

        def hangs_on(arrow: Arrow, other: str) -> bool:
            shape = self.boxes[other].shape
            if other not in in_flow or shape is Shape.STATE:  # a dot or a bar, which a box may name
                return False
            # A typed or labelled line has an order. It is kept, unless it makes a second beginning.
            has_order = self.keys_are_names or bool(arrow.label)
            is_answer = bool(arrow.label) and shape is Shape.DECISION
            return not (
                is_answer or (has_order and (arrow.source == other or other not in entered))
            )

        notes = {key: box for key, box in self.boxes.items() if key in lines and is_note(key, box)}
        for key, box in notes.items():
            for arrow, other in lines[key]:
                self.describe(other, ": ".join(filter(None, (arrow.label, box.label or key))))
                place = self.between(key, other).replace("” → “", "” on “")
                self.note("Read as notes, which describe their steps", place)
            del self.boxes[key]
        self.arrows = [a for a in self.arrows if a.source not in notes and a.target not in notes]
        for box in self.boxes.values():
            box.shape = Shape.BOX if box.shape is Shape.NOTE else box.shape

    def _called_pages(self) -> set[str]:
        """Runs get to them by a link or a call, and neither begin nor end there."""
        entered = {arrow.target for arrow in self.arrows}
        notes = {key: box.fields.get("metadata", {}) for key, box in self.boxes.items()}
        pages = {notes[key].get(PROCESS, box.page): box.page for key, box in self.boxes.items()}
        calls = [(self.boxes[key].page, pages.get(notes[key].get(CALLS))) for key in entered]
        called = {page for caller, page in calls if page and page != caller}
        is_every_page = all(box.page in called for box in self.boxes.values())
        return called - {next(iter(self.boxes.values())).page} if is_every_page else called

    def _qualify_markers(self) -> None:
        """Each page may have its "Start" and "End", but only the run's own bear those names."""
        called = self._called_pages()
        named = [(box, Node(id=box.label)) for box in self.boxes.values() if box.label]
        starts = sum(node.is_start for box, node in named if box.page not in called)
        for box, node in named:
            is_called = box.page in called
            if box.shape is Shape.DECISION or not (box.page or box.frame):
                continue
            if (node.is_start and (is_called or starts > 1)) or (node.is_end and is_called):
                box.label = f"{box.page or box.frame}: {box.label.lower()}"
                box.shape = Shape.START if node.is_start else Shape.STATE
            if is_called and box.shape in (Shape.START, Shape.END):
                box.shape = Shape.STATE

    def _completed(self, nodes: dict[str, Node], edges: list[tuple[Arrow, Edge]]) -> Graph:
        opened = {key for key, box in self.boxes.items() if box.is_opened}
        passed = {key: nodes[key].model_copy(update={"type": NodeType.STATE}) for key in opened}
        kept = [edge for arrow, edge in edges if arrow.implied_by or arrow.source not in opened]
        rules = tuple(self.rules.values())
        return Graph(nodes=tuple((nodes | passed).values()), edges=number_twins(kept), rules=rules)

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
        ends = [key for key in ends if not _leads_on(self.boxes[key])]
        if len(ends) == 1 and not self.keys_are_names and not any(n.is_end for n in nodes):
            ids[ends[0]] = "end"
        entered, called = {arrow.target for arrow in self.arrows}, self._called_pages()
        left = {arrow.source for arrow in self.arrows}
        entries = [
            k for k, box in self.boxes.items() if k not in entered and box.page not in called
        ]
        entries = [key for key in entries if key in left or self.has_lone_entries]
        if named := [key for key, node in zip(self.boxes, nodes, strict=True) if node.is_start]:
            for key in entries:
                if self.boxes[key].page != self.boxes[named[0]].page:
                    self.imply("A way into the other pages", named[0], key)
            return ids
        starts = [key for key in starts if key not in entered] or starts
        is_one_page = len({self.boxes[key].page for key in entries}) < 2
        if len(starts) == 1 and is_one_page and not self.has_lone_entries:
            self.boxes[starts[0]].label = self.boxes[starts[0]].label or ids[starts[0]]
            ids[starts[0]] = START.id
        elif len(self.boxes) < MAX_NODES and len(self.arrows) + len(self.boxes) <= MAX_EDGES:
            entries = entries or list(self.boxes)[:1]
            self.boxes = {"": Box(START.label, Shape.START, is_implied=True)} | self.boxes
            ids[""] = START.id
            for key in entries:
                self.imply("A start", "", key)
        return ids

    def _ids_from_labels(self) -> dict[str, str]:
        ids: dict[str, str] = {}
        taken = {str(box.fields["id"]) for box in self.boxes.values() if "id" in box.fields}
        uses = Counter[str]()
        for key, box in self.boxes.items():
            if "id" in box.fields:
                ids[key] = str(box.fields["id"])
                continue
            name = stem = slug(box.label)[:60] or "node"
            while name in taken:
                uses[stem] += 1
                name = f"{stem}_{uses[stem] + 1}"
            taken.add(name)
            ids[key] = name
        return ids

    def _node(self, node_id: str, box: Box) -> Node:
        kind = _TYPES.get(box.shape, NodeType.STATE)
        fields: dict[str, Any] = {"id": node_id, "label": box.label, "type": kind}
        fields |= {"group": group_path(box.page, box.frame)} | box.fields
        is_users = is_customer(box.frame or box.page) or is_customers_step(box.label)
        if is_users and fields["type"] is NodeType.ACTION and not self.is_exact:
            fields.setdefault("actor", "user")
        if box.doubts:
            said = (f"“{passage}” ({where}): {reading}" for where, passage, reading in box.doubts)
            fields["metadata"] = fields.get("metadata", {}) | {CONFIRM: " ".join(said)}
        return Node.model_validate(fields)


def _leads_on(box: Box) -> bool:
    """An oval with no way out may be a connector to another page."""
    return CALLS in box.fields.get("metadata", {}) or may_refer(box.label)


def shape_named(name: str) -> Shape:
    """By what Visio, Lucidchart and people's tables call it."""
    found = (shape for shape, pattern in _SHAPE_NAMES.items() if re.search(pattern, name.lower()))
    return next(found, Shape.BOX)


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
