"""The log of a server or a worker. It holds no keys, and no text of runs, tasks or graphs."""

import logging
import traceback
from typing import Any

from cairn.environment import environment
from cairn.errors import OutageError


class _Record(logging.LogRecord):
    """An error's message can quote anything, so only its kind and its place are kept."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if self.exc_info and (error := self.exc_info[1]):
            self.exc_info, self.exc_text = None, _outline(error)
        if isinstance(self.args, tuple):
            self.args = tuple(_kind(a) if isinstance(a, Exception) else a for a in self.args)


def start_logging() -> None:
    logging.setLogRecordFactory(_Record)
    log = logging.getLogger("cairn")
    if not log.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.addHandler(handler)
    log.setLevel(environment().log_level.upper())
    log.propagate = False


def _outline(error: BaseException) -> str:
    places = traceback.format_tb(error.__traceback__)
    return "".join(["Traceback (most recent call last):\n", *places, _kind(error)])


def _kind(error: BaseException) -> str:
    """What the system or the database says of itself is safe, and is what an operator needs."""
    if isinstance(error, OutageError) or (isinstance(error, OSError) and error.strerror):
        return f"{type(error).__name__}: {getattr(error, 'strerror', error)}"
    return type(error).__name__
