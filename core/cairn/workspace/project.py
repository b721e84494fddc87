"""A project in the hands of one person: what every use case takes first."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cairn.environment import environment
from cairn.errors import CairnError
from cairn.models.choice import Role
from cairn.records.copying import record_of
from cairn.records.history import Action
from cairn.records.projects import ProjectSettings, ProjectState
from cairn.records.team import TeamRole
from cairn.store import evolutions, history, judgements, projects, proposals, runs  # noqa: F401 (history refers to them)
from cairn.store.columns import now
from cairn.store.database import Database, Session, save
from cairn.store.history import HistoryRow
from cairn.store.projects import ProjectRow
from cairn.text import listed
from cairn.workspace.team.rights import (
    RIGHTS,
    Bearer,
    Caller,
    ForbiddenError,
    Member,
    Owner,
    Right,
    UnknownCallerError,
    has_lapsed,
    name_of,
    require,
)

MAX_NAME_LENGTH = 100
_ONE_SITTING = timedelta(minutes=10)
_OWNER = Owner()


class NotFoundError(CairnError):
    """What was asked for by name or number is not there."""


class RestoredError(CairnError):
    """The project was opened before a restore. Opened again, it can be written."""


@dataclass(frozen=True)
class Project:
    database: Database
    id: int
    name: str
    person: str
    epoch: str
    caller: Caller
    role: TeamRole  # when it was opened; every read and write looks again

    def may(self, right: Right) -> bool:
        return right in RIGHTS[self.role]

    def require(self, right: Right) -> None:
        """For work that is slow or costs money before its first write."""
        with self.database.read() as session:
            require(self.caller.role_in(session, self.id), right)

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self.database.read() as session:
            if self.caller.role_in(session, self.id) is None:
                raise ForbiddenError("You are no longer in this project. Ask an admin.")
            session.rollback()  # an open read would hold up a caller that compacts the database
            yield session

    @contextmanager
    def write(self, needs: Right = Right.EDIT) -> Iterator[Session]:
        """One transaction, during which nobody else writes to this project."""
        with self.database.write() as session:
            row = projects.lock(session, self.id)
            if row is None or row.epoch != self.epoch:
                raise RestoredError(
                    "The database was restored meanwhile. Look again, then repeat it."
                )
            require(self.caller.role_in(session, self.id), needs)
            yield session

    def state(self) -> ProjectState:
        with self.read() as session:
            return record_of(ProjectState, projects.get(session, self.id))

    def settings(self) -> ProjectSettings:
        return self.state().settings

    def after_any_restore(self) -> "Project":
        """For one that is held a long time: a restore can give its id to another project."""
        with self.database.read() as session:
            row = projects.by_name(session, self.name)
        if row and row.epoch == self.epoch:
            return self
        return UserContext(self.database, self.person, self.caller).open(self.name, Right.ASK)

    def log(self, session: Session, action: Action, subject: str, reason: str = "") -> None:
        entry = HistoryRow(
            project_id=self.id, action=action, person=self.person, subject=subject, reason=reason
        )
        save(session, entry)

    def log_change(self, session: Session, subject: str) -> None:
        """For many small changes in a row, of which one entry tells enough."""
        for last in history.find(session, self.id, limit=1):
            is_same = (last.action, last.person, last.subject) == (
                Action.CHANGED,
                self.person,
                subject,
            )
            if is_same and now() - last.created_at < _ONE_SITTING:
                return
        self.log(session, Action.CHANGED, subject)


@dataclass(frozen=True)
class UserContext:
    """A database in the hands of one person. Projects that are not theirs do not exist for it."""

    database: Database
    person: str
    caller: Caller = _OWNER

    def for_member(self, address: str, sign_in: str = "") -> "UserContext":
        """For someone who has signed in."""
        address = address.casefold()
        is_admin = address in environment().admin_addresses
        return UserContext(self.database, address, Member(address, sign_in, is_admin))

    def for_token(self, token: str) -> "UserContext":
        bearer = Bearer.of(token)
        with self.database.read() as session:
            if has_lapsed(session, row := bearer.row(session)):
                raise UnknownCallerError(
                    "Whoever issued this token has lost their role. Ask an admin for a new one."
                )
            return UserContext(self.database, name_of(row), bearer)

    def names(self) -> list[str]:
        with self.database.read() as session:
            return [r.name for r in projects.every(session) if self.caller.role_in(session, r.id)]

    def open(self, name: str, needs: Right = Right.READ) -> Project:
        return self.open_with_settings(name, needs)[0]

    def open_with_settings(self, name: str, needs: Right) -> tuple[Project, ProjectSettings]:
        with self.database.read() as session:
            row = projects.by_name(session, name.strip())
            if row and (role := self.caller.role_in(session, row.id)):
                require(role, needs)
                return self._project(row, role), row.settings
        raise self._no_such(name, self.names())

    def by_id(self, project_id: int) -> Project:
        with self.database.read() as session:
            name = projects.get(session, project_id).name
        return self.open(name)

    def create(self, name: str) -> Project:
        self.require_all("create projects")
        with self.database.write() as session:
            if projects.by_name(session, name.strip()):
                raise CairnError(f"There is already a project “{name}”. Choose another name.")
            return self.find_or_create(session, name)

    def find_or_create(self, session: Session, name: str, needs: Right = Right.EDIT) -> Project:
        """Within the caller's transaction, so that a refused import leaves no project behind."""
        is_new = self.caller.owns_all and not projects.by_name(session, name.strip())
        if is_new and (row := projects.add(session, checked_name(name))):
            self._project(row, TeamRole.ADMIN).log(session, Action.CREATED, "Project")
        row = projects.by_name(session, name.strip())
        if row is None or (role := self.caller.role_in(session, row.id)) is None:
            raise self._no_such(name)
        require(role, needs)
        return self._project(projects.lock(session, row.id) or row, role)

    def require_all(self, action: str) -> None:
        if not self.caller.owns_all:
            raise ForbiddenError(f"Only those who run this Cairn may {action}. Ask one of them.")

    def _project(self, row: ProjectRow, role: TeamRole) -> Project:
        return Project(self.database, row.id, row.name, self.person, row.epoch, self.caller, role)

    def _no_such(self, name: str, known: Sequence[str] = ()) -> NotFoundError:
        ways = [f"choose {listed((f'“{each}”' for each in known[:10]), 'or')}"] if known else []
        owns_all = self.caller.owns_all
        ways.append("create it by importing runs or a graph" if owns_all else "ask an admin")
        advice = ", or ".join(ways)
        whose = "" if owns_all else " that you may open"
        return NotFoundError(
            f"There is no project “{name}”{whose}. {advice[0].upper()}{advice[1:]}."
        )


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise CairnError(f"Give the project a name of one line, up to {MAX_NAME_LENGTH} long.")
    return name


def configure(project: Project, settings: ProjectSettings) -> None:
    with project.write(Right.ADMINISTER) as session:
        row = projects.get(session, project.id)
        changed = [name for name, value in settings if value != getattr(row.settings, name)]
        old_embedder, new_embedder = (s.models.get(Role.EMBEDDER) for s in (row.settings, settings))
        if {"success_mark", "embedding"} & {*changed} or old_embedder != new_embedder:
            row.runs_stamp += 1
        if _judge(row.settings) != _judge(settings):
            judgements.reset(session, project.id)
        if changed:
            old, new = (
                s.model_dump(exclude={"unconfirmed_models"}) for s in (row.settings, settings)
            )
            what = listed(_changes(old, new)) or "An imported model was discarded"
            row.settings = settings
            project.log(session, Action.CONFIGURED, "Settings", what)


def _judge(settings: ProjectSettings) -> object:
    """What its agreement with given outcomes was measured for."""
    choice = settings.models.get(Role.JUDGE)
    return choice and (choice.url, choice.name, choice.temperature)


def _changes(old: dict[str, Any], new: dict[str, Any], within: str = "") -> Iterator[str]:
    for key in old | new:
        before, after, name = old.get(key), new.get(key), within + key.replace("_", " ")
        if isinstance(after, dict):
            yield from _changes(before or {}, after, f"{name} ")
        elif before != after:
            shown = ("off", "on")[after] if isinstance(after, bool) else after
            yield f"{name}: {'none' if shown is None else shown}"
