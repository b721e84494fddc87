"""Routes edges round nodes that were placed by hand, and keeps their labels off other edges.

This is for exported pictures. The canvas does the same as nodes are dragged, in `static/routes.js`.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from cairn.graph.geometry import (
    Box,
    Line,
    between,
    bounds,
    flattened,
    length_of,
    point_along,
    towards,
)
from cairn.graph.labels import Label
from cairn.graph.layout import Point, Route

_ARROW = 9
_LANES = (20, 36, 52, 90, 8)  # how far a detour keeps from nodes, in order of preference
_FURTHEST = 400  # that a detour strays from the box round its ends
_SHARES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)
_MOST_TURNS = 120  # that one search tries
_MOST_TESTS = 6_000_000  # of a line against a box; after that, edges run direct


@dataclass(frozen=True)
class Link:
    source: str
    target: str
    label: Label | None
    route: Route | None  # Graphviz's, which is kept if it still fits


@dataclass
class _Course:
    route: Route
    label: Box | None = None

    def __post_init__(self) -> None:
        self.line = [*flattened(self.route.points), self.route.tip]
        self.bounds = bounds(self.line)


def route_all(nodes: Mapping[str, Box], links: Sequence[Link]) -> list[Route]:
    """One for each link, with a place for its label if it has one."""
    router = _Router(nodes)
    courses = {n: course for n, link in enumerate(links) if (course := router.keep(link))}
    bends = _bends(links)

    def inner_first(n: int) -> tuple[bool, float]:
        link = links[n]
        return bool(link.label), math.dist(nodes[link.source].centre, nodes[link.target].centre)

    for n in sorted((n for n in range(len(links)) if n not in courses), key=inner_first):
        courses[n] = router.draw(links[n], bends[n])
    return [router.labelled(courses[n], link.label) for n, link in enumerate(links)]


class _Router:
    def __init__(self, nodes: Mapping[str, Box]) -> None:
        self._nodes = nodes
        self._courses: list[_Course] = []
        self._drawn: list[_Course] = []  # those that are not Graphviz's
        self._tests_left = _MOST_TESTS

    def keep(self, link: Link) -> _Course | None:
        """A node can have changed its size, or been put down on the edge."""
        if not (route := link.route):
            return None
        ends = ((self._nodes[link.source], route.points[0]), (self._nodes[link.target], route.tip))
        touches = all(box.grown(6).holds(at) and not box.grown(-6).holds(at) for box, at in ends)
        if not touches or not self._is_clear(course := _Course(route), link, -3):
            return None
        if link.label and route.label_at:
            course.label = Box(*route.label_at, link.label.width, link.label.height)
        self._courses.append(course)
        return course

    def draw(self, link: Link, bend: float) -> _Course:
        course = _Course(_direct(self._nodes[link.source], self._nodes[link.target], bend))
        if link.source != link.target and not self._is_clear(course, link, 5):
            course = self._detour(link) or course
        self._courses.append(course)
        self._drawn.append(course)
        return course

    def labelled(self, course: _Course, label: Label | None) -> Route:
        if label is None:
            return course.route
        box = course.label
        if not box or self._nodes_at(box.grown(-2)) or self._lines_at(box, self._drawn, course):
            _, box = self._free_spot(course, label)
        course.label = box
        return course.route.model_copy(update={"label_at": box.centre})

    def _afford(self, tests: int) -> bool:
        self._tests_left -= tests
        return self._tests_left > 0

    def _nodes_at(self, box: Box) -> list[Box]:
        nodes = self._nodes if self._afford(len(self._nodes)) else {}
        return [node for node in nodes.values() if node.overlaps(box)]

    def _lines_at(self, box: Box, courses: Sequence[_Course], own: _Course) -> int:
        if not self._afford(len(courses)):
            return 0
        near = [each for each in courses if each is not own and each.bounds.overlaps(box)]
        self._afford(20 * len(near))
        return sum(box.is_crossed_by(each.line) for each in near)

    def _labels(self, own: _Course) -> list[Box]:
        courses = self._courses if self._afford(len(self._courses)) else []
        return [each.label for each in courses if each.label and each is not own]

    def _in_the_way(self, nodes: Iterable[Box], link: Link) -> list[Box]:
        """There is no way round a node that lies on one of the edge's own."""
        ends = self._nodes[link.source], self._nodes[link.target]
        return [box for box in nodes if not any(map(box.overlaps, ends))]

    def _is_clear(self, course: _Course, link: Link, margin: float) -> bool:
        near = self._in_the_way(self._nodes_at(course.bounds.grown(margin)), link)
        return not any(box.grown(margin).is_crossed_by(course.line) for box in near)

    def _detour(self, link: Link) -> _Course | None:
        """The best in the nearest lanes, as far out as the first that is not crowded."""
        source, target = self._nodes[link.source], self._nodes[link.target]
        region = bounds([*source.corners, *target.corners]).grown(_FURTHEST)
        others = self._in_the_way(self._nodes_at(region), link)
        best, least, is_crowded = None, math.inf, True
        for lane in _LANES:
            boxes = list(_obstacles(others, (source.centre, target.centre), lane))
            for side in (1, -1):
                if not (turns := self._search(source.centre, target.centre, boxes, side)):
                    break
                course = _Course(_rounded(turns, source, target, lane))
                if not self._is_clear(course, link, 0):
                    continue
                if self._tests_left < 0.75 * _MOST_TESTS:  # there is no time left to be choosy
                    return course
                crowding = self._crowding(course)
                if link.label:
                    hidden, course.label = self._free_spot(course, link.label)
                    crowding += 2 * hidden
                cost = crowding + length_of(turns) / (math.dist(turns[0], turns[-1]) or 1)
                if cost < least:
                    best, least, is_crowded = course, cost, crowding > 0
            if not is_crowded:
                break
        return best

    def _crowding(self, course: _Course) -> int:
        """How much of it runs along other edges, or through their labels. One crossing is free."""
        probes = (Box(*point_along(course.line, share), 14, 14) for share in _SHARES)
        shared = sum(bool(self._lines_at(probe, self._courses, course)) for probe in probes)
        labels = [box for box in self._labels(course) if box.overlaps(course.bounds)]
        return max(0, shared - 1) + 2 * sum(box.is_crossed_by(course.line) for box in labels)

    def _blocker(self, a: Point, b: Point, boxes: Sequence[Box]) -> Box | None:
        self._afford(len(boxes))
        near = filter(bounds((a, b)).overlaps, boxes)
        hits = [(shares, box) for box in near if (shares := box.crossing(a, b))]
        return min(hits)[1] if hits else None

    def _search(self, start: Point, goal: Point, boxes: Sequence[Box], side: int) -> Line | None:
        """A* from corner to corner, looking only at the boxes in the way. It leans to one side."""
        dx, dy = goal[0] - start[0], goal[1] - start[1]
        waiting: list[tuple[float, float, list[Point]]] = [(0, 0, [start])]
        done: set[Point] = set()
        while waiting and len(done) < _MOST_TURNS and self._tests_left > 0:
            _, length, turns = heapq.heappop(waiting)
            if (here := turns[-1]) == goal:
                return self._taut(turns, boxes)
            if here in done:
                continue
            done.add(here)
            targets, met = [goal], set()
            for x, y in targets:
                if not (box := self._blocker(here, (x, y), boxes)):
                    is_other_side = side * ((x - start[0]) * dy - (y - start[1]) * dx) < 0
                    longer = length + math.dist(here, (x, y)) + 120 * is_other_side
                    guess = longer + 1.3 * math.dist((x, y), goal)
                    heapq.heappush(waiting, (guess, longer, [*turns, (x, y)]))
                elif box not in met:
                    met.add(box)
                    targets += [at for at in box.grown(5).corners if at not in done]
        return None

    def _taut(self, turns: Line, boxes: Sequence[Box]) -> Line:
        kept, n = [turns[0]], 0
        while n + 1 < len(turns):
            later = range(len(turns) - 1, n, -1)
            n = next((k for k in later if not self._blocker(turns[n], turns[k], boxes)), n + 1)
            kept.append(turns[n])
        return kept

    def _free_spot(self, course: _Course, label: Label) -> tuple[int, Box]:
        """On the line or beside it, as near to its middle as is free. With what it would hide."""
        labels, spots = self._labels(course), []
        for box in _spots(course.line, label):
            room = box.grown(2.5)
            cost = 4 * len(self._nodes_at(room)) + 2 * sum(map(room.overlaps, labels))
            spots.append((cost + self._lines_at(room, self._courses, course), box))
            if not spots[-1][0]:
                break
        return min(spots, key=lambda spot: spot[0])


def _obstacles(nodes: Sequence[Box], ends: Line, lane: float) -> Iterator[Box]:
    for node in nodes:
        if not any(map(node.grown(2).holds, ends)):
            yield node.grown(2 if any(map(node.grown(lane).holds, ends)) else lane - 5)


def _spots(line: Line, label: Label) -> Iterator[Box]:
    for share in _SHARES:
        a, b = point_along(line, share), point_along(line, share + 0.01)
        across, down = towards((0, 0), (a[1] - b[1], b[0] - a[0]), 1)
        aside = (abs(across) * label.width + abs(down) * label.height) / 2 + 4
        for side in (0, aside, -aside):
            yield Box(a[0] + across * side, a[1] + down * side, label.width, label.height)


def _bends(links: Sequence[Link]) -> dict[int, float]:
    """How far each curves, so that edges between the same two nodes stay apart."""
    pairs = defaultdict(list)
    for n, link in enumerate(links):
        pairs[frozenset((link.source, link.target))].append(n)
    return {
        n: (place - (len(ends) - 1) * (len(pair) - 1) / 2)
        * (56 if links[n].source <= links[n].target else -56)
        for ends, pair in pairs.items()
        for place, n in enumerate(pair)
    }


def _direct(source: Box, target: Box, bend: float) -> Route:
    ends = source.centre, target.centre
    if source.centre == target.centre:
        x, y, reach = source.x + source.w / 2, source.y, 44 + abs(bend)
        loop = ((x, y - 8), (x + reach, y - 26), (x + reach, y + 26), (x + _ARROW, y + 10))
        return Route(points=loop, tip=(x, y + 7), ends=ends)
    x, y = between(*ends, 0.5)
    control = towards((x, y), (x + source.y - target.y, y + target.x - source.x), bend)
    start, tip = (_leaving([box.centre, control], box)[0] for box in (source, target))
    end = towards(tip, control, _ARROW)
    points = (start, between(start, control, 2 / 3), between(end, control, 2 / 3), end)
    return Route(points=points, tip=tip, ends=ends)


def _rounded(turns: Line, source: Box, target: Box, lane: float) -> Route:
    *line, tip = _leaving(_leaving(turns, source)[::-1], target)[::-1]
    line.append(towards(tip, line[-1], _ARROW))
    points = [line[0]]

    def straight_to(point: Point) -> None:
        points.extend([between(points[-1], point, share) for share in (1 / 3, 2 / 3, 1)])

    for last, turn, onward in zip(line, line[1:], line[2:], strict=False):
        before, after = (
            towards(turn, end, min(1.4 * lane, math.dist(turn, end) / 2)) for end in (last, onward)
        )
        straight_to(before)
        points += [between(before, turn, 2 / 3), between(after, turn, 2 / 3), after]
    straight_to(line[-1])
    return Route(points=tuple(points), tip=tip, ends=(source.centre, target.centre))


def _leaving(line: Line, box: Box) -> list[Point]:
    """The line from where it last leaves the box."""
    for n, (a, b) in reversed(list(enumerate(pairwise(line)))):
        if shares := box.crossing(a, b):
            return [between(a, b, shares[1]), *line[n + 1 :]]
    return list(line)
