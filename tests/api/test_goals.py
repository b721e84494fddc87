import asyncio
import re
from pathlib import Path

import pytest
from mcp import Client as McpClient

import cairn
from cairn.api.mcp import create_server
from cairn.client import client as client_module
from cairn.guidance.settings import GuideSettings
from cairn.workspace.goals import editing, examples
from cairn.workspace.graphs.playground import try_advice
from cairn.workspace.project import configure

GOALS = {
    "goals": [
        {"id": "refunds", "description": "Refund orders", "urgency": 0.9, "feasibility": 0.7},
        {"id": "ship", "description": "Ship v2.0", "urgency": 1, "feasibility": 1},
        {"id": "hire", "description": "Hire an engineer"},
    ],
    "links": [{"source": "hire", "target": "ship", "type": "blocks"}],
}


@pytest.fixture(autouse=True)
def goals(api):
    assert api.post("/goals", json=GOALS).json()["goals"] == 3


@pytest.fixture(params=["client", "workspace"])
def guide(request, server, db, tmp_path):
    is_remote = request.param == "client"
    with cairn.Client(server.url, folder=tmp_path) if is_remote else cairn.Workspace(db) as door:
        yield door.guide("shop")


def test_goals_go_out_as_prose_and_runs_and_texts_come_back(guide, shop):
    told = guide.goals()
    assert told.goals[0].priority == 0.535
    assert "1. Refund orders (priority 0.5" in told.text
    assert "“Ship v2.0” waits for “Hire an engineer”" in told.text
    run = guide.start("Refund order 17")
    run.record("refund", ok=False)
    run.finish(score=0)
    assert guide.goals().goals[0].priority < 0.535
    guide.remember("The till was down", related=[run.id])
    guide.remember("Nice weather")
    assert [memory.text for memory in guide.recall()] == ["The till was down"]
    configure(shop, shop.settings().model_copy(update={"guide": GuideSettings(recall=1)}))
    found = [(memory.text, memory.weight) for memory in guide.recall()]
    assert found == [("Refund order 17", 1), ("The till was down", 0.7)]
    assert guide.recall(goal="hire") == []
    for mistake in (
        lambda: guide.recall(goal="ghost"),
        lambda: guide.remember("x", goals=["ghost"]),
        lambda: guide.remember("x", related=["ghost"]),
    ):
        with pytest.raises(cairn.CairnError, match="“ghost”"):
            mistake()


def test_goals_join_the_advice_only_if_asked_and_within_its_budget(guide, shop, api):
    plain = guide.start("Refund").advise().text
    assert "Refund orders" not in plain
    editing.configure(shop, in_advice=True)
    aimed = guide.start("Refund").advise().text
    assert aimed == f"{plain}\n{guide.goals().text}"
    assert api.post("/advice", json={"task": "Refund"}).json()["advice"]["text"] == aimed
    assert try_advice(shop, 1, GuideSettings(), "Refund", []).advice.text == aimed
    configure(shop, shop.settings().model_copy(update={"guide": GuideSettings(budget=160)}))
    short = guide.start("Refund").advise().text
    assert len(short) <= 160
    assert "Refund orders" in short
    assert "Hire" not in short


def test_a_posted_status_frees_what_waits(api):
    assert api.post("/goals/statuses", json={"hire": "completed"}).json() == {"hire": "completed"}
    assert api.get("/goals").json()["goals"][0]["id"] == "ship"
    refusal = api.post("/goals/statuses", json={"hire": "finished"})
    assert (refusal.status_code, "hire" in refusal.text) == (422, True)
    slept = api.post("/goals/consolidate", json={"now": "2999-01-01"}).json()
    assert api.post("/goals/consolidate", json={"now": slept["time"]}).json()["changes"] == []
    assert api.post("/goals/consolidate").status_code == 200
    assert [goal["id"] for goal in api.get("/goals/list").json()] == ["ship", "refunds", "hire"]


def test_an_experience_is_stored_once_and_can_be_linked_later(api):
    note = {"id": "n", "text": "A good interview"}
    assert [api.post("/experiences", json=note).json()["duplicate"] for _ in "12"] == [False, True]
    assert api.get("/experiences").json() == []
    api.post("/experiences/links", json={"experience": "n", "goals": ["hire"]}).raise_for_status()
    assert [memory["id"] for memory in api.get("/experiences?query=interviews").json()] == ["n"]


def test_with_the_server_down_goals_are_the_last_known_and_texts_wait(server, tmp_path):
    with cairn.Client(server.url, folder=tmp_path) as client:
        known = client.guide("shop").goals()
    server.stop()
    with cairn.Client(server.url, folder=tmp_path) as client:
        guide = client.guide("shop")
        guide.remember("An engineer applied", goals=["hire"])
        assert (guide.goals(), guide.recall()) == (known, [])
    server.start()
    with cairn.Client(server.url, folder=tmp_path) as client:
        assert [memory.text for memory in client.guide("shop").recall()] == ["An engineer applied"]


def test_the_manuals_example(user_context, server, tmp_path, monkeypatch, capsys):
    examples.create(user_context, "product")
    monkeypatch.setattr(client_module, "user_state_path", lambda *_names: tmp_path)
    manual = (Path(__file__).parents[2] / "docs" / "goals.md").read_text("utf-8")
    [code] = re.findall(r"```python\n(.*?)```", manual, re.S)
    exec(code.replace("http://localhost:8501", server.url), {})
    printed = capsys.readouterr().out
    assert "1. Hire a backend engineer" in printed
    assert "1.0 A candidate accepted" in printed


def test_goals_over_mcp(db):
    async def work(guide):
        async with McpClient(create_server(lambda _project: guide)) as client:
            await client.call_tool("remember", {"text": "A good interview", "goals": ["hire"]})
            return [await client.call_tool(name, {}) for name in ("get_goals", "recall")]

    with cairn.Workspace(db) as workspace:
        told, recalled = asyncio.run(work(workspace.guide("shop")))
    assert "1. Refund orders" in told.structured_content["text"]
    assert recalled.structured_content["memories"][0]["text"] == "A good interview"
