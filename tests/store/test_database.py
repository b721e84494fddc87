import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from cairn.errors import CairnError
from cairn.store import schema
from cairn.store.database import Database
from cairn.store.draft_migration import missing_operations
from cairn.store.engines import connect, url_of
from cairn.workspace.project import UserContext
from cairn.workspace.runs import run_records
from tests.builders import project_with, run, shop_runs


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_the_migrations_make_the_tables_that_the_code_describes(user_context):
    assert missing_operations(user_context.database).as_diffs() == []


def test_a_newer_cairns_database_is_refused(user_context, db):
    with user_context.database.write() as session:
        session.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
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


def test_an_older_schema_is_backed_up_and_then_migrated(backend, request, tmp_path):
    place = tmp_path / "old.db"
    if backend == "postgresql":
        place = request.getfixturevalue("postgres").create("old")
    with closing(connect(url_of(str(place)))) as engines, engines.writer.begin() as connection:
        schema.migrate(connection, "0004")
        connection.exec_driver_sql(
            "INSERT INTO project VALUES (1, '2026-01-01', 'a', '{}', 0, 0, 0)"
        )
    with closing(Database(place)) as database:
        assert UserContext(database, "Local user").names() == ["a"]
    (backup,) = tmp_path.rglob("backups/old-*-schema-0004.db")
    with closing(sqlite3.connect(backup)) as kept:
        query = "SELECT name, version_num FROM project, alembic_version"
        assert kept.execute(query).fetchall() == [("a", "0004")]


def test_text_that_a_database_dislikes_is_stored_or_refused_in_words(user_context):
    project = project_with(user_context, [run("look", task="a\0b", id="c\0d")])
    assert run_records.get(project, 1).task in ("a\0b", "a\ufffdb")
    with suppress(CairnError):
        project_with(user_context, [run("look", id=random.Random(0).randbytes(5_000).hex())])


def test_two_imports_may_be_first_to_name_a_project(user_context):
    with ThreadPoolExecutor() as pool:
        made = pool.map(lambda n: project_with(user_context, shop_runs(3, n), "new").id, range(6))
    assert len(set(made)) == 1
