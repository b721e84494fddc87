"""Opens a database, and hands out transactions."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlmodel import Session, SQLModel

from cairn import private_files
from cairn.errors import CairnError, OutageError
from cairn.store.engines import WAIT_SECONDS, connect, url_of
from cairn.store.migrate import upgrade
from cairn.text import shorten

__all__ = ["Database", "Session", "save"]

_JOBS = "-jobs"
_TOO_LARGE = "54000"  # PostgreSQL's code for a value that no index can hold
Saved = TypeVar("Saved", bound=SQLModel)


class Database:
    def __init__(self, location: str | Path) -> None:
        try:
            self.url = url_of(str(location))
            self.is_sqlite = self.url.get_backend_name() == "sqlite"
            self._engines = connect(self.url)
            self._turn = threading.Lock()
            upgrade(self._engines)
            if self.is_sqlite:
                self._restrict_files()
        except (sa.exc.SQLAlchemyError, OSError) as error:
            raise CairnError(
                f"The database cannot be opened: {_cause(error)}. Check --db or CAIRN_DB."
            ) from error

    def _restrict_files(self) -> None:
        for file, side in product(("", _JOBS), ("", "-wal", "-shm", "-journal")):
            private_files.restrict(Path(f"{self.url.database}{file}{side}"))

    @property
    def jobs_url(self) -> str:
        """Where DBOS keeps its own tables. On SQLite, a second file spares the first its locks."""
        url = url_of(f"{self.url.database}{_JOBS}") if self.is_sqlite else self.url
        return url.render_as_string(hide_password=False)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Rows stay readable after the session closes."""
        with explained(), Session(self._engines.reader) as session:
            yield session

    def fetch(self, sql: str, values: Sequence[object]) -> list[Any]:
        """One query, straight from the driver, at a third of a session's cost. `?` is a value."""
        engine = self._engines.reader
        driver = engine.dialect.loaded_dbapi
        with explained():
            try:
                with closing(engine.raw_connection()) as connection:
                    cursor = connection.cursor()
                    cursor.execute(for_driver(sql, engine.dialect), values)
                    return list(cursor.fetchall())
            except driver.OperationalError as error:
                raise sa.exc.OperationalError(None, None, error) from error

    @contextmanager
    def write(self) -> Iterator[Session]:
        """All or nothing."""
        with (
            explained(),
            self._queued(),
            Session(self._engines.writer, expire_on_commit=False) as session,
            session.begin(),
        ):
            yield session

    @contextmanager
    def _queued(self) -> Iterator[None]:
        """SQLite's writers poll for its lock, so among many of them one can starve."""
        if self.is_sqlite and not self._turn.acquire(timeout=WAIT_SECONDS):
            raise OutageError("The database is busy with a long write. Try again in a moment.")
        try:
            yield
        finally:
            if self.is_sqlite:
                self._turn.release()

    def close(self) -> None:
        self._engines.close()


def for_driver(sql: str, dialect: sa.Dialect) -> str:
    return sql if dialect.paramstyle == "qmark" else sql.replace("?", "%s")


def save(session: Session, row: Saved) -> Saved:
    """Inserts or updates a row now, so that it has its id."""
    session.add(row)
    session.flush()
    return row


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (sa.exc.OperationalError, sa.exc.DataError, sa.exc.TimeoutError) as error:
        code = getattr(getattr(error, "orig", None), "sqlstate", None)
        if isinstance(error, sa.exc.DataError) or code == _TOO_LARGE:
            raise CairnError(f"The database cannot hold that: {_cause(error)}.") from error
        raise OutageError(
            f"The database did not answer: {_cause(error)}. Check that it is running and that "
            "its disk has room, then try again."
        ) from error


def _cause(error: Exception) -> str:
    """The driver's first line. Later ones can quote what was stored."""
    return shorten(str(getattr(error, "orig", None) or error).partition("\n")[0], 200).rstrip(".")
