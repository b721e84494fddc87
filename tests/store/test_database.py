import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cairn.errors import CairnError
from cairn.store.database import Database
from cairn.store.draft_migration import missing_operations


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_the_migrations_make_the_tables_that_the_code_describes(desk):
    assert missing_operations(desk.database).as_diffs() == []


def test_a_newer_cairns_database_is_refused(desk, db):
    execute(db, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(CairnError, match="newer Cairn"):
        Database(db)


def test_other_peoples_files_are_refused_and_left_alone(tmp_path):
    execute(tmp_path / "other.db", "CREATE TABLE theirs (x)")
    with pytest.raises(CairnError, match="another program"):
        Database(tmp_path / "other.db")
    (tmp_path / "notes.txt").write_text("Not a database. " * 50)
    with pytest.raises(CairnError, match="not a database"):
        Database(tmp_path / "notes.txt")
    assert (tmp_path / "notes.txt").read_text() == "Not a database. " * 50


def test_any_path_will_do_and_several_may_be_first_to_open_it(tmp_path):
    path = tmp_path / "new folder" / "100% #1?.db"
    with ThreadPoolExecutor() as pool:
        for database in pool.map(Database, [path] * 6):
            database.close()
    assert path.exists()
