"""Does long work in short writes, since SQLite has one writer at a time for all projects."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from cairn.store.database import Session
from cairn.workspace.project import Project

_SECONDS_A_TURN = 0.8
_SECONDS_BETWEEN_TURNS = 0.12  # SQLite keeps no queue: a writer that waits tries every 0.1 s
Batch = TypeVar("Batch")


def in_turns(
    project: Project, batches: Iterable[Batch], work: Callable[[Session, Iterator[Batch]], object]
) -> Iterator[None]:
    """Each write gets as many batches as it has time for. Yields after each, with no lock held."""
    waiting = iter(batches)

    def turn(first: Batch) -> Iterator[Batch]:
        end = time.monotonic() + _SECONDS_A_TURN
        yield first
        while time.monotonic() < end and (batch := next(waiting, None)) is not None:
            yield batch

    for number, first in enumerate(waiting):
        time.sleep(_SECONDS_BETWEEN_TURNS if number else 0)
        with project.write() as session:
            work(session, turn(first))
        yield
