"""How runs change over time. Every function takes them oldest first."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from cairn.runs.model import Run
from cairn.runs.rates import Rate
from cairn.runs.stage_paths import StagePath

_FEWEST_RECENT, _MOST_RECENT = 5, 100
_POINTS = 40
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Decline:
    earlier: Rate
    recent: Rate

    def __str__(self) -> str:
        return f"{self.recent} succeeded lately, down from {self.earlier}"


def oldest_first(stage_paths: Iterable[StagePath]) -> list[StagePath]:
    """By their own times if all have one, and otherwise as they were stored."""
    stored = sorted(stage_paths, key=lambda stage_path: stage_path.run.number or 0)
    if all(stage_path.run.time for stage_path in stored):
        stored.sort(key=lambda stage_path: stage_path.run.time or 0)
    return stored


def decline(stage_paths: Sequence[StagePath]) -> Decline | None:
    """Whether the last third does clearly worse. Strict, since every edge is asked."""
    outcomes = [
        stage_path.succeeded for stage_path in stage_paths if stage_path.succeeded is not None
    ]
    recent = min(_MOST_RECENT, max(_FEWEST_RECENT, len(outcomes) // 3))
    if len(outcomes) < 2 * recent:
        return None
    found = Decline(Rate.among(outcomes[:-recent]), Rate.among(outcomes[-recent:]))
    return found if found.earlier.above(found.recent, 0.99)[0] > 0 else None


def stale_moves(stage_paths: Sequence[StagePath]) -> dict[tuple[str, str], Decline]:
    """Steepest first."""
    takers: dict[tuple[str, str], list[StagePath]] = defaultdict(list)
    for stage_path in stage_paths:
        for move in stage_path.moves:
            takers[move].append(stage_path)
    found = [(move, fall) for move, group in takers.items() if (fall := decline(group))]
    return dict(sorted(found, key=lambda pair: -pair[1].earlier.above(pair[1].recent)[0]))


def success_by(stage_paths: Sequence[StagePath], key: Callable[[Run], Key]) -> dict[Key, Rate]:
    groups: dict[Key, list[bool]] = defaultdict(list)
    for stage_path in stage_paths:
        if stage_path.succeeded is not None:
            groups[key(stage_path.run)].append(stage_path.succeeded)
    return {name: Rate.among(outcomes) for name, outcomes in groups.items()}


def success_over_time(
    stage_paths: Sequence[StagePath], periods: int = 12
) -> list[tuple[Run, Rate]]:
    """Equal stretches of scored runs, each with its last run."""
    scored = [stage_path for stage_path in stage_paths if stage_path.succeeded is not None]
    periods = max(1, min(periods, len(scored) // 10))
    cuts = [len(scored) * n // periods for n in range(periods + 1)]
    stretches = (scored[cuts[n] : cuts[n + 1]] for n in range(periods))
    return [
        (s[-1].run, Rate.among(stage_path.succeeded for stage_path in s)) for s in stretches if s
    ]


def growth(stage_paths: Sequence[StagePath]) -> list[tuple[int, int, int]]:
    """After so many runs, the distinct stages and the distinct moves seen."""
    stages: set[str] = set()
    moves: set[tuple[str, str]] = set()
    points = []
    for number, stage_path in enumerate(stage_paths, 1):
        stages.update(stage_path.path)
        moves.update(stage_path.moves)
        if number % (len(stage_paths) // _POINTS + 1) == 0 or number == len(stage_paths):
            points.append((number, len(stages), len(moves)))
    return points
