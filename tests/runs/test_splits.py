from collections import Counter

import pytest

from cairn.runs.model import Split
from cairn.runs.splits import Training, choose_split
from tests.builders import run


def deal(tasks):
    so_far, dealt = Counter(), []
    for number in range(tasks):
        dealt.append(choose_split(f"task {number}", so_far))
        so_far[dealt[-1]] += 1
    return dealt


def test_tasks_are_dealt_three_to_one_to_one_and_the_first_three_train():
    assert Counter(deal(100)) == {Split.TRAIN: 60, Split.VALIDATION: 20, Split.TEST: 20}
    assert deal(3) == [Split.TRAIN] * 3


def test_tasks_that_arrive_in_a_cycle_of_five_kinds_are_all_held_out_sometimes():
    dealt = deal(200)
    assert all(set(dealt[kind::5]) == set(Split) for kind in range(5))


def test_with_no_id_the_text_names_the_task():
    assert (
        run("a", task="Refund  my order").task_key == run("b", task=" refund my ORDER\n").task_key
    )
    assert (
        run("a", task="same", task_id="1").task_key != run("a", task="same", task_id="2").task_key
    )


@pytest.mark.parametrize("split", [Split.VALIDATION, Split.TEST, None])
def test_nothing_can_learn_from_a_held_out_run(split):
    with pytest.raises(ValueError, match="training split"):
        Training([run("a", split=Split.TRAIN), run("a", split=split)])


@pytest.mark.parametrize(
    "message",
    [
        "Hi there!",
        "Hello, this is Ann Lee.",
        "Good morning, I have a question",
        "Guten Tag",
        "你好",
    ],
)
def test_a_greeting_names_no_task(message):
    assert run("a", task=message, id="1").task_key != run("a", task=message, id="2").task_key


@pytest.mark.parametrize(
    "message", ["Hi, cancel my order", "Hi! Refund me", "Help with order 17", "我要退款", "Refund"]
)
def test_a_short_request_names_its_task(message):
    assert run("a", task=message, id="1").task_key == run("b", task=message, id="2").task_key
