import asyncio

import pytest
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    SummarizationMiddleware,
    ToolRetryMiddleware,
)
from langchain_core.language_models import FakeListChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.types import Command

from cairn.integrations import conversations
from cairn.integrations.langchain import run_id
from tests.integrations.drivers import LangChain, each_extends_the_last, outline, sent, stored
from tests.model_server import Fault, ModelServer, call

FIND, GET = call("find_user", email="a"), call("get_order", order_id="W1")
THREAD = {"configurable": {"thread_id": "1"}}


def say(agent, text, config=THREAD):
    return asyncio.run(agent.say(text, config=config))


def test_the_agent_streams_and_keeps_what_it_did_without_cairn(guide):
    def updates(guide):
        with ModelServer(FIND, "Done") as model:
            events = LangChain(guide, model).agent.stream({"messages": ["Refund"]})
            return [(n, [*u], u["messages"][-1].content) for e in events for n, u in e.items()]

    assert updates(guide) == updates(None)


def test_another_process_goes_on_with_a_thread_and_its_advice(guide, shop):
    with ModelServer(FIND, "Which?", GET, "Done") as model:
        agent = LangChain(guide, model, checkpointer=InMemorySaver())
        first = run_id(say(agent, "Refund"))
        conversations._entries.clear()
        assert run_id(say(agent, "W1")) == first
    (run,) = stored(shop)
    assert outline(run) == ["find_user", "Which?", "W1", "get_order", "Done"]
    assert "1. find_user" in run.steps[0].advice and each_extends_the_last(sent(model))


@pytest.mark.parametrize("restarts", [False, True])
def test_calls_are_recorded_as_a_person_decided(guide, shop, restarts):
    approval = HumanInTheLoopMiddleware({"refund": True})
    refunds = [call("refund", order_id=name) for name in ("W1", "W2")]
    edit = {"type": "edit", "edited_action": {"name": "refund", "args": {"order_id": "W3"}}}
    with ModelServer(FIND, refunds, "Done") as model:
        agent = LangChain(guide, model, middleware=[approval], checkpointer=InMemorySaver())
        run_id(say(agent, "Refund"))
        assert outline(*stored(shop)) == ["find_user"]
        if restarts:
            conversations._entries.clear()
        agent.agent.invoke(Command(resume={"decisions": [edit, {"type": "reject"}]}), THREAD)
    (run,) = stored(shop)
    assert outline(run) == ["find_user", "refund", "refund!", "Done"]
    assert run.steps[1].arguments == {"order_id": "W3"}


def test_retries_repeat_the_request_and_show_each_attempt_of_a_tool(guide, shop):
    quick = {"max_retries": 1, "initial_delay": 0, "jitter": False}
    retries = [ModelRetryMiddleware(**quick), ToolRetryMiddleware(**quick)]
    with ModelServer(Fault(500), call("refund", order_id="broken"), Fault(500), "Done") as model:
        say(LangChain(guide, model, middleware=retries), "Refund")
    assert model.requests[::2] == model.requests[1::2]
    assert outline(*stored(shop)) == ["refund!", "refund!", "Done"]


@pytest.mark.parametrize("way", ["sync", "async"])
def test_a_request_that_is_refused_with_advice_goes_without(guide, shop, way):
    with ModelServer(FIND, Fault(400, "too long"), GET, "Done") as model:
        say(LangChain(guide, model, way), "Refund")
    assert ["1. find_user" in str(each) for each in model.requests] == [True, True, False, False]
    assert [bool(step.advice) for step in stored(shop)[0].steps] == [True, False, False]


def test_a_summarized_history_stays_one_whole_run(guide, shop):
    summaries = FakeListChatModel(responses=["So far, so good."])
    summarizing = SummarizationMiddleware(summaries, trigger=("messages", 4), keep=("messages", 2))
    with ModelServer(FIND, GET, call("refund", order_id="W1"), "Done") as model:
        say(LangChain(guide, model, middleware=[summarizing]), "Refund")
    assert "So far, so good." in str(model.requests[-1])
    (run,) = stored(shop)
    assert (run.task, outline(run)) == ("Refund", ["find_user", "get_order", "refund", "Done"])


def test_a_result_is_stored_as_redacted(guide, shop):
    redacting = PIIMiddleware("email", apply_to_tool_results=True)
    with ModelServer(call("find_user", email="a@example.com"), "Done") as model:
        say(LangChain(guide, model, middleware=[redacting]), "Refund")
    assert stored(shop)[0].steps[0].result == "user [REDACTED_EMAIL]"


def test_a_named_conversation_can_be_scored_however_it_ends(guide, shop):
    metadata = {"cairn_conversation": "ticket 7", "cairn_task_id": 7}
    with ModelServer(FIND) as model, pytest.raises(GraphRecursionError):
        say(LangChain(guide, model), "Refund", {"metadata": metadata, "recursion_limit": 4})
    guide.score(run_id("ticket 7"), 0)
    (run,) = stored(shop)
    assert (outline(run), run.task_id, run.score) == (["find_user"] * 2, "7", 0)
