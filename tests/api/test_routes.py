import re

import httpx2
import pytest

from cairn.guidance.settings import GuideSettings
from cairn.records.projects import ProjectSettings
from cairn.workspace.graphs import live
from cairn.workspace.project import configure

RUN = {"id": "a/1", "task": "Refund order 17", "steps": [{"tool": "find_user", "advice": "Look"}]}


def first_tool(api, **body):
    return api.post("/advice", json={"task": "Refund"} | body).json()["advice"]["next"][0]["tool"]


def with_a_check_first(api):
    drawn = api.get("/graph").json()
    drawn["nodes"].append({"id": "verify"})
    drawn["edges"][0]["source"] = "verify"
    drawn["edges"].append({"source": "start", "target": "verify"})
    return api.post("/graph", json=drawn).json()["proposal"]


def test_advice_follows_the_steps(api):
    assert first_tool(api) == "find_user"
    assert first_tool(api, steps=RUN["steps"]) == "get_order"


def test_a_run_is_stored_once_and_scored_later(api, shop):
    given = api.post("/advice", json={"task": "Refund"}).json()
    run = RUN | {name: given[name] for name in ("version_id", "snapshot_id")}
    assert [api.post("/runs", json=run).json()["duplicate"] for _ in range(2)] == [False, True]
    live.refresh(shop)
    assert api.post("/outcomes", json={"run_id": "a/1", "score": 0.5}).is_success
    assert api.post("/runs", json=run).json()["duplicate"]
    (stored,) = api.get("/runs").json()
    assert (stored["score"], stored["version_id"]) == (0.5, live.version(shop).id)
    assert api.get(f"/runs/{stored['number']}").json()["steps"][0]["advice"] == "Look"
    assert live.is_stale(shop)


def test_a_new_graph_waits_for_approval_and_an_open_run_keeps_its_version(api):
    began_on = api.post("/advice", json={"task": ""}).json()["snapshot_id"]
    number = with_a_check_first(api)
    assert [p["id"] for p in api.get("/proposals?status=waiting").json()] == [number]
    assert first_tool(api) == "find_user"
    assert "needs a reason" in api.post(f"/proposals/{number}/approve").text
    approved = api.post(f"/proposals/{number}/approve", json={"reason": "Policy"}).json()
    assert approved["status"] == "approved"
    assert (first_tool(api), first_tool(api, snapshot_id=began_on)) == ("verify", "find_user")


def test_a_proposal_is_rejected(api):
    number = with_a_check_first(api)
    api.post(f"/proposals/{number}/reject", json={"reason": "Too slow"})
    assert api.get(f"/proposals/{number}").json()["status"] == "rejected"


def test_the_boundary_is_checked_in_a_project_whose_name_needs_quoting(server):
    url = f"{server.url}/api/projects/a%2Fb%20%3F%23"
    nodes = [{"id": "start"}, {"id": "verify"}, {"id": "pay", "high_risk": True}]
    edges = [{"source": "start", "target": "verify"}, {"source": "verify", "target": "pay"}]
    httpx2.post(f"{url}/graph", json={"nodes": nodes, "edges": edges}).raise_for_status()
    configure(
        server.user_context.open("a/b ?#"), ProjectSettings(guide=GuideSettings(approved_only=True))
    )
    assert not httpx2.post(f"{url}/check", json={"task": "", "tool": "pay"}).json()["allowed"]


def test_check_warns_of_a_broken_rule(server):
    url = f"{server.url}/api/projects/ruled"
    limit = {"kind": "shape", "argument": "amount", "test": "at_most", "limit": 500}
    graph = {"nodes": [{"id": "pay"}], "rules": [{"id": "cap", "tools": ["pay"], "check": limit}]}
    httpx2.post(f"{url}/graph", json=graph).raise_for_status()
    intent = {"task": "", "tool": "pay", "arguments": {"amount": 900}}
    assert httpx2.post(f"{url}/check", json=intent).json() == {
        "allowed": True,
        "reason": "",
        "warnings": ["Use pay only if its amount is at most 500. Here it is “900”."],
    }


def test_bad_requests_name_their_cause_and_store_nothing(api):
    for path, body, status, cause in [
        ("/runs", RUN | {"score": 7}, 422, "score"),
        ("/runs", RUN | {"version_id": 10**30}, 400, "version or snapshot"),
        ("/runs", {"steps": [{"tool": "a", "okay": False}]}, 422, "steps.0.okay"),
        ("/runs", {"steps": [{}]}, 422, "needs a “tool”"),
        ("/advice", {"task": "", "step": []}, 422, "step"),
        ("/advice", {"task": "", "snapshot_id": 99}, 400, "no snapshot 99"),
        ("/outcomes", {"run_id": "none", "score": 1}, 400, "0 runs with the id"),
        ("/graph", {"nodes": 3}, 400, "nodes"),
        ("/../other/advice", {"task": ""}, 404, "no project “other”"),
    ]:
        reply = api.post(path, json=body)
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (status, True), (
            body
        )
    for raw in (
        '{"task": ',
        '{"task": "\\ud800", "steps": []}',
        '{"steps": [], "score": NaN}',
        '{"steps": [{"tool": "a", "arguments": "\\ud800"}]}',
    ):
        reply = api.post("/runs", content=raw, headers={"Content-Type": "application/json"})
        assert reply.is_client_error, raw
    assert "Content-Type" in api.post("/advice", content='{"task": ""}').text
    assert api.get("/runs").json() == []


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_page_cannot_drive_the_api(api, server, header):
    assert api.post("/runs", json=RUN, headers=header).status_code == 403
    assert api.get("/runs", headers={"Origin": server.url}).json() == []


def test_a_body_over_the_limit_is_refused(api):
    assert api.post("/runs", content=b" " * 50_000_001).status_code == 413


def test_the_openapi_page_loads_from_cairn_alone(server):
    page = httpx2.get(f"{server.url}/api/docs").text
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert addresses
    assert all(a.startswith(server.url) and httpx2.get(a).is_success for a in addresses)
    assert "/projects/{project}/advice" in httpx2.get(f"{server.url}/api/openapi.json").text
