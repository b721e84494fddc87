"""Keeps held-out tasks away from everything that learns."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from cairn.runs.model import Run, Split, succeeded

_PLACES_IN_FIVE = {Split.TRAIN: 3, Split.VALIDATION: 1, Split.TEST: 1}


def choose_split(task_key: str, tasks_so_far: Counter[Split]) -> Split:
    """The split of a new task, which it keeps for good.

    Every five tasks are dealt 3:1:1, in an order drawn from their keys. The first three train, so
    that even the smallest log can be learned from.
    """
    if tasks_so_far[Split.TRAIN] < _PLACES_IN_FIVE[Split.TRAIN]:
        return Split.TRAIN
    deals = math.ceil((tasks_so_far.total() + 1) / 5)
    free = {s: max(0, places * deals - tasks_so_far[s]) for s, places in _PLACES_IN_FIVE.items()}
    draw = zlib.crc32(task_key.encode()) % sum(free.values())
    for split, places in free.items():
        if draw < places:
            return split
        draw -= places
    raise AssertionError("a deal always has a free place")


class Sample:
    """Runs of one split, and what counts as success among them."""

    def __init__(self, runs: Iterable[Run], success_mark: float = 1.0) -> None:
        self.runs = tuple(runs)
        self.success_mark = success_mark

    def succeeded(self, run: Run) -> bool | None:
        return succeeded(run.score, self.success_mark)


class Training(Sample):
    """The only runs that refiners, induction and snapshots accept. It refuses held-out ones."""

    def __init__(self, runs: Iterable[Run], success_mark: float = 1.0) -> None:
        super().__init__(runs, success_mark)
        if any(run.split is not Split.TRAIN for run in self.runs):
            raise ValueError("Only runs of the training split may be learned from.")

    @cached_property
    def exemplary(self) -> tuple[Run, ...]:
        """The runs worth imitating: all that are not known to have failed."""
        return tuple(run for run in self.runs if self.succeeded(run) is not False)
