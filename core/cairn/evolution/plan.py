"""How a project's agent is run, what an evolution is to do, and the most that it can cost."""

from collections import Counter
from enum import StrEnum
from math import ceil, inf

from pydantic import Field

from cairn.agents.catalog import SolverKind
from cairn.gate.agent import MOST_PAIRS, MUST_PASS_TRIES, Rule
from cairn.gate.source import Cost
from cairn.runs.model import Split
from cairn.text import count, listed
from cairn.values import Value

BATCHES_A_ROUND = 3  # another is gathered only while the refiner finds nothing
REPLIES_A_ROUND = 3
MOST_KEPT_FOR_THE_TEST = 0.25  # of a budget


class AgentSettings(Value):
    agent: str = ""  # a name in the catalog; with none, the project has only replay
    solver: SolverKind = SolverKind.SIMULATED
    rule: Rule = Rule.SEQUENTIAL
    runs_a_batch: int = Field(default=30, ge=1, le=2_000)
    concurrency: int = Field(default=4, ge=1, le=64)
    timeout: float = Field(default=600.0, gt=0, le=86_400)  # seconds for one run
    max_runs: int | None = Field(default=None, ge=1)
    max_model_calls: int | None = Field(default=None, ge=1)

    def is_within(self, given: "AgentSettings") -> bool:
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
    setup: AgentSettings = AgentSettings()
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


def cost_within(setup: AgentSettings, runs: int, calls_a_run: int | None) -> Cost:
    runs = min(runs, setup.max_runs or runs)
    cost = Cost(runs=runs, model_calls=None if calls_a_run is None else runs * calls_a_run)
    return with_replies(cost, setup, 0)


def with_replies(cost: Cost, setup: AgentSettings, replies: int) -> Cost:
    """A refiner's calls come out of the same budget."""
    if cost.model_calls is None:
        return cost
    calls = cost.model_calls + replies
    return Cost(runs=cost.runs, model_calls=min(calls, setup.max_model_calls or calls))


def runs_to_spend(
    setup: AgentSettings, calls_a_run: int | None, kept_for_the_test: int = 0
) -> float:
    """How many runs the budgets are sure to pay for, less the test's share of them."""
    by_calls = (setup.max_model_calls or inf) / calls_a_run if calls_a_run else inf
    runs = min(setup.max_runs or inf, by_calls)
    return runs if runs == inf else runs - min(kept_for_the_test, MOST_KEPT_FOR_THE_TEST * runs)


def budget_for(
    setup: AgentSettings, runs: int, calls_a_run: int | None, kept_for_the_test: int = 0
) -> str:
    """The least budget that pays for these runs, in words."""
    needed = min(runs + kept_for_the_test, ceil(runs / (1 - MOST_KEPT_FOR_THE_TEST)))
    calls = needed * (calls_a_run or 0)
    short = [count(needed, "run")] * (needed > (setup.max_runs or inf))
    return listed(short + [count(calls, "model call")] * (calls > (setup.max_model_calls or inf)))


def runs_of_the_gate(tasks: Counter[Split], must_pass: int) -> int:
    """A pair with a missing score is not one of the rule's, so any task may be reached."""
    return 2 * (min(tasks[Split.VALIDATION], MOST_PAIRS) + MUST_PASS_TRIES * must_pass)


def runs_of_the_test(tasks: Counter[Split]) -> int:
    return 2 * min(tasks[Split.TEST], MOST_PAIRS)
