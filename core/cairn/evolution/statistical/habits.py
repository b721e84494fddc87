"""In long runs every run makes every move, and what tells them apart is how often."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy import stats

from cairn.evolution.traffic import Move, Visit

_FEWEST_CHANCES = 5  # in one run, for its share of a move to be a habit
_SIGNIFICANCE = 0.01


@dataclass(frozen=True)
class Habit:
    """A move that good runs make more often, by its mean share of the moves from its source."""

    move: Move
    in_good: float
    in_failed: float


def telling_habit(walks: Iterable[tuple[bool, Sequence[Visit]]]) -> Habit | None:
    """Given whether each run failed: the clearest by a rank test, at the busiest such choice.

    Only one, since its side effects make other moves look good or bad until it is settled.
    """
    choices: dict[str, list[tuple[bool, Counter[str]]]] = defaultdict(list)
    for has_failed, visits in walks:
        targets: dict[str, Counter[str]] = defaultdict(Counter)
        for visit in visits[:-1]:
            targets[visit.source][visit.target] += visit.ok
        for source, taken in targets.items():
            if taken.total() >= _FEWEST_CHANCES:
                choices[source].append((has_failed, taken))
    for source in sorted(choices, key=lambda s: -sum(taken.total() for _, taken in choices[s])):
        tested = []
        for target in sorted({target for _, taken in choices[source] for target in taken}):
            good, failed = (
                [taken[target] / taken.total() for bad, taken in choices[source] if bad is side]
                for side in (False, True)
            )
            if good and failed:
                chance = stats.mannwhitneyu(good, failed, alternative="greater").pvalue
                tested.append((chance, Habit((source, target), fmean(good), fmean(failed))))
        if clear := [each for each in tested if each[0] < _SIGNIFICANCE]:
            return min(clear, key=lambda each: each[0])[1]
    return None
