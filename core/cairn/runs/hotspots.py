"""What goes with failure: steps, errors, transitions, missing prerequisites and contexts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain

from cairn.runs.courses import Course, Stop
from cairn.runs.rates import Rate

_FEWEST_RUNS = 2
_USUALLY_FIRST = 0.6  # of successful runs, before an earlier step can be called a prerequisite


class Kind(StrEnum):
    PREREQUISITE = "missing prerequisite"  # of a step, and what should have come before it
    STEP = "step"
    ERROR = "error"
    TRANSITION = "transition"
    CONTEXT = "context"  # a fact's name, and its value


_Mark = tuple[Kind, tuple[str, ...]]


@dataclass(frozen=True)
class Hotspot:
    kind: Kind
    subject: tuple[str, ...]
    courses: Sequence[Course]  # the scored runs that show it
    failed: Rate
    otherwise: Rate  # among the runs that had the same chance to show it

    @property
    def interval(self) -> tuple[float, float]:
        """Of how much more often these runs fail."""
        return self.failed.above(self.otherwise)

    @property
    def is_clear(self) -> bool:
        return self.interval[0] > 0


def find_hotspots(courses: Sequence[Course]) -> list[Hotspot]:
    """By the low end of the interval, so that two unlucky runs do not top the list."""
    scored = [course for course in courses if course.succeeded is not None]
    groups = dict(_groups(scored))
    everyone, failures = _failed(scored), {mark: _failed(group) for mark, group in groups.items()}
    found = list(_missing_prerequisites(scored))
    for (kind, subject), group in groups.items():
        peers = failures.get((Kind.STEP, subject[:1])) if kind is Kind.TRANSITION else None
        failed, pool = failures[kind, subject], peers or everyone
        found.append(Hotspot(kind, subject, group, failed, pool - failed))
    telling = [
        spot
        for spot in found
        if spot.failed.hits >= _FEWEST_RUNS
        and spot.otherwise.of
        and spot.failed.share > spot.otherwise.share
    ]
    return sorted(telling, key=lambda spot: -spot.interval[0])


def _failed(courses: Sequence[Course]) -> Rate:
    return Rate(sum(not course.succeeded for course in courses), len(courses))


def _groups(scored: Sequence[Course]) -> Iterator[tuple[_Mark, list[Course]]]:
    by_stop: dict[Stop, list[Course]] = defaultdict(list)
    by_move: dict[tuple[str, str], list[Course]] = defaultdict(list)
    by_context: dict[tuple[str, str], list[Course]] = defaultdict(list)
    for course in scored:
        for stop in dict.fromkeys(course.stops):
            by_stop[stop].append(course)
        for move in course.moves:
            by_move[move].append(course)
        for name, value in (("task type", course.run.task_type), ("model", course.run.model)):
            if value:
                by_context[name, value].append(course)
    for stop, group in by_stop.items():
        yield (Kind.STEP if stop.ok else Kind.ERROR, (stop.stage,)), group
    yield from (((Kind.TRANSITION, move), group) for move, group in by_move.items())
    yield from (((Kind.CONTEXT, fact), group) for fact, group in by_context.items())


def _missing_prerequisites(scored: Sequence[Course]) -> Iterator[Hotspot]:
    attempts: dict[str, dict[Course, frozenset[str]]] = defaultdict(dict)
    for course in scored:
        for stage, done in course.done_before.items():
            attempts[stage][course] = done
    for stage, done_by in attempts.items():
        good = [done for course, done in done_by.items() if course.succeeded]
        everyone = _failed(list(done_by))
        for first, times in sorted(Counter(chain.from_iterable(good)).items()):
            if times >= max(_FEWEST_RUNS, _USUALLY_FIRST * len(good)):
                early = [course for course, done in done_by.items() if first not in done]
                failed = _failed(early)
                yield Hotspot(Kind.PREREQUISITE, (stage, first), early, failed, everyone - failed)
