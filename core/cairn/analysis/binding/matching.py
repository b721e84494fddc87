"""Scores how well a tool's name and results fit a step."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cairn.analysis.binding.names import (
    ACT,
    ANY,
    LOOK,
    TALK,
    Name,
    forbids,
    read_name,
    stem,
    words_of,
)
from cairn.analysis.binding.tools import SeenTool
from cairn.graph.model import Graph, Node, NodeType

_SECOND_HAND = 0.9  # for a step's id or the question after it, against its label
_IN_DESCRIPTION = 0.5  # for a word of the tool that only the step's description has
_IN_RESULTS = 0.7  # for a word of the step that only the tool's results have
_UNKNOWN_WORD = 0.5  # the weight of a word that is in no tool's name
_QUALIFIER = 0.4  # the weight of "id" in get_order_by_id
_BY_RESULTS = 0.55  # for a look-up whose results have all that a check asks about
_OTHER_ACTOR, _OTHER_VERB = 0.6, 0.75
_TOOLS_SHARE = 0.65  # of a score; the rest is for how much of the step's name is explained
_CODE = re.compile(r"\w+(?:[.-]\w+)*")


class Match(NamedTuple):
    tool: SeenTool
    score: float  # from 0 to 1


class Matcher:
    def __init__(self, graph: Graph, tools: Sequence[SeenTool]) -> None:
        self._graph = graph
        self._spelled = {tool.name: tool for tool in tools if len(words_of(tool.name)) > 1}
        self._having: dict[str, list[SeenTool]] = defaultdict(list)
        for tool in tools:
            name = read_name(tool.name)
            for word in {name.verb, *name.nouns, *[name.kind] * _is_specific(name)} - {""}:
                self._having[word].append(tool)
        self._telling: dict[str, list[SeenTool]] = defaultdict(list)
        for tool in tools:
            for word in tool.topics if read_name(tool.name).kind == LOOK else ():
                self._telling[word].append(tool)
        # A word tells more, the fewer tools have it.
        self._weights = {word: 1 / math.sqrt(len(same)) for word, same in self._having.items()}

    def matches(self, node: Node) -> list[Match]:
        """Best first. A tool that the step names to the letter is certain."""
        if forbids(node.name):
            return []
        if spelled := [word for word in _CODE.findall(node.name) if word in self._spelled]:
            return [Match(self._spelled[word], 1.0) for word in dict.fromkeys(spelled)]
        described = frozenset(map(stem, words_of(node.description)))
        scores: dict[SeenTool, float] = defaultdict(float)
        for name, trust in self._names(node):
            words = (*name.nouns, *[name.verb, name.kind] * _is_specific(name))
            named = [tool for word in words for tool in self._having.get(word, ())]
            named += self._telling.get(name.nouns[0], ()) if name.nouns else ()
            for tool in dict.fromkeys(named):
                is_others = node.actor and tool.actor and node.actor != tool.actor
                score = trust * self._score(name, described, tool)
                scores[tool] = max(scores[tool], score * (_OTHER_ACTOR if is_others else 1))
        found = (Match(tool, score) for tool, score in scores.items())
        return sorted(found, key=lambda match: (-match.score, -match.tool.calls, match.tool.name))

    def _names(self, node: Node) -> Iterator[tuple[Name, float]]:
        """A check is also known by the question that it answers."""
        label = read_name(node.name)
        yield label, 1.0
        if label.kind == TALK or node.type is not NodeType.ACTION:
            return
        if (own := read_name(node.id)).is_order and own.nouns:
            yield own, _SECOND_HAND
        following = [self._graph.node_by_id.get(e.target) for e in self._graph.edges_from(node.id)]
        match following:
            case [Node(type=NodeType.REASONING) as question] if label.kind == LOOK:
                asked = read_name(f"check {question.name}")
                yield asked, _SECOND_HAND

    def _score(self, step: Name, described: frozenset[str], seen: SeenTool) -> float:
        tool, weight = read_name(seen.name), self._weight
        said, has = {step.verb, *step.nouns}, {tool.verb, *tool.nouns}
        of_tool = {w: 1.0 if w in said else _IN_DESCRIPTION * (w in described) for w in tool.nouns}
        of_step = {w: 1.0 if w in has else _IN_RESULTS * (w in seen.topics) for w in step.nouns}
        if _is_specific(tool) and (tool.verb in said or step.kind in _kinds_like(tool)):
            of_tool[tool.verb] = of_step[tool.verb] = 1.0 if tool.verb in said else _IN_RESULTS
        elif _is_specific(tool):  # to mention a line is not to resume it
            of_tool[tool.verb] = 0.0
        if step.verb in tool.nouns:
            of_step[step.verb] = 1.0

        def share(found: dict[str, float], minor: frozenset[str] = frozenset()) -> float:
            weights = {w: weight(w) * (_QUALIFIER if w in minor else 1) for w in found}
            return sum(weights[w] * part for w, part in found.items()) / (
                sum(weights.values()) or 1
            )

        words = _TOOLS_SHARE * share(of_tool, tool.qualifiers) + (1 - _TOOLS_SHARE) * share(of_step)
        if step.kind == tool.kind == LOOK and len(step.nouns) > 1 and all(of_step.values()):
            words = max(words, _BY_RESULTS + words / 10)
        return words * _agreement(step, tool) * (1 if of_tool.get(tool.verb, 1) else _OTHER_VERB)

    def _weight(self, word: str) -> float:
        return self._weights.get(word, _UNKNOWN_WORD)


def _is_specific(name: Name) -> bool:
    """Whether the verb alone says something of the work, as "cancel" does and "get" does not."""
    return name.kind not in ("", LOOK, ACT, ANY)


def _kinds_like(tool: Name) -> tuple[str, ...]:
    """To submit a ticket or to place an order is to create it."""
    return (tool.kind, ACT) if tool.kind == "create" else (tool.kind,)


def _agreement(step: Name, tool: Name) -> float:
    """Checking a thing, changing it and talking of it share all their words but the verb."""
    kinds = {step.kind, tool.kind}
    if len(kinds) == 1:
        return 1.0
    if TALK in kinds:
        return 0.4
    if ANY in kinds:
        return 0.9
    if LOOK in kinds:
        return 0.6 if "" in kinds else 0.3
    return 0.9 if kinds & {ACT, ""} else 0.45
