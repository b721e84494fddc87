"""Runs evolutions and autopilots as DBOS workflows, which outlive a killed process."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVar

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from cairn.errors import OutageError
from cairn.records.evolutions import EvolutionSummary, Progress
from cairn.store import evolutions as stored
from cairn.store.database import Database
from cairn.workspace.evolution import evolutions, rounds
from cairn.workspace.evolution.worker_context import Halted, WorkerContext
from cairn.workspace.experiments import cycle, job, judging
from cairn.workspace.goals import schedule
from cairn.workspace.jobs import dispatcher, registry
from cairn.workspace.jobs.registry import SHARED_QUEUE
from cairn.workspace.jobs.worker_process import WorkerProcess
from cairn.workspace.monitoring import background
from cairn.workspace.project import Project, UserContext

_WORKFLOW_VERSION = "1"  # pinned, or DBOS would leave jobs pending after an upgrade
_WATCH_SECONDS = 0.3
_LOOK_SECONDS = 2  # at experiments and autopilots, or less often if looking is slow
_OUTAGE_SECONDS = 2
_SECONDS_TO_LEAVE = 2
_CONNECTIONS = 5
_log = logging.getLogger(__name__)
Result = TypeVar("Result")


class JobRunner:
    """At most one a process. It serves every evolution or, given `only`, just that one.

    The evolution table says what should run. The runner makes DBOS agree with it, so no crash can
    fall between storing an evolution and queueing it, and a dead process's job is taken over.
    """

    def __init__(self, database: Database, only: EvolutionSummary | None = None) -> None:
        self.user_context = UserContext(database, "Evolution")
        self._only = only
        self._queue = only.job_id if only else SHARED_QUEUE
        self.registry = registry.WorkerRegistry(database, self._queue)
        self._own_queue = dispatcher.queue_of(self.registry.own_id)
        self._stopping = threading.Event()
        self._next_look = 0.0
        self._process = WorkerProcess(self.user_context, self.registry)
        self._watcher = threading.Thread(target=self._watch, name="cairn-jobs", daemon=True)

    def __enter__(self) -> Self:
        WorkerProcess.current = self._process
        DBOS(
            config={
                "name": "cairn",
                "system_database_url": self.user_context.database.jobs_url,
                "sys_db_pool_size": _CONNECTIONS,
                "db_engine_kwargs": {"hide_parameters": True},  # a queued run holds its task
                "application_version": _WORKFLOW_VERSION,
                "executor_id": self.registry.own_id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "ERROR",
            }
        )
        DBOS.listen_queues([self._queue, self._own_queue])
        self.registry.call()  # before any job is taken, or others would take it for a dead worker's
        DBOS.launch()
        DBOS.register_queue(self._queue, polling_interval_sec=0.2)
        DBOS.register_queue(self._own_queue, polling_interval_sec=dispatcher.POLL_SECONDS)
        if self._only is None:
            schedule.start(self._queue)
            background.start(self.user_context.database, self._stopping)
        self._watcher.start()
        _log.info("Worker %s is ready for jobs.", self.registry.own_id)
        return self

    def __exit__(self, *_error: object) -> None:
        self._stopping.set()
        self._watcher.join()
        self._process.halt.set()
        DBOS.destroy(workflow_completion_timeout_sec=_SECONDS_TO_LEAVE)
        with suppress(OutageError):  # the others then notice by its silence
            self.registry.leave()

    def _watch(self) -> None:
        is_down = False
        while not self._stopping.wait(_OUTAGE_SECONDS if is_down else _WATCH_SECONDS):
            try:
                self.registry.call()
                with self.user_context.database.read() as session:
                    running = stored.find(session, progress=Progress.RUNNING)
                for evolution in running:
                    if self._only is None or self._only.id == evolution.id:
                        self._see_to_evolution(evolutions.summary(evolution))
                self._see_to_experiments()
                if is_down:
                    _log.warning("The database answers again, and jobs go on.")
                is_down = False
            except OutageError as error:
                if not is_down:
                    _log.warning("Jobs wait. %s", error)
                is_down = True
            except Exception:
                _log.exception("The job runner met an error, and goes on.")

    def _see_to_evolution(self, evolution: EvolutionSummary) -> None:
        arguments = (evolution.project_id, evolution.id, evolution.most_rounds)
        if error := self._see_to(evolution.job_id, _evolve, *arguments):
            project = self.user_context.by_id(evolution.project_id)
            rounds.fail(project, evolution.id, f"{error} Its finished rounds are kept.")

    def _see_to_experiments(self) -> None:
        if self._only or (began := time.monotonic()) < self._next_look:
            return
        judging.judge_all(self.user_context)
        for project_id, job_id in cycle.due(self.user_context):
            if error := self._see_to(job_id, job.take_step, project_id, job_id):
                cycle.give_up(self.user_context.by_id(project_id), job_id, error)
        self._next_look = began + min(60, max(_LOOK_SECONDS, 20 * (time.monotonic() - began)))

    def _see_to(self, job_id: str, workflow: Callable[..., None], *arguments: object) -> str:
        """Makes sure that a living worker has the job. If it has ended instead, says how."""
        found = DBOS.get_workflow_status(job_id)
        if found is None:
            with SetWorkflowID(job_id):
                DBOS.enqueue_workflow(self._queue, workflow, *arguments)
        elif found.status in ("PENDING", "ENQUEUED"):
            self.registry.call()  # its worker may have joined a moment ago
            holder = found.executor_id if found.status == "PENDING" else found.queue_name
            present = [(each.executor_id, each.queue) for each in self.registry.present]
            if not any(holder in each for each in [*present, (self.registry.own_id, self._queue)]):
                _log.warning("The job %s is taken over from a silent worker.", job_id)
                DBOS.resume_workflow(job_id, queue_name=self._queue)
        else:
            return f"It stopped on an error: {found.error or found.status}."
        return ""


def has_runner(database: Database, evolution: EvolutionSummary) -> bool:
    """Whether a living process will see to this evolution."""
    return any(each.queue in (SHARED_QUEUE, evolution.job_id) for each in registry.living(database))


@DBOS.workflow(name="evolve")
def _evolve(project_id: int, evolution_id: int, round_count: int) -> None:
    for number in range(1, round_count + 1):
        if not _play_round(project_id, evolution_id, number):
            break
    _finish(project_id, evolution_id)


@DBOS.step(name="play_round")
def _play_round(project_id: int, evolution_id: int, number: int) -> bool:
    _log.info("Evolution %d plays round %d.", evolution_id, number)

    def play(project: Project, _row: EvolutionSummary, worker: WorkerContext) -> bool:
        return rounds.play_round(project, evolution_id, number, worker=worker)

    return _through_outages(project_id, evolution_id, play)


@DBOS.step(name="finish")
def _finish(project_id: int, evolution_id: int) -> None:
    def finish(project: Project, row: EvolutionSummary, worker: WorkerContext) -> None:
        rounds.finish(project, evolution_id, worker)
        dispatcher.clear_away(row)

    _through_outages(project_id, evolution_id, finish)
    _log.info("Evolution %d has ended.", evolution_id)


def _through_outages(
    project_id: int,
    evolution_id: int,
    step: Callable[[Project, EvolutionSummary, WorkerContext], Result],
) -> Result:
    process = WorkerProcess.current
    while True:
        with suppress(OutageError):
            project = process.user_context.by_id(project_id)
            with project.read() as session:
                row = evolutions.summary(evolutions.find_row(session, project, evolution_id))
            worker = WorkerContext(
                process.halt, dispatcher.QueueDispatcher(project, row, process.registry)
            )
            return step(project, row, worker)
        if process.halt.wait(_OUTAGE_SECONDS):
            raise Halted
