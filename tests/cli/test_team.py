import csv
import json

import pytest
from typer.testing import CliRunner

from cairn.cli.main import app
from cairn.errors import CairnError
from cairn.workspace import live
from tests.workspace.helpers import SKELETON, propose


@pytest.fixture(autouse=True)
def _commands_use_this_tests_database(desk, monkeypatch):
    monkeypatch.setattr("cairn.cli.shared.process_desk", lambda: desk)


def call(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def answer(*arguments):
    done = call(*arguments, "--json")
    assert done.exit_code == 0, done.exception
    return json.loads(done.stdout)


def test_members_and_tokens_are_managed_and_audited(desk):
    desk.create("shop")
    member = {"address": "expert@example.com", "role": "expert"}
    assert answer("members", "set", "shop", "Expert@example.com", "EXPERT") == [member]
    assert answer("members", "remove", "shop", member["address"]) == []
    issued = answer("tokens", "create", "shop", "=bot")
    assert (issued["role"], issued["token"][:6]) == ("agent", "cairn_")
    [revoked] = answer("tokens", "revoke", "shop", issued["id"])
    assert revoked["revoked_at"]

    trail = call("audit", "shop").stdout
    assert len([*csv.DictReader(trail.splitlines())]) == len(answer("audit", "shop")) >= 4
    assert issued["token"] not in trail + call("tokens", "list", "shop").stdout


def test_a_backup_is_restored_only_when_asked_twice_and_a_project_is_moved(desk, tmp_path):
    propose(desk.create("shop"), SKELETON)
    answer("backup", backup := tmp_path / "backup.db")
    answer("projects", "export", "shop", exported := tmp_path / "shop.db")
    answer("projects", "import", exported, "--name", "copy")
    assert live.version(desk.open("copy")).graph == SKELETON

    refusal = call("restore", backup).exception
    assert isinstance(refusal, CairnError)
    assert "replace the 2 projects" in str(refusal)
    restored = answer("restore", backup, "--replace")
    assert restored["projects"] == desk.names() == ["shop"]
    answer("projects", "import", restored["replaced"], "--only", "copy")
    assert sorted(desk.names()) == ["copy", "shop"]
