import asyncio
import gzip
import json
import zlib
from concurrent.futures import ThreadPoolExecutor

import anthropic
import openai
import pytest

from cairn.api.proxy.model_request import PREFACE
from cairn.api.proxy.upstream import Api, Target
from cairn.errors import CairnError, OutageError
from cairn.guidance.advice_session import AdviceSession
from cairn.models.choice import Role
from cairn.records.team import TeamRole
from cairn.workspace.review import proposing, reviewing
from cairn.workspace.runs import conversations, run_records
from cairn.workspace.team import backups, members, models
from tests.api.proxy.provider import TOOLS, Body, obedient
from tests.api.proxy.support import (
    TASK,
    assert_each_extends_the_last,
    assert_one_advised_run,
    converse,
    stored,
    turn,
    user,
)
from tests.builders import graph
from tests.model_server import HANG, Fault, call


@pytest.mark.parametrize("stream", [False, True])
def test_a_conversation_is_advised_and_recorded_as_one_run(client, upstream, api, shop, stream):
    messages = converse(client, stream=stream, temperature=0.25, extra_body={"own": [1]})
    assert_one_advised_run(api)
    assert run_records.seen_tools(shop) == dict.fromkeys(TOOLS, 1)
    assert_each_extends_the_last(upstream.requests)
    for sent, own in zip(upstream.requests[-1]["messages"], messages[:-1], strict=True):
        text, _, advice = (sent.get("content") or "").partition(f"\n\n{PREFACE}")
        assert bool(advice) == (own["role"] in ("user", "tool"))
        assert (sent | {"content": text} if advice else sent) == own
    assert (upstream.requests[-1]["temperature"], upstream.requests[-1]["own"]) == (0.25, [1])
    assert upstream.headers[-1]["Authorization"] == "Bearer agents-key"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", ["OpenAIChatCompletionsModel", "OpenAIResponsesModel"])
def test_an_agents_sdk_agent_changes_only_its_base_url(client, api, protocol, stream):
    agents = pytest.importorskip("agents")

    def act(id: int) -> str:
        return "done"

    async def work():
        async with openai.AsyncOpenAI(base_url=client.base_url, api_key="key") as pointed:
            agent = agents.Agent(
                name="Support",
                tools=[agents.function_tool(act, name_override=name) for name in TOOLS],
                model=getattr(agents, protocol)("m", pointed),
            )
            if not stream:
                return await agents.Runner.run(agent, "Refund order 17")
            result = agents.Runner.run_streamed(agent, "Refund order 17")
            async for _ in result.stream_events():
                pass
            return result

    agents.set_trace_processors([])  # its default sends traces to OpenAI
    agents.set_tracing_disabled(True)
    assert asyncio.run(work()).final_output == "It is refunded."
    assert_one_advised_run(api)


def test_a_stream_passes_through_byte_for_byte(api, upstream):
    upstream.answers = [[call("find_user", name="Zoë"), call("get_order")]]
    body, upstream.call_id = {"model": "m", "messages": TASK, "stream": True}, lambda: "same"
    through = api.post("/v1/chat/completions", json=body).content
    upstream.requests.clear()
    assert through == api.post(f"{upstream.url}/chat/completions", json=body).content
    assert [c.arguments for c in stored(api)[0].calls] == [{"name": "Zoë"}, {}]


def test_a_dialogue_stays_one_run_and_keeps_a_score_given_midway(client, api):
    messages = converse(client)
    api.post("/outcomes", json={"run_id": stored(api)[0].id, "score": 1})
    converse(client, [*messages, {"role": "user", "content": "Thanks!"}])
    (run,) = stored(api)
    assert ([step.text for step in run.steps[-2:]], run.score) == (
        ["Thanks!", "It is refunded."],
        1,
    )


def test_the_reply_names_the_run_for_its_outcome(client, api):
    raw = client.chat.completions.with_raw_response.create(model="m", messages=TASK)
    api.post(
        "/outcomes", json={"run_id": raw.headers["x-cairn-run"], "score": 0}
    ).raise_for_status()
    assert stored(api)[0].score == 0


def test_an_agent_that_trims_its_history_names_its_run(client, upstream, api):
    messages, named = list(TASK), {"X-Cairn-Run": "mine", "X-Cairn-Task": "t17"}
    while turn(client, messages, extra_headers=named):
        messages = messages[-2:]
    run = assert_one_advised_run(api)
    assert (run.id, run.task_id) == ("mine", "t17")
    assert "X-Cairn-Run" not in upstream.headers[0]


def test_a_conversation_outlasts_a_restart_and_a_failed_request(client, server, upstream, api):
    messages = list(TASK)
    turn(client, messages)
    server.stop()
    server.start()
    upstream.answers = [obedient, Fault(500), obedient]
    converse(client.with_options(max_retries=1), messages)
    assert_one_advised_run(api)


@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_errors_pass_through_unchanged(api, upstream, status):
    upstream.answers = [Fault(status, "its own words")]
    reply = api.post("/v1/chat/completions", json={"model": "m", "messages": TASK})
    assert (reply.status_code, reply.headers["retry-after-ms"]) == (status, "1")
    assert reply.text == json.dumps({"error": {"message": "its own words"}})
    assert stored(api) == []


def test_a_request_that_the_advice_spoiled_goes_again_without_it(client, upstream, api):
    upstream.answers = [Fault(400, "context too long"), "Hello"]
    converse(client)
    assert upstream.requests[-1]["messages"] == TASK
    assert [(step.text, step.advice) for step in stored(api)[0].steps] == [("Hello", "")]


def test_if_guidance_fails_the_request_goes_through(client, upstream, api, monkeypatch):
    monkeypatch.setattr(AdviceSession, "advise", lambda advice_session: 1 / 0)
    converse(client)
    assert (upstream.requests[0]["messages"], len(stored(api))) == (TASK, 1)
    odd = [{"content": "no role"}]
    converse(client, list(odd))
    assert upstream.requests[1]["messages"] == odd


def test_a_run_waits_out_a_database_that_is_down(client, api, monkeypatch):
    def refuse(*_arguments):
        raise OutageError("The database did not answer.")

    turn(client, messages := list(TASK))
    with monkeypatch.context() as patch:
        patch.setattr(conversations, "save", refuse)
        patch.setattr("cairn.store.database.Database.fetch", refuse)
        converse(client, messages)
    assert_one_advised_run(api)


def test_an_upstream_that_hangs_or_is_not_set_is_named(client, upstream, shop):
    upstream.answers = [HANG]
    models.choose(shop, Role.UPSTREAM, upstream.choice(timeout=0.2))
    with pytest.raises(openai.APIStatusError, match=r"504.*did not answer"):
        converse(client)
    with pytest.raises(CairnError, match="own address"):
        models.choose(shop, Role.UPSTREAM, upstream.choice(url=str(client.base_url)))
    models.choose(shop, Role.UPSTREAM, None)
    with pytest.raises(openai.BadRequestError, match="no upstream"):
        converse(client)


def test_only_known_paths_are_forwarded_with_cairns_key_if_set(client, api, upstream, monkeypatch):
    monkeypatch.setenv("CAIRN_UPSTREAM_KEY", "cairns-key")
    assert client.models.list().data[0].id == "scripted"
    upstream.answers = ["OK"]
    assert client.embeddings.create(model="e", input=["hello"], encoding_format="float").data
    assert api.post("/v1/files", json={}).status_code == 404
    assert [headers["Authorization"] for headers in upstream.headers] == ["Bearer cairns-key"]


def test_fifty_agents_with_the_same_words_make_fifty_runs(client, upstream, api):
    upstream.answers = ["Which order?"]

    def chat(_number):
        converse(client, [*converse(client), {"role": "user", "content": "17"}])

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(chat, range(50)))
    assert [len(run.steps) for run in stored(api)] == [3] * 50


@pytest.mark.parametrize("stream", [False, True])
def test_a_chain_of_responses_is_one_whole_run(client, upstream, api, stream):
    asked = {"input": "Refund order 17"}
    for _ in range(4):
        reply = client.responses.create(model="m", stream=stream, **asked)
        reply = [*reply][-1].response if stream else reply
        results = [
            {"type": "function_call_output", "call_id": each.call_id, "output": "done"}
            for each in reply.output
            if each.type == "function_call"
        ]
        asked = {"input": results, "previous_response_id": reply.id}
    client.responses.create(model="m", input=[TASK[1]], previous_response_id="unknown")
    assert upstream.requests[-1]["input"] == [TASK[1]]
    assert_one_advised_run(api)


def test_a_conversation_outlasts_a_restore_and_a_new_token(
    user_context, shop, client, api, tmp_path
):
    old, new = (members.issue_token(shop, name, TeamRole.AGENT) for name in ("old", "new"))
    backups.back_up(user_context, tmp_path / "backup.db")
    longer = graph("start>find_user>get_order>refund>end", "refund>get_order")
    reviewing.approve(shop, proposing.propose(shop, longer, "New").proposal_id, "Ok")
    turn(client.with_options(api_key=old[1]), messages := list(TASK))
    members.revoke_token(shop, old[0].id)
    backups.restore(user_context, tmp_path / "backup.db")
    converse(client.with_options(api_key=new[1]), messages)
    (run,) = stored(api)
    assert ([step.tool for step in run.calls], run.version_id) == (TOOLS, None)


@pytest.mark.parametrize("pack", [gzip.compress, zlib.compress])
def test_a_packed_body_is_advised(api, upstream, pack, monkeypatch):
    def post(body):
        packing = {"Content-Encoding": "gzip" if pack is gzip.compress else "Deflate"}
        return api.post("/v1/chat/completions", content=body, headers=packing)

    packed = pack(json.dumps({"model": "m", "messages": TASK}).encode())
    assert post(packed).status_code == 200
    assert (stored(api)[0].calls[0].tool, upstream.headers[0]["Content-Encoding"]) == (
        TOOLS[0],
        None,
    )
    assert "not valid" in post(packed[:-9]).json()["error"]["message"]
    monkeypatch.setattr("cairn.api.proxy.upstream.MAX_MEGABYTES", 1)
    assert post(pack(bytes(2_000_000))).status_code == 413


@pytest.mark.parametrize(("name", "encoding"), [("Zoë 注文", "utf-8"), ("Zoë", "latin-1")])
def test_a_run_and_its_task_can_have_any_name(api, upstream, name, encoding):
    named = dict.fromkeys(("X-Cairn-Run", "X-Cairn-Task", "X-Own"), name.encode(encoding))
    reply = api.post("/v1/chat/completions", json={"model": "m", "messages": TASK}, headers=named)
    assert dict(reply.headers.raw)[b"x-cairn-run"] == name.encode(encoding)
    assert upstream.headers[0]["X-Own"].encode("latin-1") == name.encode()
    api.post("/outcomes", json={"run_id": name, "score": 1}).raise_for_status()
    assert [(run.id, run.task_id, run.score) for run in stored(api)] == [(name, name, 1)]


def test_half_a_character_goes_upstream_as_it_came_and_costs_no_run(api, upstream):
    body = json.dumps({"model": "m", "messages": [user("Refund \ud83d")]})
    api.post("/v1/chat/completions", content=body).raise_for_status()
    assert upstream.requests[0]["messages"][0]["content"].startswith(f"Refund \ud83d\n\n{PREFACE}")
    assert stored(api)[0].task == "Refund \ufffd"


@pytest.mark.parametrize("where", ["azure_endpoint=", "azure_endpoint=/v1", "base_url=/v1"])
def test_azures_client_changes_only_its_endpoint(server, upstream, api, shop, where, monkeypatch):
    models.choose(shop, Role.UPSTREAM, upstream.choice(url=upstream.url.removesuffix("/v1")))
    monkeypatch.setenv("CAIRN_UPSTREAM_KEY", "cairns-key")
    server.has_sign_in, (_, token) = True, members.issue_token(shop, "azure", TeamRole.AGENT)
    option, suffix = where.split("=")
    address = {option: f"{server.url}/api/projects/shop{suffix}"}
    with openai.AzureOpenAI(api_key=token, api_version="2024-10-21", **address) as azure:
        converse(azure)
    server.has_sign_in = False
    assert_one_advised_run(api)
    assert {*upstream.paths} == {"/openai/deployments/m/chat/completions?api-version=2024-10-21"}
    assert upstream.headers[0]["api-key"] == "cairns-key" and token not in str(upstream.headers[0])


@pytest.mark.parametrize(
    ("target", "bases", "url"),
    [
        (
            Target(Api.AZURE, "embeddings", "a b"),
            ["", "/openai", "/openai/v1", "/openai/deployments/other"],
            "/openai/deployments/a%20b/embeddings",
        ),
        (Target(Api.AZURE, "responses"), ["", "/openai"], "/openai/responses"),
        (Target(Api.AZURE, "chat/completions", "m"), ["/v1"], "/v1/chat/completions"),
        (Target(Api.ANTHROPIC, "messages"), ["", "/v1", "/v1/messages"], "/v1/messages"),
    ],
)
def test_an_upstream_can_be_spelt_as_its_own_clients_take_it(target, bases, url):
    assert {target.url(f"http://host{base}") for base in bases} == {f"http://host{url}"}


def ask_claude(claude, messages, stream):
    asked = {"model": "m", "max_tokens": 9, "system": "Be brief.", "messages": messages}
    if not stream:
        return claude.messages.create(**asked)
    with claude.messages.stream(**asked) as events:
        return events.get_final_message()


@pytest.mark.parametrize(("stream", "suffix"), [(False, ""), (True, ""), (True, "/v1")])
def test_anthropics_client_changes_only_its_base_url(server, upstream, api, stream, suffix):
    messages, url = [TASK[1]], f"{server.url}/api/projects/shop{suffix}"
    with anthropic.Anthropic(base_url=url, api_key="agents-key", max_retries=0) as claude:
        while (reply := ask_claude(claude, messages, stream)).stop_reason == "tool_use":
            result = {"type": "tool_result", "tool_use_id": reply.content[1].id, "content": "done"}
            messages += [{"role": "assistant", "content": reply.content}, user([result])]
        assert_each_extends_the_last(upstream.requests)
        (result,) = upstream.requests[-1]["messages"][-1]["content"]
        assert result["content"].startswith(f"done\n\n{PREFACE}")
        assert {*upstream.paths} == {"/v1/messages"} and "agents-key" in str(upstream.headers[0])
        upstream.answers = [Body({"input_tokens": 3})]
        assert claude.messages.count_tokens(model="m", messages=[TASK[1]]).input_tokens == 3
    assert (reply.content[1].text, upstream.requests[-1]["messages"]) == (
        "It is refunded.",
        TASK[1:],
    )
    assert_one_advised_run(api)


@pytest.mark.parametrize("header", ["X-Api-Key", "Authorization"])
def test_anthropics_key_header_takes_a_token_or_a_key(
    server, upstream, api, shop, header, monkeypatch
):
    def post(headers):
        api.post("/v1/messages", json={"messages": TASK[1:]}, headers=headers).raise_for_status()
        return upstream.headers[-1]["X-Api-Key"], upstream.headers[-1]["Authorization"]

    server.has_sign_in, (_, token) = True, members.issue_token(shop, "claude", TeamRole.AGENT)
    assert {*post({header: "own-key", "X-Cairn-Token": token})} == {"own-key", None}
    assert post({header: token}) == (None, None)
    monkeypatch.setenv("CAIRN_UPSTREAM_KEY", "cairns-key")
    assert post({header: token}) == ("cairns-key", "Bearer cairns-key")


def test_a_revoked_token_stops_at_once(shop, client):
    token, secret = members.issue_token(shop, "agent", TeamRole.AGENT)
    converse(client.with_options(api_key=secret))
    members.revoke_token(shop, token.id)
    with pytest.raises(openai.AuthenticationError):
        converse(client.with_options(api_key=secret))
