import json

from typer.testing import CliRunner

from cairn.cli import causes, main
from tests.builders import project_with, shop_runs


def test_the_command_and_the_route_give_the_same(user_context, api, monkeypatch):
    monkeypatch.setattr(causes, "user_context", lambda: user_context)
    assert api.get("/causes").json() == []
    project_with(user_context, shop_runs())
    [cause] = api.get("/causes").json()
    printed = CliRunner().invoke(main.app, ["runs", "causes", "shop", "--json"]).stdout
    assert json.loads(printed) == [cause]
    assert cause["sentence"] == "Runs fail when they use get_order without verify before it."
    assert cause["runs"][::-1] == [n for n, run in enumerate(shop_runs(), 1) if run.score == 0]
    assert (set(cause["steps"]), cause["node"]) == ({2}, "get_order")
