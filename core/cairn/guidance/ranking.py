"""Ranks the steps that the graph offers, for one run."""

import math
from collections import defaultdict
from copy import copy

import numpy as np

from cairn.graph.model import EdgeKey
from cairn.guidance.cues import Cues, done_cue, moment_cues, task_cues
from cairn.guidance.routes import Option
from cairn.guidance.snapshot import Reliability, Snapshot
from cairn.guidance.trail import Trail
from cairn.models.embedder import Vector, unit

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


class Ranker:
    """A score is a sum of named terms, so that each rank can be explained."""

    def __init__(
        self,
        snapshot: Snapshot,
        records: dict[EdgeKey, Reliability],
        task: str,
        vector: Vector | None,
    ) -> None:
        self._snapshot = snapshot
        self._records = records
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

    def rank(self, trail: Trail) -> list[tuple[Option, Reasons]]:
        """Best first. A step whose prerequisites are unmet comes after all that are free."""
        options = trail.offered()
        reasons: dict[str, Reasons] = {
            key: defaultdict(float, self._lasting.get(key, {})) for key in options
        }
        self._add(moment_cues(trail), reasons, only_present=True)
        for key, option in options.items():
            if option.path:
                reasons[key]["reliability"] = self._reliability(option.path[-1].key)
        order = sorted(
            options, key=lambda key: (bool(trail.unmet(key)), -sum(reasons[key].values()))
        )
        return [(options[key], dict(reasons[key])) for key in order]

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
                    likeness = max(0.0, float(unit(np.array(record.tasks)) @ task))
                term = math.log((1 + likeness) * record.success_rate(usual) / usual)
            self._reliabilities[edge] = term
        return self._reliabilities[edge]
