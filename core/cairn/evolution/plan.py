"""How a project's agent is run, what an evolution is to do, and the most that it can cost."""

from collections import Counter
from enum import StrEnum
from math import inf

from pydantic import Field

from cairn.agents.catalog import SolverKind
from cairn.evolution.live import MOST_PAIRS, MUST_PASS_TRIES, Rule
from cairn.runs.model import Split
from cairn.text import count
from cairn.values import Value

BATCHES_A_ROUND = 3  # another is gathered only while the refiner finds nothing
REPLIES_A_ROUND = 3


class Setup(Value):
    agent: str = ""  # a name in the catalog; with none, the project has only replay
    solver: SolverKind = SolverKind.SIMULATED
    rule: Rule = Rule.SEQUENTIAL
    runs_a_batch: int = Field(default=30, ge=1, le=2_000)
    concurrency: int = Field(default=4, ge=1, le=64)
    timeout: float = Field(default=600.0, gt=0, le=86_400)  # seconds for one run
    max_runs: int | None = Field(default=None, ge=1)
    max_model_calls: int | None = Field(default=None, ge=1)

    def is_within(self, given: "Setup") -> bool:
        """Whether it is the given one, but for smaller budgets or replay in place of the agent."""
        budgets = ("max_runs", "max_model_calls")
        free = {*budgets, "agent"}
        return (
            self.agent in ("", given.agent)
            and self.model_dump(exclude=free) == given.model_dump(exclude=free)
            and all((getattr(self, b) or inf) <= (getattr(given, b) or inf) for b in budgets)
        )


class RefinerKind(StrEnum):
    STATISTICAL = "statistical"
    MODEL = "model"


class Plan(Value):
    """Fixed when the evolution starts."""

    refiner: RefinerKind = RefinerKind.STATISTICAL
    setup: Setup = Setup()
    seed: int = 0


class Spent(Value):
    runs: int = 0
    failed_runs: int = 0  # the agent raised or hung
    model_calls: int = 0
    tokens: int = 0

    def __str__(self) -> str:
        return (
            f"Spent {count(self.runs, 'run')}, {count(self.model_calls, 'model call')} "
            f"and {count(self.tokens, 'token')}."
        )


class Cost(Value):
    """The most, which early stops usually keep far off."""

    runs: int
    model_calls: int | None  # None if only the agent knows

    @classmethod
    def within(cls, setup: Setup, runs: int, calls_a_run: int | None, replies: int = 0) -> "Cost":
        runs = min(runs, setup.max_runs or runs)
        if calls_a_run is None:
            return cls(runs=runs, model_calls=None)
        calls = runs * calls_a_run + replies
        return cls(runs=runs, model_calls=min(calls, setup.max_model_calls or calls))

    def __str__(self) -> str:
        if not self.runs and not self.model_calls:
            return "It costs no agent runs and no model calls."
        runs = f"It costs at most {count(self.runs, 'run')}"
        if self.model_calls is None:
            return f"{runs}, and the model calls that your agent makes in them."
        return f"{runs} and {count(self.model_calls, 'model call')}."


def most_cost(
    plan: Plan, rounds: int, tasks: Counter[Split], must_pass: int, calls_a_run: int | None
) -> Cost:
    setup = plan.setup
    replies = rounds * REPLIES_A_ROUND * (plan.refiner is RefinerKind.MODEL)
    runs = 0
    if setup.agent:
        a_round = BATCHES_A_ROUND * setup.runs_a_batch + runs_of_the_gate(tasks, must_pass)
        runs = rounds * a_round + runs_of_the_test(tasks)
    return Cost.within(setup, runs, calls_a_run, replies)


def runs_of_the_gate(tasks: Counter[Split], must_pass: int) -> int:
    """A pair with a missing score is not one of the rule's, so any task may be reached."""
    return 2 * (min(tasks[Split.VALIDATION], MOST_PAIRS) + MUST_PASS_TRIES * must_pass)


def runs_of_the_test(tasks: Counter[Split]) -> int:
    return 2 * min(tasks[Split.TEST], MOST_PAIRS)
