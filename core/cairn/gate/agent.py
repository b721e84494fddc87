"""Scores advice by running an agent under it."""

import math
import random
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from enum import StrEnum
from functools import partial
from typing import TypeVar

from cairn.agents.agent import Agent, Attempt, Task
from cairn.agents.runner import OverBudgetError, RunJob, Runner
from cairn.gate.evidence import Evidence
from cairn.gate.statistics import (
    Comparison,
    Pair,
    compare,
    compare_all,
    compare_as_published,
    estimate_of_runs,
)
from cairn.gate.validation import MustPass, TaskScores, Validation
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.runs.rates import ERROR_RATE
from cairn.values import digest

Item = TypeVar("Item")
MOST_PAIRS = 1_000
PUBLISHED_PAIRS = 20
MUST_PASS_TRIES = 3  # of a task that looks broken, since agents also fail by chance
_FEWEST_PAIRS_TO_PASS = 10
FEWEST_PAIRS_WORTH_PAYING = 20
_DETECTABLE_AT_ONE_TASK = 2.2  # a test holds this to the gate's simulated power


class Rule(StrEnum):
    SEQUENTIAL = "sequential"
    PUBLISHED = "published"  # the paper's: accept unless the mean of 20 runs drops


def detectable_gain(tasks: int, error_rate: float = ERROR_RATE) -> float | None:
    """What the gate finds four times in five, on pass/fail tasks whose runs are independent."""
    tasks_at_5 = min(tasks, MOST_PAIRS) * (math.log(ERROR_RATE) / math.log(error_rate)) ** 0.75
    if tasks_at_5 < _FEWEST_PAIRS_TO_PASS:
        return None
    return min(1, _DETECTABLE_AT_ONE_TASK / math.sqrt(tasks_at_5) + 4 / tasks_at_5**1.25)


class AgentValidator:
    """Both sides get the same tasks and seeds, in an order that `seed_key` fixes beforehand.

    Attempts are reused within one `seed_key`. Change it once its scores have helped to choose the
    base or the candidate, or the chance that chose them would be counted again.
    """

    def __init__(
        self,
        runner: Runner,
        tasks: Sequence[Task],
        seed_key: str,
        *,
        must_pass: Sequence[Task] = (),
        rule: Rule = Rule.SEQUENTIAL,
        success_mark: float = 1.0,
        as_served: Callable[[Advisor], Advisor] = lambda advisor: advisor,
    ) -> None:
        self.evidence = evidence_of(runner.agent)
        self._runner = runner
        self._tasks = random.Random(seed_key).sample(tasks, len(tasks))
        self._seed_key = seed_key
        self._must_pass = must_pass
        self._rule = rule
        self._as_served = as_served
        self._success_mark = success_mark

    def validate(
        self, base: Advisor, candidate: Advisor, error_rate: float = ERROR_RATE
    ) -> Validation:
        """Stops once the verdict is clear, or the budget is spent."""
        must_pass, is_published = (
            self.check_must_pass(base, candidate),
            self._rule is Rule.PUBLISHED,
        )
        test = compare_as_published if is_published else partial(compare, error_rate=error_rate)
        validation = self._paired(() if must_pass.broken else self._tasks, base, candidate, test)
        return validation.model_copy(
            update={"must_pass": must_pass, "by_published_rule": is_published}
        )

    def score_both(self, base: Advisor, candidate: Advisor) -> Validation:
        """On all tasks, as far as the budget goes."""
        return self._paired(self._tasks, base, candidate, lambda pairs: compare_all([*pairs]))

    def _paired(
        self,
        tasks: Sequence[Task],
        base: Advisor,
        candidate: Advisor,
        test: Callable[[Iterable[Pair]], Comparison],
    ) -> Validation:
        scored: list[TaskScores] = []
        missing = [0, 0]

        def scores(played: Iterator[tuple[Task, list[Attempt]]]) -> Iterator[Pair]:
            for task, (old, new) in _within_budget(played):
                missing[0] += old.score is None
                missing[1] += new.score is None
                if old.score is not None and new.score is not None:
                    scored.append(
                        TaskScores(
                            task=task.key, name=task.name, base=old.score, candidate=new.score
                        )
                    )
                    yield old.score, new.score

        with closing(self.play(tasks, [base, candidate])) as played:
            comparison = test(scores(played))
        return Validation(
            evidence=self.evidence,
            comparison=comparison,
            base=estimate_of_runs([task.base for task in scored]),
            candidate=estimate_of_runs([task.candidate for task in scored]),
            tasks=tuple(scored),
            missing=(missing[0], missing[1]),
        )

    def check_must_pass(self, base: Advisor, candidate: Advisor) -> MustPass:
        """A task is broken if the base passes most tries, and the candidate fails most."""
        kept, broken, unknown = list[str](), list[str](), list[str]()
        for task, (first,) in list(self.play(self._must_pass, [candidate])):
            if self._passes([first]):
                kept.append(task.key)
                continue
            tries = [
                attempts
                for repeat in range(MUST_PASS_TRIES)
                for _, attempts in self.play([task], [base, candidate], repeat)
            ]
            old, new = (self._passes(side) for side in zip(*tries, strict=True))
            if new or old is False:
                kept.append(task.key)
            else:
                (broken if old and new is False else unknown).append(task.name)
        return MustPass(kept=tuple(kept), broken=tuple(broken), unknown=tuple(unknown))

    def _passes(self, attempts: Sequence[Attempt]) -> bool | None:
        passes = [a.score >= self._success_mark for a in attempts if a.score is not None]
        return sum(passes) >= len(passes) / 2 if passes else None

    def play(
        self, tasks: Sequence[Task], advisors: Sequence[Advisor], repeat: int = 0
    ) -> Generator[tuple[Task, list[Attempt]]]:
        tasks = tasks[:MOST_PAIRS]
        sides = [
            (fingerprint(advisor), LoadedVersion(self._as_served(advisor))) for advisor in advisors
        ]
        jobs = (
            job_for(task, live, side, [self._seed_key, repeat])
            for task in tasks
            for side, live in sides
        )
        with closing(self._runner.play(jobs)) as attempts:
            for task in tasks:
                yield task, [next(attempts) for _ in advisors]


def _within_budget(played: Iterator[Item]) -> Iterator[Item]:
    with suppress(OverBudgetError):
        yield from played


def evidence_of(agent: Agent) -> Evidence:
    return Evidence.SIMULATED if agent.is_simulated else Evidence.LIVE


def job_for(task: Task, live: LoadedVersion, side: object, seed_key: object) -> RunJob:
    """The seed depends on the task and the seed key, and never on the side."""
    seed_key = digest([seed_key, task.key])
    return RunJob(digest([seed_key, side]), live, task, int(seed_key[:7], 16))


def fingerprint(advisor: Advisor) -> str:
    return digest([advisor.graph.model_dump(mode="json"), advisor.snapshot.model_dump(mode="json")])
