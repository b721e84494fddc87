"""Boxes, lines of points, and cubic splines."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from cairn.graph.layout import Point

Line = Sequence[Point]


class Box(NamedTuple):
    """About its centre."""

    x: float
    y: float
    w: float = 0
    h: float = 0

    @property
    def centre(self) -> Point:
        return self.x, self.y

    @property
    def corners(self) -> list[Point]:
        return [
            (self.x + a * self.w / 2, self.y + b * self.h / 2) for a in (1, -1) for b in (-1, 1)
        ]

    def grown(self, margin: float) -> "Box":
        return Box(self.x, self.y, self.w + 2 * margin, self.h + 2 * margin)

    def holds(self, point: Point) -> bool:
        return self.overlaps(Box(*point))

    def overlaps(self, other: "Box") -> bool:
        across, down = abs(self.x - other.x), abs(self.y - other.y)
        return 2 * across <= self.w + other.w and 2 * down <= self.h + other.h

    def crossing(self, a: Point, b: Point) -> tuple[float, float] | None:
        """The shares of the way from `a` to `b` at which it enters and leaves."""
        enter, leave = 0.0, 1.0
        for centre, size, start, end in (
            (self.x, self.w, a[0], b[0]),
            (self.y, self.h, a[1], b[1]),
        ):
            step = end - start or 1e-9
            one, other = (centre - start - size / 2) / step, (centre - start + size / 2) / step
            enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
            if enter >= leave:
                return None
        return enter, leave

    def is_crossed_by(self, line: Line) -> bool:
        return any(self.crossing(a, b) for a, b in pairwise(line))


def bounds(points: Iterable[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    left, right, top, bottom = min(xs), max(xs), min(ys), max(ys)
    return Box((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)


def between(a: Point, b: Point, share: float) -> Point:
    return a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share


def towards(a: Point, b: Point, distance: float) -> Point:
    return between(a, b, distance / (math.dist(a, b) or 1))


def length_of(line: Line) -> float:
    return sum(math.dist(a, b) for a, b in pairwise(line))


def point_along(line: Line, share: float) -> Point:
    left = share * length_of(line)
    for a, b in pairwise(line):
        if left < (length := math.dist(a, b)):
            return between(a, b, left / length)
        left -= length
    return line[-1]


def flattened(spline: Line) -> list[Point]:
    """A spline is a start, then three points a segment."""
    line = [spline[0]]
    for first in range(0, len(spline) - 3, 3):
        for step in range(1, 7):
            hull = spline[first : first + 4]
            while len(hull) > 1:
                hull = [between(a, b, step / 6) for a, b in pairwise(hull)]
            line.append(hull[0])
    return line
