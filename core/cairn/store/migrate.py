"""Brings a database to this release's schema, after a backup."""

import logging
from pathlib import Path

import sqlalchemy as sa
from alembic.runtime.migration import MigrationContext

from cairn.errors import CairnError
from cairn.store import copies, schema
from cairn.store.engines import Engines

_MIGRATING = 0x636169726E  # names a lock in PostgreSQL; it spells "cairn"
_log = logging.getLogger(__name__)


def upgrade(engines: Engines) -> None:
    with engines.reader.connect() as connection:
        if schema.checked_revision(connection) == schema.head():
            return
    with engines.writer.begin() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATING)))
        # Another process may have done it while this one waited for the lock.
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision and revision != schema.head():
            backup = _back_up(connection, revision)
            _log.warning("Upgrading the database. Its state before that is in %s", backup)
        schema.migrate(connection, schema.head())


def _back_up(connection: sa.Connection, revision: str) -> Path:
    path = copies.safety_path(connection.engine.url, f"schema-{revision}")
    try:
        copies.write(connection, path)
    except CairnError as error:
        raise CairnError(f"The database needs an upgrade, and a backup first. {error}") from error
    return path
