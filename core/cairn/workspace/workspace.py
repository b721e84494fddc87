"""The way into a Cairn database from Python."""

from functools import cache
from pathlib import Path
from typing import Self

from cairn.environment import environment
from cairn.guidance.guide import Guide
from cairn.store.database import Database
from cairn.workspace.home import ProjectHome
from cairn.workspace.project import Desk


class Workspace:
    """Opens the database at a path or URL; by default CAIRN_DB, else the user's own."""

    def __init__(self, db: str | Path | None = None) -> None:
        self._desk = open_desk(db)

    def guide(self, project: str) -> Guide:
        """Advises from the project's live version, and stores the runs that it guides."""
        return Guide(ProjectHome(self._desk.open(project)))

    def close(self) -> None:
        self._desk.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()


def open_desk(db: str | Path | None = None) -> Desk:
    given = environment()
    return Desk(Database(db or given.db), given.user)


@cache
def process_desk() -> Desk:
    """The one that a command, or a server's pages, API and jobs, share."""
    return open_desk()
