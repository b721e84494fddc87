"""Keeps held-out tasks away from everything that learns."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from cairn.errors import CairnError
from cairn.runs.customers import Customers
from cairn.runs.model import Run, Split, succeeded
from cairn.runs.task_keys import TaskKeys
from cairn.text import shorten

_MOST_HELD_OUT_FIRST = (Split.TEST, Split.VALIDATION, Split.TRAIN)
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


def most_held_out(*splits: Split | None) -> Split:
    return next(split for split in _MOST_HELD_OUT_FIRST if split in splits)


class Place(NamedTuple):
    key: str
    split: Split


class TextOwner(NamedTuple):
    """The task whose id came with a text. If several did: no key, and the most held-out split."""

    key: str | None
    split: Split


class Claim(NamedTuple):
    """A split that a file gives to a task."""

    task: TaskKeys
    split: Split
    name: str


@dataclass
class TaskSplits:
    """A task with an id keeps its split for good, and two ids are two tasks whatever their texts.

    A text with no id is the task of the one id that it came with. If it came with several, it is
    a task of its own, which trains only if all of them do.
    """

    splits: dict[str, Split] = field(default_factory=dict)  # by task key
    owners: dict[str, TextOwner] = field(default_factory=dict)  # by text key

    def place(self, task: TaskKeys) -> Place | None:
        split = self.splits.get(task.key)
        if owner := self.owners.get(task.key):
            return Place(owner.key or task.key, most_held_out(owner.split, split))
        return Place(task.key, split) if split else None

    def with_tasks(
        self, tasks: Collection[TaskKeys], wanted: Mapping[str, Split], dealt: Counter[Split]
    ) -> "TaskSplits":
        """New tasks get the split that is wanted for their key, or are dealt. Adds to `dealt`."""
        splits, owners = dict(self.splits), dict(self.owners)
        ids_of: dict[str, set[str]] = defaultdict(set)
        for key, text in tasks:
            if text and text != key:
                ids_of[text].add(key)
        inherited: dict[str, Split] = {}
        for text, (key, *others) in ids_of.items():
            if (split := splits.get(text) or wanted.get(text)) and not (others or text in owners):
                inherited[key] = most_held_out(split, inherited.get(key))
        keys = {task.key for task in tasks}
        for key in sorted(keys.difference(splits, owners, ids_of)):
            splits[key] = wanted.get(key) or inherited.get(key) or choose_split(key, dealt)
            dealt[splits[key]] += 1
        for text, ids in ids_of.items():
            owners[text] = _joint_owner(ids, splits, owners.get(text))
        for text in owners.keys() & (keys | splits.keys()):
            if not owners[text].key:
                splits[text] = most_held_out(owners[text].split, splits.get(text), wanted.get(text))
            elif (split := splits.pop(text, None)) and dealt[split]:
                dealt[split] -= 1
        return TaskSplits(splits, owners)

    def granted(self, claims: Collection[Claim]) -> dict[str, Split]:
        """By key. Refuses a claim that would put one task in two splits."""
        wanted = {claim.task.key: claim.split for claim in reversed([*claims])}
        after = self.with_tasks([claim.task for claim in claims], wanted, Counter())
        joined = self.splits.keys() - after.splits.keys()
        for task, claimed, name in claims:
            held = {place.split} if (place := after.place(task)) else set()
            if task.key not in self.splits and task.text_key in joined:
                held.add(self.splits[task.text_key])  # it ran before, by its text alone
            if others := held - {claimed}:
                raise CairnError(
                    f"The task “{shorten(name, 60)}” is in the {min(others)} split, and is now put "
                    f"in {claimed}. A task has one split: fix or remove its “split”, and try again."
                )
        return wanted


def _joint_owner(ids: set[str], splits: Mapping[str, Split], old: TextOwner | None) -> TextOwner:
    key, *others = ids
    if not others and (old is None or old.key == key):
        return TextOwner(key, splits[key])
    return TextOwner(None, most_held_out(old.split if old else None, *{splits[k] for k in ids}))


class Sample:
    """Runs of one split, and what counts as success among them."""

    def __init__(self, runs: Iterable[Run], success_mark: float = 1.0) -> None:
        self.runs = tuple(runs)
        self.success_mark = success_mark

    def succeeded(self, run: Run) -> bool | None:
        return succeeded(run.score, self.success_mark)

    @cached_property
    def customers(self) -> Customers:
        return Customers(self.runs)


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
