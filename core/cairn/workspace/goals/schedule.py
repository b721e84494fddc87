"""The DBOS schedule that puts idle projects to sleep."""

import logging
from dataclasses import replace
from datetime import datetime
from typing import Any

from dbos import DBOS

from cairn.store.columns import now
from cairn.workspace.goals import sleeping
from cairn.workspace.jobs.worker_process import WorkerProcess

SCHEDULE_NAME = "goals-sleep"
_EVERY_FIVE_MINUTES = "*/5 * * * *"
_log = logging.getLogger(__name__)


def start(queue: str) -> None:
    """Once DBOS is launched. However many workers do this, each tick runs on one of them."""
    DBOS.apply_schedules(
        [
            {
                "schedule_name": SCHEDULE_NAME,
                "workflow_fn": _sleep_where_idle,
                "schedule": _EVERY_FIVE_MINUTES,
                "queue_name": queue,
            }
        ]
    )


@DBOS.workflow(name="sleep_where_idle")
def _sleep_where_idle(_scheduled: datetime, _context: Any) -> None:
    for project_id in _due():
        _sleep(project_id)


@DBOS.step(name="idle_projects")
def _due() -> list[int]:
    return sleeping.due(WorkerProcess.current.user_context.database, now())


@DBOS.step(name="sleep")
def _sleep(project_id: int) -> None:
    try:
        user_context = replace(WorkerProcess.current.user_context, person="Schedule")
        sleeping.sleep(user_context.by_id(project_id), scheduled=True)
    except Exception:
        _log.exception("The goals of project %s could not sleep; the others go on.", project_id)
