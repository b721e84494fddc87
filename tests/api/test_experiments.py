"""Every way of connecting takes part in an experiment."""

import asyncio
from collections import Counter

import openai
import pytest
from mcp import Client as McpClient

import cairn
from cairn.api.mcp import create_server
from cairn.client import remote
from cairn.models.choice import Role
from cairn.workspace.experiments import control_group, experiments
from cairn.workspace.runs.importing import store_runs
from cairn.workspace.team import models
from tests.builders import shop_runs
from tests.experimenting import HINT, arm_of, guide_of, play, reworded_proposal
from tests.model_server import ModelServer
from tests.servers import wait_until

pytestmark = pytest.mark.usefixtures("seeded_arms")


@pytest.fixture
def counted(shop):
    """Starts an experiment. Gives the runs in each arm, as Cairn has them."""
    number = experiments.start(shop, reworded_proposal(shop), 0.5)
    # The control group's table leaves out the latest runs while their outcomes are awaited.
    control_group.set_share(shop, 0.2, wait_hours=1e-9)

    def count(of="runs"):
        found = experiments.get(shop, number)
        arms = {"live": found.live, "candidate": found.candidate}
        arms["control"] = control_group.get(shop).without
        return Counter({name: getattr(arm, of) for name, arm in arms.items()})

    return count


@pytest.fixture
def client(server, tmp_path):
    with cairn.Client(server.url, folder=tmp_path / "client") as opened:
        yield opened


def alike(guide, runs, seed=0):
    return Counter(play(guide, runs, seed, live=1, candidate=1, control=1).values())


def test_the_client_assigns_with_no_further_request(counted, client):
    guide, asked = client.guide("shop"), []
    client._http.event_hooks["request"] = [lambda sent: asked.append(sent.url.path.split("/")[-1])]
    assert alike(guide, 30) == counted()
    assert asked == ["live", "runs"] * 30
    guide.start("It crashes")
    wait_until(lambda: counted("unfinished").total() == 1)


def test_a_client_with_no_server_assigns_too_and_tells_of_runs_that_never_ended(
    counted, server, client, tmp_path, monkeypatch
):
    monkeypatch.setattr(remote, "RETRY_SECONDS", 600)
    guide = client.guide("shop")
    server.stop()
    arms = alike(guide, 20)
    arms[arm_of(guide.start("It crashes").advise().text)] += 1
    assert client.flush() == 20
    server.start()
    with cairn.Client(server.url, folder=tmp_path / "client") as next_process:
        next_process.guide("shop")
    assert (counted(), counted("unfinished").total()) == (arms, 1)
    assert client.flush() == 0
    assert counted() == arms


def test_a_client_with_an_older_release_has_the_last_word_on_its_arm(counted, api):
    api.get("live", headers={"X-Cairn-Start": "unheard"})
    wait_until(lambda: counted().total() == 1)
    api.post("runs", json={"id": "unheard", "steps": [], "score": 1}).raise_for_status()
    assert counted().total() == 0


def test_a_made_up_assignment_loses_no_run_and_counts_for_nothing(counted, api):
    draw = api.get("live").json()["candidate"]["draw"]
    for name, wrong in (("a", draw | {"share": 0.001}), ("b", draw | {"salt": "other"})):
        run = {"id": name, "task": name, "steps": [], "assignment": {"experiment": wrong}}
        assert api.post("runs", json=run).json() == {"duplicate": False}
    assert counted().total() == 0


def test_those_who_name_no_run_get_the_live_version_and_count_in_no_arm(counted, api):
    release = api.get("live").json()
    assert HINT not in str(release["graph"])
    for number in range(10):
        told = api.post("advice", json={"task": "Refund"}).json()
        assert arm_of(told["advice"]["text"]) == "live"
        ids = {name: release[name] for name in ("version_id", "snapshot_id")}
        api.post("runs", json={"id": number, "steps": [], "score": 1, **ids}).raise_for_status()
    assert counted().total() == 0


def test_the_json_api_keeps_a_run_in_its_arm(counted, api):
    arms = Counter()
    for number in range(25):
        so_far = {"task": "Refund", "run_id": f"run-{number}"}
        first = api.post("advice", json=so_far).json()
        steps = [{"tool": "find_user"}]
        second = api.post("advice", json=so_far | {"steps": steps}).json()
        assert first["version_id"] == second["version_id"]
        assert api.post("advice", json=so_far).json() == first
        arms[arm_of(first["advice"]["text"])] += 1
        api.post("runs", json={"id": f"run-{number}", "steps": steps}).raise_for_status()
        api.post("outcomes", json={"run_id": f"run-{number}", "score": 1}).raise_for_status()
    assert (counted(), counted("missing").total()) == (arms, 0)


def test_the_proxy_takes_part(counted, shop, server, api):
    url, arms = f"{server.url}/api/projects/shop/v1", Counter()
    with (
        ModelServer(lambda body: str(body["messages"])) as upstream,
        openai.OpenAI(base_url=url, api_key="key") as agent,
    ):
        models.choose(shop, Role.UPSTREAM, upstream.choice())
        for number in range(25):
            asked = [{"role": "user", "content": f"Refund order {number}"}]
            tools = [{"type": "function", "function": {"name": "find_user"}}]
            reply = agent.chat.completions.with_raw_response.create(
                model="m", messages=asked, tools=tools
            )
            seen = reply.parse().choices[0].message.content
            arms[arm_of(seen if "find_user" in seen else "")] += 1
            outcome = {"run_id": reply.headers["x-cairn-run"], "score": 1}
            api.post("outcomes", json=outcome).raise_for_status()
    assert (counted(), counted("missing").total()) == (arms, 0)


def test_mcp_takes_part(counted, shop):
    async def work():
        arms = Counter()
        async with McpClient(create_server(lambda _name: guide_of(shop))) as agent:
            for _ in range(15):
                told = (await agent.call_tool("start_run", {"task": "Refund"})).structured_content
                await agent.call_tool("finish_run", {"run_id": told["run_id"], "score": 1})
                arms[arm_of(told["advice"])] += 1
        return arms

    assert asyncio.run(work()) == counted()


def test_a_program_runs_an_experiment_approves_it_and_rolls_it_back(shop, api):
    proposal = reworded_proposal(shop)
    refused = api.post("experiments", json={"proposal": proposal, "share": 10})
    assert "Give a share" in refused.json()["error"]["message"]
    started = api.post("experiments", json={"proposal": proposal}).json()
    assert (started["state"], started["share"], started["gain"]) == ("running", 0.1, None)
    assert "A gain of 10 points" in started["forecast"]
    assert api.post("experiments/1/stop").json()["state"] == "stopped"
    api.post("experiments", json={"proposal": proposal, "max_runs": 500})
    assert api.post("experiments/2/share", json={"share": 0.5}).json()["share"] == 0.5
    play(guide_of(shop), 60, live=0, candidate=1)
    assert [each["state"] for each in api.get("experiments").json()] == ["better", "stopped"]
    assert api.post(f"proposals/{proposal}/approve").json()["evidence"] == "production"
    assert api.post("versions/1/rollback").status_code == 400
    assert api.post("versions/1/rollback", json={"reason": "Back"}).json() == {"live": 1}
    assert [each["live"] for each in api.get("versions").json()] == [False, True]


def test_a_program_starts_and_cancels_an_evolution(shop, api):
    assert "has no runs" in api.post("evolutions").json()["error"]["message"]
    store_runs(shop, shop_runs())
    assert api.post("evolutions", json={"rounds": 2}).json()["status"] == "running"
    assert api.post("evolutions/1/cancel").json()["status"] == "cancelled"
