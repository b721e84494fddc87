"""Brings a database to this release's schema."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from cairn.errors import CairnError


def alembic_config(connection: sa.Connection | None = None) -> Config:
    config = Config(attributes={"connection": connection})
    folder = Path(__file__).parent / "migrations"
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def upgrade(reader: sa.Engine, writer: sa.Engine) -> None:
    scripts = ScriptDirectory.from_config(alembic_config())
    with reader.connect() as connection:
        current = MigrationContext.configure(connection).get_current_revision()
        if current is None and sa.inspect(connection).get_table_names():
            raise CairnError("This database holds another program's tables. Give Cairn its own.")
    if current == scripts.get_current_head():
        return
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise CairnError(
            f"This database has schema {current}, which this Cairn does not know. "
            "It was written by a newer Cairn: upgrade Cairn to open it."
        )
    with writer.begin() as connection:
        command.upgrade(alembic_config(connection), "head")
