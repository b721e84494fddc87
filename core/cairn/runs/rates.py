"""Shares of runs, with their intervals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

Z_95, Z_99 = 1.96, 2.576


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

    def interval(self, z: float = Z_95) -> tuple[float, float]:
        """Wilson's."""
        if not self.of:
            return 0.0, 1.0
        centre = (self.hits + z * z / 2) / (self.of + z * z)
        half = z * math.sqrt(self.hits * (1 - self.share) + z * z / 4) / (self.of + z * z)
        return max(0.0, centre - half), min(1.0, centre + half)

    def above(self, other: "Rate", z: float = Z_95) -> tuple[float, float]:
        """Newcombe's interval for this share less the other."""
        (low, high), (other_low, other_high) = self.interval(z), other.interval(z)
        gap = self.share - other.share
        return (
            gap - math.hypot(self.share - low, other_high - other.share),
            gap + math.hypot(high - self.share, other.share - other_low),
        )

    def __sub__(self, part: "Rate") -> "Rate":
        return Rate(self.hits - part.hits, self.of - part.of)

    def __str__(self) -> str:
        return f"{self.hits:,} of {self.of:,}" + (f" ({self.share:.0%})" if self.of else "")
