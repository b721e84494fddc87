import os
import stat
from pathlib import Path

import pytest

import cairn
from cairn.workspace.team import backups
from cairn.workspace.workspace import open_user_context
from tests.builders import project_with, shop_runs
from tests.servers import Server


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}


def test_nothing_that_a_server_and_its_client_write_is_open_to_others(tmp_path):
    home = tmp_path / "home"
    with Server(home / "data" / "cairn.db") as server:
        shop = project_with(server.user_context, shop_runs(3))
        backups.back_up(server.user_context, home / "copies" / "all.db")
        backups.export_project(shop, home / "copies" / "shop.db")
        backups.restore(server.user_context, home / "copies" / "all.db")
        client = cairn.Client(server.url, folder=home / "state" / "client")
        guide = client.guide("shop")
        found = modes(home)
    guide.start("Refund").finish()
    client.close()
    found |= modes(home)
    assert {"cairn.db-wal", "cairn.db-shm", "cairn.db-jobs", "backups", "live.json"} < {*found}
    assert any(name.endswith(".runs") for name in found)
    assert {*found.values()} == {0o600, 0o700}


@pytest.mark.parametrize(("before", "after"), [(0o644, 0o600), (0o664, 0o660), (0o640, 0o640)])
def test_older_files_are_closed_but_to_a_group_that_was_let_in(user_context, db, before, after):
    user_context.create("shop")
    Path(f"{db}-jobs").touch()
    files = [*db.parent.glob("cairn.db*")]
    for file in files:
        file.chmod(before)
    open_user_context(db).database.close()
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [after] * 4
