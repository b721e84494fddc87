"""Replaces a tangle of edges with one decision node, so that a learned graph can be read."""

from collections.abc import Collection
from dataclasses import dataclass

from cairn.analysis.paths import Move
from cairn.analysis.traffic import Traffic

_COST_OF_AN_UNSEEN_MOVE = 0.2  # in edges: a junction also offers moves that no run made
_LEAST_SAVING = 2.0


@dataclass(frozen=True)
class Junction:
    """Each of the sources can go on to each of the targets."""

    sources: tuple[str, ...]
    targets: tuple[str, ...]

    @property
    def moves(self) -> set[Move]:
        return {(source, target) for source in self.sources for target in self.targets}


def find_junctions(moves: Collection[Move], traffic: Traffic, origin: str) -> list[Junction]:
    """Greedily, for as long as one saves edges."""
    left = {move for move in moves if move[0] != origin}
    junctions = []
    while left:
        worth = dict.fromkeys(traffic.steps, 0.0) | dict.fromkeys(left, 1.0)
        sources, targets = (sorted({move[end] for move in left}) for end in (0, 1))
        seeds = [[s for s in sources if (s, target) in left] for target in targets]
        grown = [_grow(seed, sources, targets, worth) for seed in seeds if len(seed) > 1]
        best = max(grown, key=lambda junction: _saving(junction, worth), default=None)
        if best is None or _saving(best, worth) < _LEAST_SAVING:
            break
        junctions.append(best)
        left -= best.moves
    return junctions


def _grow(
    seed: list[str], sources: list[str], targets: list[str], worth: dict[Move, float]
) -> Junction:
    """Alternately keeps the targets and the sources that pay for their own edge."""
    kept_sources, kept_targets = seed, []
    for _ in range(3):
        kept_targets = [t for t in targets if _total([(s, t) for s in kept_sources], worth) > 1]
        kept_sources = [s for s in sources if _total([(s, t) for t in kept_targets], worth) > 1]
    return Junction(tuple(kept_sources), tuple(kept_targets))


def _saving(junction: Junction, worth: dict[Move, float]) -> float:
    return _total(sorted(junction.moves), worth) - len(junction.sources) - len(junction.targets)


def _total(moves: list[Move], worth: dict[Move, float]) -> float:
    return sum(worth.get(move, -_COST_OF_AN_UNSEEN_MOVE) for move in moves)
