"""Finds the node that a step belongs to."""

import re
from collections.abc import Container, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np

from cairn.graph.model import Node
from cairn.guidance.routes import Routes
from cairn.models.embedder import HashedEmbedder, Vector
from cairn.runs.actors import actor_named
from cairn.runs.model import Step
from cairn.text import slug

_MOST_HOPS = 4
_LEAST_LIKENESS = 0.55
_TIE = 0.03  # phrases this close in likeness are told apart by the path
_SENTENCE_END = re.compile(r"(?<=[.!?:。])\s+|\n+")
_MOST_SENTENCES = 12


class Localizer:
    def __init__(self, routes: Routes, seen_as_tools: Container[str] | None = None) -> None:
        """Given the nodes that runs reach by a tool, it knows the others by their names too."""
        self.routes = routes
        self._nodes_by_tool: dict[str, list[Node]] = {}
        self._actors: dict[str | None, list[str]] = {}
        phrases, names = [], []
        for node in routes.graph.nodes:
            if node.tools or not (node.is_start or node.is_end):
                for tool in node.tool_slugs:
                    self._nodes_by_tool.setdefault(tool, []).append(node)
            phrases += [(phrase, node) for phrase in node.phrases]
            if node.phrases:
                actor = node.actor or node.metadata.get("actor")
                actor = actor_named(str(actor)) if actor else None
                self._actors.setdefault(actor, []).append(node.id)
            unbound = node.is_step and not node.tools and not node.phrases and " " in node.name
            if unbound and seen_as_tools is not None and node.id not in seen_as_tools:
                names.append((node.name, node))
        self._phrases, self._names = _Phrases(phrases), _Phrases(names)

    def locate(self, step: Step, position: str, left: Sequence[str] = ()) -> Node | None:
        return self.choose(self.matches(step), position, left)

    def choose(
        self, matches: Sequence[Node], position: str, left: Sequence[str] = ()
    ) -> Node | None:
        """Among several nodes that fit, the one nearest along the graph.

        A run may come back to where it `left` the graph's paths, the latest place first.
        """
        if len(matches) < 2:
            return matches[0] if matches else None
        return self._nearest({node.id: node for node in matches}, position, left)

    def nodes_of(self, tool: str) -> list[Node]:
        return self._nodes_by_tool.get(slug(tool), [])

    def matches(self, step: Step) -> list[Node]:
        """A call goes by its tool, then by argument pattern or phrase; a message, by phrase."""
        if not step.tool:
            found = self._phrases.likest(step.text, self._spoken_by(step.actor))
            return found or (self._names.likest(step.text) if step.actor == "agent" else [])
        nodes = self.nodes_of(step.tool)
        if len(nodes) == 1 and not nodes[0].patterns:
            return nodes
        fits = [(_fit(step, node), node) for node in nodes if node.patterns]
        if best := max((fit for fit, _ in fits), default=0):
            return [node for fit, node in fits if fit == best]
        plain = [node for node in nodes if not node.patterns]
        if len(plain) > 1 and any(node.phrases for node in plain):
            said = "\n".join(step.argument_texts)
            found = self._phrases.likest(said, among={node.id for node in plain})
            return found or [node for node in plain if not node.phrases]
        return plain

    def _spoken_by(self, actor: str) -> set[str] | None:
        """A node that has an actor takes only that side's messages."""
        if not self._actors.keys() - {None}:
            return None
        return {*self._actors.get(None, ()), *self._actors.get(actor, ())}

    def _nearest(self, matches: dict[str, Node], position: str, left: Sequence[str]) -> Node:
        frontier, seen = [position], set()
        for hop in range(_MOST_HOPS):
            frontier = [key for at in frontier for key in self.routes.options(at) if key]
            if found := next((key for key in frontier if key in matches), None):
                return matches[found]
            if hop == 0:
                resumed = (key for at in left for key in self.routes.options(at))
                if found := next((key for key in (position, *resumed) if key in matches), None):
                    return matches[found]
            frontier = [key for key in dict.fromkeys(frontier) if key not in seen]
            seen.update(frontier)
        nodes = self.routes.graph.node_by_id
        groups = (nodes[at].group for at in (position, *left) if at in nodes and nodes[at].group)
        beside = (node for group in groups for node in matches.values() if node.group == group)
        return next(beside, None) or next(iter(matches.values()))


def _fit(step: Step, node: Node) -> int:
    """How narrow the node's best matching pattern is: `git commit*` beats `git*`. 0 if none."""
    texts = step.argument_texts
    matching = (p for p in node.patterns if any(fnmatchcase(text, p) for text in texts))
    return max((1 + len(pattern.replace("*", "")) for pattern in matching), default=0)


class _Phrases:
    """Always hashed, so that a run has the same path everywhere and following it calls no model."""

    def __init__(self, examples: Sequence[tuple[str, Node]]) -> None:
        self._examples = examples

    @cached_property
    def _vectors(self) -> Vector:
        return HashedEmbedder().embed([phrase for phrase, _ in self._examples])

    def likest(self, text: str, among: Container[str] | None = None) -> list[Node]:
        """The nodes with a phrase like the text, or like one of its sentences."""
        if not self._examples or among == set():
            return []
        sentences = _SENTENCE_END.split(text, _MOST_SENTENCES)
        parts = [text, *sentences] if len(sentences) > 1 else sentences
        likeness = (self._vectors @ HashedEmbedder().embed(parts).T).max(axis=1)
        if among is not None:
            likeness *= [node.id in among for _, node in self._examples]
        rows = np.flatnonzero(likeness >= max(_LEAST_LIKENESS, likeness.max() - _TIE)).tolist()
        return list({node.id: node for _, node in (self._examples[row] for row in rows)}.values())
