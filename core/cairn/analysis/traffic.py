"""Counts the moves that runs make between the nodes of a graph."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from cairn.analysis.paths import Move, RunPath, alike
from cairn.runs.model import Run


@dataclass
class Traffic:
    """Moves that went through. A failed call is not a move."""

    steps: Counter[Move] = field(default_factory=Counter)
    exits: Counter[str] = field(default_factory=Counter)
    runs: dict[Move, list[Run]] = field(default_factory=lambda: defaultdict(list))
    direct: dict[Move, list[Run]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def of(cls, paths: Iterable[RunPath]) -> "Traffic":
        traffic = cls()
        for all_visits, runs in alike(paths):
            visits = [visit for visit in all_visits if visit.ok]
            for visit in visits:
                traffic.steps[visit.move] += len(runs)
                traffic.exits[visit.source] += len(runs)
            for move in dict.fromkeys(visit.move for visit in visits):
                traffic.runs[move] += runs
            for move in dict.fromkeys(visit.move for visit in visits if visit.is_direct):
                traffic.direct[move] += runs
        return traffic

    def share(self, move: Move) -> float:
        """Of all moves that leave the same node."""
        return self.steps[move] / max(1, self.exits[move[0]])

    def support(self, move: Move) -> int:
        """The runs that made it directly. Others only seem to, as the graph lacks a step."""
        return len(self.direct.get(move, ()))
