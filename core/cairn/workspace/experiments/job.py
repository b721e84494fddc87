"""Autopilot's steps as DBOS workflows."""

from contextlib import suppress

from dbos import DBOS

from cairn.errors import OutageError
from cairn.workspace.evolution.worker_context import Halted
from cairn.workspace.experiments import cycle
from cairn.workspace.jobs.worker_process import WorkerProcess

_OUTAGE_SECONDS = 2


@DBOS.workflow(name="autopilot")
def take_step(project_id: int, job_id: str) -> None:
    _advance(project_id, job_id)


@DBOS.step(name="advance")
def _advance(project_id: int, job_id: str) -> None:
    process = WorkerProcess.current
    while True:
        with suppress(OutageError):
            return cycle.advance(process.user_context.by_id(project_id), job_id)
        if process.halt.wait(_OUTAGE_SECONDS):
            raise Halted
