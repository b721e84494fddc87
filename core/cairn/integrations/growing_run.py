"""A guided run that is stored as it goes, since no framework says when a conversation is over."""

import atexit
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from cairn.errors import CairnError
from cairn.guidance.guide import GuideBackend, GuidedRun
from cairn.guidance.recording import text_copy
from cairn.guidance.settings import Scope
from cairn.runs.model import MAX_STEPS, Run, Step

SAVE_SECONDS = 5.0
log = logging.getLogger("cairn")


@contextmanager
def optional(work: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the text of another's error could quote the conversation
        cause = error if isinstance(error, CairnError) else type(error).__name__
        log.warning("The agent went on without %s: %s", work, cause)


class GrowingRun(GuidedRun):
    def __init__(
        self,
        backend: GuideBackend,
        task: str,
        task_id: str | None,
        run_id: str | None = None,
        started: datetime | None = None,
    ) -> None:
        super().__init__(backend, task, task_id, run_id)
        self.started = started or self._started
        self.model: str | None = None

    @property
    def is_advised(self) -> bool:
        """False in the control group, too."""
        return self._version.advisor.settings.scope is not Scope.NOTHING

    def compose_advice(self) -> str:
        return self._advice_session.advise().text

    def add(self, step: Step) -> None:
        self._advice_session.follow(step)
        self._keep(step)

    def so_far(self, latest: Iterable[Step], last_advice: str) -> Run:
        steps = (*self.steps, *latest)[:MAX_STEPS]
        about = {"time": self.started, "model": self.model and text_copy(self.model)}
        return self._ended(steps, None, last_advice).model_copy(update=about)

    def deliver(self, run: Run) -> None:
        self._backend.deliver(run, self._version.assignment)


class Saver:
    """Saves on demand, soon after a change, and at exit: a run can end with no hook called."""

    def __init__(self, save: Callable[[], None]) -> None:
        self._save = save
        self._timer: threading.Timer | None = None
        self._switching, self._saving = threading.Lock(), threading.Lock()

    def note_change(self) -> None:
        with self._switching:
            if self._timer is None:
                self._timer = threading.Timer(SAVE_SECONDS, self.flush)
                self._timer.daemon = True
                self._timer.start()
                _unsaved.add(self)

    def flush(self) -> None:
        with self._saving:
            with self._switching:
                timer, self._timer = self._timer, None
            if timer:
                timer.cancel()
                with optional("storing its run"):
                    self._save()
            with self._switching:
                if self._timer is None:
                    _unsaved.discard(self)


_unsaved: set[Saver] = set()


@atexit.register
def flush_all() -> None:
    for saver in _unsaved.copy():
        saver.flush()
