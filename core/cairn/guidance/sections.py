"""Tells which section of a drawn procedure a request is about, by the sections' headings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from cairn.graph.model import NodeType
from cairn.guidance.clauses import CHARACTERS_READ, stems
from cairn.guidance.routes import Option, Routes
from cairn.guidance.run_state import RunState
from cairn.runs.model import Step

_WEIGHT, _MOST = 1.5, 3.0  # of a word that only one heading has, and of all words
_CLEAR_LEAD = 1.0
_LONGEST_TITLE = 3  # words; a step with a longer name is an instruction


class Sections:
    def __init__(self, routes: Routes) -> None:
        self._routes = routes
        self._shares: dict[str, dict[str, dict[str, float]]] = {}

    def fits(self, run_state: RunState, heard: Sequence[Step]) -> dict[str, float]:
        """Of the options here, less what the run has dealt with."""
        nodes, done = self._routes.graph.node_by_id, run_state.done
        found = self._fits(run_state.position, heard, (nodes[key].group for key in done))
        return {key: fit for key, fit in found.items() if key not in done}

    def passed_over(self, run_state: RunState, heard: Sequence[Step]) -> list[Option]:
        """The sections that the request is about, if one call has taken the run past their start.

        A look-up that every run makes may be drawn in the middle of only one section.
        """
        routes, nodes, done = self._routes, self._routes.graph.node_by_id, run_state.done
        for position in run_state.left:
            best = best_fitting(self._fits(position, heard))
            if wanted := [
                o for key in best if routes.section_of(o := routes.options(position)[key])
            ]:
                steps = Counter(nodes[key].group for key in done)
                is_begun = any(key in done or steps[nodes[key].group] > 1 for key in best)
                return [] if is_begun else wanted
        return []

    def _fits(
        self, position: str, heard: Sequence[Step], dealt_with: Iterable[str] = ()
    ) -> dict[str, float]:
        """A denied word counts too: "my mail won't send" is about mail."""
        if position not in self._shares:
            self._shares[position] = self._read(position)
        if not (shares := self._shares[position]):
            return {}
        said = frozenset[str]().union(*(_words(step.text) for step in heard if not step.tool))
        said = said.difference(*map(_words, dealt_with))
        return {
            key: min(_MOST, _WEIGHT * fit)
            for key, words in shares.items()
            if (fit := sum(words[word] for word in sorted(said.intersection(words))))
        }

    def _read(self, position: str) -> dict[str, dict[str, float]]:
        """A word counts for less, the more headings have it."""
        options = self._routes.options(position)
        headings = {k: words for k, o in options.items() if (words := self._heading(o, position))}
        having = Counter(word for words in headings.values() for word in words)
        shares = {
            key: {word: 1 / having[word] for word in words if having[word] < len(headings)}
            for key, words in headings.items()
        }
        return {key: words for key, words in shares.items() if words}

    def _heading(self, option: Option, position: str) -> frozenset[str]:
        """The states and the group that it leads into. A condition says more than these."""
        graph, node = self._routes.graph, option.node
        if node is None or any(edge.when or edge.key in graph.learned for edge in option.path):
            return frozenset()
        passed = (graph.node_by_id[edge.target] for edge in option.path[:-1])
        names = [each.name for each in passed if each.type is NodeType.STATE]
        here = graph.node_by_id.get(position)
        if node.group and not (here and here.group == node.group):
            names.append(node.group)
        if names and len(node.name.split()) <= _LONGEST_TITLE:
            names.append(node.name)
        return _words(" ".join(names))


def best_fitting(fits: dict[str, float]) -> list[str]:
    """Those with a word of their own in the request, and no clearly better rival."""
    least = max(_WEIGHT, max(fits.values(), default=0) - _CLEAR_LEAD)
    return [key for key, fit in fits.items() if fit >= least]


@lru_cache(maxsize=1_024)
def _words(text: str) -> frozenset[str]:
    found = stems(text[:CHARACTERS_READ])
    return frozenset(word for word in found if word.isalpha() and len(word) > 2 and word != "not")
