"""Stores runs that are still growing, a moment later and in batches, so that no agent waits."""

import logging
from threading import Lock, Timer

from cairn.errors import OutageError
from cairn.runs.model import Run
from cairn.workspace.project import Project
from cairn.workspace.runs.delivery import deliver_growing

_DELAY, _RETRY_DELAY = 0.05, 2.0  # seconds
log = logging.getLogger("cairn")
Batch = dict[str | None, tuple[Run, str]]  # by id: the run so far, and its thread


class Recorder:
    def __init__(self) -> None:
        self._unsaved: dict[Project, Batch] = {}
        self._noting, self._writing = Lock(), Lock()

    def note(self, project: Project, run: Run, thread: str) -> None:
        with self._noting:
            self._schedule(_DELAY)
            for other, batch in self._unsaved.items():
                if other.name == project.name:  # as another token, or before a restore
                    batch.pop(run.id, None)
            self._unsaved.setdefault(project, {})[run.id] = run, thread

    def flush(self) -> None:
        with self._writing:
            with self._noting:
                unsaved, self._unsaved = self._unsaved, {}
            for project, batch in unsaved.items():
                if batch:
                    self._write(project, batch)

    def _write(self, project: Project, batch: Batch) -> None:
        try:
            deliver_growing(project, list(batch.values()))
        except OutageError as error:
            log.warning("Runs wait to be stored. %s", error)
            with self._noting:
                self._schedule(_RETRY_DELAY)
                self._unsaved[project] = batch | self._unsaved.get(project, {})
        except Exception as error:  # one run that no database takes must not cost the others
            if len(batch) == 1:
                log.error("The run %s cannot be stored: %s", *batch, type(error).__name__)
            else:
                for run_id, entry in batch.items():
                    self._write(project, {run_id: entry})

    def _schedule(self, delay: float) -> None:
        if not self._unsaved:
            timer = Timer(delay, self.flush)
            timer.daemon = True
            timer.start()
