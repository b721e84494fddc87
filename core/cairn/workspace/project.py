"""A project in the hands of one person: what every use case takes first."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from cairn.errors import CairnError
from cairn.models.choice import Role
from cairn.store import evolutions, projects, proposals, runs  # noqa: F401 (history refers to them)
from cairn.store.database import Database, Session, save
from cairn.store.history import Action, HistoryRow
from cairn.store.projects import ProjectRow, ProjectSettings
from cairn.text import listed

MAX_NAME_LENGTH = 100


class NotFoundError(CairnError):
    """What was asked for by name or number is not there."""


@dataclass(frozen=True)
class Project:
    database: Database
    id: int
    name: str
    person: str

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self.database.read() as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, during which nobody else writes to this project."""
        with self.database.write() as session:
            projects.lock(session, self.id)
            yield session

    def row(self) -> ProjectRow:
        with self.read() as session:
            return projects.get(session, self.id)

    def log(self, session: Session, action: Action, subject: str, reason: str = "") -> None:
        entry = HistoryRow(
            project_id=self.id, action=action, person=self.person, subject=subject, reason=reason
        )
        save(session, entry)


@dataclass(frozen=True)
class Desk:
    """A database in the hands of one person."""

    database: Database
    person: str

    def names(self) -> list[str]:
        with self.database.read() as session:
            return [row.name for row in projects.every(session)]

    def open(self, name: str) -> Project:
        return self.open_with_settings(name)[0]

    def open_with_settings(self, name: str) -> tuple[Project, ProjectSettings]:
        with self.database.read() as session:
            row = projects.by_name(session, name.strip())
        if row is None:
            names = [f"“{known}”" for known in self.names()[:10]]
            choice = f"Choose {listed(names, 'or')}, or create" if names else "Create"
            raise NotFoundError(
                f"There is no project “{name}”. {choice} it by importing runs or a graph."
            )
        return self._project(row), row.settings

    def create(self, name: str) -> Project:
        with self.database.write() as session:
            if projects.by_name(session, name.strip()):
                raise CairnError(f"There is already a project “{name}”. Choose another name.")
            return self.find_or_create(session, name)

    def find_or_create(self, session: Session, name: str) -> Project:
        """Within the caller's transaction, so that a refused import leaves no project behind."""
        name = name.strip()
        if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
            raise CairnError(f"Give the project a name of one line, up to {MAX_NAME_LENGTH} long.")
        row = projects.by_name(session, name) or save(session, ProjectRow(name=name))
        return self._project(projects.lock(session, row.id))

    def _project(self, row: ProjectRow) -> Project:
        return Project(self.database, row.id, row.name, self.person)


def configure(project: Project, settings: ProjectSettings) -> None:
    with project.write() as session:
        row = projects.get(session, project.id)
        changed = [name for name, value in settings if value != getattr(row.settings, name)]
        old_embedder, new_embedder = (s.models.get(Role.EMBEDDER) for s in (row.settings, settings))
        if {"success_mark", "embedding"} & {*changed} or old_embedder != new_embedder:
            row.runs_stamp += 1
        if changed:
            what = listed(_changes(row.settings.model_dump(), settings.model_dump()))
            row.settings = settings
            project.log(session, Action.CONFIGURED, "Settings", what)


def _changes(old: dict[str, Any], new: dict[str, Any], within: str = "") -> Iterator[str]:
    for key in old | new:
        before, after, name = old.get(key), new.get(key), within + key.replace("_", " ")
        if isinstance(after, dict):
            yield from _changes(before or {}, after, f"{name} ")
        elif before != after:
            yield f"{name}: {'none' if after is None else after}"
