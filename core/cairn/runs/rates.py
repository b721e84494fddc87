"""Shares of runs, with their intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import scipy  # loads each of its parts on first use

ERROR_RATE = 0.05  # of calling one thing better than another, or worse, when it is not
CONFIDENCE = 1 - 2 * ERROR_RATE


@dataclass(frozen=True)
class Rate:
    hits: int
    of: int

    @classmethod
    def among(cls, outcomes: Iterable[bool | None]) -> "Rate":
        """Unknown outcomes count neither way."""
        known = [outcome for outcome in outcomes if outcome is not None]
        return cls(sum(known), len(known))

    @property
    def share(self) -> float:
        return self.hits / self.of if self.of else 0.0

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Wilson's."""
        return _wilson(self.hits, self.of, confidence) if self.of else (0.0, 1.0)

    def above(self, other: "Rate", confidence: float = 0.95) -> tuple[float, float]:
        """Newcombe's interval for this share less the other."""
        (low, high), (other_low, other_high) = self.interval(confidence), other.interval(confidence)
        gap = self.share - other.share
        return (
            gap - math.hypot(self.share - low, other_high - other.share),
            gap + math.hypot(high - self.share, other.share - other_low),
        )

    def __sub__(self, part: "Rate") -> "Rate":
        return Rate(self.hits - part.hits, self.of - part.of)

    def __str__(self) -> str:
        return f"{self.hits:,} of {self.of:,}" + (f" ({self.share:.0%})" if self.of else "")


@lru_cache(maxsize=4_096)
def _wilson(hits: int, of: int, confidence: float) -> tuple[float, float]:
    low, high = scipy.stats.binomtest(hits, of).proportion_ci(confidence, "wilson")
    return float(low), float(high)
