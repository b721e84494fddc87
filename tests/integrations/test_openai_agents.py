import asyncio

import agents
import openai
import pytest
from agents.extensions.handoff_filters import remove_all_tools

from cairn.integrations import conversations, growing_run
from cairn.integrations.openai_agents import CairnHooks, run_id
from tests.integrations.drivers import (
    AgentsSdk,
    each_extends_the_last,
    last_text,
    outline,
    refund,
    sent,
    stored,
)
from tests.model_server import Fault, ModelServer, call

FIND, GET = call("find_user", email="a"), call("get_order", order_id="W1")
WHOLE = ["find_user", "Which?", "W1", "get_order", "Done"]


@pytest.mark.parametrize("way", ["responses", "chat", "streamed"])
def test_a_session_is_one_run_and_holds_no_advice(guide, shop, way):
    async def talk(agent):
        session = agents.SQLiteSession("1")
        for text in ("Refund", "W1"):
            result = await agent.say(text, session=session, hooks=CairnHooks(guide))
        return str([await session.get_items(), result.to_input_list()])

    with ModelServer(FIND, "Which?", GET, "Done") as model:
        kept = asyncio.run(talk(AgentsSdk(guide, model, way)))
    assert outline(*stored(shop)) == WHOLE and each_extends_the_last(sent(model))
    assert "1. find_user" in str(model.requests[-1]) and "1. " not in kept


def test_a_session_goes_on_with_its_run_after_a_failed_request(guide, shop):
    async def talk(agent):
        session = agents.SQLiteSession("1")
        await agent.say("Refund", session=session)
        with pytest.raises(openai.InternalServerError):
            await agent.say("W1", session=session)
        await agent.say("Hello?", session=session)

    with ModelServer("Which?", Fault(500), "Done") as model:
        asyncio.run(talk(AgentsSdk(guide, model)))
    growing_run.flush_all()
    assert outline(*stored(shop)) == ["Which?", "W1", "Hello?", "Done"]


def test_a_name_joins_turns_that_other_processes_served(guide, shop):
    async def talk(agent):
        session = agents.SQLiteSession("1")
        for text in ("Refund", "W1"):
            conversations._entries.clear()
            await agent.say(text, session=session, hooks=CairnHooks(guide, conversation="1"))

    with ModelServer(FIND, "Which?", GET, "Done") as model:
        asyncio.run(talk(AgentsSdk(guide, model)))
    (run,) = stored(shop)
    assert (outline(run), run.id) == (WHOLE, run_id("1"))
    assert "1. find_user" in run.steps[0].advice


def test_a_history_that_the_provider_keeps_gets_each_item_once(guide, shop):
    async def talk(agent):
        for text in ("Refund", "W1"):
            hooks = CairnHooks(guide, conversation="conv_1", task_id="17")
            await agent.say(text, conversation_id="conv_1", hooks=hooks)

    with ModelServer(FIND, "Which?", GET, "Done") as model:
        asyncio.run(talk(AgentsSdk(guide, model)))
    assert [*map(len, sent(model))] == [1] * 4 and "1. refund" in last_text(sent(model)[3])
    (run,) = stored(shop)
    assert (outline(run), run.task_id) == (WHOLE, "17")


@pytest.mark.parametrize(
    "options", [{}, {"input_filter": remove_all_tools}, {"nest_handoff_history": True}]
)
def test_a_handoff_stays_in_the_run(guide, shop, options):
    with ModelServer(FIND, call("transfer_to_orders"), GET, "Done") as model:
        driver = AgentsSdk(guide, model)
        driver.agent.handoffs = [agents.handoff(driver.agent.clone(name="orders"), **options)]
        asyncio.run(driver.say("Refund"))
    assert outline(*stored(shop)) == ["find_user", "transfer_to_orders", "get_order", "Done"]
    assert each_extends_the_last(sent(model)[2:])


def test_an_agent_used_as_a_tool_has_its_own_run(guide, shop):
    with ModelServer(call("ask", input="Who?"), FIND, "Ann", GET, "Done") as model:
        driver = AgentsSdk(guide, model)
        inner = driver.agent.clone(tools=[*driver.tools])
        driver.agent.tools.append(inner.as_tool("ask", "Asks.", hooks=driver.hooks))
        outer_id = run_id(asyncio.run(driver.say("Refund")))
    assert {run.task: (outline(run), run.id == outer_id) for run in stored(shop)} == {
        "Refund": (["ask", "get_order", "Done"], True),
        "Who?": (["find_user", "Ann"], False),
    }


def test_calls_are_recorded_as_a_person_decided(guide, shop):
    async def work(driver):
        paused = await driver.say("Refund")
        assert run_id(paused) and outline(*stored(shop)) == ["find_user"]
        state = await agents.RunState.from_string(driver.agent, paused.to_state().to_string())
        first, second = state.get_interruptions()
        state.approve(first)
        state.reject(second, rejection_message="Ask a manager.")
        return await agents.Runner.run(driver.agent, state, hooks=driver.hooks)

    refunds = [call("refund", order_id=name) for name in ("W1", "W2")]
    with ModelServer(FIND, refunds, "Done") as model:
        result = asyncio.run(work(AgentsSdk(guide, model, approving=[refund])))
    (run,) = stored(shop)
    assert (outline(run), run.id) == (["find_user", "refund", "refund!", "Done"], run_id(result))
    assert each_extends_the_last(sent(model))


def test_a_run_that_stops_at_a_tool_keeps_its_result(guide, shop):
    with ModelServer(FIND) as model:
        driver = AgentsSdk(guide, model)
        driver.agent.tool_use_behavior = "stop_on_first_tool"
        result = asyncio.run(driver.say("Refund"))
    assert result.final_output == stored(shop)[0].steps[0].result == "user a"


def test_a_run_out_of_turns_can_be_scored(guide, shop):
    with ModelServer(FIND) as model, pytest.raises(agents.MaxTurnsExceeded) as caught:
        asyncio.run(AgentsSdk(guide, model).say("Refund", max_turns=2))
    guide.score(run_id(caught.value), 0)
    (run,) = stored(shop)
    assert (outline(run), run.score) == (["find_user"] * 2, 0)
