"""What holds in every framework."""

import asyncio
import json
from functools import partial

import pytest

import cairn
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.settings import GuideSettings
from cairn.integrations import growing_run
from cairn.records.projects import ProjectSettings
from cairn.workspace.experiments import assigning, control_group, experiments
from cairn.workspace.project import configure
from tests.experimenting import arm_of, reworded_proposal
from tests.integrations.drivers import (
    AgentsSdk,
    LangChain,
    each_extends_the_last,
    last_text,
    outline,
    sent,
    stored,
)
from tests.model_server import Fault, ModelServer, call
from tests.servers import wait_until

WAYS = [(LangChain, way) for way in ("sync", "async", "streamed", "responses")]
WAYS += [(AgentsSdk, way) for way in ("responses", "chat", "streamed")]
FIND, GET = call("find_user", email="a"), call("get_order", order_id="W1")
REFUND = call("refund", order_id="W1")


def ways(pairs):
    ids = [f"{kind.__name__}-{way}" for kind, way in pairs]
    return pytest.mark.parametrize("make", [partial(k, way=w) for k, w in pairs], ids=ids)


every_way, both = ways(WAYS), ways([(LangChain, "async"), (AgentsSdk, "responses")])


def by_request(body):
    """A model whose reply follows from the request alone."""
    messages = body.get("messages") or body["input"]
    task = next(each["content"] for each in messages if each.get("role") == "user").split("\n")[0]
    return "Done" if messages[-1].get("role") != "user" else call("find_user", email=task)


@every_way
def test_a_conversation_is_advised_in_place_and_is_one_run(make, guide, shop):
    async def talk(agent):
        first = await agent.say("Refund my order")
        assert outline(*stored(shop)) == ["find_user", "Which?"]
        second = await agent.say("W1", agent.history(first))
        assert agent.run_id(first) == agent.run_id(second)
        return second

    with ModelServer(FIND, "Which?", GET, REFUND, "Done") as model:
        result = asyncio.run(talk(agent := make(guide, model)))
    guide.score(agent.run_id(result), 1)
    (run,) = stored(shop)
    assert outline(run) == ["find_user", "Which?", "W1", "get_order", "refund", "Done"]
    assert (run.task, run.score, run.model) == ("Refund my order", 1, "scripted")
    assert run.version_id and run.calls[0].arguments == {"email": "a"}
    assert [step.result for step in run.calls[::2]] == ["user a", "refunded"]
    assert json.loads(run.calls[1].result) == {"order_id": "W1", "status": "delivered"}
    advice = [step.advice for step in run.steps if step.actor == "agent"]
    assert "1. find_user" in advice[0] and "1. refund" in advice[3]
    requests = sent(model)
    assert each_extends_the_last(requests)
    for messages, text in zip(requests, advice, strict=True):
        assert last_text(messages).endswith(f"\n\n{text}")
    assert [each.get("role") for each in requests[-1]].count("user") == 2


@both
def test_a_history_of_plain_texts_goes_on_with_its_run(make, guide, shop):
    async def talk(agent):
        await agent.say("Refund my order")
        said = [("user", "Refund my order"), ("assistant", "Which?")]
        await agent.say("W1", [{"role": role, "content": text} for role, text in said])

    with ModelServer(FIND, "Which?", GET, "Done") as model:
        asyncio.run(talk(make(guide, model)))
    assert outline(*stored(shop)) == ["find_user", "Which?", "W1", "get_order", "Done"]


@both
def test_branches_of_one_conversation_are_runs_of_their_own(make, guide, shop):
    async def talk(agent):
        history = agent.history(await agent.say("Hello"))
        await asyncio.gather(agent.say("One", history), agent.say("Two", history))
        await agent.say("Three", history)

    with ModelServer("Yes?", "Done") as model:
        asyncio.run(talk(make(guide, model)))
    runs = stored(shop)
    assert sorted(map(outline, runs)) == [
        ["Yes?", text, "Done"] for text in ("One", "Three", "Two")
    ]
    assert len({run.id for run in runs}) == 3


@every_way
def test_parallel_calls_keep_their_order_and_their_failures(make, guide, shop):
    calls = [call("find_user", email="slow"), call("refund", order_id="broken"), GET]
    with ModelServer(calls, "Done") as model:
        asyncio.run(make(guide, model).say("Refund"))
    (run,) = stored(shop)
    assert outline(run) == ["find_user", "refund!", "get_order", "Done"]
    assert run.steps[0].result == "user slow" and run.steps[1].result
    assert json.dumps(sent(model)[1]).count(json.dumps(run.steps[-1].advice)[1:-1]) == 1


@both
def test_a_broken_rule_is_told_with_the_result(make, guide, shop):
    script = call("get_order", order_id="W2"), call("refund", order_id="W2"), FIND, "Done"
    with ModelServer(*script) as model:
        asyncio.run(make(guide, model).say("Refund"))
    told = [last_text(messages) for messages in sent(model)]
    assert ["Warning" in text for text in told] == [False, False, True, False]
    assert told[2].startswith("refunded\n\nWarning") and "“W2” was “pending”" in told[2]


@both
def test_the_boundary_refuses_a_call(make, guide, shop):
    configure(shop, ProjectSettings(guide=GuideSettings(approved_only=True)))
    with ModelServer(REFUND, FIND, GET, REFUND, "Done") as model:
        asyncio.run(make(guide, model).say("Refund"))
    (run,) = stored(shop)
    assert outline(run) == ["refund!", "find_user", "get_order", "refund", "Done"]
    assert "refunded" not in str(model.requests[3]) and "high-risk" in run.steps[0].result
    assert last_text(sent(model)[1]).startswith(run.steps[0].result)


@ways([(LangChain, "sync"), (LangChain, "async"), (AgentsSdk, "responses")])
def test_a_run_that_a_tool_ends_can_be_scored(make, guide, shop):
    with ModelServer(FIND, call("refund", order_id="broken")) as model:
        agent = make(guide, model, crashes=True)
        with pytest.raises(Exception, match="the bank is down") as caught:
            asyncio.run(agent.say("Refund"))
    guide.score(agent.run_id(caught.value), 0)
    (run,) = stored(shop)
    assert (outline(run), run.score) == (["find_user", "refund!"], 0)


@both
def test_a_run_that_ends_with_no_hook_is_stored_by_itself(make, guide, shop, monkeypatch):
    monkeypatch.setattr(growing_run, "SAVE_SECONDS", 0.2)
    with ModelServer(FIND, Fault(500)) as model, pytest.raises(Exception, match="scripted fault"):
        asyncio.run(make(guide, model).say("Refund"))
    wait_until(lambda: [*map(outline, stored(shop))] == [["find_user"]], 10)


@both
def test_a_run_stored_at_every_moment_is_still_one_and_keeps_its_score(
    make, guide, shop, monkeypatch
):
    async def talk(agent):
        first = await agent.say("Refund")
        guide.score(agent.run_id(first), 1)
        await agent.say("Thanks", agent.history(first))

    monkeypatch.setattr(growing_run, "SAVE_SECONDS", 0)
    calls = [call("find_user", email="slow"), call("refund", order_id="broken"), GET]
    with ModelServer(calls, "Done", "Bye") as model:
        asyncio.run(talk(make(guide, model)))
    growing_run.flush_all()
    (run,) = stored(shop)
    assert outline(run) == ["find_user", "refund!", "get_order", "Done", "Thanks", "Bye"]
    assert run.score == 1


@both
def test_concurrent_runs_keep_their_own_steps_and_arms(make, guide, shop):
    experiments.start(shop, reworded_proposal(shop), share=0.5)
    control_group.set_share(shop, 0.2)

    async def work(agent):
        results = await asyncio.gather(*(agent.say(f"task {n}") for n in range(16)))
        return {agent.run_id(result): f"task {n}" for n, result in enumerate(results)}

    with ModelServer(by_request) as model:
        tasks = asyncio.run(work(make(guide, model)))
    runs = stored(shop)
    assert {run.id: run.task for run in runs} == tasks and len(runs) == 16
    first_texts = {last_text(messages) for messages in sent(model)}
    for run in runs:
        assert run.steps[0].result == f"user {run.task}"
        advice = run.steps[0].advice
        assert (f"{run.task}\n\n{advice}" if advice else run.task) in first_texts
        assert arm_of(advice + run.steps[1].advice) == assigning.of_run(shop, run.id).arm


@both
@pytest.mark.parametrize("broken", ["start", "advise", "follow", "check", "deliver"])
def test_an_error_in_cairn_does_not_reach_the_agent(make, broken, guide, monkeypatch, caplog):
    def fail(*_arguments):
        raise RuntimeError("a customer's words")

    monkeypatch.setattr(
        guide.backend if broken in ("start", "deliver") else AdviceSession, broken, fail
    )
    with ModelServer(FIND, GET, "Done") as model:
        asyncio.run(make(guide, model).say("Refund"))
    assert last_text(sent(model)[1]).startswith("user a") and len(model.requests) == 3
    assert "went on without" in caplog.text and "customer" not in caplog.text
    if broken in ("start", "advise"):
        with ModelServer(FIND, GET, "Done") as alone:
            asyncio.run(make(None, alone).say("Refund"))
        assert sent(alone) == sent(model)


@both
def test_advice_and_runs_outlast_the_server(make, server, shop, tmp_path):
    with cairn.Client(server.url, folder=tmp_path) as client, ModelServer(FIND, "Done") as model:
        agent = make(guide := client.guide("shop"), model)
        server.stop()
        guide.score(agent.run_id(asyncio.run(agent.say("Refund"))), 1)
        server.start()
    (run,) = stored(shop)
    assert (outline(run), run.score) == (["find_user", "Done"], 1)
    assert "1. get_order" in last_text(sent(model)[1])
