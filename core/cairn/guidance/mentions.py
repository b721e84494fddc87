"""Finds the steps that a text names: "get me a human" names `transfer_to_human`."""

from collections import defaultdict
from functools import cached_property

from cairn.graph.model import Graph
from cairn.guidance.clauses import asserted, stems

Mentions = dict[str, float]  # by node, from 0 to 1
CLEARLY_NAMED = 0.5
_MOST_SHARING = 8  # a word of more steps than this names none


class StepNames:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def named_in(self, text: str) -> Mentions:
        """A word counts for less, the more steps have it. A denied one counts for nothing."""
        found: Mentions = defaultdict(float)
        for stem in sorted(asserted(text) & self._steps_by_stem.keys()):
            for node_id in (sharing := self._steps_by_stem[stem]):
                found[node_id] = min(1.0, found[node_id] + 1 / len(sharing))
        return dict(found)

    def asked_for_in(self, text: str) -> Mentions:
        """The steps that it names best, by the share of its words that are theirs."""
        named, said = self.named_in(text), asserted(text)
        least = max([CLEARLY_NAMED, *named.values()])
        return {
            node_id: sum(node_id in self._steps_by_stem.get(stem, ()) for stem in said) / len(said)
            for node_id, weight in named.items()
            if weight >= least
        }

    @cached_property
    def _steps_by_stem(self) -> dict[str, list[str]]:
        steps: dict[str, list[str]] = defaultdict(list)
        for node in self._graph.nodes:
            if node.is_step:
                for stem in set(stems(" ".join([node.name, *node.tools]))):
                    steps[stem].append(node.id)
        return {stem: ids for stem, ids in steps.items() if len(ids) <= _MOST_SHARING}
