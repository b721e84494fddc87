"""Finds the steps that refer to another part of the graph, as "Run Path 1 first" does."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from cairn.graph.adding import SEPARATOR, enclosing_groups
from cairn.graph.model import Graph, Node, NodeType
from cairn.text import slug, words

CALLS = "calls"  # metadata: the page or process to which a file links this node
PROCESS = "process"  # metadata: the name by which other files call the process that begins here

_PART = (
    r"(?P<part>path|step|section|part|page|phase|stage|procedure|process|flow|chapter|appendix"
    r"|sop)\s*[#-]?\s*(?P<number>\d+(?:\.\d+)*[a-z]?|(?-i:[A-Z]))\b"
)
_TITLE = re.compile(rf"\W*{_PART}", re.I)
_NUMBERED_HEADING = re.compile(r"(\d+(?:\.\d+)*)[.):]?\s")
_JUMP = r"(?:go|jump|skip|proceed|return)(?: back| on)? to|continued? (?:with|at|in|on|to)"
_CUE = rf"(?P<jump>{_JUMP})|see|follow|run|perform|refer to|as (?:described )?in"
_BY_NUMBER = re.compile(rf"\b(?:{_CUE}|use|do|call|complete|start|per):? (?:the )?{_PART}", re.I)
_BY_NAME = re.compile(rf"\b(?:{_CUE}):? (?P<name>[^.;()]+)", re.I)
_NEGATION = re.compile(r"(?:\b(?:not|never|before|after)|n['’]t)(?: \w+){0,2} $", re.I)
_LEAD_IN = re.compile(r"\W*(?:(?:first|then|now|please),? )?", re.I)
_FILLERS = re.compile(
    "the|a|page|tab|sheet|section|procedure|(?:sub)?process|(?:work)?flow|flowchart|diagram|steps"
    "|first"
)
_MOST_NAMESAKES = 20  # that are compared
_LONGEST_NAME = 8  # words
_LONGEST_CONNECTOR = 2  # letters in a circle that stands for a line across pages


@dataclass(frozen=True)
class Target:
    title: str
    entries: tuple[str, ...]  # the nodes at which it begins


@dataclass(frozen=True)
class Mention:
    targets: tuple[Target, ...]  # the best matches; none if that part is not in the graph yet
    is_whole: bool = True  # the node only refers, and has no work of its own
    is_jump: bool = False  # the run does not come back
    is_sure: bool = True


class Mentions:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._sources: dict[str, list[Node]] = defaultdict(list)
        for edge in graph.edges:
            if edge.is_flow and edge.source in graph.node_by_id:
                self._sources[edge.target].append(graph.node_by_id[edge.source])
        self._places: dict[str, int] = {}  # where each group first comes up, by its title
        for at, node in enumerate(graph.nodes):
            for title in node.group.split(SEPARATOR):
                self._places.setdefault(title, at)
        self._targets: dict[str, list[Target]] = defaultdict(list)
        for key, target in self._index():
            if all(
                known.entries != target.entries for known in self._targets[key][:_MOST_NAMESAKES]
            ):
                self._targets[key].append(target)

    def of(self, node: Node) -> Mention | None:
        if node.is_start or not self._sources[node.id]:
            return None
        if called := str(node.metadata.get(CALLS, "")):
            if found := self._best(node, f"id {called}"):
                return Mention(found, not _is_bound(node))
            found = self._best(node, _key(called)) or self._best(node, _key(node.name))
            is_sure = not any(self._leads_back(node, target) for target in found)
            return Mention(found, not _is_bound(node), is_sure=is_sure)
        if not self.graph.edges_from(node.id) and (found := self._best(node, f"to {node.name}")):
            return Mention(found, is_jump=True)
        if mention := self._in_text(node, node.name):
            return mention
        found = self._best(node, _key(node.name)) if node.type is NodeType.ACTION else ()
        if found := tuple(target for target in found if self._is_elsewhere(node, target)):
            return Mention(found, not _is_bound(node), is_sure="_" in _key(node.name))
        if mention := self._in_text(node, node.description):
            return Mention(mention.targets, False, mention.is_jump, is_sure=False)
        return None

    def _is_elsewhere(self, node: Node, target: Target) -> bool:
        """Whether it is a group that the node is not in. One word is more likely a lane's name."""
        entry = self.graph.node_by_id[target.entries[0]]
        parts = entry.group.split(SEPARATOR)
        is_group = target.title in (parts if "_" in _key(node.name) else parts[:1])
        return is_group and target.title not in node.group.split(SEPARATOR)

    def _leads_back(self, node: Node, target: Target) -> bool:
        """A link to an earlier page may only be there for the reader to turn back by."""
        is_connector = self.graph.name_of(target.entries[0]) == node.name
        here = max(self._places[title] for title in node.group.split(SEPARATOR))
        return not is_connector and self._places.get(target.title, here) < here

    def _in_text(self, node: Node, text: str) -> Mention | None:
        for said in (*_BY_NUMBER.finditer(text), *_BY_NAME.finditer(text)):
            if _NEGATION.search(text[max(0, said.start() - 60) : said.start()]):
                continue
            is_whole = bool(_LEAD_IN.fullmatch(text, 0, said.start())) and not _is_bound(node)
            if said.re is _BY_NUMBER:
                found = self._best(node, _numbered(said)) or self._best(node, said["number"])
                return Mention(found, is_whole, bool(said["jump"]))
            if found := self._best(node, _key(said["name"])):
                return Mention(found, is_whole, bool(said["jump"]))
            for key in _phrases(said["name"]):
                if found := self._best(node, key):
                    return Mention(found, is_whole, bool(said["jump"]), is_sure=False)
        return None

    def _best(self, node: Node, key: str) -> tuple[Target, ...]:
        """Those in the node's own file come first, then those that share most of its words."""
        if key not in self._targets:
            return ()
        groups, said = enclosing_groups(node), set(words(node.name))
        is_local = key.startswith("step ") or key[:1].isdecimal()  # every file has a step 2
        ranked: dict[tuple[bool, int], list[Target]] = defaultdict(list)
        for target in self._targets[key][:_MOST_NAMESAKES]:
            entry = self.graph.node_by_id[target.entries[0]]
            is_near = enclosing_groups(entry)[:1] == groups[:1]
            is_inside = is_near and target.title in node.group.split(SEPARATOR)
            if is_inside and self.graph.edges_from(node.id) and _is_heading_of(entry, node):
                return ()
            if node.id not in target.entries and (is_near or not is_local or "." in key):
                ranked[is_near, len(said.intersection(words(target.title)))].append(target)
        best = ranked[max(ranked)] if ranked else []
        return tuple(self._narrowed(target, node) for target in best)

    def _narrowed(self, target: Target, node: Node) -> Target:
        """An off-page connector leads to its namesake."""
        same = tuple(each for each in target.entries if self.graph.name_of(each) == node.name)
        return Target(target.title, same or target.entries)

    def _index(self) -> Iterator[tuple[str, Target]]:
        groups: dict[str, list[Node]] = defaultdict(list)
        processes: dict[str, list[str]] = defaultdict(list)
        numbered = set()
        for node in self.graph.nodes:
            if node.is_start:
                continue
            target = Target(node.name, (node.id,))
            for group in enclosing_groups(node):
                groups[group].append(node)
            if PROCESS in node.metadata:
                processes[str(node.metadata[PROCESS])].append(node.id)
            for key in _numbers(node.name):
                numbered.add((key, *enclosing_groups(node)[:1]))
                yield key, target
            if self._is_entry(node) and self.graph.edges_from(node.id):
                if len(node.name) <= _LONGEST_CONNECTOR:
                    yield f"to {node.name}", target
                elif node.type is NodeType.STATE:
                    yield _key(node.name), target
        for name, entries in processes.items():
            title = self.graph.node_by_id[entries[0]].group.partition(SEPARATOR)[0] or name
            yield f"id {name}", Target(title, tuple(entries))
        for group, members in groups.items():
            title = group.rpartition(SEPARATOR)[2]
            target = Target(title, self._entries_of(members))
            yield _key(title), target
            outermost = group.partition(SEPARATOR)[0]
            yield from ((k, target) for k in _numbers(title) if (k, outermost) not in numbered)

    def _is_entry(self, node: Node) -> bool:
        return all(source.is_start for source in self._sources[node.id])

    def _entries_of(self, members: list[Node]) -> tuple[str, ...]:
        inside = {node.id for node in members}
        first = [n for n in members if inside.isdisjoint(s.id for s in self._sources[n.id])]
        entries = [node for node in members if self._is_entry(node)] or first[:1] or members[:1]
        return tuple(node.id for node in entries)


def may_refer(label: str) -> bool:
    is_connector = 0 < len(label) <= _LONGEST_CONNECTOR and label.isascii()
    return is_connector or bool(_BY_NUMBER.search(label) or _BY_NAME.match(label))


def _is_bound(node: Node) -> bool:
    return bool(node.tools or node.phrases)


def _is_heading_of(entry: Node, node: Node) -> bool:
    """Under the heading "Path 2", "Follow Path 2" means to read on."""
    return entry.group in enclosing_groups(node)


def _numbered(found: re.Match[str]) -> str:
    return f"{found['part']} {found['number']}".casefold()


def _numbers(title: str) -> list[str]:
    if found := _TITLE.match(title):
        return [_numbered(found)]
    return [bare[1]] if (bare := _NUMBERED_HEADING.match(title)) else []


def _key(name: str) -> str:
    """The same for "Refunds" and "the refund procedure"."""
    parts = slug(name).split("_")
    kept = [part.removesuffix("s") for part in parts if not _FILLERS.fullmatch(part)]
    return "_".join(kept if kept and not kept[0].isdecimal() else ["", *parts])


def _phrases(text: str) -> Iterator[str]:
    """Runs of two words or more, the longest first."""
    parts = _key(text[:300]).split("_")
    for length in range(min(_LONGEST_NAME, len(parts)), 1, -1):
        for at in range(len(parts) - length + 1):
            yield "_".join(parts[at : at + length])
