"""What goes with failure: steps, errors, transitions, missing prerequisites and contexts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain

from cairn.runs.rates import Rate
from cairn.runs.stage_paths import StagePath, StageStep

_FEWEST_RUNS = 2
_USUALLY_FIRST = 0.6  # of successful runs, before an earlier step can be called a prerequisite


class HotspotKind(StrEnum):
    PREREQUISITE = "missing prerequisite"  # of a step, and what should have come before it
    STEP = "step"
    ERROR = "error"
    TRANSITION = "transition"
    CONTEXT = "context"  # a fact's name, and its value


_Mark = tuple[HotspotKind, tuple[str, ...]]


@dataclass(frozen=True)
class Hotspot:
    kind: HotspotKind
    subject: tuple[str, ...]
    stage_paths: Sequence[StagePath]  # the scored runs that show it
    failed: Rate
    otherwise: Rate  # among the runs that had the same chance to show it

    @property
    def interval(self) -> tuple[float, float]:
        """Of how much more often these runs fail."""
        return self.failed.above(self.otherwise)

    @property
    def is_clear(self) -> bool:
        return self.interval[0] > 0


def find_hotspots(stage_paths: Sequence[StagePath]) -> list[Hotspot]:
    """By the low end of the interval, so that two unlucky runs do not top the list."""
    scored = [stage_path for stage_path in stage_paths if stage_path.succeeded is not None]
    groups = dict(_groups(scored))
    everyone, failures = _failed(scored), {mark: _failed(group) for mark, group in groups.items()}
    found = list(_missing_prerequisites(scored))
    for (kind, subject), group in groups.items():
        peers = (
            failures.get((HotspotKind.STEP, subject[:1]))
            if kind is HotspotKind.TRANSITION
            else None
        )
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


def _failed(stage_paths: Sequence[StagePath]) -> Rate:
    return Rate(sum(not stage_path.succeeded for stage_path in stage_paths), len(stage_paths))


def _groups(scored: Sequence[StagePath]) -> Iterator[tuple[_Mark, list[StagePath]]]:
    by_stop: dict[StageStep, list[StagePath]] = defaultdict(list)
    by_move: dict[tuple[str, str], list[StagePath]] = defaultdict(list)
    by_context: dict[tuple[str, str], list[StagePath]] = defaultdict(list)
    for stage_path in scored:
        for stop in dict.fromkeys(stage_path.stops):
            by_stop[stop].append(stage_path)
        for move in stage_path.moves:
            by_move[move].append(stage_path)
        for name, value in (
            ("task type", stage_path.run.task_type),
            ("model", stage_path.run.model),
        ):
            if value:
                by_context[name, value].append(stage_path)
    for stop, group in by_stop.items():
        yield (HotspotKind.STEP if stop.ok else HotspotKind.ERROR, (stop.stage,)), group
    yield from (((HotspotKind.TRANSITION, move), group) for move, group in by_move.items())
    yield from (((HotspotKind.CONTEXT, fact), group) for fact, group in by_context.items())


def _missing_prerequisites(scored: Sequence[StagePath]) -> Iterator[Hotspot]:
    attempts: dict[str, dict[StagePath, frozenset[str]]] = defaultdict(dict)
    for stage_path in scored:
        for stage, done in stage_path.done_before.items():
            attempts[stage][stage_path] = done
    for stage, done_by in attempts.items():
        good = [done for stage_path, done in done_by.items() if stage_path.succeeded]
        everyone = _failed(list(done_by))
        for first, times in sorted(Counter(chain.from_iterable(good)).items()):
            if times >= max(_FEWEST_RUNS, _USUALLY_FIRST * len(good)):
                early = [stage_path for stage_path, done in done_by.items() if first not in done]
                failed = _failed(early)
                yield Hotspot(
                    HotspotKind.PREREQUISITE, (stage, first), early, failed, everyone - failed
                )
