"""Recalls the past runs that are most like a task."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np

from cairn.models.embedder import Embedder, HashedEmbedder, Vector
from cairn.runs.model import Run
from cairn.runs.splits import Training
from cairn.text import shorten
from cairn.values import Value

_MOST_EPISODES = 500
_MOST_CALLS = 30
_LEAST_LIKENESS = 0.15  # unrelated texts score about this much by chance


class RunBrief(Value):
    """A run in brief."""

    task: str
    succeeded: bool | None
    calls: tuple[str, ...]  # that worked, with repeats in a row given once
    error: str = ""  # of the last call that failed
    path: tuple[str, ...] = ()  # the nodes that it visited, where it was read against a graph
    number: int | None = None
    model_labelled: bool = False

    @classmethod
    def of(cls, run: Run, succeeded: bool | None, path: Sequence[str] = ()) -> Self:
        calls = run.calls
        # With one generic tool, such as a shell, only the arguments say what was done.
        generic = len(calls) > 1 and len({call.tool for call in calls}) == 1
        names = [
            shorten(" ".join([call.tool or "", *(call.argument_texts if generic else ())]), 80)
            for call in calls
            if call.ok
        ]
        failed = next((call for call in reversed(calls) if not call.ok), None)
        return cls(
            task=shorten(run.task, 300),
            succeeded=succeeded,
            calls=_without_repeats(names),
            error=shorten(f"{failed.tool}: {failed.result}", 120) if failed else "",
            path=_without_repeats(path),
            number=run.number,
            model_labelled=run.model_labelled,
        )


def _without_repeats(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name, _ in groupby(names))[:_MOST_CALLS]


def memorable(training: Training) -> list[Run]:
    """The latest runs that have a task to be found by."""
    return [run for run in training.runs if run.task.strip()][-_MOST_EPISODES:]


class Recall:
    def __init__(self, briefs: Sequence[RunBrief], embedder: Embedder | None = None) -> None:
        self.briefs = briefs
        self._embedder = embedder or HashedEmbedder()

    @cached_property
    def _vectors(self) -> Vector:
        return self._embedder.embed([brief.task for brief in self.briefs])

    def similar(self, task: str, most: int) -> list[tuple[RunBrief, float]]:
        """With their likeness, likest and then latest first. Runs that went alike count once."""
        if not self.briefs or not task.strip():
            return []
        likeness = (self._vectors @ self._embedder.embed([task])[0]).round(6)
        found: dict[object, tuple[RunBrief, float]] = {}
        for row in np.argsort(likeness, kind="stable")[::-1]:
            if len(found) == most or likeness[row] < _LEAST_LIKENESS:
                break
            brief = self.briefs[row]
            stage_path = (brief.calls, brief.path, brief.succeeded)
            found.setdefault(stage_path, (brief, float(likeness[row])))
        return list(found.values())
