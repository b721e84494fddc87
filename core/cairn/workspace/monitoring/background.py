"""Threads of a server or worker that send webhooks and judge runs.

Their state is in Cairn's own tables, so any number of processes may run them, and be killed.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Thread

from cairn.errors import OutageError
from cairn.store import judgements, webhooks
from cairn.store.database import Database, Session
from cairn.workspace.monitoring import outbox
from cairn.workspace.project import Project, UserContext
from cairn.workspace.runs import labelling

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Job:
    person: str
    seconds: float
    project_names: Callable[[Session], list[str]]
    work: Callable[[Project, Event], object]


def _tell(project: Project, halt: Event) -> None:
    outbox.collect(project)
    while not halt.is_set() and outbox.send_next(project):
        pass


_JOBS = (
    _Job("Webhook", 10, webhooks.project_names, _tell),
    _Job("Judge", 20, judgements.project_names, labelling.score_new_runs),
)


def start(database: Database, halt: Event) -> None:
    for job in _JOBS:
        name = f"cairn-{job.person.lower()}"
        Thread(target=_repeat, args=(job, database, halt), name=name, daemon=True).start()


def _repeat(job: _Job, database: Database, halt: Event) -> None:
    while not halt.wait(job.seconds):
        names = []
        with suppress(OutageError), database.read() as session:  # the job runner reports it
            names = job.project_names(session)
        for name in names:
            try:
                job.work(UserContext(database, job.person).open(name), halt)
            except OutageError:
                break
            except Exception:
                _log.exception("%s: one project met an error, and the others go on.", job.person)
