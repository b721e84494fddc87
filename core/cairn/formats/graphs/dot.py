"""Reads Graphviz's DOT language.

Graphviz's own parser keeps global state, names no line to its caller, and cannot be stopped when
"{a b ...} -> {c d ...}" makes millions of edges.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise, product

from cairn.formats.graphs import embedded_json
from cairn.formats.graphs.labels import from_html, one_line, unescape
from cairn.formats.graphs.result import ReadGraph
from cairn.formats.graphs.scanner import Scanner
from cairn.formats.graphs.sketch import Arrow, Shape, Sketch, quoted

_SKIPPED = r"(?>(?:\s|//.*|#.*|/\*(?s:.*?)\*/)*)"
_STRING = r'"((?>(?:[^"\\]|\\(?s:.))*))"'
_GAP = re.compile(_SKIPPED)
_HEADER = re.compile(
    rf"{_SKIPPED}(?P<strict>strict\s+)?(?P<directed>di)?graph\b{_SKIPPED}"
    rf"(?P<name>{_STRING}|[\w.-]+)?{_SKIPPED}\{{",
    re.I,
)
_QUOTED = re.compile(_STRING)
_WORD = re.compile(r"-?(?:\.\d+|\d+(?:\.\d*)?)(?!\w)|[\w\x80-\U0010ffff]+")
_HTML = re.compile(r"<((?>(?:[^<>]|<[^<>]*+>)*))>")
_DEFAULTS = re.compile(rf"(graph|node|edge)(?={_SKIPPED}\[)", re.I)
_SUBGRAPH = re.compile(r"subgraph\b|(?=\{)", re.I)
_EDGE = re.compile(r"->|--")
_SEPARATOR = re.compile(r"[;,]")
_SHAPES = {
    name: shape
    for shape, names in {
        Shape.DECISION: "diamond",
        Shape.ROUND: "ellipse oval circle doublecircle mcircle egg",
        Shape.START: "mdiamond",
        Shape.END: "msquare",
        Shape.STATE: "point",
        Shape.NOTE: "note",
    }.items()
    for name in names.split()
}

Attributes = dict[str, str]


class _Html(str):
    """A value written between angle brackets."""


@dataclass
class _DotScope:
    defaults: dict[str, Attributes]
    members: dict[str, None] = field(default_factory=dict)  # an ordered set
    subgraphs: dict[str, "_DotScope"] = field(default_factory=dict)


def is_dot(text: str) -> bool:
    return bool(_HEADER.match(text))


def read(name: str, text: str) -> ReadGraph:
    return _DotParser(name, text).parse()


class _DotParser:
    def __init__(self, name: str, text: str) -> None:
        self.scanner = Scanner(name, text, _GAP)
        self.sketch = Sketch(name, keys_are_names=True)
        header = self.scanner.take(_HEADER)
        if not header:
            raise self.scanner.expected("a first line such as “digraph {”")
        self.header = header
        self.nodes: dict[str, Attributes] = {}
        self.edges: dict[object, tuple[Arrow, Attributes]] = {}
        self.named: dict[str, _DotScope] = {}  # subgraphs

    def parse(self) -> ReadGraph:
        root = _DotScope({"graph": {}, "node": {}, "edge": {}})
        self._body(root)
        self.scanner.take_text(";")
        if self.scanner.peek(_HEADER):
            self.sketch.note("Left out", "every graph after the first")
        elif not self.scanner.is_done:
            raise self.scanner.expected("nothing after the last “}”")
        if not self.header["directed"]:
            self.sketch.note("The graph is undirected", "each edge runs as it is written")
        self.sketch.is_exact = "cairn" in root.defaults["graph"]
        if self.sketch.is_exact:
            self.sketch.holds = embedded_json.holds(root.defaults["graph"]["cairn"])
        for rule in embedded_json.rules(
            self.sketch.name, root.defaults["graph"].get("cairn_rules", "")
        ):
            self.sketch.add_rule(rule)
        self.sketch.title = _text(root.defaults["graph"].get("label", ""))
        for name, scope in self.named.items():
            is_marked = scope.defaults["graph"].get("cluster", "").lower() in ("true", "yes", "1")
            if not is_marked and not name.lower().startswith("cluster"):
                continue
            title = _text(scope.defaults["graph"].get("label", ""))
            for key in scope.members:
                self.sketch.boxes[key].frame = title or re.sub(r"(?i)^cluster_?(?=\D)", "", name)
        for key, attributes in self.nodes.items():
            self._describe_node(key, attributes)
        for arrow, attributes in self.edges.values():
            self._describe_edge(arrow, attributes)
        return self.sketch.finish()

    def _body(self, scope: _DotScope) -> None:
        while not self.scanner.take_text("}"):
            if self.scanner.take(_SEPARATOR):
                continue
            if kind := self.scanner.take(_DEFAULTS):
                scope.defaults[kind[1].lower()] |= self._attributes()
                continue
            beginning = self.scanner.position
            if not self.scanner.peek(_SUBGRAPH):
                name = self._value("a node, an edge or “}”")
                if self.scanner.take_text("="):
                    scope.defaults["graph"][name] = self._value("a value")
                    continue
            self.scanner.position = beginning
            self._nodes_or_edges(scope)

    def _nodes_or_edges(self, scope: _DotScope) -> None:
        is_subgraph = self.scanner.peek(_SUBGRAPH)
        stops = [self._stop(scope)]
        while self.scanner.take(_EDGE):
            stops.append(self._stop(scope))
            self.sketch.require_room(edges=len(stops[-2]) * len(stops[-1]) + len(stops) - 2)
        given = self._attributes()
        if len(stops) == 1 and not is_subgraph:
            for key in stops[0]:
                self.nodes[key] |= given
        for sources, targets in pairwise(stops):
            for ends in product(sources, targets):
                identity: object = len(self.edges)
                if self.header["strict"] or "key" in given:
                    pair = ends if self.header["directed"] else frozenset(ends)
                    identity = (pair, None if self.header["strict"] else given["key"])
                if identity not in self.edges:
                    self.edges[identity] = (self.sketch.link(*ends), dict(scope.defaults["edge"]))
                self.edges[identity][1].update(given)

    def _stop(self, scope: _DotScope) -> dict[str, None]:
        """The nodes at one end of an edge. A subgraph may yet grow within the statement."""
        if self.scanner.take(_SUBGRAPH):
            keys = self._subgraph(scope).members
        else:
            keys = {self._node(scope): None}
            while self.scanner.take_text(","):
                keys[self._node(scope)] = None
        scope.members |= keys
        return keys

    def _subgraph(self, outer: _DotScope) -> _DotScope:
        scope = _DotScope({kind: dict(values) for kind, values in outer.defaults.items()})
        scope.defaults["graph"] = {}
        if not self.scanner.take_text("{"):
            name = self._value("“{”")
            scope = self.named[name] = outer.subgraphs.setdefault(name, scope)
            if not self.scanner.take_text("{"):
                raise self.scanner.expected("“{”")
        self._body(scope)
        return scope

    def _node(self, scope: _DotScope) -> str:
        key = str(self._value("the name of a node")) or " "
        while self.scanner.take_text(":"):
            self._value("a port")
        if key not in self.nodes:
            self.sketch.box(key)
            self.nodes[key] = dict(scope.defaults["node"])
        return key

    def _attributes(self) -> Attributes:
        attributes = {}
        while self.scanner.take_text("["):
            while not self.scanner.take_text("]"):
                name = self._value("an attribute or “]”")
                if not self.scanner.take_text("="):
                    raise self.scanner.expected(f"“=” after {quoted(name)}")
                attributes[name] = self._value("a value")
                self.scanner.take(_SEPARATOR)
        return attributes

    def _value(self, what: str) -> str:
        if word := self.scanner.take(_WORD):
            return word[0]
        if markup := self.scanner.take(_HTML):
            return _Html(markup[1])
        parts = []
        while part := self.scanner.take(_QUOTED):
            parts.append(re.sub(r"(?s)\\.", _unquoted, part[1]))
            if not self.scanner.take_text("+"):
                return "".join(parts)
        raise self.scanner.expected(what)

    def _describe_node(self, key: str, given: Attributes) -> None:
        shape = given.get("shape", "").lower()
        label = given.get("label", r"\N")
        if shape in ("record", "mrecord") and not isinstance(label, _Html):
            label = re.sub(r"(?<!\\)(?:<[^<>]*>|[{|}])", " ", label)
        drawn = _text(label, N=key) or _text(given.get("xlabel", ""), N=key)
        box = self.sketch.add(key, drawn, _SHAPES.get(shape, Shape.BOX))
        if self.sketch.is_exact:
            box.fields = embedded_json.node_fields(
                self.sketch.name, given.get("cairn", ""), key, drawn, box.frame
            )
        elif about := _first(given, "description", "tooltip", "prompt", "comment"):
            box.fields["description"] = about
        if "invis" in given.get("style", ""):
            self.sketch.note("Kept, though drawn invisible", quoted(drawn or key))

    def _describe_edge(self, arrow: Arrow, given: Attributes) -> None:
        ends = {"T": arrow.source, "H": arrow.target, "E": f"{arrow.source}->{arrow.target}"}
        labels = ("label", "xlabel", "condition", "taillabel", "headlabel")
        arrow.label = _first(given, *labels, **ends)
        arrow.fields = {name: _first(given, name) for name in embedded_json.UNDRAWN_TEXTS}
        if "cairn" in given:
            arrow.fields |= embedded_json.edge_fields(self.sketch.name, given["cairn"], arrow.label)
        direction = given.get("dir")
        has_head = direction not in ("back", "none") and given.get("arrowhead") != "none"
        has_tail = direction in ("back", "both") and given.get("arrowtail") != "none"
        if has_tail and has_head:
            self.sketch.imply_way_back(arrow.source, arrow.target, arrow.label)
        elif has_tail:
            arrow.source, arrow.target = arrow.target, arrow.source
        if "invis" in given.get("style", ""):
            self.sketch.note_invisible(arrow)
        elif self.header["directed"] and not has_head and not has_tail:
            arrow.is_headless = True
        if given.get("lhead") or given.get("ltail"):
            between = self.sketch.between(arrow.source, arrow.target)
            self.sketch.note("Arrows at a cluster now join a step inside it", between)


def _unquoted(escape: re.Match[str]) -> str:
    return {'\\"': '"', "\\\n": ""}.get(escape[0], escape[0])


def _first(given: Attributes, *names: str, **escapes: str) -> str:
    return next(
        filter(None, (_text(given[name], **escapes) for name in names if name in given)), ""
    )


def _text(label: str, **escapes: str) -> str:
    """`escapes` has the names that a letter stands for after a backslash."""
    if isinstance(label, _Html):
        return from_html(label)
    named = re.sub(r"\\(.)", lambda found: ({"N": ""} | escapes).get(found[1], found[0]), label)
    return one_line(unescape(re.sub(r"\\(?:[nlr]|(.))", lambda found: found[1] or " ", named)))
