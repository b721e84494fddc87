import logging

import httpx2
import pytest
from starlette.testclient import TestClient

import cairn
from cairn.api.admission import Admission
from cairn.api.guard import Guard, refusal
from cairn.models.choice import Role
from cairn.records.team import TeamRole
from cairn.workspace.review import proposing
from cairn.workspace.team import members, models
from tests.builders import graph, jsonl, project_with, run, shop_runs
from tests.model_server import ModelServer

ANYONE = "agent viewer expert reviewer admin"
PEOPLE = "viewer expert reviewer admin"
REPORTERS = "agent expert reviewer admin"
EDITORS = "expert reviewer admin"
CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
ROUTES = {
    "POST v1/chat/completions": (REPORTERS, CHAT),
    "POST v1/responses": (REPORTERS, {"model": "m", "input": "Hello"}),
    "POST v1/messages": (REPORTERS, CHAT),
    "POST v1/messages/count_tokens": (REPORTERS, CHAT),
    "POST v1/moderations": (REPORTERS, CHAT),
    "POST v1/responses/compact": (REPORTERS, CHAT),
    "POST v1/responses/input_tokens": (REPORTERS, CHAT),
    "POST v1/conversations": (REPORTERS, CHAT),
    "POST v1/embeddings": (REPORTERS, {"model": "m", "input": ["Hello"]}),
    "GET v1/models": (REPORTERS, None),
    "POST v1/traces": (REPORTERS, {"resourceSpans": []}),
    "POST advice": (ANYONE, {"task": "Refund"}),
    "POST check": (ANYONE, {"task": "Refund", "tool": "refund"}),
    "GET live": (ANYONE, None),
    "GET graph": (ANYONE, None),
    "POST recall": (PEOPLE, {"text": "Refund"}),
    "POST runs": (REPORTERS, {"id": "r", "steps": [{"tool": "a"}]}),
    "POST outcomes": (REPORTERS, {"run_id": "run-0-0", "score": 1}),
    "GET causes": (PEOPLE, None),
    "GET runs": (PEOPLE, None),
    "GET runs/{number}": (PEOPLE, None),
    "POST imports": (EDITORS, jsonl([run("a b")])),
    "POST imports/preview": (EDITORS, jsonl([run("a b")])),
    "POST outcomes/import": (EDITORS, "id,score\nrun-0-0,1\n"),
    "DELETE runs/{number}": ("admin", None),
    "POST graph": (EDITORS, graph("start>other>end").model_dump(mode="json")),
    "GET proposals": (PEOPLE, None),
    "GET proposals/{number}": (PEOPLE, None),
    "POST proposals/{number}/approve": ("reviewer admin", {"reason": "Fine"}),
    "POST proposals/{number}/reject": ("reviewer admin", {"reason": "No"}),
    "GET versions": (PEOPLE, None),
    "POST versions/{number}/rollback": ("reviewer admin", {"reason": "Back"}),
    "POST evolutions": (EDITORS, {"rounds": 1}),
    "GET evolutions/{number}": (PEOPLE, None),
    "POST evolutions/{number}/cancel": (EDITORS, None),
    "POST experiments": ("reviewer admin", {"proposal": 1}),
    "GET experiments": (PEOPLE, None),
    "GET experiments/{number}": (PEOPLE, None),
    "POST experiments/{number}/share": ("reviewer admin", {"share": 0.5}),
    "POST experiments/{number}/stop": ("reviewer admin", {}),
    "GET control-group": (PEOPLE, None),
    "POST control-group": ("reviewer admin", {"share": 0}),
    "GET autopilot": (PEOPLE, None),
    "POST autopilot": ("reviewer admin", {"on": False}),
    "POST starts": (REPORTERS, {"run_id": "s", "assignment": {}}),
    "GET status": (PEOPLE, None),
    "GET audit": (PEOPLE, None),
    "POST goals": (EDITORS, {"goals": [{"id": "g", "description": "Ship"}]}),
    "GET goals": (ANYONE, None),
    "GET goals/list": (PEOPLE, None),
    "GET goals/export": (PEOPLE, None),
    "POST goals/statuses": (REPORTERS, {"g": "completed"}),
    "POST goals/consolidate": (EDITORS, {}),
    "POST experiences": (REPORTERS, {"id": "e", "text": "Hello"}),
    "POST experiences/links": (REPORTERS, {"experience": "e", "goals": ["g"]}),
    "GET experiences": (ANYONE, None),
}


def token(project, role):
    return members.issue_token(project, role, TeamRole(role))[1]


def bearing(secret):
    return {"Authorization": f"Bearer {secret}"}


@pytest.fixture
def upstream(server, shop):
    server.has_sign_in = True
    with ModelServer() as running:
        models.choose(shop, Role.UPSTREAM, running.choice())
        yield running


def test_every_route_against_every_role(user_context, shop, server, api, upstream):
    paths = httpx2.get(f"{server.url}/api/openapi.json").json()["paths"]
    assert {
        f"{method.upper()} {path.removeprefix('/projects/{project}/')}"
        for path, methods in paths.items()
        for method in methods
    } == {*ROUTES, "GET /health", "GET /projects"}

    project_with(user_context, shop_runs(5))
    proposing.propose(shop, graph("start>refund>end"), "Shorter")
    revoked, gone = members.issue_token(shop, "gone", TeamRole.ADMIN)
    members.revoke_token(shop, revoked.id)
    stranger = token(user_context.create("other"), "admin")
    tokens = {role: token(shop, role) for role in TeamRole}
    for route, (allowed, body) in ROUTES.items():
        method, path = route.format(number=1).split()
        content = {"content": body} if isinstance(body, str) else {"json": body}

        def status(headers, method=method, path=path, content=content):
            return api.request(method, path, headers=headers, **content).status_code

        outsiders = [{}, bearing("cairn_guess"), bearing(gone), bearing(stranger)]
        assert [*map(status, outsiders)] == [401, 401, 401, 404], route
        got = {role: status(bearing(secret)) for role, secret in tokens.items()}
        assert {role for role in got if got[role] != 403} == {*allowed.split()}, route
        needs_state = any(
            part in route for part in ("proposals/", "versions/", "evolutions", "experiments")
        )
        assert {*got.values()} <= {200, 204, 403} | ({400, 404} if needs_state else {200}), route

    projects = f"{server.url}/api/projects"
    assert httpx2.get(projects).status_code == 401
    assert httpx2.get(projects, headers=bearing(stranger)).json() == [{"name": "other"}]
    assert httpx2.get(f"{server.url}/api/health").status_code == 200
    approved = api.get("audit?format=csv", headers=bearing(tokens["viewer"])).text
    assert '"Local user (token “reviewer”)","approved","Shorter","Fine"' in approved


def test_the_proxy_passes_on_an_agents_key_and_never_its_token(shop, api, upstream):
    secret = token(shop, "agent")
    for headers in (bearing(secret), bearing("sk-own") | {"X-Cairn-Token": secret}):
        assert api.post("v1/chat/completions", json=CHAT, headers=headers).status_code == 200
    assert [sent["Authorization"] for sent in upstream.headers] == [None, "Bearer sk-own"]
    assert not any(secret in str(sent) for sent in upstream.headers)


def test_the_client_needs_its_token(shop, server, upstream, tmp_path):
    with pytest.raises(cairn.CairnError, match="Send a token"):
        cairn.Client(server.url, folder=tmp_path).guide("shop")
    with cairn.Client(server.url, token(shop, "agent"), folder=tmp_path) as client:
        client.guide("shop").start("Refund").finish(1)
        assert client.flush() == 0


def test_one_caller_past_the_rate_is_told_to_wait_and_the_log_holds_none_of_its_words(
    monkeypatch, caplog
):
    monkeypatch.setenv("CAIRN_RATE_LIMIT", "2")
    monkeypatch.setattr("cairn.api.admission._WINDOW_SECONDS", 10**9)
    client = TestClient(Admission(refusal(200, "Fine"), lambda: True))
    with caplog.at_level(logging.INFO, "cairn"):
        replies = [client.get("/projects/private", headers=bearing(f"cairn_{t}")) for t in "aaab"]
    assert [reply.status_code for reply in replies] == [200, 200, 429, 200]
    assert int(replies[2].headers["Retry-After"]) > 0
    (line,) = (record.getMessage() for record in caplog.records if "cairn" in record.name)
    assert ("429" in line, "private" in line, "cairn_a" in line) == (True, False, False)


@pytest.mark.parametrize(
    ("reached_at", "headers"),
    [
        ("192.0.2.1", {"Host": "localhost"}),
        ("127.0.0.1", {"Host": "cairn.example.com"}),
        ("127.0.0.1", {"X-Forwarded-For": "192.0.2.7"}),
    ],
)
def test_a_connection_from_beyond_loopback_needs_sign_in(reached_at, headers):
    """In process: the address is only a value in the request's scope."""
    for has_sign_in, status in ((False, 403), (True, 200)):
        app = Guard(refusal(200, "Fine"), lambda given=has_sign_in: given)
        assert (
            TestClient(app, f"http://{reached_at}").get("/", headers=headers).status_code == status
        )
