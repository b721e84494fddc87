"""The way into a Cairn database from Python."""

from functools import cache
from pathlib import Path
from typing import Self

from cairn.environment import environment
from cairn.guidance.guide import Guide
from cairn.store.database import Database
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import UserContext


class Workspace:
    """Opens the database at a path or URL; by default CAIRN_DB, else the user's own."""

    def __init__(self, db: str | Path | None = None) -> None:
        self._user_context = open_user_context(db)

    def guide(self, project: str) -> Guide:
        """Advises from the project's live version, and stores the runs that it guides."""
        return Guide(LocalBackend(self._user_context.open(project)))

    def close(self) -> None:
        self._user_context.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


def open_user_context(db: str | Path | None = None) -> UserContext:
    given = environment()
    return UserContext(Database(db or given.db), given.user)


@cache
def process_context() -> UserContext:
    """The one that a command, or a server's pages, API and jobs, share."""
    return open_user_context()
