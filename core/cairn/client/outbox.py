"""Holds what a server has not taken yet: in memory, and on disk to outlive the process."""

import logging
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from cairn import private_files

_ROUTES = ("starts", "runs", "outcomes", "experiences")
log = logging.getLogger("cairn")


def keep(path: Path, content: bytes) -> None:
    """Writes a file whole or not at all. An agent on a read-only disk goes on without it."""
    draft = path.with_name(f"{uuid4().hex}.part")
    try:
        private_files.make_folder(path.parent)
        private_files.write(draft, content)
        draft.replace(path)
    except OSError as error:
        log.warning("Cairn keeps %s in memory only: %s", path.name, error)


@dataclass
class PendingRequest:
    path: Path  # its suffix names the route
    body: bytes  # empty once withdrawn

    @property
    def route(self) -> str:
        return self.path.suffix[1:]


class Outbox:
    """Oldest first. Processes may share a folder, since the server stores a repeat once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.waiting: deque[PendingRequest] = deque()
        for path in folder.glob("*"):
            private_files.restrict(path)
        for path in sorted(path for route in _ROUTES for path in folder.glob(f"*.{route}")):
            with suppress(OSError):  # another process has just delivered it
                self.waiting.append(PendingRequest(path, path.read_bytes()))

    def add(self, route: str, body: bytes) -> PendingRequest:
        pending = PendingRequest(self._folder / f"{time.time_ns()}-{uuid4().hex}.{route}", body)
        keep(pending.path, body)
        self.waiting.append(pending)
        return pending

    def withdraw(self, pending: PendingRequest) -> None:
        """It stays in line, since another thread may be sending the first."""
        pending.body = b""
        with suppress(OSError):
            pending.path.unlink()

    def drop_first(self) -> None:
        with suppress(OSError):
            self.waiting.popleft().path.unlink()

    def set_first_aside(self) -> Path:
        pending = self.waiting[0]
        keep(aside := pending.path.with_suffix(".refused"), pending.body)
        self.drop_first()
        return aside
