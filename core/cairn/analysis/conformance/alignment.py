"""Finds the path through a graph that explains a run with the fewest departures.

Advice must place each step as it comes. Here the whole run is known, so where several steps share
a tool, a run that fits any path is never said to depart.
"""

from collections import deque
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from cairn.guidance.routes import FINISH, Routes

_SKIP, _EXTRA, _STOP = 2, 5, 5  # what each costs; a call is strong evidence of a step
_MOST_SKIPPED = 12  # in a row
_MOST_SEARCHED = 2_000  # nodes, from one position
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


class Aligner:
    def __init__(self, routes: Routes, unseen: Container[str]) -> None:
        """Runs cannot show the `unseen` steps, so passing them costs nothing."""
        self._routes, self._unseen = routes, unseen
        self._skips: dict[str, dict[str, tuple[str, ...]]] = {}

    def align(self, steps: Sequence[Sequence[str]]) -> list[Move]:
        """Each step is given as the nodes that it could be. The last move is the finish."""
        ways = {self._routes.origin: _Way(0)}
        for nodes in steps:
            later = {at: _Way(way.cost + _EXTRA, Move(at, None), way) for at, way in ways.items()}
            for at, way in ways.items():
                for node in nodes:
                    # Doing a step twice over, as for two orders, is no departure.
                    skipped = () if node == at else self.skips_from(at).get(node)
                    if skipped is not None:
                        cost = way.cost + _SKIP * len(skipped)
                        if node not in later or cost < later[node].cost:
                            later[node] = _Way(cost, Move(at, node, skipped), way)
            best = sorted(later.items(), key=lambda each: each[1].cost)
            least = best[0][1].cost
            ways = {at: way for n, (at, way) in enumerate(best) if n < _BEAM or way.cost == least}
        ended = (
            _Way(way.cost, Move(at, FINISH), way)
            if self.skips_from(at).get(FINISH) == ()
            else _Way(way.cost + _STOP, Move(at, None), way)
            for at, way in ways.items()
        )
        return [*min(ended, key=lambda way: way.cost).moves()][::-1]

    def skips_from(self, position: str) -> dict[str, tuple[str, ...]]:
        """For each step within reach, the fewest steps that a run leaves out to get there."""
        if position not in self._skips:
            found: dict[str, tuple[str, ...]] = {}
            waiting = deque((key, tuple[str, ...]()) for key in self._routes.options(position))
            while waiting and len(found) < _MOST_SEARCHED + len(self._routes.options(position)):
                key, skipped = waiting.popleft()
                if key in found:
                    continue
                found[key] = skipped
                onward = self._routes.options(key) if key != FINISH else {}
                if key in self._unseen:
                    waiting.extendleft((each, skipped) for each in reversed(onward))
                elif len(skipped) < _MOST_SKIPPED:
                    waiting.extend((each, (*skipped, key)) for each in onward)
            self._skips[position] = found
        return self._skips[position]
