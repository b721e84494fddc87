import json

import pytest
from typer.testing import CliRunner

from cairn.cli import projects
from cairn.errors import CairnError
from tests.model_server import Fault, ModelServer


@pytest.fixture
def command(user_context, monkeypatch):
    monkeypatch.setattr(projects, "user_context", lambda: user_context)
    user_context.create("shop")

    def run(line):
        done = CliRunner().invoke(projects.app, f"{line} --json", catch_exceptions=False)
        return json.loads(done.stdout)

    return run


def test_an_arm_is_applied_and_adjusted_and_leaves_the_boundary_on(command):
    command("set shop --approved-only --recall 2")
    shown = command("set shop --arm preplay --budget 900")
    assert (shown["preplay"], shown["budget"], shown["recall"]) == ("suggested", 900, 0)
    assert shown["approved_only"]
    with pytest.raises(CairnError, match="budget"):
        command("set shop --budget 5 --auto-approve")
    assert command("set shop") == shown


def test_a_model_is_tested_saved_and_removed(command):
    with ModelServer("OK", Fault(500), {"total": 5}, Fault(401)) as server:
        saved = command(f"model shop refiner --url {server.url}/ --name small --test")
        assert (saved["url"], saved["structure"]) == (server.url, "tool")
        with pytest.raises(CairnError, match="refused the key"):
            command("model shop refiner --name other --test")
    assert command("model shop refiner") == saved
    assert command("model shop refiner --remove") is None
    with pytest.raises(CairnError, match="model's name"):
        command("model shop solver --timeout 5")
