"""The same shop agent in each framework, with a scripted model on loopback."""

import asyncio
import time
from itertools import pairwise

import agents
from langchain.agents import create_agent
from langchain.agents.middleware import ToolErrorMiddleware
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI

from cairn.integrations import langchain, openai_agents
from cairn.workspace.runs import run_records


def keep_on_loopback(monkeypatch):
    agents.set_tracing_disabled(True)
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.delenv("OPENAI_API_BASE", raising=False)


def find_user(email: str) -> str:
    """Finds a user."""
    time.sleep(0.1 if email == "slow" else 0)
    return f"user {email}"


def get_order(order_id: str) -> dict:
    """Gets an order."""
    return {"order_id": order_id, "status": "pending" if order_id == "W2" else "delivered"}


def refund(order_id: str) -> str:
    """Refunds an order."""
    if order_id == "broken":
        raise ValueError("the bank is down")
    return "refunded"


TOOLS = [find_user, get_order, refund]


class LangChain:
    run_id = staticmethod(langchain.run_id)

    def __init__(self, guide, model, way="sync", *, crashes=False, middleware=(), **options):
        self.way = way
        chat = ChatOpenAI(
            model="scripted",
            base_url=model.url,
            api_key="none",
            max_retries=0,
            use_responses_api=way == "responses",
        )
        catching = [] if crashes else [ToolErrorMiddleware(lambda error, _call: f"Sorry: {error}")]
        guiding = [langchain.CairnMiddleware(guide)] if guide else []
        self.agent = create_agent(
            chat,
            TOOLS,
            system_prompt="You run a shop.",
            middleware=[*catching, *middleware, *guiding],
            **options,
        )

    async def say(self, text, history=(), config=None):
        given = {"messages": [*history, {"role": "user", "content": text}]}
        if self.way == "sync":
            return await asyncio.to_thread(self.agent.invoke, given, config)
        if self.way == "streamed":
            events = self.agent.astream(given, config, stream_mode=["messages", "values"])
            return [data async for mode, data in events if mode == "values"][-1]
        return await self.agent.ainvoke(given, config)

    def history(self, result):
        return result["messages"]


class AgentsSdk:
    run_id = staticmethod(openai_agents.run_id)

    def __init__(self, guide, model, way="responses", *, crashes=False, approving=()):
        self.way, self.model = way, model
        self.hooks = openai_agents.CairnHooks(guide) if guide else None
        errors = {"failure_error_function": None} if crashes else {}
        self.tools = [
            agents.function_tool(
                tool,
                tool_input_guardrails=[openai_agents.boundary],
                needs_approval=tool in approving,
                **errors,
            )
            for tool in TOOLS
        ]
        client = AsyncOpenAI(base_url=model.url, api_key="none", max_retries=0)
        kind = agents.OpenAIChatCompletionsModel if way == "chat" else agents.OpenAIResponsesModel
        self.agent = agents.Agent(
            "Shop", instructions="You run a shop.", tools=self.tools, model=kind("scripted", client)
        )

    async def say(self, text, history=(), **options):
        given = [*history, {"role": "user", "content": text}] if history else text
        options = {"hooks": self.hooks} | options
        if self.way != "streamed":
            return await agents.Runner.run(self.agent, given, **options)
        result = agents.Runner.run_streamed(self.agent, given, **options)
        async for _event in result.stream_events():
            pass
        return result

    def history(self, result):
        return result.to_input_list()


def stored(project):
    return run_records.page(project, 0, 100)


def outline(run):
    return [step.tool + "!" * (not step.ok) if step.tool else step.text for step in run.steps]


def sent(model):
    return [body.get("messages") or body["input"] for body in model.requests]


def last_text(messages):
    return messages[-1].get("content") or messages[-1]["output"]


def each_extends_the_last(requests):
    return all(later[: len(one)] == one for one, later in pairwise(requests))
