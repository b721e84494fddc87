"""Finds where a share of good runs has fallen, in a way that can be asked after every run.

A series holds 1 for a good run, 0 for a bad one and NaN for an unknown one, oldest first. The
evidence for a fall is the log likelihood ratio of two shares against one. Its thresholds come from
`benchmarks/alerts.py`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from cairn.runs.rates import Rate

Series = NDArray[np.float64]
_FEWEST = 15  # known runs on each side
_AT_A_KNOWN_POINT = 5.5
_AT_ANY_POINT = 10.5  # higher, since every point is tried
_OF_A_RECOVERY = 7.0
_CLEARLY = 0.9999
_AS_USUAL = 0.9  # of the usual share of known outcomes


@dataclass(frozen=True)
class Fall:
    earlier: Rate
    recent: Rate


@dataclass(frozen=True)
class Margin:
    """What a fall must do to matter."""

    points: float = 0.0
    growth: float = 1.0  # make bad runs this many times as common
    clearly_below: float | None = None  # this part of the earlier share, to which it may sink

    def is_passed(self, earlier: Series | float, recent: Series | float) -> NDArray[np.bool_]:
        is_lower = np.less_equal(recent, earlier - self.points)
        return is_lower & (1 - recent >= self.growth * (1 - earlier))


def fall_within(series: Series, margin: Margin, fresh: int = 0) -> Fall | None:
    """At any point. The unknown ones among the last `fresh` runs may still become known."""
    for cautious, known in _readings(series, fresh, _known_share(series)):
        at = _turn(cautious, _AT_ANY_POINT, margin)
        if at and (found := _lasting(known[:at], cautious[at:], known[at:], margin)):
            return found
    return None


def fall_between(earlier: Series, recent: Series, margin: Margin, fresh: int = 0) -> Fall | None:
    """From one series to another. If the earlier one had itself fallen, from where it ended."""
    earlier = earlier[_turn(earlier, _AT_ANY_POINT, margin) :]
    for cautious, known in _readings(recent, fresh, _known_share(earlier)):
        if found := _lasting(earlier, cautious, known, margin):
            return found
    return None


def _readings(series: Series, fresh: int, usual: float) -> Iterator[tuple[Series, Series]]:
    """Failures are often known before successes, which must not look like a fall.

    So an end with fewer outcomes than usual is left off, or else what it lacks counts as good.
    Each reading comes with the same runs as they are known.
    """
    is_known = ~np.isnan(series)
    surplus = np.concatenate([[0], np.cumsum(is_known - _AS_USUAL * usual)])
    settled = len(series) - min(fresh, len(series))
    end = settled + int(np.argmax(surplus[settled:]))
    yield series[:end], series[:end]
    unknown = end + np.flatnonzero(~is_known[end:])
    if (late := round(usual * (len(series) - end) - is_known[end:].sum())) > 0:
        hopeful = series.copy()
        hopeful[unknown[np.linspace(0, len(unknown) - 1, late).round().astype(int)]] = 1
        yield hopeful, series


def _lasting(earlier: Series, cautious: Series, known: Series, margin: Margin) -> Fall | None:
    since = _turn(1 - cautious, _OF_A_RECOVERY, Margin())
    before, after = _rate(earlier), _rate(cautious[since:])
    if min(before.of, after.of) < _FEWEST or not margin.is_passed(before.share, after.share):
        return None
    if margin.clearly_below and after.interval(_CLEARLY)[1] > margin.clearly_below * before.share:
        return None
    evidence = _evidence(*np.array([[before.hits], [before.of], [after.hits], [after.of]]))
    return Fall(before, _rate(known[since:])) if evidence[0] >= _AT_A_KNOWN_POINT else None


def _turn(series: Series, threshold: float, margin: Margin) -> int:
    """The likeliest point of a clear fall, or 0."""
    places = np.flatnonzero(~np.isnan(series))
    sizes = np.arange(_FEWEST, len(places) - _FEWEST + 1)
    if not len(sizes):
        return 0
    totals = np.cumsum(series[places])
    hits, rest = totals[sizes - 1], len(places) - sizes
    evidence = _evidence(hits, sizes, totals[-1] - hits, rest)
    evidence *= margin.is_passed(hits / sizes, (totals[-1] - hits) / rest)
    best = int(np.argmax(evidence))
    return int(places[sizes[best]]) if evidence[best] >= threshold else 0


def _evidence(*counts: NDArray[np.number]) -> Series:
    def fit(hits: NDArray[np.number], of: NDArray[np.number]) -> Series:
        share = hits / of
        likelihood: Series = -of * (scipy.special.entr(share) + scipy.special.entr(1 - share))
        return likelihood

    hits, of, other_hits, other_of = counts
    return fit(hits, of) + fit(other_hits, other_of) - fit(hits + other_hits, of + other_of)


def _rate(series: Series) -> Rate:
    return Rate(int(np.nansum(series)), int(np.count_nonzero(~np.isnan(series))))


def _known_share(series: Series) -> float:
    """As it is once outcomes have had time to arrive, which the oldest runs show."""
    sizes = np.arange(1, len(series) + 1)
    shares = np.cumsum(~np.isnan(series)) / sizes
    at_least = shares - 2 * np.sqrt(shares * (1 - shares) / sizes)
    return float(np.max([*shares[-1:], np.max(at_least[_FEWEST:], initial=0)]))
