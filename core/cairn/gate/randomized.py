"""Compares two arms of randomized runs, validly however often it is read.

Each run settles a few fixed bets that its arm is the better one. Were it not, their mean wealth
would reach 1 / ERROR_RATE with at most that chance (Ville's inequality). Runs are read in the
order in which they began. An outcome that may still come is taken at its worst for the bet, so
the wealth never exceeds what it will be once all are in, whichever outcomes come first.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy  # loads each of its parts on first use
from numpy.typing import NDArray

from cairn.gate.statistics import Comparison, Verdict
from cairn.runs.rates import ERROR_RATE

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Places = NDArray[np.int_]

_GAINS = np.array([0.02, 0.05, 0.11, 0.22])  # each bet grows fastest if its gain is the true one
_WEIGHTS = np.array([0.1, 0.25, 0.45, 0.2])
_LARGEST_LOSS = 0.8  # of a bet's wealth, in one run
_WINNING_WEALTH = -math.log(ERROR_RATE)
_WEALTH_FOR_LOST_OUTCOMES = -math.log(ERROR_RATE / 10)  # a second way to lose must add little
_UNEVEN = 1.645  # standard errors between the arms' shares of runs with no outcome
_MOST_POINTS = 200


@dataclass(frozen=True)
class RandomizedRuns:
    """In the order in which they began."""

    treated: Flags
    chances: Floats  # of being treated
    scores: Floats  # NaN where there is none
    awaited: Flags  # it has no score, and one may still come
    usual_score: float  # guessed before the first run; a bad guess costs time, and nothing else

    def __len__(self) -> int:
        return len(self.treated)

    def swapped(self) -> "RandomizedRuns":
        return replace(self, treated=~self.treated, chances=1 - self.chances)


@dataclass(frozen=True)
class Curve:
    runs: Places
    gain: Floats  # NaN until both arms have an outcome
    low: Floats
    high: Floats


@dataclass(frozen=True)
class _Bets:
    """That the treated arm is better. A row for each run, and a column for each bet."""

    log_wealth: Floats
    staked: Floats  # a true gain of g would take `g * staked` off the log wealth

    @classmethod
    def on(cls, runs: RandomizedRuns, at_worst: Flags) -> "_Bets":
        scores = np.where(at_worst, ~runs.treated, runs.scores)
        chances, usual = runs.chances[:, None], _usable(runs.usual_score)
        stakes = _stakes(chances, usual) * ~np.isnan(scores)[:, None]
        returns = (runs.treated - runs.chances) * np.nan_to_num(scores - usual)
        return cls(
            np.log1p(stakes * returns[:, None]).cumsum(0),
            (stakes * chances * (1 - chances)).cumsum(0),
        )

    @property
    def have_won(self) -> Flags:
        return _mixed(self.log_wealth) >= _WINNING_WEALTH

    def least_gain(self, places: Places) -> Floats:
        """Every smaller one is ruled out."""
        wealth, staked = self.log_wealth[places], self.staked[places]
        low, high = np.full(len(places), -1.0), np.ones(len(places))
        for _ in range(20):
            middle = (low + high) / 2
            is_out = _mixed(wealth - middle[:, None] * staked) >= _WINNING_WEALTH
            low, high = np.where(is_out, middle, low), np.where(is_out, high, middle)
        return low


def _usable(usual_score: float) -> float:
    return min(0.9, max(0.1, usual_score))


def _stakes(chances: Floats, usual: float) -> Floats:
    worst = np.maximum((1 - chances) * usual, chances * (1 - usual))
    stakes: Floats = np.minimum(_GAINS / (usual * (1 - usual)), _LARGEST_LOSS / worst)
    return stakes


def _mixed(log_wealth: Floats) -> Floats:
    mixed: Floats = np.logaddexp.reduce(log_wealth + np.log(_WEIGHTS), axis=1)
    return mixed


class Reading:
    """What the runs show. Runs whose outcome never came are left out, unless one arm has more."""

    def __init__(self, runs: RandomizedRuns) -> None:
        self.runs = runs
        self._unscored = np.isnan(runs.scores)
        self._excess = _excess_in_treated(runs.treated, self._unscored)
        self._for, self._against = self._bets(runs), self._bets(runs.swapped())

    def _bets(self, runs: RandomizedRuns) -> _Bets:
        bets, is_uneven = _Bets.on(runs, runs.awaited), abs(self._excess[:, None]) > _UNEVEN
        if not is_uneven.any():
            return bets
        worst = _Bets.on(runs, self._unscored)
        return _Bets(
            np.where(is_uneven, worst.log_wealth, bets.log_wealth),
            np.where(is_uneven, worst.staked, bets.staked),
        )

    @property
    def loses_outcomes(self) -> bool:
        """Whether the treated arm has more runs with no outcome, which keeps it from winning."""
        return bool((self._excess[-1:] > _UNEVEN).any())

    @cached_property
    def decided(self) -> Comparison | None:
        """At the first run after which the answer was clear."""
        is_better = self._for.have_won & (self._excess <= _UNEVEN)
        is_worse = self._against.have_won | self._has_clearly_lost_outcomes()
        if not (is_clear := is_better | is_worse).any():
            return None
        place = int(is_clear.argmax())
        verdict = Verdict.WORSE if is_worse[place] else Verdict.BETTER
        return self._comparison(self._at(np.array([place])), 0, verdict)

    def _has_clearly_lost_outcomes(self) -> Flags:
        runs = self.runs
        if not (self._unscored & ~runs.awaited).any():
            return np.zeros(len(runs), bool)
        scored = replace(runs.swapped(), scores=1.0 - self._unscored, usual_score=1)
        return _mixed(_Bets.on(scored, runs.awaited).log_wealth) >= _WEALTH_FOR_LOST_OUTCOMES

    @cached_property
    def curve(self) -> Curve:
        """Up to the run after which the band is narrowest. Later ones await their outcomes."""
        size = len(self.runs)
        places = np.linspace(0, size - 1, min(size, _MOST_POINTS)).round().astype(int)
        whole = self._at(places)
        widths = (whole.high - whole.low)[::-1]
        is_settled = not size or not self.runs.awaited.any()
        end = len(places) - (0 if is_settled else int(widths.argmin()))
        return Curve(whole.runs[:end], whole.gain[:end], whole.low[:end], whole.high[:end])

    @property
    def latest(self) -> Comparison | None:
        """None until both arms have an outcome. It gives no verdict."""
        if not len(self.runs) or np.isnan(self.curve.gain[-1]):
            return None
        return self._comparison(self.curve, -1, Verdict.INCONCLUSIVE)

    def _at(self, places: Places) -> Curve:
        gain = _gains(self.runs)[places]
        low, high = self._for.least_gain(places), -self._against.least_gain(places)
        return Curve(places + 1, gain, np.fmin(low, gain), np.fmax(high, gain))

    @staticmethod
    def _comparison(curve: Curve, point: int, verdict: Verdict) -> Comparison:
        interval = float(curve.low[point]), float(curve.high[point])
        gain = float(np.nan_to_num(curve.gain[point]))
        return Comparison(verdict=verdict, n=int(curve.runs[point]), gain=gain, interval=interval)


def _excess_in_treated(treated: Flags, flagged: Flags) -> Floats:
    """After each run: by how many standard errors the treated arm's share of them is higher."""
    runs, hits = np.arange(1, len(treated) + 1), flagged.cumsum()
    share, rate = treated.cumsum() / runs, hits / runs
    spread = np.sqrt(runs * share * (1 - share) * rate * (1 - rate))
    excess: Floats = ((treated & flagged).cumsum() - hits * share) / np.maximum(spread, 0.5)
    return excess


def _gains(runs: RandomizedRuns) -> Floats:
    """After each run. Only runs with the same chance are compared, as the traffic may drift."""
    total, weights = np.zeros(len(runs)), np.zeros(len(runs))
    scores, is_scored = np.nan_to_num(runs.scores), ~np.isnan(runs.scores)
    for chance in np.unique(runs.chances):
        alike = is_scored & (runs.chances == chance)
        one, other = alike & runs.treated, alike & ~runs.treated
        ones, others = one.cumsum(), other.cumsum()
        size = np.maximum(ones + others, 1)
        total += ((scores * one).cumsum() * others - (scores * other).cumsum() * ones) / size
        weights += ones * others / size
    return total / np.where(weights > 0, weights, np.nan)


def runs_needed(gain: float, share: float, usual_score: float, power: float = 0.5) -> int:
    """About how many scored runs find a true gain or loss, with the chance `power`."""
    usual = _usable(usual_score)
    stakes = _stakes(np.array(share), usual)
    balance = share * (1 - share)
    spread = stakes * math.sqrt(balance * usual * (1 - usual))
    growth = stakes * balance * abs(gain) - spread**2 / 2
    # A bet's log wealth is a random walk with drift, so its first win is inverse Gaussian.
    goal, grows = _WINNING_WEALTH - np.log(_WEIGHTS), growth > 0
    mean, shape = (goal / growth)[grows], ((goal / spread) ** 2)[grows]
    return round(float(scipy.stats.invgauss.ppf(power, mean / shape, scale=shape).min()))
