"""The schema's revisions, and the tables as a database really has them."""

import threading
from functools import cache
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from cairn.errors import CairnError

_OF_THE_MOMENT = ("alembic_version", "worker", "revocation", "last_role")  # in no copy
_SECRET = ("webhook", "webhook_message")  # nor are these
_migrating = threading.RLock()  # Alembic keeps its context in a module


def head() -> str:
    return _revisions()[0]


def checked_revision(connection: sa.Connection) -> str | None:
    """None for an empty database. Refuses one that this release cannot open."""
    revision = MigrationContext.configure(connection).get_current_revision()
    if revision is None and sa.inspect(connection).get_table_names():
        raise CairnError("This database holds another program's tables. Give Cairn its own.")
    if revision and revision not in _revisions():
        raise CairnError(
            f"This database has schema {revision}, which this Cairn does not know. "
            "It was written by a newer Cairn: upgrade Cairn to open it."
        )
    return revision


def migrate(connection: sa.Connection, revision: str) -> None:
    with _migrating:
        command.upgrade(_config(connection), revision)


def tables(connection: sa.Connection) -> list[sa.Table]:
    """Each comes after those that it refers to. JSON is plain text in them."""
    found = sa.MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name not in _OF_THE_MOMENT + _SECRET]


@cache
def _revisions() -> list[str]:
    """Newest first."""
    return [each.revision for each in ScriptDirectory.from_config(_config()).walk_revisions()]


def _config(connection: sa.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    folder = Path(__file__).parent / "migrations"
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config
