"""Where two graphs advise differently, how did like runs end that did the one, and the other?

Each such place is estimated as the ranking's effects are, but on held-out runs alone, and weighed
by the share of runs that come to it. The sum is the change in mean score for an agent that takes
the first suggestion. The share of runs whose place cannot be measured widens its interval.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cairn.analysis.adjustment import Adjusted, ScoredChoice, codes
from cairn.analysis.effects import MOST_VISITS
from cairn.analysis.fact_table import FactTable
from cairn.gate.replay_place import NEW, OLD, Move, Place, most_lost
from cairn.gate.statistics import ERROR_SHARE_OF_A_LOSS, LARGE_LOSS, Comparison, mean_interval
from cairn.gate.validation import Difference
from cairn.graph.model import END, START, Node
from cairn.guidance.effects import Counts
from cairn.guidance.ranking import RankedOption
from cairn.guidance.routes import Option
from cairn.guidance.run_state import RunState
from cairn.guidance.snapshot import Reliability
from cairn.models.embedder import Vector
from cairn.runs.model import Run

_FEWEST_TASKS = 3  # on each side
_WIDEST = 1.0  # an interval of a hundred points is no measurement
_MOST_DECISIONS = 4_000
_MOST_SHOWN = 3


class AdviceAtStep(NamedTuple):
    """What one graph suggested before a step, and the option that the step was."""

    run_state: RunState
    ranked: Sequence[RankedOption]
    taken: str | None

    @property
    def first(self) -> RankedOption | None:
        """A graph has nothing to say once it has lost the run, or where it merely breaks off."""
        if not self.ranked or self.run_state.confidence <= 0.5:
            return None
        return self.ranked[0] if self.ranked[0].option != Option(None) else None


class Found(NamedTuple):
    comparison: Comparison
    is_measurable: bool
    differing: int
    differences: tuple[Difference, ...]
    may_harm: bool


class _PlaceEffect(NamedTuple):
    """One place's share of the effect, and how each task pulls on it: as it did, and at most."""

    place: Place
    gain: float
    pulls: Vector  # by kind (seen, lowest, highest), then task
    counts: Counts


class EffectOfAdvice:
    def __init__(self, success_mark: float, base_records: Iterable[Reliability]) -> None:
        self._success_mark = success_mark
        self._rewarded = {record.edge for record in base_records if record.reward > 0}
        self._kept: set[Move] = set()  # taken by a run where the candidate advises it too
        self._places: dict[object, Place] = {}
        self._tasks: dict[str, int] = {}
        self._differing: set[str] = set()
        self._runs = self._decisions = 0
        self._goes_against_training = False

    def begin(self, run: Run, task: str) -> None:
        self._runs += 1
        self._tasks.setdefault(task, len(self._tasks))
        self._task, self._score = task, run.score or 0.0
        self._origin, self._has_parted = (run.model, run.version_id), False

    def note(self, base: AdviceAtStep, candidate: AdviceAtStep) -> None:
        old, new = base.first, candidate.first
        if self._has_parted:  # a follower of that graph would not have skipped its prerequisite
            old, new = (None if _goes_back(each) else each for each in (old, new))
        steps = [each and _binding(each.option.node) for each in (new, old)]
        took_new = new is not None and candidate.taken == new.option.key
        took_old = old is not None and base.taken == old.option.key
        if took_new:
            self._kept.add((base.run_state.position, base.taken))
        if steps[0] == steps[1] or (took_new and took_old):
            return
        run_state = candidate.run_state if new else base.run_state
        if (key := (run_state.position, *steps)) not in self._places:
            here = run_state.routes.graph.name_of(run_state.position) or START.label
            self._places[key] = Place((here, _name(new), _name(old)))
        place = self._places[key]
        self._differing.add(self._task)
        self._has_parted = True
        if new and old:
            self._goes_against_training |= any(
                (each.effect.better, each.effect.worse) == (old.option.key, new.option.key)
                for each in old.effects
            )
            if any(path and path[-1].key in self._rewarded for path in old.option.paths):
                place.worked_in_training.add((base.run_state.position, old.option.key))
        if place.has_both or not (took_new or took_old):
            place.runs.add(self._runs)
        if took_new or took_old:
            taken = NEW if took_new else OLD
        elif new and old:
            taken = ""  # a third step says nothing of either
        else:  # any other step counts for the graph that has no advice here
            taken = OLD if new else NEW
        is_early = run_state.choices[run_state.position] < MOST_VISITS
        if taken and is_early and self._decisions < _MOST_DECISIONS:
            self._decisions += 1
            about = (self._runs, self._task, self._origin, run_state.situation(), taken)
            place.decisions.append(
                ScoredChoice(*about, self._score, self._score >= self._success_mark)
            )

    def estimate(self, error_rate: float) -> Found:
        parts = [part for place in self._places.values() if (part := self._part(place))]
        measured = [id(part.place) for part in parts]
        unmeasured, known = (
            set().union(*(p.runs for p in self._places.values() if (id(p) in measured) is side))
            for side in (False, True)
        )
        unknown = len(unmeasured) / max(1, self._runs)
        gain, low, high = self._sum(parts, error_rate)
        interval = (low - unknown, high + unknown)
        comparison = Comparison.of(len(self._tasks), gain, interval, error_rate)
        weightiest = sorted(parts, key=lambda part: -abs(part.gain))[:_MOST_SHOWN]
        is_clear = interval[0] > 0 or interval[1] < 0
        says_something = len(known) > len(unmeasured) and interval[1] - interval[0] < _WIDEST
        return Found(
            comparison,
            is_measurable=is_clear or says_something,
            differing=len(self._differing),
            differences=tuple(
                Difference(place=here, candidate=new, base=old, counts=part.counts)
                for part in weightiest
                for here, new, old in [part.place.names]
            ),
            may_harm=self._goes_against_training or self._speaks_against(parts, error_rate),
        )

    def _speaks_against(self, parts: Sequence[_PlaceEffect], error_rate: float) -> bool:
        """Replacing advice takes more than giving it where there was none."""
        replacing = [part for part in parts if part.place.has_both]
        loss_rate = error_rate * ERROR_SHARE_OF_A_LOSS
        low = self._sum(replacing, loss_rate)[1] if replacing else 0
        unmeasured = [
            place
            for place in self._places.values()
            if place.has_both and all(part.place is not place for part in parts)
        ]
        return (
            low - most_lost(unmeasured, self._kept, loss_rate) / max(1, self._runs) <= -LARGE_LOSS
            or self._standard_errors(replacing) < -1
            or self._standard_errors(parts) < -2
        )

    def _standard_errors(self, parts: Sequence[_PlaceEffect]) -> float:
        if not parts:
            return 0
        seen = np.sum([part.pulls[0] for part in parts], axis=0)
        error = math.sqrt(seen @ seen) / len(seen)
        return sum(part.gain for part in parts) / max(error, 1e-9)

    def _sum(self, parts: Sequence[_PlaceEffect], error_rate: float) -> tuple[float, float, float]:
        gain = sum(part.gain for part in parts)
        pulls = sum((part.pulls for part in parts), np.zeros((3, len(self._tasks))))
        seen, lowest, highest = gain + pulls
        return gain, *mean_interval(
            seen, lowest.min(initial=-1), highest.max(initial=1), error_rate
        )

    def _part(self, place: Place) -> _PlaceEffect | None:
        decisions = place.decisions
        took = np.array([decision.taken == NEW for decision in decisions], bool)
        if min(took.sum(), (~took).sum()) < _FEWEST_TASKS:
            return None
        tasks = codes([decision.task for decision in decisions])
        adjusted = Adjusted(decisions, took, FactTable.of([d.situation for d in decisions], tasks))
        rows = adjusted.compared
        if adjusted.fewest_tasks(rows) < _FEWEST_TASKS:
            return None
        choice, outcome = adjusted.choice, adjusted.outcome
        gain, weight = adjusted.effect(rows)[0], float(choice @ choice)
        expected = adjusted.scores - outcome
        outcomes = (outcome, (choice < 0) - expected, (choice > 0) - expected)
        size, share = len(self._tasks), len(place.runs) / self._runs
        task_of = [self._tasks[decision.task] for decision in decisions]
        pulls = [np.bincount(task_of, choice * (y - gain * choice), size) for y in outcomes]
        scale = share * size / weight * math.sqrt(adjusted.inflation)
        return _PlaceEffect(
            place, share * gain, np.array(pulls, np.float64) * scale, adjusted.counts(rows, took)
        )


def _goes_back(first: RankedOption | None) -> bool:
    """Whether it is on offer only as a prerequisite that is not yet done."""
    return first is not None and first.option.node is not None and not first.option.path


def _binding(node: Node | None) -> object:
    """What a step is, whatever a graph calls it."""
    return (frozenset(node.tool_slugs), node.patterns, node.phrases) if node else END.id


def _name(first: RankedOption | None) -> str:
    return (first.option.node or END).name if first else ""
