"""Remembers edits that were turned down, so that a repeat never costs a validation."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rapidfuzz import fuzz

from cairn.graph.edits import Edit, RuleEdit
from cairn.graph.model import TEXT_FIELDS, Graph, Node
from cairn.graph.rules import Policy, Rule
from cairn.text import slug, words
from cairn.values import Value, digest

_SAME_WORDING = 88  # of 100
_RULES = "<rules> "  # and their tools: the place of a rule
_REVERSING_WORDS = re.compile(r"\b(?:not|no|never|without|unless|avoid|before|after)\b|n['’]t\b")


class EditFingerprint(Value):
    """What is kept of one edit: enough to know it again under other ids or in other words."""

    shape: str
    wording: str
    place: str  # the name of the node whose advice it changes
    surroundings: str  # a digest of what the base offered at that node


class Rejection(Value):
    """All that a refiner may know of a rejection: never validation tasks or scores."""

    edits: tuple[Edit, ...]
    traces: tuple[EditFingerprint, ...]
    by_gate: bool
    reason: str = ""  # a reviewer's


def fingerprints_of(
    edits: Sequence[Edit], base: Graph, *drawn_on: Graph
) -> tuple[EditFingerprint, ...]:
    """`drawn_on` holds the nodes that the edits name but neither add nor find in the base."""
    names = {node.id: _name(node) for graph in (*drawn_on, base) for node in graph.nodes}
    names |= {edit.element.id: _name(edit.element) for edit in edits if edit.kind == "node"}
    surroundings = _Surroundings(base)
    traces = []
    for edit in edits:
        if edit.kind == "rule":
            traces.append(_of_rule(edit, surroundings))
            continue
        if edit.kind == "node":
            place = _name(edit.element)
            shape = [place]
        else:
            edge = edit.element
            place = names.get(edge.source, edge.source)
            shape = [place, names.get(edge.target, edge.target), "flow" if edge.is_flow else "rule"]
        after = dict(edit.after) if edit.after else {}
        changed = edit.changed_fields or [name for name in TEXT_FIELDS if name in after]
        traces.append(
            EditFingerprint(
                shape=digest([edit.kind, edit.action, shape, edit.changed_fields]),
                wording=" ".join(str(after[name]) for name in changed).strip(),
                place=place,
                surroundings=surroundings.at(place),
            )
        )
    return tuple(traces)


def _of_rule(edit: RuleEdit, surroundings: "_Surroundings") -> EditFingerprint:
    """Known by what it checks, whatever its id and guidance. A policy is known by its words."""
    rule = edit.element
    place, check = _RULES + " ".join(sorted(map(slug, rule.tools))), rule.check
    is_policy = isinstance(check, Policy)
    wording = rule.guidance if edit.changed_fields == ["guidance"] else ""
    shape = [place, None if is_policy else _checked(rule), edit.changed_fields]
    return EditFingerprint(
        shape=digest([edit.kind, edit.action, shape]),
        wording=rule.sentence if is_policy else wording,
        place=place,
        surroundings=surroundings.at(place),
    )


def _checked(rule: Rule) -> list[object]:
    fields = rule.check.model_dump(mode="json").items()
    return [sorted(map(str.casefold, v)) if isinstance(v, list) else v for _, v in fields]


class RejectionMemory:
    """The rejections that stand against one base.

    A reviewer's holds for each of its edits. The gate's holds for the edits together, since it
    cannot tell which did the harm, and lapses when the base changes at any of them.
    """

    def __init__(self, base: Graph, rejections: Iterable[Rejection] = ()) -> None:
        self._base = base
        self._wordings: dict[str, list[str]] = defaultdict(list)
        self._bundles: list[Sequence[EditFingerprint]] = []
        self.rejections: list[Rejection] = []
        self.saved = 0  # ideas that a refiner kept back by itself, because they are remembered
        surroundings = _Surroundings(base)
        for rejection in rejections:
            if not rejection.by_gate:
                self.hold_back(rejection.traces)
            elif all(t.surroundings == surroundings.at(t.place) for t in rejection.traces):
                self._bundles.append(rejection.traces)
            else:
                continue
            self.rejections.append(rejection)

    def hold_back(self, traces: Iterable[EditFingerprint]) -> None:
        """Also for edits that were not rejected, but would only be inconclusive again."""
        for trace in traces:
            self._wordings[trace.shape].append(trace.wording)

    def repeats(self, edits: Sequence[Edit], graph: Graph) -> list[Edit]:
        """Those of the edits, made on `graph`, that are remembered."""
        if not self._wordings and not self._bundles:
            return []
        traces = fingerprints_of(edits, self._base, graph)
        banned = {
            number
            for number, trace in enumerate(traces)
            if any(_same(trace.wording, old) for old in self._wordings.get(trace.shape, ()))
        }
        for bundle in self._bundles:
            # Other words on what it adds do not make the same change of paths a new one.
            any_words = [len(bundle) > 1 and edit.action == "add" for edit in edits]
            matches = [
                {
                    n
                    for n, t in enumerate(traces)
                    if t.shape == old.shape and (any_words[n] or _same(t.wording, old.wording))
                }
                for old in bundle
            ]
            if all(matches):
                banned.update(*matches)
        return [edit for number, edit in enumerate(edits) if number in banned]


class _Surroundings:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._node_by_name = {_name(node): node for node in graph.nodes}

    def at(self, place: str) -> str:
        if place.startswith(_RULES):
            tools = {*place.removeprefix(_RULES).split()}
            here = (r for r in self._graph.rules if tools.intersection(map(slug, r.tools)))
            return digest(sorted(rule.sentence for rule in here))
        node, nodes = self._node_by_name.get(place), self._graph.node_by_id
        edges = self._graph.edges_from(node.id) if node else []
        return digest(
            sorted((_name(nodes[e.target]), e.is_flow) for e in edges if e.target in nodes)
        )


def _name(node: Node) -> str:
    """What a node stands for, whatever its id."""
    if node.is_start or node.is_end:
        return "<start>" if node.is_start else "<end>"
    return " ".join([*sorted(map(slug, node.tools or [node.name])), *sorted(node.patterns)])


def _same(new: str, old: str) -> bool:
    """Alike but for counts and small rewordings. A "not" more or less is no small rewording."""
    if _REVERSING_WORDS.findall(new.casefold()) != _REVERSING_WORDS.findall(old.casefold()):
        return False
    return fuzz.token_sort_ratio(" ".join(words(new)), " ".join(words(old))) >= _SAME_WORDING
