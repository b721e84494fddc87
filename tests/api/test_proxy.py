import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from cairn.api.proxy import PREFACE
from cairn.errors import CairnError, OutageError
from cairn.guidance.advice_session import AdviceSession
from cairn.models.choice import Role
from cairn.records.team import TeamRole
from cairn.runs.model import Run
from cairn.workspace.review import proposing, reviewing
from cairn.workspace.runs import recorder, run_records
from cairn.workspace.team import backups, members, models
from tests.builders import graph
from tests.model_server import HANG, Fault, ModelServer, call

TASK = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Refund order 17"}]
TOOLS = ["find_user", "get_order", "refund"]


def obedient(body):
    """Calls the tool that the advice ranks first."""
    said = body.get("messages", body.get("input"))[-1]["content"]
    return next((call(tool, id=17) for tool in TOOLS if f"1. {tool}" in said), "It is refunded.")


@pytest.fixture
def upstream(shop):
    with ModelServer(obedient) as running:
        models.choose(shop, Role.UPSTREAM, running.choice())
        yield running


@pytest.fixture
def client(server, upstream):
    url = f"{server.url}/api/projects/shop/v1"
    with openai.OpenAI(base_url=url, api_key="agents-key", max_retries=0) as stock:
        yield stock


def turn(client, messages, stream=False, **options):
    """One request, and the results of its calls. False once the agent has answered."""
    if stream:
        with client.chat.completions.stream(model="m", messages=messages, **options) as events:
            reply = events.get_final_completion()
    else:
        reply = client.chat.completions.create(model="m", messages=messages, **options)
    message = reply.choices[0].message
    messages.append(message.model_dump(exclude_none=True))
    for each in message.tool_calls or ():
        messages.append({"role": "tool", "tool_call_id": each.id, "content": "done"})
    return bool(message.tool_calls)


def converse(client, messages=None, **options):
    messages = messages or list(TASK)
    while turn(client, messages, **options):
        pass
    return messages


def stored(api):
    return [Run.model_validate(each) for each in api.get("/runs?limit=500").json()]


def assert_one_advised_run(api):
    (run,) = stored(api)
    assert run.task == "Refund order 17"
    assert [(c.tool, c.arguments, c.result) for c in run.calls] == [
        (tool, {"id": 17}, "done") for tool in TOOLS
    ]
    assert all(f"1. {step.tool or 'Finish'}" in step.advice for step in run.steps)
    assert run.version_id and run.steps[-1].text == "It is refunded."
    return run


@pytest.mark.parametrize("stream", [False, True])
def test_a_conversation_is_advised_and_recorded_as_one_run(client, upstream, api, shop, stream):
    messages = converse(client, stream=stream, temperature=0.25, extra_body={"own": [1]})
    assert_one_advised_run(api)
    assert run_records.seen_tools(shop) == dict.fromkeys(TOOLS, 1)
    *unchanged, advice = upstream.requests[-1]["messages"]
    assert (unchanged, advice["content"].startswith(PREFACE)) == (messages[:-1], True)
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
    body = {"model": "m", "messages": TASK, "stream": True}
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
        patch.setattr(recorder, "deliver_growing", refuse)
        patch.setattr("cairn.workspace.project.UserContext.open_with_settings", refuse)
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
