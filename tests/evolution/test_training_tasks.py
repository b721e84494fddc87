from collections import Counter

import pytest

from cairn.agents.agent import Task
from cairn.evolution.training_tasks import ENOUGH_GOOD_RUNS, choose_tasks
from cairn.runs.model import Run, Split
from cairn.runs.splits import Training

ASKED = {"refund": "I want a refund", "cancel": "Please cancel it"}


def tasks(typed):
    kinds = ["refund"] * 90 + ["cancel"] * 10
    return [
        Task(id=str(n), text=ASKED[kind], type=kind if typed else None)
        for n, kind in enumerate(kinds)
    ]


def training(typed, **won):
    runs = [
        Run(steps=(), task=text, task_type=kind if typed else None, score=score, split=Split.TRAIN)
        for kind, text in ASKED.items()
        for score in [1] * won.get(kind, 0) + [0] * 15
    ]
    return Training(runs, 1.0)


def shares(chosen):
    return Counter(task.text for task in chosen)


@pytest.mark.parametrize("typed", [True, False])
def test_half_of_a_batch_goes_where_good_runs_are_missing(typed):
    chosen = choose_tasks(tasks(typed), training(typed, refund=20, cancel=1), 40, "seed")
    assert 20 <= shares(chosen)[ASKED["cancel"]] <= 26


@pytest.mark.parametrize("won", [0, ENOUGH_GOOD_RUNS])
def test_a_batch_is_even_when_no_kind_has_a_good_run_or_all_have_enough(won):
    chosen = choose_tasks(tasks(True), training(True, refund=won, cancel=won), 100, "seed")
    assert len({task.id for task in chosen}) == 100
