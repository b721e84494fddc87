"""The gate: is a candidate better than its base on held-out tasks, and how sure is that?"""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import islice
from statistics import fmean, stdev

import numpy as np
import scipy  # loads each of its parts on first use

from cairn.errors import CairnError
from cairn.values import Value

Pair = tuple[float, float]  # the base's score and the candidate's, on one task

ERROR_RATE = 0.05  # of calling a candidate better, or worse, when it is not
CONFIDENCE = 1 - 2 * ERROR_RATE
POWER = 0.8
_GAIN_SOUGHT = 0.15
_FUTILITY_RATE = 0.05
_FEWEST_PAIRS_TO_GIVE_UP = 60  # leaves time for a harmful edit to be called worse
_LARGEST_STAKE = 0.9
_GAINS = np.linspace(-1, 1, 401).round(3)


class Verdict(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    INCONCLUSIVE = "inconclusive"


class Comparison(Value):
    verdict: Verdict
    n: int
    gain: float  # the mean of candidate minus base
    interval: tuple[float, float]  # for the true gain, at 90%


class Estimate(Value):
    mean: float
    n: int
    interval: tuple[float, float]


def compare(pairs: Iterable[Pair], *, limit: int = 1_000) -> Comparison:
    """Reads (base, candidate) scores in [0, 1] only until the verdict is clear, `limit` at most.

    For each possible true gain it bets that the differences run higher, and that they run lower.
    A fair bet rarely multiplies its stake by 20, however often one looks (Ville's inequality), so
    a gain whose bet has done so is ruled out. Give the pairs in an order fixed beforehand.

    >>> compare([(0.0, 1.0)] * 50).verdict
    <Verdict.BETTER: 'better'>
    """
    higher, lower = _Bets(), _Bets()
    for base, candidate in islice(pairs, limit):
        if not (0 <= base <= 1 and 0 <= candidate <= 1):
            raise CairnError(f"Scores must be from 0 to 1, and this pair is {base}, {candidate}.")
        higher.settle(candidate - base)
        lower.settle(base - candidate)
        if higher.rules_out(0, ERROR_RATE) or lower.rules_out(0, ERROR_RATE):
            break
        stalled = higher.n >= _FEWEST_PAIRS_TO_GIVE_UP and higher.mean <= 0
        if stalled and lower.rules_out(-_GAIN_SOUGHT, _FUTILITY_RATE):
            break
    verdict = (
        Verdict.BETTER
        if higher.rules_out(0, ERROR_RATE)
        else Verdict.WORSE
        if lower.rules_out(0, ERROR_RATE)
        else Verdict.INCONCLUSIVE
    )
    interval = (higher.bound(), -lower.bound())
    return Comparison(verdict=verdict, n=higher.n, gain=higher.mean, interval=interval)


class _Bets:
    """For each gain in `_GAINS`, a running bet that the true mean is higher."""

    def __init__(self) -> None:
        self.n = 0
        self._total = 0.0
        self._squares = 0.0
        self._log_wealth = np.zeros_like(_GAINS)

    @property
    def mean(self) -> float:
        return self._total / max(1, self.n)

    def settle(self, difference: float) -> None:
        # Stakes rest on earlier pairs only. They start from a guess that suits pass/fail tasks.
        variance = (self._squares - self.n * self.mean**2 + 4 * 0.45) / (self.n + 4)
        edge = np.maximum(_GAIN_SOUGHT, (self.mean - _GAINS) * self.n / (self.n + 15))
        stakes = np.minimum(edge / (variance + edge**2), _LARGEST_STAKE / (1 + _GAINS + 1e-9))
        self._log_wealth += np.log1p(stakes * (difference - _GAINS))
        self.n += 1
        self._total += difference
        self._squares += difference**2

    def rules_out(self, gain: float, error_rate: float) -> bool:
        return bool(self._log_wealth[np.searchsorted(_GAINS, gain)] >= -math.log(error_rate))

    def bound(self) -> float:
        """The true mean lies above this."""
        first_kept = int(np.argmax(self._log_wealth < -math.log(ERROR_RATE)))
        return float(_GAINS[max(0, first_kept - 1)])


def compare_all(pairs: Sequence[Pair]) -> Comparison:
    """A paired t interval, for evidence that is free and so is read once, whole."""
    gain = estimate([candidate - base for base, candidate in pairs], floor=-1)
    low, high = gain.interval
    verdict = Verdict.BETTER if low > 0 else Verdict.WORSE if high < 0 else Verdict.INCONCLUSIVE
    return Comparison(verdict=verdict, n=gain.n, gain=gain.mean, interval=gain.interval)


def compare_as_published(pairs: Iterable[Pair], runs: int = 20) -> Comparison:
    """The rule of the Procedural Graphs paper: accept unless the mean of 20 runs drops."""
    comparison = compare_all(list(islice(pairs, runs)))
    if not comparison.n:
        return comparison
    verdict = Verdict.BETTER if comparison.gain >= 0 else Verdict.WORSE
    return comparison.model_copy(update={"verdict": verdict})


def estimate(scores: Sequence[float], floor: float = 0) -> Estimate:
    """The mean of scores between `floor` and 1, with its t interval."""
    n = len(scores)
    mean = fmean(scores) if scores else 0.0
    margin = _t(n, 1 - ERROR_RATE) * stdev(scores) / math.sqrt(n) if n > 1 else math.inf
    return Estimate(mean=mean, n=n, interval=(max(floor, mean - margin), min(1, mean + margin)))


def estimate_of_runs(scores: Sequence[float]) -> Estimate:
    """Wilson's interval for pass/fail scores, where t would make 7 passes in 7 look certain."""
    if not scores or not set(scores) <= {0, 1}:
        return estimate(scores)
    n, mean = len(scores), fmean(scores)
    weight = float(scipy.special.ndtri(1 - ERROR_RATE)) ** 2 / n
    centre = (mean + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * (mean * (1 - mean) + weight / 4)) / (1 + weight)
    low, high = max(0.0, centre - margin), min(1.0, centre + margin)
    return Estimate(mean=mean, n=n, interval=(min(low, mean), max(high, mean)))


def detectable_gain(tasks: int, spread: float) -> float:
    """The gain that `compare_all` finds four times in five, if tasks differ by `spread`."""
    return (_t(tasks, 1 - ERROR_RATE) + _t(tasks, POWER)) * spread / math.sqrt(tasks)


def _t(n: int, quantile: float) -> float:
    return float(scipy.special.stdtrit(n - 1, quantile))
