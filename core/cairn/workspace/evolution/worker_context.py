"""What the process that runs an evolution gives it, and how the evolution learns to stop."""

import time
from dataclasses import dataclass, field
from functools import partial
from threading import Event

from cairn.agents.runner import Dispatcher, LocalDispatcher, OverBudgetError
from cairn.errors import CairnError
from cairn.evolution.refiner import Refiner, Replies
from cairn.evolution.refiners import REFINERS, RefinerContext
from cairn.gate.source import EvidenceSource
from cairn.models.choice import Role
from cairn.records.evolutions import EvolutionSummary, Progress
from cairn.store import agents as stored_agents
from cairn.workspace.evolution import evolutions
from cairn.workspace.evolution.agent_runs import BudgetScope
from cairn.workspace.evolution.evidence.sources import source_for
from cairn.workspace.project import Project
from cairn.workspace.team.models import required_model

_CHECK_SECONDS = 0.4


class Halted(BaseException):
    """The process is leaving. It is no Exception, so that the job is not marked as failed."""


@dataclass(frozen=True)
class WorkerContext:
    halt: Event = field(default_factory=Event)
    dispatcher: Dispatcher = field(default_factory=LocalDispatcher)


class SpendingGuard:
    """Is asked before each paid call of an evolution, and counts its refiner's."""

    def __init__(
        self, project: Project, row: EvolutionSummary, worker: WorkerContext | None
    ) -> None:
        self._project, self._row, self._worker = project, row, worker or WorkerContext()
        self._replies = row.replies
        self._checked_at = 0.0

    def source(self) -> EvidenceSource:
        job = BudgetScope(self._row.job_id, self._check, self._worker.dispatcher, self._asked, True)
        return source_for(self._project, self._row.plan.setup, job)

    def refiner(self) -> Refiner:
        model = partial(required_model, self._project, Role.REFINER)
        context = RefinerContext(self._row.evidence, model, self._before_asking, self._after_asking)
        return REFINERS[self._row.plan.refiner].build(context)

    def _asked(self) -> int:
        return self._replies.asked

    def _check(self) -> None:
        if self._worker.halt.is_set():
            raise Halted
        if time.monotonic() > self._checked_at + _CHECK_SECONDS:
            self._checked_at = time.monotonic()
            row = evolutions.summary_of(self._project, self._row.id)
            if row.progress is not Progress.RUNNING:
                raise CairnError(row.note)

    def _before_asking(self) -> None:
        self._check()
        with self._project.read() as session:
            spent = stored_agents.spent(session, self._row.job_id).model_calls + self._asked()
        if spent >= (self._row.plan.setup.max_model_calls or spent + 1):
            raise OverBudgetError

    def _after_asking(self, replies: Replies) -> None:
        self._replies += replies
        evolutions.update(self._project, self._row.id, replies=self._replies)
