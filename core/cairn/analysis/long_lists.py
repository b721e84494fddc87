"""Finds the places in runs' text that hold one of many values, such as the name of a product."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cairn.analysis.fact_table import FactTable
from cairn.guidance.facts import Situation, phrases

_FEWEST_VALUES = 20  # that runs share. With fewer, hardly any run has a value of its own


@dataclass(frozen=True)
class LongList:
    """The words that stand next to `word`."""

    source: str
    word: str
    values: NDArray[np.intp]  # a number for each row. A row that shares no value has its own

    def groups(self, situations: Sequence[Situation]) -> NDArray[np.intp]:
        """Rows whose text has no such place are one group."""
        has_place = [self.word in phrases(each.get(self.source, "")) for each in situations]
        return np.where(has_place, self.values, -1)


def long_lists(facts: FactTable) -> Iterator[LongList]:
    beside: dict[tuple[str, int, str], list[int]] = defaultdict(list)
    for column, fact in enumerate(facts.facts):
        if fact.least is None and len(pair := fact.phrase.split()) == 2:
            for side, word in enumerate(pair):
                beside[fact.source, side, word].append(column)
    for (source, _, word), columns in beside.items():
        if len(columns) >= _FEWEST_VALUES:
            holds = facts.holds[:, columns]
            rarest_first = holds[:, np.argsort(holds.sum(axis=0), kind="stable")]
            alone = len(columns) + np.arange(len(holds))
            yield LongList(source, word, np.where(holds.any(axis=1), rarest_first.argmax(1), alone))
