"""Opens a database, and hands out transactions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlmodel import Session, SQLModel

from cairn.errors import CairnError
from cairn.store.migrate import upgrade

__all__ = ["Database", "Session", "save"]

_LOCK_WAIT_SECONDS = 60
Saved = TypeVar("Saved", bound=SQLModel)


class Database:
    def __init__(self, location: str | Path) -> None:
        try:
            self.url = _url_of(str(location))
            self.is_sqlite = self.url.get_backend_name() == "sqlite"
            self._engine = (
                _sqlite_engine(self.url) if self.is_sqlite else sa.create_engine(self.url)
            )
            self._writer = self._engine.execution_options(writes=True)
            upgrade(self._engine, self._writer)
        except (sa.exc.SQLAlchemyError, OSError, ImportError) as error:
            cause = getattr(error, "orig", None) or error
            raise CairnError(
                f"The database cannot be opened: {cause}. Check --db or CAIRN_DB."
            ) from error

    @property
    def jobs_url(self) -> str:
        """Where DBOS keeps its own tables. On SQLite, a second file spares the first its locks."""
        url = self.url.set(database=f"{self.url.database}-jobs") if self.is_sqlite else self.url
        return url.render_as_string(hide_password=False)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Rows stay readable after the session closes."""
        with _explained(), Session(self._engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """All or nothing."""
        with (
            _explained(),
            Session(self._writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    def close(self) -> None:
        self._engine.dispose()


def save(session: Session, row: Saved) -> Saved:
    """Inserts or updates a row now, so that it has its id."""
    session.add(row)
    session.flush()
    return row


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sa.exc.OperationalError as error:
        raise CairnError(
            f"The database did not answer: {error.orig}. Nothing was changed; try again."
        ) from error


def _url_of(location: str) -> sa.URL:
    url = sa.make_url(location) if "://" in location else sa.URL.create("sqlite", database=location)
    if url.get_backend_name() != "sqlite":
        return url
    if url.database in (None, "", ":memory:"):
        raise CairnError("Cairn needs a database file. Give a path, such as cairn.db.")
    path = Path(str(url.database)).expanduser().resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    return url.set(database=str(path))


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(url, connect_args={"timeout": _LOCK_WAIT_SECONDS}, max_overflow=-1)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.isolation_level = None  # `begin` below opens transactions, not the driver
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA foreign_keys=ON")

    @sa.event.listens_for(engine, "begin")
    def begin(connection: sa.Connection) -> None:
        # A writer takes the lock before it reads, so that what it checked still holds.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
