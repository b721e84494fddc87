"""Runs evolutions as DBOS workflows, which outlive a closed tab and a killed process."""

import logging
import threading
from typing import ClassVar, Self
from uuid import uuid4

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from cairn.store import evolutions, projects
from cairn.store.database import Database
from cairn.store.evolutions import EvolutionRow, Progress, WorkerRow
from cairn.workspace import rounds
from cairn.workspace.goals import schedule
from cairn.workspace.project import Project

SHARED_QUEUE = "evolutions"
_WORKFLOW_VERSION = "1"  # pinned, or DBOS would leave jobs pending after an upgrade
_WATCH_SECONDS = 0.3
_WATCHES_A_BEAT = 6
_log = logging.getLogger(__name__)


class JobRunner:
    """At most one a process. It serves every evolution or, given `only`, just that one.

    The evolution table says what should run. The runner makes DBOS agree with it, so no crash can
    fall between storing an evolution and queueing it, and a dead process's job is taken over.
    """

    current: ClassVar["JobRunner"]

    def __init__(self, database: Database, only: EvolutionRow | None = None) -> None:
        self.database = database
        self._only = only
        self._executor_id = uuid4().hex
        self._queue = only.job_id if only else SHARED_QUEUE
        self._stopping = threading.Event()
        self.halt = threading.Event()  # tells a round in progress to leave off
        self._watcher = threading.Thread(target=self._watch, name="cairn-jobs", daemon=True)

    def __enter__(self) -> Self:
        JobRunner.current = self
        DBOS(
            config={
                "name": "cairn",
                "system_database_url": self.database.jobs_url,
                "application_version": _WORKFLOW_VERSION,
                "executor_id": self._executor_id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "ERROR",
            }
        )
        DBOS.listen_queues([self._queue])
        self._beat()
        DBOS.launch()
        DBOS.register_queue(self._queue, polling_interval_sec=0.2)
        if self._only is None:
            schedule.start(self.database, self._queue)
        self._watcher.start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._stopping.set()
        self._watcher.join()
        DBOS.destroy()
        self.halt.set()
        with self.database.write() as session:
            evolutions.retire(session, self._executor_id)

    def _beat(self) -> None:
        with self.database.write() as session:
            evolutions.beat(session, self._executor_id, self._queue)

    def _watch(self) -> None:
        watches = 0
        while not self._stopping.is_set():
            watches += 1
            try:
                if watches % _WATCHES_A_BEAT == 0:
                    self._beat()
                with self.database.read() as session:
                    running = evolutions.find(session, progress=Progress.RUNNING)
                    workers = evolutions.living_workers(session)
                for evolution in running:
                    if self._only is None or self._only.id == evolution.id:
                        self._see_to(evolution, workers)
            except Exception:
                _log.exception("The job runner met an error, and goes on.")
            self._stopping.wait(_WATCH_SECONDS)

    def _see_to(self, evolution: EvolutionRow, workers: list[WorkerRow]) -> None:
        job = DBOS.get_workflow_status(evolution.job_id)
        if job is None:
            with SetWorkflowID(evolution.job_id):
                arguments = (evolution.project_id, evolution.id, evolution.rounds)
                DBOS.enqueue_workflow(self._queue, _evolve, *arguments)
        elif job.status == "PENDING":
            if job.executor_id not in {self._executor_id, *(w.executor_id for w in workers)}:
                DBOS.resume_workflow(evolution.job_id, queue_name=self._queue)
        elif job.status == "ENQUEUED":
            if job.queue_name not in {self._queue, *(worker.queue for worker in workers)}:
                DBOS.resume_workflow(evolution.job_id, queue_name=self._queue)
        else:
            why = (
                f"It stopped on an error: {job.error or job.status}. Its finished rounds are kept."
            )
            rounds.fail(_project(evolution.project_id), evolution.id, why)


def has_runner(database: Database, evolution: EvolutionRow) -> bool:
    """Whether a living process will see to this evolution."""
    with database.read() as session:
        queues = {worker.queue for worker in evolutions.living_workers(session)}
    return not queues.isdisjoint({SHARED_QUEUE, evolution.job_id})


@DBOS.workflow(name="evolve")
def _evolve(project_id: int, evolution_id: int, round_count: int) -> None:
    for number in range(1, round_count + 1):
        if not _play_round(project_id, evolution_id, number):
            break
    _finish(project_id, evolution_id)


@DBOS.step(name="play_round")
def _play_round(project_id: int, evolution_id: int, number: int) -> bool:
    return rounds.play_round(
        _project(project_id), evolution_id, number, halt=JobRunner.current.halt
    )


@DBOS.step(name="finish")
def _finish(project_id: int, evolution_id: int) -> None:
    rounds.finish(_project(project_id), evolution_id, JobRunner.current.halt)


def _project(project_id: int) -> Project:
    database = JobRunner.current.database
    with database.read() as session:
        return Project(database, project_id, projects.get(session, project_id).name, "Evolution")
