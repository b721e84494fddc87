"""Ranks the steps that the graph offers, for one run."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

from cairn.graph.model import EdgeKey
from cairn.guidance.cues import Cues, done_cue, moment_cues, task_cues
from cairn.guidance.effects import Applied, Effect, lifts
from cairn.guidance.routes import Option
from cairn.guidance.run_state import RunState
from cairn.guidance.snapshot import Reliability, Snapshot
from cairn.models.embedder import Vector

Reasons = dict[str, float]
_REASON_OF_CUE = {
    "usual": "position",
    "position": "position",
    "path": "history",
    "stay": "history",
    "done": "history",
    "leads": "history",
    "task": "task",
    "result": "last result",
    "error": "last result",
}
_BELOW = 0.5  # how far a learned way round is put under a person's step


class RankedOption(NamedTuple):
    option: Option
    reasons: Reasons
    effects: Sequence[Applied] = ()  # those in which it is the better or the worse step


class Ranker:
    """A score is a sum of named terms, so that each rank can be explained."""

    def __init__(
        self,
        snapshot: Snapshot,
        records: dict[EdgeKey, Reliability],
        effects: Mapping[str, Sequence[Effect]],
        task: str,
        vector: Vector | None,
    ) -> None:
        self._snapshot = snapshot
        self._records = records
        self._effects = effects
        self._task_vector = vector
        self._reliabilities: dict[EdgeKey, float] = {}
        self._lasting: dict[str, Reasons] = defaultdict(lambda: defaultdict(float))
        self._add(task_cues(task), self._lasting)

    def fork(self) -> "Ranker":
        other = copy(self)
        other._lasting = defaultdict(lambda: defaultdict(float))
        other._lasting.update((key, reasons.copy()) for key, reasons in self._lasting.items())
        return other

    def note_done(self, node_id: str) -> None:
        """Called once for each node that the run completes."""
        self._add({done_cue(node_id): 1.0}, self._lasting)

    def rank(self, run_state: RunState) -> list[RankedOption]:
        """Best first: as is usual, then by clear effects, then by what people drew.

        A step whose prerequisites are unmet comes after all that are free.
        """
        options = run_state.offered()
        reasons: dict[str, Reasons] = {
            key: defaultdict(float, self._lasting.get(key, {})) for key in options
        }
        cues = moment_cues(
            run_state.position,
            run_state.previous,
            run_state.stay,
            run_state.last,
            run_state.unused_ids,
        )
        self._add(cues, reasons, only_present=True)
        for key, option in options.items():
            if option.path:
                reasons[key]["reliability"] = self._reliability(option.path[-1].key)
        if applied := self._applied(run_state, options):
            for key, lift in lifts(_scores(reasons), applied).items():
                reasons[key]["effect"] = lift
        if run_state.routes.has_two_owners:
            for key, drop in _drops(run_state, options, _scores(reasons)).items():
                reasons[key]["drawn path"] = drop
        order = sorted(
            options, key=lambda key: (bool(run_state.unmet(key)), -sum(reasons[key].values()))
        )
        return [
            RankedOption(
                options[key],
                dict(reasons[key]),
                [each for each in applied if key in (each.effect.better, each.effect.worse)],
            )
            for key in order
        ]

    def _applied(self, run_state: RunState, options: dict[str, Option]) -> list[Applied]:
        effects = self._effects.get(run_state.position, ())
        situation = run_state.situation() if effects else {}
        return [
            Applied(effect, counts)
            for effect in effects
            if effect.better in options
            and effect.worse in options
            and (counts := effect.counts_in(situation))
        ]

    def _add(self, cues: Cues, reasons: dict[str, Reasons], only_present: bool = False) -> None:
        for cue, value in cues.items():
            if weights := self._snapshot.weights.get(cue):
                reason = _REASON_OF_CUE[cue.partition(":")[0]]
                for key in weights.keys() & reasons.keys() if only_present else weights:
                    reasons[key][reason] += value * weights[key]

    def _reliability(self, edge: EdgeKey) -> float:
        """Likeness to the tasks that the edge served well, weighed with its success rate."""
        if edge not in self._reliabilities:
            term = 0.0
            if record := self._records.get(edge):
                usual = self._snapshot.usual_reward
                likeness, task = 0.0, self._task_vector
                if task is not None and len(task) == len(record.tasks):
                    likeness = max(0.0, float(record.direction @ task))
                term = math.log((1 + likeness) * record.success_rate(usual) / usual)
            self._reliabilities[edge] = term
        return self._reliabilities[edge]


def _scores(reasons: dict[str, Reasons]) -> dict[str, float]:
    return {key: sum(terms.values()) for key, terms in reasons.items()}


def _drops(
    run_state: RunState, options: dict[str, Option], scores: dict[str, float]
) -> dict[str, float]:
    """What puts each learned way round a person's step below that person's ways."""
    routes = run_state.routes
    ways_round = [
        key for key, option in options.items() if routes.skipped_by(option) - run_state.done
    ]
    others = {key: scores[key] for key in options if key not in ways_round}
    if not others:
        return {}
    learned = routes.graph.learned
    drawn = [s for k, s in others.items() if learned.isdisjoint(e.key for e in options[k].path)]
    floor = min(drawn) if drawn else max(others.values())
    return {key: floor - _BELOW - scores[key] for key in ways_round if scores[key] >= floor}
