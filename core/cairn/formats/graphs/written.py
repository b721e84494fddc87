"""A graph as a written procedure in Markdown, which reads back as it was written."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from cairn.formats.graphs import embedded_json
from cairn.formats.graphs.labels import one_line
from cairn.formats.graphs.result import PREREQUISITES, RULES, ReadGraph
from cairn.formats.graphs.sketch import Sketch, quoted
from cairn.formats.passages import Passage
from cairn.graph.model import EDGE_TEXTS, Edge, Graph, Node, NodeType, Relation
from cairn.graph.rules import Policy, Rule
from cairn.graph.sentences import NODE_NOUNS
from cairn.text import slug

_TITLE = "# Procedure"
_RULES = "## Rules"
_VERSION = f"<!-- cairn {embedded_json.VERSION} -->"
_SPECIAL = re.compile(r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )|:(?=//)")
_ESCAPED = re.compile(r"\\([!-/:-@\[-`{-~])")
_TEXTS = {"About": "description", "Group": "group"}
_LISTS = {"Tools": ("tools", ", "), "Arguments": ("patterns", ", "), "Examples": ("phrases", " / ")}
_MARKS: dict[str, tuple[str, object]] = {
    "Done by: the user.": ("actor", "user"),
    "Done by: the agent.": ("actor", "agent"),
    "Caution: This step is high risk.": ("high_risk", True),
    "Locked: refiners may not change it.": ("locked", True),
}
_STOP = "Stop here."
_TYPES = {noun: kind for kind, noun in NODE_NOUNS.items()}
_PHRASES = {relation.phrase: relation for relation in Relation}
_STEP = re.compile(r"(\d+)[.)] +(?:\*\*(.*)\*\*(?: \((decision|state)\))?|(.*))")
_BULLET = re.compile(r"^[-*+](?: +|$)")
_NOTE = re.compile(r"<!-- cairn (\{.*\}) -->")
_MOVE = re.compile(
    r"(?>(?:(?P<condition>(?i:if|when|otherwise)\b.*?): go|Go) to step )(?P<number>\d+)"
    rf"(?: \((?P<name>.*)\))?(?:, which this (?P<relation>{'|'.join(_PHRASES)}))?\.?"
)
_NEEDS = re.compile(
    r"Needs first: step (?P<number>\d+)(?: \((?P<name>.*?)\))?(?:, if (?P<condition>.*?))?\.?"
)
_HELD = frozenset(
    {"label", "type", "description", "high_risk", "relation", PREREQUISITES, *EDGE_TEXTS}
    | {name for name, _ in _LISTS.values()}
)
_HELD_SINCE = frozenset({"id", "locked", "group", "actor", "test", RULES})  # the second version


def write(graph: Graph) -> str:
    numbers = {node.id: number for number, node in enumerate(_reading_order(graph), 1)}
    lines = [_TITLE, ""]
    for node_id, number in numbers.items():
        node = graph.node_by_id[node_id]
        kind = "" if node.type is NodeType.ACTION else f" ({NODE_NOUNS[node.type]})"
        lines.append(f"{number}. **{_text(node.name)}**{kind}")
        indent = " " * len(f"{number}. ")
        lines.extend(indent + line for line in _about(graph, node, numbers))
    lines += ["", _RULES, ""] if graph.rules else []
    for rule in graph.rules:
        lines += [f"- {_text(_said(rule))}", f"  <!-- cairn {embedded_json.of_rules([rule])} -->"]
    return "\n".join([*lines, "", _VERSION, ""])


def is_export(text: str) -> bool:
    """Exports of the first version have no mark, but their shape is their own."""
    is_first = text.lstrip().startswith(f"{_TITLE}\n\n1. **") and "\n   - Go to step " in text
    return _VERSION in text or is_first


def read(name: str, text: str) -> ReadGraph:
    sketch = Sketch(name)
    sketch.is_exact = True
    sketch.holds = _HELD | _HELD_SINCE if _VERSION in text else _HELD
    lines = [
        (line.strip(), len(line) - len(line.lstrip()), f"line {number}")
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() not in ("", _TITLE, _VERSION)
    ]
    rules_at = next((at for at, line in enumerate(lines) if line[0] == _RULES), len(lines))
    reader = _Reader(sketch)
    for line in lines[:rules_at]:
        reader.read(*line)
    reader.link()
    _read_rules(sketch, lines[rules_at + 1 :])
    return sketch.finish()


def _said(rule: Rule) -> str:
    return one_line(f"{rule.sentence} {rule.guidance}")


def _read_rules(sketch: Sketch, lines: list[tuple[str, int, str]]) -> None:
    """A policy may be reworded, and a new line is one. A check is data, kept in its comment."""
    for (line, _, where), (below, _, _) in pairwise([*lines, ("", 0, "")]):
        if _NOTE.fullmatch(line) or not (text := _plain(_BULLET.sub("", line))):
            continue
        note = _NOTE.fullmatch(below)
        if not note:
            sketch.add_policy(text, Passage("item", text, where))
        for rule in embedded_json.rules(sketch.name, note[1] if note else ""):
            if text != _said(rule) and isinstance(rule.check, Policy):
                rule = rule.model_copy(update={"check": Policy(text=text), "guidance": ""})
            elif text != _said(rule):
                what = f"{quoted(text)} ({where})"
                sketch.note("Left as they were, since checks are changed in the Editor", what)
            sketch.add_rule(rule)


def _text(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", one_line(text))


def _plain(text: str) -> str:
    return _ESCAPED.sub(r"\1", text)


def _reading_order(graph: Graph) -> list[Node]:
    """From the start, one branch at a time, with the ends last."""
    entered = {edge.target for edge in graph.edges if edge.is_flow}
    waiting = sorted(graph.nodes, key=lambda node: (not node.is_start, node.id in entered))[::-1]
    ordered: dict[str, Node] = {}
    while waiting:
        node = waiting.pop()
        if node.id not in ordered:
            ordered[node.id] = node
            onward = [edge for edge in graph.edges_from(node.id) if edge.is_flow]
            waiting.extend(graph.node_by_id[edge.target] for edge in reversed(onward))
    return sorted(ordered.values(), key=lambda node: node.is_end)


def _about(graph: Graph, node: Node, numbers: dict[str, int]) -> Iterator[str]:
    yield from _facts((title, _text(getattr(node, name))) for title, name in _TEXTS.items())
    for title, (name, joint) in _LISTS.items():
        sign = joint.strip()
        items = (_text(item).replace(sign, f"\\{sign}") for item in getattr(node, name))
        yield from _facts([(title, joint.join(filter(None, items)))])
    yield from _marks(node)
    edges = sorted(graph.edges_from(node.id), key=lambda edge: edge.is_flow)
    for edge in edges:
        yield from _move(edge, f"step {numbers[edge.target]} ({_text(graph.name_of(edge.target))})")
    if not any(edge.is_flow for edge in edges):
        yield f"- {_STOP}"
    if node.id != slug(one_line(node.name))[:60] or not node.label:
        yield f"<!-- cairn {embedded_json.encode({'id': node.id})} -->"


def _facts(facts: Iterable[tuple[str, str]]) -> list[str]:
    return [f"- {title}: {text}" for title, text in facts if text]


def _marks(element: Node | Edge) -> list[str]:
    found = (said for said, (name, value) in _MARKS.items() if getattr(element, name, "") == value)
    return [f"- {said}" for said in found]


def _move(edge: Edge, step: str) -> Iterator[str]:
    texts = {name.capitalize(): _text(getattr(edge, name)) for name in EDGE_TEXTS}
    # These would not read back as they are from the middle of a sentence.
    is_awkward = re.search(r"^If |go to step|\), if |\.$", texts["Condition"]) or "), if" in step
    condition = "" if is_awkward else texts.pop("Condition")
    how = "" if edge.relation is Relation.LEADS_TO else f", which this {edge.relation.phrase}"
    if not edge.is_flow:
        yield f"- Needs first: {step}" + (f", if {condition}." if condition else ".")
    elif condition:
        is_worded = re.match(r"(?i)(if|when|otherwise)\b", condition)
        yield f"- {condition if is_worded else f'If {condition}'}: go to {step}{how}."
    else:
        yield f"- Go to {step}{how}."
    yield from (f"  {line}" for line in (*_facts(texts.items()), *_marks(edge)))
    if edge.test:
        note = embedded_json.encode(embedded_json.test_of(edge))
        yield f"  - Checked: {_text(edge.test.clause)} <!-- cairn {note} -->"


class _Reader:
    """People edit the export, so a step may be new, renumbered or plainly worded."""

    def __init__(self, sketch: Sketch) -> None:
        self.sketch = sketch
        self.key = ""  # of the step being read
        self.numbered: dict[str, str] = {}
        self.moves: list[tuple[str, re.Match[str], dict[str, Any], str]] = []
        self.stops: set[str] = set()
        self.move_indent: int | None = None  # lines indented further describe the last move

    def read(self, line: str, indent: int, where: str) -> None:
        if step := _STEP.fullmatch(line):
            self.key, self.move_indent = str(len(self.sketch.boxes)), None
            label = _plain(step[4] if step[2] is None else step[2])
            self.sketch.add(self.key, label, type=_TYPES[step[3] or "step"])
            self.numbered.setdefault(step[1], self.key)
        elif not self.key:
            self.sketch.note("Left out, as they belong to no step", f"{quoted(line)} ({where})")
        elif note := _NOTE.fullmatch(line):
            box = self.sketch.boxes[self.key]
            box.fields["id"] = embedded_json.decode(self.sketch.name, note[1]).get("id", box.label)
            box.fields["label"] = "" if box.fields["id"] == box.label else box.label
        else:
            self._fact(_BULLET.sub("", line), indent, where)

    def _fact(self, line: str, indent: int, where: str) -> None:
        box = self.sketch.boxes[self.key]
        title, _, text = line.partition(": ")
        is_of_move = self.move_indent is not None and indent > self.move_indent
        fields = self.moves[-1][2] if is_of_move else box.fields
        if line in _MARKS:
            fields.update([_MARKS[line]])
        elif is_of_move and title.lower() in EDGE_TEXTS:
            fields[title.lower()] = _plain(text)
        elif is_of_move and title == "Checked" and (note := _NOTE.search(text)):
            fields["test"] = embedded_json.decode(self.sketch.name, note[1]).get("test")
        elif title in _TEXTS:
            box.fields[_TEXTS[title]] = _plain(text)
        elif title in _LISTS:
            name, joint = _LISTS[title]
            items = re.findall(rf"((?:\\.|(?!{joint}).)+)(?:{joint})?", text)
            box.fields[name] = list(map(_plain, items))
        elif move := _MOVE.fullmatch(line) or _NEEDS.fullmatch(line):
            self.moves.append((self.key, move, {}, where))
            self.move_indent = indent
        elif line == _STOP:
            self.stops.add(self.key)
        else:
            self.sketch.describe(self.key, _plain(line))
            box.doubts.append((where, _plain(line), "Kept whole, as a description of the step."))

    def link(self) -> None:
        boxes = self.sketch.boxes
        named: dict[str, list[str]] = {}
        for key, box in boxes.items():
            named.setdefault(box.label, []).append(key)
        for source, move, fields, where in self.moves:
            # The name has the last word, since an inserted step shifts the numbers.
            namesakes = named.get(_plain(move["name"] or ""), [])
            target = namesakes[0] if len(namesakes) == 1 else self.numbered.get(move["number"])
            if target is None:
                what = f"{quoted(move[0])} ({where})"
                self.sketch.note("Left out, jumps to a step that is not there", what)
                continue
            condition = _plain(move["condition"] or "")
            if move.re is _NEEDS:
                relation = Relation.DEPENDS_ON
            else:
                relation = _PHRASES.get(move["relation"], Relation.LEADS_TO)
                condition = condition.removeprefix("If ")
                self.stops.add(source)
            self.sketch.link(source, target, condition, **fields | {"relation": relation})
        for key, following in pairwise(boxes):
            if key not in self.stops:
                self.sketch.link(key, following)
