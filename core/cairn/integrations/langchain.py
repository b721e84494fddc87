"""Middleware for LangChain's `create_agent`.

It adds no node and no state, so the agent streams and counts its steps as it did without it.
"""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.agents.middleware.types import ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from cairn.formats.runs import placement
from cairn.formats.runs.messages import TOOL, Call, Message, Part, Result, role_of, text_of
from cairn.guidance.guide import Guide
from cairn.integrations import conversations
from cairn.integrations.conversation import Conversation
from cairn.integrations.growing_run import optional
from cairn.integrations.history import Exchange, Mark, exchanges_of
from cairn.runs.actors import AGENT, SYSTEM, USER

__all__ = ["CairnMiddleware", "run_id"]

_KEY = "cairn"  # in a reply's `response_metadata`, which is never sent to a model
_RUN_ID = "cairn_run_id"  # on an exception
_REFUSALS = (400, 413, 422)
_WHOLE_RESULTS = ("tool_result", "computer_call_output", "custom_tool_call_output")  # as blocks
ToolOutput = ToolMessage | Command[Any]


class CairnMiddleware(AgentMiddleware[Any, Any]):
    """Advises the agent and records each conversation as a run. List it last.

    A call's `metadata` may name its `cairn_conversation` and its `cairn_task_id`.
    """

    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        self._resuming = threading.Lock()

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        turn = _ModelCall(self._guide, request)
        with turn.waiting():
            try:
                response = handler(turn.advised())
            except Exception as error:
                if not turn.may_blame_advice(error):
                    raise
                response = handler(request)
            turn.answer(response)
        return response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        turn = _ModelCall(self._guide, request)
        with turn.waiting():
            try:
                response = await handler(await asyncio.to_thread(turn.advised))
            except Exception as error:
                if not turn.may_blame_advice(error):
                    raise
                response = await handler(request)
            await asyncio.to_thread(turn.answer, response)
        return response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolOutput]
    ) -> ToolOutput:
        call = self._tool_call(request)
        with call.running():
            output = call.refusal or handler(request)
        call.end(output)
        return output

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolOutput]]
    ) -> ToolOutput:
        call = await asyncio.to_thread(self._tool_call, request)
        with call.running():
            output = call.refusal or await handler(request)
        await asyncio.to_thread(call.end, output)
        return output

    def _tool_call(self, request: ToolCallRequest) -> "_ToolCall":
        conversation = None
        with optional("recording a call"):
            messages = request.state["messages"]
            last = next(each for each in reversed(messages) if isinstance(each, AIMessage))
            if mark := _mark_of(last):
                conversation = conversations.of_reply(self._guide, mark) or self._resume(
                    messages, mark
                )
        return _ToolCall(conversation, request)

    def _resume(self, messages: Sequence[BaseMessage], mark: Mark) -> Conversation | None:
        with self._resuming:  # parallel calls must find one conversation
            if not conversations.of_reply(self._guide, mark):
                conversations.resume(self._guide, _exchanges(messages), _labels())
            return conversations.of_reply(self._guide, mark)


def run_id(source: Mapping[str, Any] | BaseException | str) -> str | None:
    """The id for `guide.score`: of a result, of an error, or of a conversation's name.

    None if no run is known, as for an error that came from neither a model nor a tool.
    """
    if isinstance(source, str):
        return conversations.stored_id(conversations.id_of_name(source))
    if isinstance(source, BaseException):
        return conversations.stored_id(getattr(source, _RUN_ID, None))
    marks = filter(None, map(_mark_of, reversed(source["messages"])))
    return conversations.stored_id(next((mark.run_id for mark in marks), None))


class _ModelCall:
    def __init__(self, guide: Guide, request: ModelRequest[Any]) -> None:
        self._guide, self._request = guide, request
        self._conversation: Conversation | None = None
        self._has_advice = self._is_refused = False

    def advised(self) -> ModelRequest[Any]:
        """The agent's own messages are left as they are."""
        with optional("advice"):
            messages, model = self._request.messages, self._request.model
            exchanges = _exchanges(messages)
            opening = messages[-1].id if messages else None
            self._conversation = conversations.claim(self._guide, exchanges, _labels(), opening)
            name = getattr(model, "model_name", None) or getattr(model, "model", None)
            advice = self._conversation.ask(exchanges, lambda at: _has_room(messages, at), name)
            extended = [
                each.model_copy(update={"content": _extended(each.content, advice[at])})
                if at in advice
                else each
                for at, each in enumerate(messages)
            ]
            self._has_advice = bool(advice)
            return self._request.override(messages=extended)
        return self._request

    def may_blame_advice(self, error: Exception) -> bool:
        """As when the advice is what makes the request too long."""
        self._is_refused = self._has_advice and getattr(error, "status_code", None) in _REFUSALS
        return self._is_refused

    def answer(self, response: ModelResponse[Any]) -> None:
        if not (conversation := self._conversation):
            return
        with optional("recording a reply"):
            parts = [part for each in response.result for part in _message(each).parts]
            mark = conversation.answer(parts, is_refused=self._is_refused)
            self._conversation = None
            reply = response.result[0]  # which a model's cache may give to other runs too
            metadata = reply.response_metadata | {_KEY: mark.model_dump(mode="json")}
            response.result = [
                reply.model_copy(update={"response_metadata": metadata}),
                *response.result[1:],
            ]
            if not conversation.waiting_calls:
                conversation.save()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            _name_run(error, self._conversation)
            raise
        finally:
            if self._conversation:
                self._conversation.is_asking = False


class _ToolCall:
    def __init__(self, conversation: Conversation | None, request: ToolCallRequest) -> None:
        given = request.tool_call
        self._conversation, self._call = (
            conversation,
            Call(given["name"], given["args"], given["id"]),
        )
        self._is_last = bool(request.tool and request.tool.return_direct)
        self.refusal: ToolMessage | None = None
        with optional("checking a call"):
            if conversation and not (permission := conversation.check(self._call)):
                self.refusal = ToolMessage(
                    permission.reason, tool_call_id=given["id"], name=given["name"], status="error"
                )

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            yield
        except GraphBubbleUp:  # a pause or a handover, and no failure
            raise
        except BaseException as error:
            _name_run(error, self._conversation)
            with optional("recording a call"):
                self._record(Result(self._call.id, f"{type(error).__name__}: {error}", True))
            raise

    def end(self, output: ToolOutput) -> None:
        """A result inside a `Command` is read from the next request."""
        with optional("recording a call"):
            if self._conversation and isinstance(output, ToolMessage):
                self._record(_message(output).results[0])
                if self._is_last:
                    self._conversation.save()

    def _record(self, result: Result) -> None:
        if self._conversation:
            self._conversation.end_call(self._call, result)


def _name_run(error: BaseException, conversation: Conversation | None) -> None:
    if conversation:
        vars(error)[_RUN_ID] = conversation.run.id


def _labels() -> conversations.Labels:
    metadata = get_config().get("metadata") or {}
    return conversations.Labels(metadata.get("cairn_conversation"), metadata.get("cairn_task_id"))


def _exchanges(messages: Sequence[BaseMessage]) -> list[Exchange]:
    marks = {at: mark for at, each in enumerate(messages) if (mark := _mark_of(each))}
    return exchanges_of(map(_message, messages), marks)


def _mark_of(message: BaseMessage) -> Mark | None:
    kept = message.response_metadata.get(_KEY)
    return Mark.model_validate(kept) if kept else None


def _message(message: BaseMessage) -> Message:
    if isinstance(message, ToolMessage):
        is_flagged = message.status == "error"
        return Message(TOOL, [Result(message.tool_call_id, text_of(message.content), is_flagged)])
    if isinstance(message, AIMessage):
        return Message(AGENT, [*_parts(message)])
    role = USER if isinstance(message, HumanMessage) else role_of(getattr(message, "role", SYSTEM))
    return Message(role, [str(message.text)])


def _parts(reply: AIMessage) -> Iterator[Part]:
    for block in reply.content_blocks:
        if block["type"] == "server_tool_call":
            yield Call(block["name"], block["args"], block["id"])
        elif block["type"] == "server_tool_result":
            output = text_of(block.get("output"))
            yield Result(block["tool_call_id"], output, block["status"] == "error")
    yield str(reply.text)
    for call in (*reply.tool_calls, *reply.invalid_tool_calls):
        if call["name"]:
            yield Call(call["name"], call["args"], call["id"])


def _has_room(messages: Sequence[BaseMessage], at: int) -> bool:
    """Not in a result that goes to code that the model wrote, or that must be a screenshot."""
    last = messages[at]
    if not isinstance(last, ToolMessage):
        return True
    reply = next((each for each in reversed(messages[:at]) if isinstance(each, AIMessage)), last)
    blocks = [block for block in reply.content if isinstance(block, dict)]
    parts = [part for part in last.content if isinstance(part, dict)]
    return (
        all(map(placement.is_direct, blocks))
        and placement.takes_text(parts)
        and last.additional_kwargs.get("type") != "computer_call_output"
        and not any(part.get("type") in _WHOLE_RESULTS for part in parts)
    )


def _extended(content: str | list[Any], text: str) -> Any:
    if isinstance(content, list) and content and isinstance(content[-1], str):
        return [*content[:-1], placement.extended(content[-1], text, "text")]
    return placement.extended(content, text, "text")
