import csv
import json

import pytest
from typer.testing import CliRunner

from cairn.cli.main import app
from cairn.errors import CairnError
from cairn.workspace.graphs import live
from tests.workspace.helpers import SKELETON, propose


@pytest.fixture(autouse=True)
def _commands_use_this_tests_database(user_context, monkeypatch):
    monkeypatch.setattr("cairn.cli.shared.process_context", lambda: user_context)


def call(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def answer(*arguments):
    done = call(*arguments, "--json")
    assert done.exit_code == 0, done.exception
    return json.loads(done.stdout)


def test_members_and_tokens_are_managed_and_audited(user_context):
    user_context.create("shop")
    member = {"address": "expert@example.com", "role": "expert"}
    assert answer("members", "set", "shop", "Expert@example.com", "EXPERT") == [member]
    assert answer("members", "remove", "shop", member["address"]) == []
    issued = answer("tokens", "create", "shop", "=bot")
    assert (issued["role"], issued["token"][:6]) == ("agent", "cairn_")
    [revoked] = answer("tokens", "revoke", "shop", issued["id"])
    assert revoked["revoked_at"]

    logged = call("audit", "shop").stdout
    assert len([*csv.DictReader(logged.splitlines())]) == len(answer("audit", "shop")) >= 4
    assert issued["token"] not in logged + call("tokens", "list", "shop").stdout


def test_a_backup_is_restored_only_when_asked_twice_and_a_project_is_moved(user_context, tmp_path):
    propose(user_context.create("shop"), SKELETON)
    answer("backup", backup := tmp_path / "backup.db")
    answer("projects", "export", "shop", exported := tmp_path / "shop.db")
    answer("projects", "import", exported, "--name", "copy")
    assert live.version(user_context.open("copy")).graph == SKELETON

    refusal = call("restore", backup).exception
    assert isinstance(refusal, CairnError)
    assert "replace the 2 projects" in str(refusal)
    restored = answer("restore", backup, "--replace")
    assert restored["projects"] == user_context.names() == ["shop"]
    answer("projects", "import", restored["replaced"], "--only", "copy")
    assert sorted(user_context.names()) == ["copy", "shop"]
