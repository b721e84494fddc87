"""How runs change over time. Every function takes them oldest first."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from cairn.runs.courses import Course
from cairn.runs.model import Run
from cairn.runs.rates import Rate

_FEWEST_RECENT, _MOST_RECENT = 5, 100
_POINTS = 40
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Decline:
    earlier: Rate
    recent: Rate

    def __str__(self) -> str:
        return f"{self.recent} succeeded lately, down from {self.earlier}"


def oldest_first(courses: Iterable[Course]) -> list[Course]:
    """By their own times if all have one, and otherwise as they were stored."""
    stored = sorted(courses, key=lambda course: course.run.number or 0)
    if all(course.run.time for course in stored):
        stored.sort(key=lambda course: course.run.time or 0)
    return stored


def decline(courses: Sequence[Course]) -> Decline | None:
    """Whether the last third does clearly worse. Strict, since every edge is asked."""
    outcomes = [course.succeeded for course in courses if course.succeeded is not None]
    recent = min(_MOST_RECENT, max(_FEWEST_RECENT, len(outcomes) // 3))
    if len(outcomes) < 2 * recent:
        return None
    found = Decline(Rate.among(outcomes[:-recent]), Rate.among(outcomes[-recent:]))
    return found if found.earlier.above(found.recent, 0.99)[0] > 0 else None


def stale_moves(courses: Sequence[Course]) -> dict[tuple[str, str], Decline]:
    """Steepest first."""
    takers: dict[tuple[str, str], list[Course]] = defaultdict(list)
    for course in courses:
        for move in course.moves:
            takers[move].append(course)
    found = [(move, fall) for move, group in takers.items() if (fall := decline(group))]
    return dict(sorted(found, key=lambda pair: -pair[1].earlier.above(pair[1].recent)[0]))


def success_by(courses: Sequence[Course], key: Callable[[Run], Key]) -> dict[Key, Rate]:
    groups: dict[Key, list[bool]] = defaultdict(list)
    for course in courses:
        if course.succeeded is not None:
            groups[key(course.run)].append(course.succeeded)
    return {name: Rate.among(outcomes) for name, outcomes in groups.items()}


def success_over_time(courses: Sequence[Course], periods: int = 12) -> list[tuple[Run, Rate]]:
    """Equal stretches of scored runs, each with its last run."""
    scored = [course for course in courses if course.succeeded is not None]
    periods = max(1, min(periods, len(scored) // 10))
    cuts = [len(scored) * n // periods for n in range(periods + 1)]
    stretches = (scored[cuts[n] : cuts[n + 1]] for n in range(periods))
    return [(s[-1].run, Rate.among(course.succeeded for course in s)) for s in stretches if s]


def growth(courses: Sequence[Course]) -> list[tuple[int, int, int]]:
    """After so many runs, the distinct stages and the distinct moves seen."""
    stages: set[str] = set()
    moves: set[tuple[str, str]] = set()
    points = []
    for number, course in enumerate(courses, 1):
        stages.update(course.path)
        moves.update(course.moves)
        if number % (len(courses) // _POINTS + 1) == 0 or number == len(courses):
            points.append((number, len(stages), len(moves)))
    return points
