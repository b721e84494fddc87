"""Finds the path through a graph that explains a run with the fewest departures.

Advice must place each step as it comes. Here the whole run is known, so where several steps share
a tool, a run that fits any path is never said to depart.
"""

from collections import deque
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from cairn.guidance.routes import FINISH, Routes

_SKIP, _EXTRA, _AGAIN, _STOP = 10, 15, 1, 25  # what each departure costs
_MOST_SKIPPED = 12  # in a row
_MOST_SEARCHED = 150  # steps beyond those on offer, from one position
_BEAM = 30  # positions kept, beside those that are tied for best


class Move(NamedTuple):
    """What one step of a run was, or its finish."""

    source: str
    target: str | None  # None if the graph has no place for it here
    skipped: tuple[str, ...] = ()


class _Way(NamedTuple):
    cost: int
    move: Move | None = None
    before: "_Way | None" = None

    def moves(self) -> Iterator[Move]:
        """The last first."""
        way: _Way | None = self
        while way and way.move:
            yield way.move
            way = way.before


class _Place(NamedTuple):
    node: str
    entered: frozenset[str]  # the groups that it may go back to


class Aligner:
    def __init__(self, routes: Routes, unseen: Container[str]) -> None:
        """Runs cannot show the `unseen` steps, so passing them costs nothing."""
        self._routes, self._unseen, self._callers = routes, unseen, routes.callers
        self._skips: dict[_Place, dict[str, tuple[str, ...]]] = {}

    def align(self, steps: Sequence[Sequence[str]]) -> list[Move]:
        """Each step is given as the nodes that it could be. The last move is the finish."""
        ways = {_Place(self._routes.origin, frozenset()): _Way(0)}
        for before, nodes in pairwise([(), *steps]):
            # One stray call, made five times over, is one departure.
            extra = _EXTRA if nodes != before else _AGAIN
            later = {
                at: _Way(way.cost + extra, Move(at.node, None), way) for at, way in ways.items()
            }
            for at, way in ways.items():
                for node in nodes:
                    # Doing a step twice in a row, as for two orders, is no departure.
                    skipped = () if node == at.node else self._skips_from(at).get(node)
                    if skipped is None:
                        continue
                    to = _Place(node, at.entered | self._callers.entered([node, *skipped]))
                    cost = way.cost + _SKIP * len(skipped)
                    if to not in later or cost < later[to].cost:
                        later[to] = _Way(cost, Move(at.node, node, skipped), way)
            best = sorted(later.items(), key=lambda each: each[1].cost)
            least = best[0][1].cost
            ways = {at: way for n, (at, way) in enumerate(best) if n < _BEAM or way.cost == least}
        ended = (
            _Way(way.cost, Move(at.node, FINISH), way)
            if self._skips_from(at).get(FINISH) == ()
            else _Way(way.cost + _STOP, Move(at.node, None), way)
            for at, way in ways.items()
        )
        return [*min(ended, key=lambda way: way.cost).moves()][::-1]

    def due_after(self, node: str) -> list[str]:
        reach = self._skips_from(_Place(node, self._callers.groups))
        return [key for key, skipped in reach.items() if not skipped and key not in self._unseen]

    def _skips_from(self, place: _Place) -> dict[str, tuple[str, ...]]:
        """For each step within reach, the fewest steps that a run leaves out to get there."""
        if place in self._skips:
            return self._skips[place]
        found = self._skips[place] = {}
        waiting = deque((key, tuple[str, ...]()) for key in self._onward(*place))
        most = len(waiting) + _MOST_SEARCHED
        while waiting and not (len(found) >= most and waiting[0][1]):
            key, skipped = waiting.popleft()
            if key in found:
                continue
            found[key] = skipped
            entered = place.entered | self._callers.entered([key, *skipped])
            onward = self._onward(key, entered) if key != FINISH else []
            if key in self._unseen:
                waiting.extendleft((each, skipped) for each in reversed(onward))
            elif len(skipped) < _MOST_SKIPPED:
                waiting.extend((each, (*skipped, key)) for each in onward)
        return found

    def _onward(self, node: str, entered: frozenset[str]) -> list[str]:
        options = self._routes.options(node).items()
        if not self._callers.groups:
            return [key for key, _ in options]
        return [k for k, o in options if any(self._callers.allow(p, entered) for p in o.paths)]
