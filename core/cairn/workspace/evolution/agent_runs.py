"""Runs a project's agent for one piece of work, within a budget, saving each run as it ends."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from uuid import uuid4

from cairn.agents.agent import Agent, Attempt, most_model_calls
from cairn.agents.catalog import is_instant
from cairn.agents.runner import Dispatcher, LocalDispatcher, OverBudgetError, Runner, unguided
from cairn.evolution.plan import MOST_KEPT_FOR_THE_TEST, AgentSettings, runs_of_the_test
from cairn.evolution.training_tasks import choose_tasks
from cairn.gate.agent import AgentValidator, job_for
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import LoadedVersion
from cairn.models.choice import Role
from cairn.runs.model import Split
from cairn.store import agents as stored
from cairn.store.agents import AttemptRow
from cairn.values import digest
from cairn.workspace.evolution import agents
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import Project
from cairn.workspace.runs.importing import store_runs
from cairn.workspace.team.models import chat_model

_EVERY_UNGUIDED = 3  # so that the refiner also sees what a wrong graph keeps the agent from
_INSTANT_RUNS_A_SAVE = 24  # saving one takes longer than playing it


@dataclass(frozen=True)
class BudgetScope:
    """One piece of work with one budget. Runs saved under its scope are not made again."""

    scope: str = field(default_factory=lambda: uuid4().hex)
    check: Callable[[], None] = lambda: None  # asked between runs; it raises to stop the work
    dispatcher: Dispatcher = field(default_factory=LocalDispatcher)
    other_calls: Callable[[], int] = lambda: 0  # the refiner's, out of the same budget
    has_a_test_to_come: bool = False


class AgentRuns:
    """It is its runner's ledger."""

    def __init__(
        self, project: Project, setup: AgentSettings, job: BudgetScope, agent: Agent | None = None
    ) -> None:
        self.check = job.check
        self.setup = setup
        self.tasks = agents.tasks(project)
        self.agent = agent or agents.build(project, setup)
        # A simulated run takes less time than sending it to a worker would.
        self._dispatcher = LocalDispatcher() if self.agent.is_simulated else job.dispatcher
        self.most_calls = most_model_calls(self.agent, agents.is_advised_by_model(project))
        self._job = job
        self._project = project
        self._scope = job.scope
        self._settings = project.settings()
        with project.read() as session:
            self._attempts = {row.key: row.content for row in stored.attempts(session, job.scope)}
        self._calls = sum(attempt.model_calls for attempt in self._attempts.values())
        self._dearest = max((a.model_calls for a in self._attempts.values()), default=0)
        self._test_runs = runs_of_the_test(agents.by_split(self.tasks))

    def runner(self, agent: Agent | None = None) -> Runner:
        agent, setup = agent or self.agent, self.setup
        if is_instant(agent) and self.most_calls == 0:
            return Runner(agent, self, _INSTANT_RUNS_A_SAVE, inline=True)
        return Runner(agent, self, setup.concurrency, setup.timeout, self._dispatcher)

    def validator(self, split: Split, seed_key: str) -> AgentValidator:
        return AgentValidator(
            self.runner(),
            [task for task in self.tasks if task.split is split],
            seed_key,
            must_pass=[task for task in self.tasks if task.must_pass],
            rule=self.setup.rule,
            success_mark=self._settings.success_mark,
            as_served=self._as_served,
        )

    def gather(self, fit: Callable[[], LoadedVersion], seed_key: str, then: int = 0) -> None:
        """Adds a batch of runs on training tasks to the project's runs, once for each `seed_key`.

        It spends nothing unless the budget also has room for `then` more runs.
        """
        # A key names a place in the batch, not a task: the choice changes as runs are added.
        keys = [digest([self._scope, seed_key, n]) for n in range(self.setup.runs_a_batch)]
        to_make = sum(key not in self._attempts for key in keys)
        if not self.affords(to_make + then):
            raise OverBudgetError("What is left of the budget cannot pay for a round.")
        if to_make:
            fitted, plain = fit(), unguided()
            live = replace(fitted, advisor=self._as_served(fitted.advisor))
            among = [task for task in self.tasks if task.split is Split.TRAIN]
            tasks = choose_tasks(among, SnapshotFitter(self._project).training, len(keys), seed_key)
            jobs = [
                job_for(task, live if (n + 1) % _EVERY_UNGUIDED else plain, "", [seed_key, n])
                for n, task in enumerate(tasks)
            ]
            list(self.runner().play(replace(j, key=k) for j, k in zip(jobs, keys, strict=True)))
        if new := {key: run for key in keys if (run := self._attempts[key].run)}:
            store_runs(self._project, new.values(), trials=True)
            with self._project.write() as session:
                for row in stored.attempts(session, self._scope, new):
                    row.content = self._attempts[row.key] = _without_run(row.content)

    def _as_served(self, advisor: Advisor) -> Advisor:
        """Worded as the project's agents really get it."""
        return advisor.under(self._settings.guide, chat_model(self._project, Role.GUIDANCE))

    def find(self, key: str) -> Attempt | None:
        return self._attempts.get(key)

    def save(self, attempts: Mapping[str, Attempt]) -> None:
        with self._project.write() as session:
            # A worker that was taken for dead may have saved some of the same runs.
            saved = {
                row.key: row.content for row in stored.attempts(session, self._scope, attempts)
            }
            self._attempts |= saved
            for key, attempt in attempts.items():
                if key in saved:
                    continue
                # The steps of a held-out run are not kept, so that nothing can learn from them.
                is_training = attempt.run is not None and attempt.run.split is Split.TRAIN
                self._attempts[key] = attempt if is_training else _without_run(attempt)
                self._calls += attempt.model_calls
                self._dearest = max(self._dearest, attempt.model_calls)
                about = attempt.model_dump(include={"error", "model_calls", "tokens"})
                about |= {"project_id": self._project.id, "scope": self._scope, "key": key}
                session.add(AttemptRow(**about, content=self._attempts[key]))

    def affords(self, runs: int) -> bool:
        calls = max(self.most_calls or 0, self._dearest)  # an own agent's is known only by trying
        return self._within(self.setup.max_runs, len(self._attempts) + runs, 1) and self._within(
            self.setup.max_model_calls, self.model_calls + runs * calls, calls
        )

    @property
    def model_calls(self) -> int:
        return self._calls + self._job.other_calls()

    def _within(self, budget: int | None, needed: int, a_run: int) -> bool:
        if budget is None:
            return True
        kept = min(self._test_runs * a_run, MOST_KEPT_FOR_THE_TEST * budget)
        return needed <= budget - kept * self._job.has_a_test_to_come


def _without_run(attempt: Attempt) -> Attempt:
    return attempt.model_copy(update={"run": None})
