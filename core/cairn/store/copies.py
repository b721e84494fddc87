"""Backups and exported projects. Each is one SQLite file, so the migrations open old ones too."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from platformdirs import user_data_path

from cairn import private_files
from cairn.errors import CairnError
from cairn.store import schema
from cairn.store.columns import now

_BATCH = 200
Record = dict[str, Any]


def write(source: sa.Connection, path: Path, project_id: int | None = None) -> None:
    """One project, or all. The file appears only once it is whole."""
    if path.exists():
        raise CairnError(f"{path} is there already. Give a new file's name.")
    revision = schema.checked_revision(source)
    assert revision
    try:
        private_files.make_folder(path.parent)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".cairn-") as folder:
            unfinished = Path(folder) / "copy"
            private_files.create(unfinished)
            with opened(unfinished) as target:
                schema.migrate(target, revision)
                pour(source, target, project_id)
            unfinished.rename(path)
    except (OSError, sa.exc.OperationalError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.orig
        raise CairnError(f"{path} cannot be written: {cause}.") from error


@contextmanager
def read(path: Path) -> Iterator[sa.Connection]:
    """At this release's schema. The file itself is left as it is."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / "copy"
        try:
            if Path(f"{path}-wal").exists():
                raise CairnError(f"{path} is a database in use. Copy it with `cairn backup`.")
            shutil.copyfile(path, scratch)
            with opened(scratch) as connection:
                revision = schema.checked_revision(connection)
                if not revision or connection.scalar(sa.text("PRAGMA quick_check")) != "ok":
                    raise CairnError(f"{path} is empty or damaged. Use another copy.")
                schema.migrate(connection, schema.head())
        except OSError as error:
            raise CairnError(f"{path} cannot be read: {error.strerror}.") from error
        except sa.exc.DatabaseError as error:
            raise CairnError(
                f"{path} is not a whole backup or exported project: {error.orig}."
            ) from error
        with opened(scratch) as connection:
            yield connection


def pour(
    source: sa.Connection,
    target: sa.Connection,
    project_id: int | None = None,
    change: Callable[[sa.Table, Record], Record | None] = lambda _table, record: record,
) -> None:
    """Copies rows between databases of one schema. `change` gives None to leave a row out."""
    targets = {table.name: table for table in schema.tables(target)}
    for table in schema.tables(source):
        query = table.select().order_by(*table.primary_key)  # a row refers only to earlier ones
        if project_id is not None:
            query = query.where(owner_of(table) == project_id)
        for rows in source.execute(query.execution_options(yield_per=_BATCH)).partitions():
            if records := [r for row in rows if (r := change(table, row._asdict()))]:
                target.execute(targets[table.name].insert(), records)
        _continue_ids(target, targets[table.name])


def owner_of(table: sa.Table) -> sa.ColumnElement[Any]:
    return table.c.id if table.name == "project" else table.c.project_id


def safety_path(url: sa.URL, occasion: str) -> Path:
    """For a backup that Cairn takes by itself: beside a SQLite file, else in the user's data."""
    is_file = url.get_backend_name() == "sqlite"
    name = Path(str(url.database))
    folder = name.parent if is_file else user_data_path("cairn", False)
    return folder / "backups" / f"{name.stem}-{now():%Y%m%d-%H%M%S-%f}-{occasion}.db"


def safety_copies(url: sa.URL) -> list[Path]:
    """Those that are there, oldest first. The folder may hold other databases' and people's too."""
    stem = re.escape(Path(str(url.database)).stem)
    ours = re.compile(rf"{stem}-\d{{8}}-\d{{6}}-\d{{6}}-[\w-]+\.db")
    return sorted(p for p in safety_path(url, "").parent.glob("*.db") if ours.fullmatch(p.name))


def _continue_ids(connection: sa.Connection, table: sa.Table) -> None:
    """PostgreSQL's counter does not notice ids that it did not hand out."""
    if connection.dialect.name == "postgresql" and "id" in table.c:
        counter = sa.func.pg_get_serial_sequence(f'"{table.name}"', "id")
        highest = sa.func.greatest(sa.func.max(table.c.id), sa.func.nextval(counter) - 1)
        connection.execute(sa.select(sa.func.setval(counter, highest + 1, False)))


@contextmanager
def opened(path: Path) -> Iterator[sa.Connection]:
    url = sa.URL.create("sqlite", database=str(path))
    with sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True).begin() as connection:
        yield connection
