"""Is a candidate better than its base, and how sure is that? No test here assumes a bell curve."""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import islice
from statistics import fmean
from typing import Self

import numpy as np
import scipy  # loads each of its parts on first use
from numpy.typing import ArrayLike

from cairn.errors import CairnError
from cairn.models.embedder import Vector
from cairn.runs.rates import CONFIDENCE, ERROR_RATE, Rate
from cairn.values import Value

Pair = tuple[float, float]  # the base's score and the candidate's, on one task

POWER = 0.8
LARGE_LOSS = 0.10
ERROR_SHARE_OF_A_LOSS = 0.2  # so that a large loss gets through 1% of evolutions, not 5%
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
    interval: tuple[float, float]  # for the true gain
    confidence: float = CONFIDENCE  # of the interval

    @classmethod
    def of(cls, n: int, gain: float, interval: tuple[float, float], error_rate: float) -> Self:
        low, high = max(-1.0, interval[0]), min(1.0, interval[1])
        verdict = Verdict.BETTER if low > 0 else Verdict.WORSE if high < 0 else Verdict.INCONCLUSIVE
        gain, confidence = max(-1.0, min(1.0, gain)), 1 - 2 * error_rate
        return cls(verdict=verdict, n=n, gain=gain, interval=(low, high), confidence=confidence)


class Estimate(Value):
    mean: float
    n: int
    interval: tuple[float, float]


def error_rate_of_round(number: int, rounds: int) -> float:
    """An evolution's rounds share one error rate. Early ones, with the best ideas, get the most."""
    return ERROR_RATE / number / sum(1 / each for each in range(1, max(rounds, number) + 1))


def compare(
    pairs: Iterable[Pair], *, limit: int = 1_000, error_rate: float = ERROR_RATE
) -> Comparison:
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
        if higher.rules_out(0, error_rate) or lower.rules_out(0, error_rate):
            break
        stalled = higher.n >= _FEWEST_PAIRS_TO_GIVE_UP and higher.mean <= 0
        if stalled and lower.rules_out(-_GAIN_SOUGHT, _FUTILITY_RATE):
            break
    verdict = (
        Verdict.BETTER
        if higher.rules_out(0, error_rate)
        else Verdict.WORSE
        if lower.rules_out(0, error_rate)
        else Verdict.INCONCLUSIVE
    )
    interval = (higher.bound(error_rate), -lower.bound(error_rate))
    return Comparison(
        verdict=verdict,
        n=higher.n,
        gain=higher.mean,
        interval=interval,
        confidence=1 - 2 * error_rate,
    )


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

    def bound(self, error_rate: float) -> float:
        """The true mean lies above this."""
        first_kept = int(np.argmax(self._log_wealth < -math.log(error_rate)))
        return float(_GAINS[max(0, first_kept - 1)])


def compare_all(
    pairs: Sequence[Pair], error_rate: float = ERROR_RATE, worst: float = -1
) -> Comparison:
    """For pairs that are read once, whole. `worst` is the least that an unseen pair can gain."""
    gains = np.clip([candidate - base for base, candidate in pairs], -1, 1)
    gain = float(gains.mean()) if pairs else 0.0
    return Comparison.of(len(pairs), gain, mean_interval(gains, worst, 1, error_rate), error_rate)


def mean_interval(
    values: ArrayLike, floor: float, ceiling: float, error_rate: float = ERROR_RATE
) -> tuple[float, float]:
    """Holds for few and for skewed values, as it allows for one more at the worst end.

    This is Gaffke's bound, with its distribution matched by a Beta. For values that are all 0 or
    1 it is Clopper and Pearson's interval, and for many values it nears the t interval.
    """
    array = np.asarray(values, float)
    return _lower_bound(array, floor, error_rate), -_lower_bound(-array, -ceiling, error_rate)


def _lower_bound(values: Vector, floor: float, error_rate: float) -> float:
    points = np.append(values, floor)
    floor, width = float(points.min()), float(np.ptp(points))
    if width < 1e-12:
        return floor
    points = (points - floor) / width
    mean, variance = points.mean(), points.var() / (len(points) + 1)
    size = mean * (1 - mean) / variance - 1
    return floor + width * float(
        scipy.special.betaincinv(mean * size, size - mean * size, error_rate)
    )


def compare_as_published(pairs: Iterable[Pair], runs: int = 20) -> Comparison:
    """The rule of the Procedural Graphs paper: accept unless the mean of 20 runs drops."""
    comparison = compare_all(list(islice(pairs, runs)))
    if not comparison.n:
        return comparison
    verdict = Verdict.BETTER if comparison.gain >= 0 else Verdict.WORSE
    return comparison.model_copy(update={"verdict": verdict})


def estimate(scores: Sequence[float], floor: float = 0) -> Estimate:
    """The mean of scores between `floor` and 1."""
    mean = fmean(scores) if scores else 0.0
    return Estimate(mean=mean, n=len(scores), interval=mean_interval(scores, floor, 1))


def estimate_of_runs(scores: Sequence[float]) -> Estimate:
    """With Wilson's interval for pass/fail scores."""
    if not scores or not set(scores) <= {0, 1}:
        return estimate(scores)
    rate = Rate(int(sum(scores)), len(scores))
    return Estimate(mean=rate.share, n=rate.of, interval=rate.interval(CONFIDENCE))
