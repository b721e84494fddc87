"""Stores the proxy's conversations. All that arrive during one write share the next."""

import logging
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock, Timer, current_thread

from cairn.errors import OutageError
from cairn.records.conversations import Delivery
from cairn.workspace.project import Project
from cairn.workspace.runs import conversations
from cairn.workspace.runs.conversations import Change

_RETRY_SECONDS = 2.0
_PAUSE_A_RUN, _LONGEST_PAUSE = 0.006, 0.03  # seconds
log = logging.getLogger("cairn")


@dataclass
class _Batch:
    changes: dict[str, Change] = field(default_factory=dict)  # by thread
    counts: Counter[Delivery] = field(default_factory=Counter)


class Recorder:
    def __init__(self) -> None:
        self.is_behind = False  # the database is down or busy, so nobody should wait for it
        self._unsaved: dict[Project, _Batch] = {}
        self._next_write: Future[None] | None = None
        self._last_size = 0
        self._retry: Timer | None = None
        self._writer = ThreadPoolExecutor(1, "cairn-recorder")
        self._noting, self._writing = Lock(), Lock()

    def note(
        self, project: Project, counted: Delivery | None = None, change: Change | None = None
    ) -> Future[None]:
        """Done once the write that takes this has been tried."""
        with self._noting:
            batch = self._unsaved.setdefault(project, _Batch())
            if counted:
                batch.counts[counted] += 1
            if change:
                self._add(project, change)
            self._next_write = self._next_write or self._writer.submit(self._flush_soon)
            return self._next_write

    def _flush_soon(self) -> None:
        """One agent waits for nobody. In a crowd, fewer and larger writes serve all sooner."""
        if self._last_size > 1:
            time.sleep(min(_LONGEST_PAUSE, _PAUSE_A_RUN * (self._last_size - 1)))
        self.flush()

    def flush(self) -> None:
        with self._writing:
            with self._noting:
                unsaved, self._unsaved, self._next_write = self._unsaved, {}, None
            self._last_size = sum(len(batch.changes) for batch in unsaved.values())
            written = [self._write(project, batch) for project, batch in unsaved.items()]
            was_behind, self.is_behind = self.is_behind, not all(written)
            if self.is_behind:
                self._try_again(quietly=was_behind)

    def _add(self, project: Project, change: Change) -> None:
        """In place of any earlier state, which can have come with another token."""
        thread = change.conversation.thread
        for other, batch in self._unsaved.items():
            if other.name == project.name and (old := batch.changes.pop(thread, None)):
                latest = max(change, old, key=lambda each: each.conversation.time)
                change = latest._replace(kept_turns=min(change.kept_turns, old.kept_turns))
        self._unsaved.setdefault(project, _Batch()).changes[thread] = change

    def _write(self, project: Project, batch: _Batch) -> bool:
        """False if it has to wait."""
        try:
            conversations.save(project, [*batch.changes.values()], batch.counts)
        except OutageError:
            with self._noting:
                self._unsaved.setdefault(project, _Batch()).counts.update(batch.counts)
                for change in batch.changes.values():
                    self._add(project, change)
            return False
        except Exception as error:  # one run that no database takes must not cost the others
            if len(batch.changes) > 1:
                alone = [_Batch({thread: each}) for thread, each in batch.changes.items()]
                alone.append(_Batch(counts=batch.counts))
                return all([self._write(project, each) for each in alone])  # noqa: C419
            log.error("The proxy cannot store a run: %s", type(error).__name__)
        return True

    def _try_again(self, *, quietly: bool) -> None:
        if not quietly:
            log.warning("Runs wait to be stored, since the database does not answer.")
        if self._retry is None or not self._retry.is_alive() or self._retry is current_thread():
            self._retry = Timer(_RETRY_SECONDS, self.flush)
            self._retry.daemon = True
            self._retry.start()
