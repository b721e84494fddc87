"""Prints the operations of the next migration: `python -m cairn.store.draft_migration`."""

import pkgutil
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import sqlalchemy as sa
from alembic.autogenerate import produce_migrations, render_python_code
from alembic.operations.ops import UpgradeOps
from alembic.runtime.migration import MigrationContext
from sqlmodel import AutoString, SQLModel

import cairn.store
from cairn.store.columns import JsonValue
from cairn.store.database import Database


def missing_operations(database: Database) -> UpgradeOps:
    """What the tables in the code have that the migrated database lacks."""
    for module in pkgutil.iter_modules(cairn.store.__path__):
        import_module(f"cairn.store.{module.name}")
    with database.read() as session:
        context = MigrationContext.configure(session.connection())
        return produce_migrations(context, SQLModel.metadata).upgrade_ops or UpgradeOps()


def _plain_type(kind: str, item: Any, _context: Any) -> str | Literal[False]:
    """A migration must not depend on classes that later releases may change."""
    if kind != "type":
        return False
    if isinstance(item, JsonValue | AutoString):
        return "sa.Text()" if isinstance(item, JsonValue) else "sa.String()"
    if isinstance(item, sa.Enum):
        return "sa.String(32)"
    return "sa.DateTime(timezone=True)" if "DateTime" in type(item).__name__ else False


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch = Database(Path(folder) / "scratch.db")
        operations = missing_operations(scratch)
        scratch.close()
    print(render_python_code(operations, render_as_batch=True, render_item=_plain_type))
