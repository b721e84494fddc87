"""What an evolution's plan comes to: its refiner, its validators, and its agent's runs."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from cairn.agents.runner import Alone, Crew, OverBudgetError
from cairn.errors import CairnError
from cairn.evolution.by_model.refiner import ModelRefiner
from cairn.evolution.gate import Estimate
from cairn.evolution.plan import BATCHES_A_ROUND, RefinerKind
from cairn.evolution.refiner import Refiner, Replies
from cairn.evolution.statistical.refiner import StatisticalRefiner
from cairn.evolution.validation import Validator
from cairn.guidance.advisor import Advisor
from cairn.guidance.guide import Live
from cairn.models.choice import Role
from cairn.runs.model import Split
from cairn.store.evolutions import EvolutionRow, Progress
from cairn.store.versions import VersionRow
from cairn.workspace import evolutions
from cairn.workspace.agent_runs import AgentRuns
from cairn.workspace.fitting import Bench
from cairn.workspace.models import required_model
from cairn.workspace.project import Project

_CHECK_SECONDS = 0.4


class Halted(BaseException):
    """The process is leaving. It is no Exception, so that the job is not marked as failed."""


@dataclass(frozen=True)
class Workplace:
    """What the process that runs an evolution gives it."""

    halt: Event = field(default_factory=Event)
    crew: Crew = field(default_factory=Alone)


class Work:
    def __init__(self, project: Project, row: EvolutionRow, place: Workplace | None = None) -> None:
        place = place or Workplace()
        self.project = project
        self._row = row
        self._plan = row.plan
        self._replies = row.replies
        self._luck = f"{row.plan.seed} {row.id}"
        self._halt = place.halt
        self._checked_at = 0.0
        self.agent_runs = None
        if self._plan.setup.agent:
            self.agent_runs = AgentRuns(
                project, self._plan.setup, row.job_id, self._check, place.crew
            )
            self.agent_runs.other_calls, self.agent_runs.saves_for_the_test = (
                row.replies.asked,
                True,
            )

    @property
    def batches(self) -> int:
        """A model sees only a few runs, so more would not help it to an idea."""
        studies_all = self._plan.refiner is RefinerKind.STATISTICAL
        return BATCHES_A_ROUND if self.agent_runs and studies_all else 1

    def refiner(self) -> Refiner:
        if self._plan.refiner is RefinerKind.STATISTICAL:
            return StatisticalRefiner(for_an_agent=self.agent_runs is not None)
        model = required_model(self.project, Role.REFINER)
        return ModelRefiner(model, self._before_asking, self._after_asking)

    def gather(self, version: VersionRow, draw: str) -> None:
        def live() -> Live:
            return Live(Bench(self.project).fit_version(version).advisor, version.id)

        if self.agent_runs:
            self.agent_runs.gather(live, f"gather {self._luck} {draw}")

    def validator(self, bench: Bench, split: Split, draw: str) -> Validator:
        if self.agent_runs:
            return self.agent_runs.validator(split, f"{self._luck} {draw}")
        return bench.replay(split)

    def test(self, bench: Bench, advisors: Sequence[Advisor]) -> list[Estimate]:
        if not self.agent_runs:
            return [*map(bench.replay(Split.TEST).score, advisors)]
        self.agent_runs.saves_for_the_test = False
        return self.agent_runs.validator(Split.TEST, self._luck).score_together(advisors)

    def amend(self, **fields: Any) -> None:
        amend(self.project, self._row.id, **fields)

    def _check(self) -> None:
        if self._halt.is_set():
            raise Halted
        if time.monotonic() > self._checked_at + _CHECK_SECONDS:
            self._checked_at = time.monotonic()
            row = evolutions.row_of(self.project, self._row.id)
            if row.progress is not Progress.RUNNING:
                raise CairnError(row.note)

    def _before_asking(self) -> None:
        self._check()
        spent = self.agent_runs.model_calls if self.agent_runs else self._replies.asked
        if spent >= (self._plan.setup.max_model_calls or spent + 1):
            raise OverBudgetError

    def _after_asking(self, replies: Replies) -> None:
        self._replies += replies
        if self.agent_runs:
            self.agent_runs.other_calls = self._replies.asked
        self.amend(replies=self._replies)


def amend(project: Project, evolution_id: int, more_repeats: int = 0, **fields: Any) -> None:
    """Changes an evolution's row, unless it has ended."""
    with project.write() as session:
        row = evolutions.find_row(session, project, evolution_id)
        if row.progress is Progress.RUNNING:
            row.repeats += more_repeats
            for name, value in fields.items():
                setattr(row, name, value)
