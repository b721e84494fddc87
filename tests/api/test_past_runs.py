"""What an agent's token, and a client's disk, get of past runs."""

import json

import pytest

import cairn
from cairn.graph.edits import apply, update
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.cues import word_cue
from cairn.guidance.settings import GuideSettings, Preplay
from cairn.records.projects import ProjectSettings
from cairn.records.team import TeamRole
from cairn.runs.model import Split
from cairn.store import versions
from cairn.workspace.graphs import live
from cairn.workspace.graphs.fitting import SnapshotFitter
from cairn.workspace.project import configure
from cairn.workspace.review import proposing, reviewing
from cairn.workspace.team import members
from tests.builders import project_with, shop_runs

CARD = "4111222233334444"


@pytest.fixture
def agent(user_context, shop, api):
    logs = [each.model_copy(update={"split": Split.TRAIN}) for each in shop_runs(40)]
    hers = {"task": f"quaye wants a refund to card {CARD}"}
    project_with(user_context, [each.model_copy(update=hers) for each in logs[:6]] + logs[6:])
    live.refresh(shop)
    api.headers["Authorization"] = f"Bearer {members.issue_token(shop, 'bot', TeamRole.AGENT)[1]}"
    return api


def is_private(text):
    return "quaye" not in text and CARD not in text


def on_disk(folder):
    return "".join(path.read_text() for path in folder.rglob("*.json"))


@pytest.mark.parametrize("preplay", [Preplay.OFF, Preplay.SUGGESTED])
def test_with_recall_off_no_task_leaves_and_the_advice_is_the_same(
    preplay, shop, agent, server, tmp_path
):
    configure(shop, ProjectSettings(guide=(settings := GuideSettings(preplay=preplay))))
    sent = agent.get("live")
    assert is_private(sent.text)
    assert bool(sent.json()["snapshot"]["past_paths"]) == (preplay is not Preplay.OFF)
    assert agent.post("recall", json={"text": "refund to card"}).status_code == 403

    whole = SnapshotFitter(shop).fit_version(live.required_version(shop)).advisor.under(settings)
    with cairn.Client(server.url, folder=tmp_path / "client") as client:
        advice = client.guide("shop").start("Please refund my order").advise()
    assert advice == AdviceSession(whole, "Please refund my order").advise()
    assert is_private(on_disk(tmp_path / "client"))


def test_past_tasks_come_with_recall_and_leave_the_disk_without_it(shop, agent, server, tmp_path):
    configure(shop, ProjectSettings(guide=GuideSettings(recall=2)))
    assert CARD in agent.post("recall", json={"text": "refund to card"}).text
    with cairn.Client(server.url, folder=tmp_path / "client") as client:
        guide = client.guide("shop")
        assert CARD in guide.start("a refund to card").advise().text
        configure(shop, ProjectSettings())
        guide.start("a refund to card")
    assert is_private(on_disk(tmp_path / "client"))


def test_an_older_copy_is_trimmed_even_while_the_server_is_down(agent, server, tmp_path):
    with cairn.Client(server.url, folder=tmp_path / "client") as client:
        client.guide("shop")
    (copy,) = (tmp_path / "client").rglob("live.json")
    old = json.loads(copy.read_text())
    del old["snapshot"]["past_paths"]
    old["snapshot"]["briefs"] = [{"task": f"card {CARD}", "succeeded": True, "calls": []}]
    old["snapshot"]["weights"] = {"task:quaye": {"find_user": 1.0}}
    copy.write_text(json.dumps(old))
    server.stop()
    with cairn.Client(server.url, folder=tmp_path / "client") as client:
        assert client.guide("shop").start("quaye").advise().next[0].reasons["task"] == 1
    server.start()
    assert is_private(copy.read_text())
    trimmed = json.loads(copy.read_text())["snapshot"]
    assert [*trimmed["weights"]] == [word_cue("task", "quaye")]
    assert {len(record["tasks"]) for record in trimmed["records"]} == {0}


def test_a_name_that_a_graph_already_quotes_reaches_no_agent(shop, agent):
    graph = live.required_version(shop).graph
    old = "This call has failed with “account of ilse quaye is frozen”."
    changed = apply(graph, [update(graph.edges[0], pitfalls=old)])
    reviewing.approve(shop, proposing.propose(shop, changed, "Warn").proposal_id, "Fine")
    with shop.read() as session:
        snapshot_id = versions.live(session, shop.id).snapshot_id
    asked = agent.post("advice", json={"task": "Refund", "snapshot_id": snapshot_id})
    for reply in (agent.get("live"), agent.get("graph"), asked):
        assert is_private(reply.text)
        assert "account of … is frozen" in reply.text
