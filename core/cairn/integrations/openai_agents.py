"""Hooks for the OpenAI Agents SDK."""

import asyncio
import threading
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from agents import (
    Agent,
    Handoff,
    ItemHelpers,
    ModelResponse,
    RunContextWrapper,
    RunHooks,
    Tool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrailData,
    tool_input_guardrail,
)
from agents.result import RunResultBase
from agents.tool_context import ToolContext

from cairn.formats.runs import placement, responses
from cairn.formats.runs.failures import python_value
from cairn.formats.runs.messages import TOOL, Call, Message, Result, text_of
from cairn.formats.runs.transcript import parsed
from cairn.guidance.guide import Guide
from cairn.guidance.recording import text_copy
from cairn.integrations import conversations
from cairn.integrations.conversation import Conversation
from cairn.integrations.growing_run import optional
from cairn.integrations.history import exchanges_of

__all__ = ["CairnHooks", "boundary", "run_id"]

Context = RunContextWrapper[Any]


@dataclass
class _Invocation:
    """One call of `Runner.run`."""

    conversation: Conversation
    has_ended: bool = False


_invocations: WeakKeyDictionary[Context, _Invocation] = WeakKeyDictionary()
_lock = threading.Lock()


class CairnHooks(RunHooks[Any]):
    """Advises the agent and records each conversation as a run. Concurrent runs may share it.

    Give `conversation`, such as a session's id, if its turns are served by several processes, or
    if the provider keeps its history.
    """

    def __init__(
        self, guide: Guide, *, conversation: str | None = None, task_id: str | None = None
    ) -> None:
        self._guide, self._labels = guide, conversations.Labels(conversation, task_id)

    async def on_llm_start(
        self, context: Context, agent: Agent[Any], system_prompt: str | None, input_items: list[Any]
    ) -> None:
        # The SDK sends this very list, and keeps its history apart. An input filter would take
        # the place of the agent's own, and its changes would be saved to the session.
        with optional("advice"):
            input_items[:] = await asyncio.to_thread(self._advised, context, agent, [*input_items])

    async def on_llm_end(
        self, context: Context, agent: Agent[Any], response: ModelResponse
    ) -> None:
        with optional("recording a reply"):
            if (invocation := _invocations.get(context)) and invocation.conversation.is_asking:
                items = [item.model_dump(mode="json", warnings=False) for item in response.output]
                parts = [part for message in responses.messages(items) for part in message.parts]
                invocation.conversation.answer(parts)

    async def on_tool_start(self, context: Context, agent: Agent[Any], tool: Tool) -> None:
        with optional("recording a call"):
            if found := _waiting_call(context):
                found[0].begin_call(found[1])

    async def on_tool_end(
        self, context: Context, agent: Agent[Any], tool: Tool, result: object
    ) -> None:
        with optional("recording a call"):
            if found := _waiting_call(context):
                conversation, call = found
                made = getattr(context, "tool_call", None)
                sent = ItemHelpers.tool_call_output_item(made, result)["output"] if made else result
                conversation.end_call(call, Result(call.id, _as_json(text_of(sent))))

    async def on_handoff(
        self, context: Context, from_agent: Agent[Any], to_agent: Agent[Any]
    ) -> None:
        """Its filter may drop the call's result before a request shows it."""
        with optional("recording a handoff"):
            names = {_handoff_name(each) for each in from_agent.handoffs}
            for invocation in _invocations_of(context):
                for call in [c for c in invocation.conversation.waiting_calls if c.tool in names][
                    :1
                ]:
                    said = text_copy({"assistant": to_agent.name})
                    invocation.conversation.end_call(call, Result(call.id, said))

    async def on_agent_end(self, context: Context, agent: Agent[Any], output: Any) -> None:
        with optional("storing its run"):
            for invocation in _invocations_of(context):
                if not invocation.conversation.is_asking:
                    invocation.has_ended = not invocation.conversation.waiting_calls
                    await asyncio.to_thread(invocation.conversation.save)

    def _advised(self, context: Context, agent: Agent[Any], items: list[Any]) -> list[Any]:
        exchanges = exchanges_of(_messages(context, items))
        invocation, is_rewritten = _invocations.get(context), False
        if invocation and not invocation.has_ended:
            conversation = invocation.conversation
            # As by a handoff's filter.
            is_rewritten = conversation.position_in(exchanges) != len(exchanges) - 1
        else:
            conversation = conversations.claim(self._guide, exchanges, self._labels)
            with _lock:
                _invocations[context] = _Invocation(conversation)
        model = getattr(agent.model, "model", agent.model)
        advice = conversation.ask(
            exchanges,
            lambda at: placement.model_reads_item(items, at),
            model if isinstance(model, str) else None,
            is_rewritten=is_rewritten,
        )
        return [
            sent
            for at, item in enumerate(items)
            for sent in (placement.item_with_text(item, advice[at]) if at in advice else [item])
        ]


def run_id(source: RunResultBase | BaseException | str) -> str | None:
    """The id for `guide.score`: of a result, of an error, or of a conversation's name.

    None if no run is known, as for an error that is not the SDK's own.
    """
    if isinstance(source, str):
        return conversations.stored_id(conversations.id_of_name(source))
    context = getattr(getattr(source, "run_data", source), "context_wrapper", None)
    invocation = _invocations.get(context) if context else None
    return conversations.stored_id(invocation.conversation.run.id if invocation else None)


@tool_input_guardrail
def boundary(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    """Hooks cannot refuse a call. A tool with this guardrail keeps to the project's boundary."""
    with optional("checking a call"):
        if (found := _waiting_call(data.context)) and not (permission := found[0].check(found[1])):
            found[0].end_call(found[1], Result(found[1].id, permission.reason, is_flagged=True))
            return ToolGuardrailFunctionOutput.reject_content(permission.reason)
    return ToolGuardrailFunctionOutput.allow()


def _invocations_of(context: Context) -> list[_Invocation]:
    """A tool's context and an agent's are copies, which share the run's count of tokens."""
    with _lock:
        return [each for own, each in _invocations.items() if own.usage is context.usage]


def _waiting_call(context: Context) -> tuple[Conversation, Call] | None:
    """A run that is resumed after an approval has a new context, and is known by the call."""
    if not isinstance(context, ToolContext):
        return None
    own = [invocation.conversation for invocation in _invocations_of(context)]
    found = [
        (conversation, call)
        for conversation in own or conversations.remembered()
        for call in conversation.waiting_calls
        if (call.id, call.arguments) == (context.tool_call_id, context.tool_arguments)
    ]
    if not own and len(found) == 1:
        with _lock:
            _invocations[context] = _Invocation(found[0][0])
    return found[0] if found and (own or len(found) == 1) else None


def _handoff_name(target: Any) -> str:
    return Handoff.default_tool_name(target) if isinstance(target, Agent) else str(target.tool_name)


def _messages(context: Context, items: list[Any]) -> list[Message]:
    messages = responses.messages(items)
    tools = {call.id: call.tool for message in messages for call in message.calls}

    def read(result: Result) -> Result:
        tool, call_id = tools.get(result.call_id, ""), result.call_id or ""
        is_rejected = context.is_tool_approved(tool, call_id) is False
        return Result(result.call_id, _as_json(result.text), result.is_flagged or is_rejected)

    return [
        Message(TOOL, [*map(read, each.results)]) if each.role == TOOL else each
        for each in messages
    ]


def _as_json(result: str) -> str:
    """The SDK sends a tool's dict as Python prints it, and rules read JSON."""
    is_printed = result.startswith(("{", "[")) and isinstance(parsed(result), str)
    value = python_value(result) if is_printed else None
    return text_copy(value) if isinstance(value, dict | list) else result
