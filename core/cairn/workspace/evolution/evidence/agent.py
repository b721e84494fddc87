"""Evidence from running a project's agent, within its budget."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from cairn.errors import CairnError
from cairn.evolution import plan
from cairn.evolution.plan import AgentSettings
from cairn.gate.agent import (
    FEWEST_PAIRS_WORTH_PAYING,
    PUBLISHED_PAIRS,
    Rule,
    detectable_gain,
    evidence_of,
)
from cairn.gate.evidence import Evidence
from cairn.gate.source import FEWEST_TASKS, Cost, Readiness
from cairn.gate.statistics import error_rate_of_round
from cairn.gate.validation import MustPass, Validation
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.runs.model import Split
from cairn.text import count
from cairn.workspace.evolution import agents
from cairn.workspace.evolution.agent_runs import AgentRuns, BudgetScope
from cairn.workspace.project import Project


class AgentEvidence:
    gathers = True

    def __init__(self, project: Project, setup: AgentSettings, job: BudgetScope) -> None:
        self._project, self._setup, self._job = project, setup, job
        tasks = agents.tasks(project)
        self._tasks = agents.by_split(tasks)
        self._must_pass = sum(task.must_pass for task in tasks)

    @cached_property
    def evidence(self) -> Evidence:
        return evidence_of(agents.build(self._project, self._setup))

    def readiness(self, rounds: int) -> Readiness:
        tasks = self._tasks
        try:
            evidence = self.evidence
        except CairnError as error:
            return Readiness(Evidence.LIVE, tasks, str(error))
        if not tasks[Split.TRAIN] or any(tasks[split] < n for split, n in FEWEST_TASKS.items()):
            lack = (
                f"{'Evolution' if rounds else 'The gate'} needs tasks for the agent: at least 1 to "
                f"train on, {FEWEST_TASKS[Split.VALIDATION]} for validation and "
                f"{FEWEST_TASKS[Split.TEST]} for the test, and this project has "
                f"{tasks[Split.TRAIN]}, {tasks[Split.VALIDATION]} and {tasks[Split.TEST]}. "
                "Import tasks, from JSON Lines, CSV or Excel."
            )
            return Readiness(evidence, tasks, lack)
        batch, test = (self._setup.runs_a_batch, plan.runs_of_the_test(tasks)) if rounds else (0, 0)
        to_spend = plan.runs_to_spend(self._setup, self._calls_a_run, test)
        if to_spend < batch + self._least_for_the_gate:
            return Readiness(evidence, tasks, shortfall=self._too_little(to_spend, batch, test))
        pairs = int(min(2 * tasks[Split.VALIDATION], to_spend - batch - self._must_pass) / 2)
        return Readiness(evidence, tasks, power=self._power(pairs, error_rate_of_round(1, rounds)))

    def cost(self, rounds: int) -> Cost:
        runs = plan.runs_of_the_gate(self._tasks, self._must_pass)
        if rounds:
            gathered = plan.BATCHES_A_ROUND * self._setup.runs_a_batch
            runs = rounds * (gathered + runs) + plan.runs_of_the_test(self._tasks)
        return plan.cost_within(self._setup, runs, self._calls_a_run)

    def gather(self, version: Callable[[], LoadedVersion], seed_key: str) -> None:
        self._runs.gather(version, f"gather {seed_key}", then=self._least_for_the_gate)

    def validate(
        self, base: Advisor, candidate: Advisor, seed_key: str, error_rate: float
    ) -> Validation:
        return self._runs.validator(Split.VALIDATION, seed_key).validate(
            base, candidate, error_rate
        )

    def test(self, before: Advisor, after: Advisor, seed_key: str) -> Validation:
        runs = AgentRuns(self._project, self._setup, replace(self._job, has_a_test_to_come=False))
        return runs.validator(Split.TEST, seed_key).score_both(before, after)

    def check_must_pass(self, base: Advisor, candidate: Advisor, seed_key: str) -> MustPass:
        return self._runs.validator(Split.VALIDATION, seed_key).check_must_pass(base, candidate)

    @cached_property
    def _runs(self) -> AgentRuns:
        return AgentRuns(self._project, self._setup, self._job)

    @cached_property
    def _calls_a_run(self) -> int | None:
        return agents.most_calls_a_run(self._project, self._setup)

    @property
    def _least_for_the_gate(self) -> int:
        return 2 * min(self._tasks[Split.VALIDATION], FEWEST_PAIRS_WORTH_PAYING) + self._must_pass

    def _too_little(self, to_spend: float, batch: int, test: int) -> str:
        gate = self._least_for_the_gate
        enough = plan.budget_for(self._setup, batch + gate, self._calls_a_run, test)
        if not batch:
            return (
                f"The budget cannot pay for a validation, which takes at least "
                f"{count(gate, 'run')}. Nothing was spent. Raise it to {enough}."
            )
        smaller = int(to_spend - gate)
        return (
            f"The budget cannot pay for one round: {count(batch, 'training run')} and at least "
            f"{gate:,} at the gate, with a share kept for the test. Nothing was spent. Raise it to "
            f"{enough}" + (f", or gather {count(smaller, 'run')} a batch." if smaller > 0 else ".")
        )

    def _power(self, pairs: int, error_rate: float) -> str:
        if self._setup.rule is Rule.PUBLISHED:
            return (
                f"The paper's rule passes any edit whose mean over {min(pairs, PUBLISHED_PAIRS)} "
                f"{self.evidence} runs does not drop. It often passes harmful edits by chance."
            )
        tasks = count(pairs, "validation task")
        if pairs < self._tasks[Split.VALIDATION]:
            tasks = f"the {tasks} that the budget is sure to pay for"
        if (gain := detectable_gain(pairs, error_rate)) is None:
            return (
                f"With {tasks}, the gate can show no {self.evidence} gain, "
                "and will leave proposals to a reviewer. Import more tasks."
            )
        later = " Later rounds need more." if error_rate < error_rate_of_round(1, 1) else ""
        return (
            f"With {tasks}, the gate can detect a {self.evidence} gain of about {gain * 100:.0f} "
            f"points on pass/fail tasks, and a smaller one if the agent is steady.{later}"
        )
