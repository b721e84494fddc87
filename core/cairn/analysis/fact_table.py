"""Which facts hold in which situations, as a matrix."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cairn.guidance.facts import Fact, Situation, phrases

Mask = NDArray[np.bool_]
_MOST_FACTS = 1_000
_FEWEST_TASKS = 5  # for a fact to tell kinds of run apart
_QUANTILES = np.linspace(0, 1, 11)[1:-1]


@dataclass(frozen=True)
class FactTable:
    """The facts that divide the rows most evenly come first. No two divide them alike."""

    facts: Sequence[Fact]
    holds: Mask  # by row, then fact
    is_common: Mask  # by fact: whether enough tasks share it

    @classmethod
    def of(cls, situations: Sequence[Situation], tasks: NDArray[np.intp]) -> "FactTable":
        size = len(situations)
        found = [each for each in _holders(situations) if 2 <= len(each[-1]) <= size - 2]
        # Of facts that always come together, the one that reads best stands for all.
        found.sort(key=lambda each: (abs(2 * len(each[-1]) - size), *_plainness(*each[:2])))
        columns: dict[bytes, tuple[Fact, Mask, bool]] = {}
        for source, phrase, least, rows in found:
            column = np.zeros(size, bool)
            column[rows] = True
            if (division := np.packbits(column ^ column[0]).tobytes()) not in columns:
                is_common = not phrase or len(np.unique(tasks[rows])) >= _FEWEST_TASKS
                fact = Fact(source=source, phrase=phrase, least=least)
                columns[division] = fact, column, is_common
            if len(columns) == _MOST_FACTS:
                break
        kept = columns.values()
        return cls(
            [fact for fact, _, _ in kept],
            np.array([column for _, column, _ in kept], bool).reshape(len(kept), size).T,
            np.array([is_common for _, _, is_common in kept], bool),
        )

    def rows(self, kept: Mask) -> "FactTable":
        """Less the facts that no longer divide them."""
        holds = self.holds[kept]
        divides = np.flatnonzero(holds.any(axis=0) & ~holds.all(axis=0))
        return FactTable(
            [self.facts[n] for n in divides.tolist()], holds[:, divides], self.is_common[divides]
        )


def _holders(situations: Sequence[Situation]) -> Iterator[tuple[str, str, float | None, list[int]]]:
    """Each fact's source, phrase and least number, with the rows in which it holds."""
    rows_of_text: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, situation in enumerate(situations):
        for source, text in situation.items():
            rows_of_text[source][text].append(row)
    for source, texts in rows_of_text.items():
        rows_of: dict[str, list[int]] = defaultdict(list)
        numbers: dict[str, list[float]] = defaultdict(list)
        for text, rows in texts.items():
            for phrase, value in phrases(text).items():
                rows_of[phrase] += rows
                if phrase[-1:] == "#":
                    numbers[phrase] += [value] * len(rows)
        for phrase, rows in rows_of.items():
            if phrase not in numbers:
                yield source, phrase, None, rows
            elif len(rows) > 1:
                values = np.array(numbers[phrase])
                steps = np.quantile(values, _QUANTILES, method="higher").tolist()
                for least in sorted(set(map(_rounded, steps))):
                    yield source, phrase, least, np.array(rows)[values >= least].tolist()


def _rounded(number: float) -> float:
    """A threshold is some run's own number, which may be a postcode or the end of a card's."""
    return number if number < 1_000 else float(f"{number:.2g}")


def _plainness(source: str, phrase: str) -> tuple[object, ...]:
    return not source.startswith("done"), bool(phrase), -len(phrase), source, phrase
