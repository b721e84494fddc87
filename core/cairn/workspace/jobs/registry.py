"""Which processes are there to take work. Each says so every two seconds."""

import time
from uuid import uuid4

from cairn.store import evolutions
from cairn.store.database import Database
from cairn.store.evolutions import WorkerRow

SHARED_QUEUE = "evolutions"
_BEAT_SECONDS = 2


def living(database: Database) -> list[WorkerRow]:
    with database.read() as session:
        return evolutions.living_workers(session)


class WorkerRegistry:
    """This process's place among the workers, and its view of the others."""

    def __init__(self, database: Database, queue: str) -> None:
        self.own_id = uuid4().hex
        self.present: list[WorkerRow] = []
        self._database = database
        self._queue = queue
        self._beaten_at = 0.0
        self._patient_until = 0.0

    def call(self) -> None:
        if time.monotonic() > self._beaten_at + _BEAT_SECONDS:
            self._beat()
        heard = {worker.executor_id: worker for worker in living(self._database)}
        missed = self.present if time.monotonic() < self._patient_until else []
        self.present = [*({worker.executor_id: worker for worker in missed} | heard).values()]

    def leave(self) -> None:
        with self._database.write() as session:
            evolutions.retire(session, self.own_id)

    def _beat(self) -> None:
        with self._database.write() as session:
            evolutions.beat(session, self.own_id, self._queue)
        now, silence = time.monotonic(), evolutions.SILENCE_OF_THE_DEAD.total_seconds()
        if self._beaten_at and now > self._beaten_at + silence / 2:
            self._patient_until = now + silence  # what held this one up held the others up too
        self._beaten_at = now
