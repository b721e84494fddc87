"""The DBOS schedule that puts idle projects to sleep."""

import logging
from datetime import datetime
from typing import Any

from dbos import DBOS

from cairn.store.columns import now
from cairn.store.database import Database
from cairn.workspace.goals import sleeping
from cairn.workspace.project import Desk

SCHEDULE_NAME = "goals-sleep"
_EVERY_FIVE_MINUTES = "*/5 * * * *"
_log = logging.getLogger(__name__)
_database: Database  # of this process's one job runner


def start(database: Database, queue: str) -> None:
    """Once DBOS is launched. However many workers do this, each tick runs on one of them."""
    global _database
    _database = database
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
    return sleeping.due(_database, now())


@DBOS.step(name="sleep")
def _sleep(project_id: int) -> None:
    try:
        sleeping.sleep(Desk(_database, "Schedule").by_id(project_id), scheduled=True)
    except Exception:
        _log.exception("The goals of project %s could not sleep; the others go on.", project_id)
