"""The process that runs jobs. DBOS calls workflows with plain values, so they look it up here."""

from dataclasses import dataclass, field
from threading import Event
from typing import ClassVar

from cairn.workspace.jobs.registry import WorkerRegistry
from cairn.workspace.project import UserContext


@dataclass(frozen=True)
class WorkerProcess:
    current: ClassVar["WorkerProcess"]  # set by its one job runner

    user_context: UserContext
    registry: WorkerRegistry
    halt: Event = field(default_factory=Event)  # tells a round in progress to leave off
