"""Chooses a batch's training tasks, so that runs are spent where good ones are missing."""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import cycle, islice

from cairn.agents.agent import Task
from cairn.guidance.familiarity import plain_topics
from cairn.runs.splits import Training

ENOUGH_GOOD_RUNS = 10  # of one kind of task
_LEAST_SHARE = 0.05  # of the tasks, for a topic to mark a kind


def choose_tasks(tasks: Sequence[Task], training: Training, size: int, seed: str) -> list[Task]:
    """Half are always drawn evenly, so that a kind which nothing solves cannot take them all."""
    chance = random.Random(seed)
    chosen = list(islice(cycle(chance.sample(tasks, len(tasks))), size))
    kinds = [_kinds(task.type, task.text) for task in tasks]
    sizes = Counter(kind for each in kinds for kind in each)
    good = Counter(
        kind
        for run in training.runs
        if training.succeeded(run)
        for kind in _kinds(run.task_type, "") | _kinds(None, run.task)
    )
    need = {
        kind: 1 / (1 + good[kind]) / of_kind
        for kind, of_kind in sizes.items()
        if good[kind] < ENOUGH_GOOD_RUNS
        and (isinstance(kind, str) or of_kind >= _LEAST_SHARE * len(tasks))
    }
    weights = [max((need.get(kind, 0) for kind in each), default=0) for each in kinds]
    if good and len(set(weights)) > 1:
        chosen[1::2] = chance.choices(tasks, weights, k=size // 2)
    return chosen


def _kinds(task_type: str | None, text: str) -> set[Hashable]:
    """A task's type or, if it has none, each of its topics."""
    return {task_type} if task_type else {*plain_topics(text)}
