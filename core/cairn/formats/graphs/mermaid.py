"""Reads Mermaid flowcharts, LangGraph's among them."""

import re
from dataclasses import dataclass, field
from itertools import product

from cairn.errors import CairnError
from cairn.formats.graphs import embedded_json
from cairn.formats.graphs.labels import one_line, unescape, without_styling
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.scanner import Scanner
from cairn.formats.graphs.sketch import Arrow, Shape, Sketch, quoted

_DIRECTIVE = r"%%\{(?>(?:[^%]|%(?!%))*)(?<=\})%%"
_PREAMBLE = rf"\s*+(?>(?:---[ \t]*\n(?s:.*?)\n[ \t]*---)?)(?>(?:\s|{_DIRECTIVE}|%%.*)*)"
_HEADER = re.compile(
    _PREAMBLE + r"(?i:(?:flowchart(?:-elk)?|graph)(?:[ \t]+(?:T[BD]|B[TR]|RL|LR|[<>^v]))?)"
    r"(?=[ \t]*(?:[;\n]|%%|\Z)|(?<=[A-Z]) +\w)"
)
_OTHER_KIND = re.compile(
    _PREAMBLE + r"(?:(sequence|class|state|er|requirement)Diagram\b|(C4)[A-Z]|(git)Graph\b"
    r"|(quadrant)Chart\b|(\w+)-beta\b|(gantt|pie|journey|mindmap|timeline|kanban|zenuml|sankey"
    r"|xychart|block|packet|treemap)(?=[ \t]*\n| +title\b| +showData))"
)
_KIND_NAMES = {"er": "entity relationship", "git": "Git", "gantt": "Gantt"}

_GAP = re.compile(r"[^\S\n]*")
_BREAKS = re.compile(r"[\s;]+")
_STATEMENT_END = re.compile(r"[;\n]|%%|\Z")
_COMMENT = re.compile(_DIRECTIVE + r"|%% cairn (\{.*)|%%.*")
_VERSION = re.compile(r'\{"version": (\d+)\}')
_APPEARANCE = re.compile(
    r"""(?:style|classDef|class|linkStyle|direction)[ \t]+(?=[\w"])
        (?>(?:"[^"\n]*"|[^;\n]|;(?=[ ]*[\w-]+:[^:]))*)
    |acc(?:Title|Descr)[ \t]*:.*|accDescr\s*\{[^}]*\}""",
    re.X,
)
_STYLED = re.compile(r"style[ \t]+(\w[^\s,]*) ")
_CLICK = re.compile(r'click[ \t]+(\w\S*)(?>(?:"[^"\n]*"|[^;\n])*)')
_SUBGRAPH = re.compile(r'subgraph\b((?>(?:"[^"]*"|[^\[\n;])*))(?:\[((?>(?:"[^"]*"|[^\]\n])*))\])?')
_END = re.compile(r"end\b(?=[ \t]*(?:[;\n]|%%|\Z|end\b|subgraph\b))")
_ID = re.compile(r"""(?>(?:[^\s\[\](){}<>|"@;:&=~%-]|%(?!%)|:(?!::)|\b&\b|-(?![->.])|=(?!=))+)""")
_CLASS = re.compile(r":::(?:\w|-(?![->.]))+")
_DATA = re.compile(r'@\{((?>(?:"[^"]*"|[^"}])*))\}')
_DATUM = r"""\b(\w+)["']?\s*:\s*(?:"((?>(?:\\.|[^"\\])*))"|'((?>(?:''|[^'])*))'|([^{}]*))"""
_EDGE_ID = re.compile(r"([\w-]+)@(?=[-=~<xo.])")
_LINK = re.compile(
    r"""\s*+(?P<tail>[xo<]?)(?:
        (?P<line>--+[-xo>]|==+[=xo>]|-?\.+-[xo>]?|~~~+)
        |--(?P<solid>(?>(?:"[^"]*"|[^-]|-(?!-))*))(?P<solid_end>--+[-xo>])
        |==(?P<thick>(?>(?:"[^"]*"|[^=]|=(?!=))*))(?P<thick_end>==+[=xo>])
        |-\.(?P<dotted>(?>(?:"[^"]*"|[^.-]|-(?!\.++-)|\.++(?!-))*))(?P<dotted_end>-?\.+-[xo>]?)
    )\s*(?:\|(?P<piped>(?>(?:"[^"]*"|[^|"])*))\|\s*)?""",
    re.X,
)
_BRACKETS = [
    (re.compile(rf'{opener}((?:"[^"]*"|[^"{forbidden}])*?){closer}'), shape)
    for opener, closer, forbidden, shape in (
        (r"\(\(\(", r"\)\)\)", "()", Shape.ROUND),
        (r"\(\(", r"\)\)", "()", Shape.ROUND),
        (r"\(\[", r"\]\)", r"\[\]", Shape.ROUND),
        (r"\(-", r"-\)", "()", Shape.ROUND),
        (r"\(", r"\)", "()", Shape.BOX),
        (r"\[\[", r"\]\]", r"\[\]", Shape.BOX),
        (r"\[\(", r"\)\]", r"\[\]", Shape.BOX),
        (r"\[[/\\]", r"[/\\]\]", r"\[\]", Shape.BOX),
        (r"(?:\[|>)", r"\]", r"\[\]", Shape.BOX),
        (r"\{\{", r"\}\}", "{}", Shape.BOX),
        (r"\{", r"\}", "{}", Shape.DECISION),
    )
]
_OPENER = re.compile(r"[\[({>]")
_NAMED_SHAPES = {
    name: shape
    for shape, names in {
        Shape.DECISION: "diam diamond decision question",
        Shape.ROUND: "stadium pill terminal circle circ dbl-circ double-circle",
        Shape.NOTE: "comment brace brace-l brace-r braces",
        Shape.START: "start sm-circ small-circle",
        Shape.END: "stop fr-circ framed-circle",
        Shape.STATE: "fork join junction f-circ filled-circle",
    }.items()
    for name in names.split()
}
_EMPHASIS = re.compile(r"(\s[*_]++(?=\s))|\*+|(?<!\w)_+|_++(?!\w)")  # none between spaces
_RULE = re.compile(r"<hr\s*/?>")  # LangGraph writes a node's settings under one
_NESTED_MARKER = re.compile(r"(.+?)(?:\\3a|:|_)?__(start|end)__")


def is_mermaid(text: str) -> bool:
    return bool(_HEADER.match(text) or _OTHER_KIND.match(text))


def is_flowchart(text: str) -> bool:
    return bool(_HEADER.match(text))


def read(name: str, text: str) -> ReadGraph:
    if other := _OTHER_KIND.match(text):
        kind = next(filter(None, other.groups()))
        raise CairnError(
            f"{name} is a Mermaid {_KIND_NAMES.get(kind, kind)} diagram, and Cairn reads only "
            "flowcharts. Redraw it as one that begins with “flowchart TD”."
        )
    return _MermaidParser(name, text).parse()


@dataclass
class _Subgraph:
    key: str
    title: str
    members: dict[str, None] = field(default_factory=dict)  # an ordered set


class _MermaidParser:
    def __init__(self, name: str, text: str) -> None:
        self.scanner = Scanner(name, text, _GAP)
        self.sketch = Sketch(name, keys_are_names=True)
        self.open: list[_Subgraph] = []
        self.subgraphs: dict[str, _Subgraph] = {}
        self.group_of: dict[str, _Subgraph] = {}
        self.edge_ids: set[str] = set()
        self.invisible: list[Arrow] = []
        self.carried = ""  # for the next statement
        self.carried_by_node: dict[str, str] = {}

    def parse(self) -> ReadGraph:
        if not self.scanner.take(_HEADER):
            raise self.scanner.expected("a first line such as “flowchart TD”")
        while not self.scanner.is_done:
            self._statement()
        if self.open:
            raise self.scanner.expected(f"“end” for the subgraph {quoted(self.open[-1].title)}")
        self._dissolve_subgraphs()
        for arrow in self.invisible:
            self.sketch.note_invisible(arrow)
        for key, box in self.sketch.boxes.items():
            if self.sketch.is_exact:
                note = self.carried_by_node.get(key, "")
                name = self.sketch.name
                box.fields |= embedded_json.node_fields(name, note, key, box.label, box.frame)
            elif key in ("__start__", "__end__"):
                box.label, box.shape = key.strip("_").capitalize(), Shape.STATE
            elif nested := _NESTED_MARKER.fullmatch(key):
                # A LangGraph subgraph's own start and end must not start or end the run.
                inner = nested[1].split("\\3a")[-1]
                box.label, box.shape = f"{inner} {nested[2]}", Shape.STATE
        return self.sketch.finish()

    def _statement(self) -> None:
        take = self.scanner.take
        if (styled := self.scanner.peek(_STYLED)) and styled[1] not in self.edge_ids:
            self.sketch.box(styled[1])  # Mermaid draws it, even if nothing else mentions it
        if take(_BREAKS) or take(_APPEARANCE):
            return
        if comment := take(_COMMENT):
            self.carried = comment[1] or ""
            if self.carried.startswith('{"rules"'):
                for rule in embedded_json.rules(self.sketch.name, self.carried):
                    self.sketch.add_rule(rule)
                self.carried = ""
            elif comment[1] and not self.sketch.is_exact:
                version = _VERSION.fullmatch(comment[1].strip())
                self.sketch.is_exact = True
                self.sketch.holds = embedded_json.holds(version and version[1])
        elif click := take(_CLICK):
            self.sketch.note("Left out, the click actions of", quoted(click[1]))
        elif opened := take(_SUBGRAPH):
            self.open.append(_Subgraph(opened[1].strip(), _text(opened[2] or opened[1])))
        elif self.open and take(_END):
            self._close(self.open.pop())
        else:
            self._chain()
            self.carried = ""
            if not self.scanner.peek(_STATEMENT_END):
                raise self.scanner.expected("an arrow such as “-->”, or a new line")

    def _chain(self) -> None:
        sources = self._nodes()
        if self.carried and not self.scanner.peek(_LINK):
            self.carried_by_node |= dict.fromkeys(sources[:1], self.carried)
        while True:
            if edge_id := self.scanner.take(_EDGE_ID):
                self.edge_ids.add(edge_id[1])
            if not (link := self.scanner.take(_LINK)):
                return
            label = _text(link["piped"] or link["solid"] or link["thick"] or link["dotted"] or "")
            fields = self.carried and embedded_json.edge_fields(
                self.sketch.name, self.carried, label
            )
            head = (link["line"] or link["solid_end"] or link["thick_end"] or link["dotted_end"])[
                -1
            ]
            targets = self._nodes()
            self.sketch.require_room(edges=len(sources) * len(targets))
            for source, target in product(sources, targets):
                arrow = self.sketch.link(source, target, label, **fields or {})
                if head == "~":
                    self.invisible.append(arrow)
                elif head in "-=":
                    arrow.is_headless = True
                elif link["tail"] == "<":
                    self.sketch.imply_way_back(source, target, label)
            sources = targets

    def _nodes(self) -> list[str]:
        keys = [self._node()]
        while self.scanner.take_text("&"):
            keys.append(self._node())
        return [key for key in keys if key]

    def _node(self) -> str:
        """Its key, or nothing if the statement only styles an edge."""
        if not (named := self.scanner.take(_ID)):
            raise self.scanner.expected("the name of a node")
        key = named[0]
        if key in self.edge_ids and self.scanner.take(_DATA):
            return ""
        box = self.sketch.box(key)
        if self.open:
            self.open[-1].members[key] = None
        if self.scanner.peek(_OPENER):
            markup, box.shape = self._bracketed()
            label, *settings = _RULE.split(markup.strip().strip('"'), 1)
            box.label = _text(label)
            box.fields = {"description": _text(settings[0])} if settings else {}
            if not box.label and not self.sketch.is_exact:
                box.shape = Shape.STATE if box.shape is Shape.BOX else box.shape
        self.scanner.take(_CLASS)
        if data := self.scanner.take(_DATA):
            given = _settings(data[1])
            box.label = _text(f'"{given["label"]}"') if "label" in given else box.label
            box.shape = _NAMED_SHAPES.get(given.get("shape", ""), box.shape)
            self.scanner.take(_CLASS)
        return key

    def _bracketed(self) -> tuple[str, Shape]:
        for brackets, shape in _BRACKETS:
            if found := self.scanner.take(brackets):
                return found[1], shape
        raise self.scanner.expected("a label in matching brackets (quote one that has brackets)")

    def _close(self, group: _Subgraph) -> None:
        """A node belongs to the first subgraph to close that mentions it."""
        group.members = {
            key: None for key in group.members if self.group_of.setdefault(key, group) is group
        }
        self.subgraphs[group.key] = group
        if self.open:
            self.open[-1].members[group.key] = None

    def _inside(self, key: str, seen: set[str]) -> list[str]:
        if key not in self.subgraphs:
            return [key] if key in self.sketch.boxes else []
        seen.add(key)
        members = self.subgraphs[key].members
        return [leaf for each in members if each not in seen for leaf in self._inside(each, seen)]

    def _dissolve_subgraphs(self) -> None:
        """An arrow to a subgraph goes to its first step, and one from it leaves its last."""
        sketch = self.sketch
        following: dict[str, set[str]] = {}
        for arrow in sketch.arrows:
            following.setdefault(arrow.source, set()).add(arrow.target)
        entries, exits = {}, {}
        for key in self.subgraphs:
            if inside := dict.fromkeys(self._inside(key, set())):
                onward = {each: following.get(each, set()) & inside.keys() for each in inside}
                entered = set[str]().union(*onward.values())
                entries[key] = [each for each in inside if each not in entered] or [*inside][:1]
                exits[key] = [each for each in inside if not onward[each]][::-1] or [*inside][-1:]
        joined = following.keys() | set[str]().union(*following.values())
        for key, group in self.subgraphs.items():
            if key in joined and key not in entries:  # an empty one stands for a step
                sketch.boxes[key].label = group.title
            else:
                sketch.boxes.pop(key, None)
        for key, group in self.group_of.items():
            if key in sketch.boxes:
                sketch.boxes[key].frame = group.title
        for arrow in [a for a in sketch.arrows if a.source in exits or a.target in entries]:
            pairs = product(
                exits.get(arrow.source, [arrow.source]), entries.get(arrow.target, [arrow.target])
            )
            arrow.source, arrow.target = next(pairs)
            between = sketch.between(arrow.source, arrow.target)
            sketch.note("Arrows at a subgraph now join a step inside it", between)
            for source, target in pairs:
                sketch.imply("The other steps at a subgraph's arrow", source, target, arrow.label)


def _settings(data: str) -> dict[str, str]:
    """Mermaid reads them as YAML, where a comma ends a value only if all are on one line."""
    found = re.findall(_DATUM.format(r"\n" if "\n" in data else ","), data)
    return {
        name: re.sub(r'\\(["\\])', r"\1", double) or single.replace("''", "'") or bare.strip()
        for name, double, single, bare in found
    }


def _text(markup: str) -> str:
    text = markup.strip().removeprefix('"').removesuffix('"')
    if len(text) > 1 and text[0] == text[-1] == "`":
        text = _EMPHASIS.sub(lambda mark: mark[1] or "", text[1:-1])
    text = re.sub(r"\bfa[bklrs]?:fa-[\w-]+|\\n", " ", without_styling(text))
    return one_line(unescape(re.sub(r"(?<!&)#(?:(\d+)|\w+);", _as_html_entity, text)))


def _as_html_entity(code: re.Match[str]) -> str:
    return f"&{code[0]}" if code[1] else f"&{code[0][1:]}"
