"""Makes SQLite and PostgreSQL behave alike: a reader sees one moment, and writers take turns."""

from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from cairn import private_files
from cairn.errors import CairnError

WAIT_SECONDS = 60  # for a lock, or a free connection
_CONNECT_SECONDS = 5
_CONNECTIONS = 10  # to PostgreSQL, for readers and again for writers


class Engines(NamedTuple):
    reader: sa.Engine
    writer: sa.Engine

    def close(self) -> None:
        self.reader.dispose()
        self.writer.dispose()


def url_of(location: str) -> sa.URL:
    url = sa.make_url(location) if "://" in location else sa.URL.create("sqlite", database=location)
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() != "sqlite":
        raise CairnError(f"Cairn runs on SQLite and PostgreSQL, not on {url.get_backend_name()}.")
    if url.database in (None, "", ":memory:"):
        raise CairnError("Cairn needs a database file. Give a path, such as cairn.db.")
    path = Path(str(url.database)).expanduser().resolve()
    private_files.make_folder(path.parent)
    private_files.create(path)  # SQLite gives its side files the mode of this one
    return url.set(database=str(path))


def connect(url: sa.URL) -> Engines:
    if url.get_backend_name() == "sqlite":
        # A writer takes the lock before it reads, so that what it checked still holds.
        return Engines(_sqlite(url, "BEGIN"), _sqlite(url, "BEGIN IMMEDIATE"))
    # Two pools, so that writers who wait for a lock cannot keep its holder from reading.
    return Engines(_postgresql(url, "REPEATABLE READ"), _postgresql(url, "READ COMMITTED"))


def _sqlite(url: sa.URL, begin: str) -> sa.Engine:
    engine = sa.create_engine(
        url, connect_args={"timeout": WAIT_SECONDS}, max_overflow=-1, hide_parameters=True
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.isolation_level = None  # transactions are opened below, not by the driver
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA foreign_keys=ON")

    sa.event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(begin))
    return engine


def _postgresql(url: sa.URL, isolation: str) -> sa.Engine:
    engine = sa.create_engine(
        url,
        connect_args={"connect_timeout": _CONNECT_SECONDS},
        isolation_level=isolation,
        pool_size=_CONNECTIONS,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.execute(f"SET TIME ZONE 'UTC'; SET lock_timeout = '{WAIT_SECONDS}s'")
        connection.commit()

    @sa.event.listens_for(engine, "before_cursor_execute", retval=True)
    def fix_text(_c: Any, _cursor: Any, statement: str, values: Any, *_: Any) -> tuple[str, Any]:
        return statement, _without_nul(values)

    return engine


def _without_nul(value: Any) -> Any:
    """PostgreSQL's text cannot hold this one character. In JSON it is escaped, and so kept."""
    if isinstance(value, dict):
        return {name: _without_nul(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_without_nul, value)]
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value
