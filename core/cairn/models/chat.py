"""Chat models: what Cairn asks of one, and the one for OpenAI-compatible servers."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from threading import Lock
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from cairn.errors import explain_invalid
from cairn.models import ollama, replies
from cairn.models.choice import OPENAI_URL, ModelChoice, Structure
from cairn.models.connection import (
    BadReplyError,
    Connection,
    ModelError,
    NoAnswerError,
    RefusedError,
    require_openai,
)
from cairn.models.messages import Message, Reply, ToolCall, ToolSchema, Usage
from cairn.models.replies import Completion

__all__ = [
    "BadReplyError",
    "ChatModel",
    "Message",
    "ModelError",
    "NoAnswerError",
    "OpenAIChat",
    "Reply",
    "ToolCall",
    "ToolSchema",
    "Usage",
]

Shape = TypeVar("Shape", bound=BaseModel)
_REASONING_TOKENS = 25_000  # what OpenAI advises leaving for it
_NOT_IN_STRICT = {"default", "minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum"}


class ChatModel(Protocol):
    """Safe to share between threads. Every failure is a ModelError.

    `max_tokens` is for the answer. A model that reasons first is given more.
    """

    @property
    def name(self) -> str: ...

    @property
    def usage(self) -> Usage:
        """Of all its calls so far, those with unusable replies included."""

    def reply(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ToolSchema] = (),
        max_tokens: int | None = None,
        seed: int | None = None,
    ) -> Reply: ...

    def structured(
        self, messages: Sequence[Message], shape: type[Shape], *, max_tokens: int | None = None
    ) -> Shape:
        """A reply that has been validated as `shape`."""


@dataclass
class Traits:
    """What a model's replies and refusals have shown. No name or address tells it."""

    limit_name: str
    reasons: bool = False
    takes_seed: bool = True
    takes_large_limit: bool = True
    context: int = 0  # tokens that Ollama is asked for, once its own setting has been too small


@cache
def traits_of(url: str, name: str) -> Traits:
    # OpenAI's reasoning models refuse the old name, and many other servers know no other.
    return Traits("max_completion_tokens" if url == OPENAI_URL else "max_tokens")


class OpenAIChat:
    def __init__(self, choice: ModelChoice, key: str = "") -> None:
        self.choice = choice
        self.name = choice.name
        self.usage = Usage()
        self._connection = Connection(choice, key)
        self._traits = traits_of(choice.url, choice.name)
        self._counting = Lock()

    def reply(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ToolSchema] = (),
        max_tokens: int | None = None,
        seed: int | None = None,
    ) -> Reply:
        offered = list(map(_offer, tools)) or None
        return self._ask(messages, max_tokens, tools=offered, seed=seed)

    def structured(
        self, messages: Sequence[Message], shape: type[Shape], *, max_tokens: int | None = None
    ) -> Shape:
        schema = shape.model_json_schema()
        # Some servers only constrain the output, and never show the schema to the model.
        demand = f"Answer with one JSON object that fits this schema: {json.dumps(schema)}"
        asked, way = _with_instruction(messages, demand), self.choice.structure
        try:
            reply = self._ask(asked, max_tokens, **_asking_for(shape, way, strict=True))
        except RefusedError as error:  # strict schemas have limits, as on the size of an enum
            if not re.search("strict|invalid schema|additional_?prop", error.reason, re.IGNORECASE):
                raise
            reply = self._ask(asked, max_tokens, **_asking_for(shape, way, strict=False))
        text = reply.calls[0].arguments if reply.calls else reply.text
        try:
            return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1] or text)
        except ValidationError as error:
            raise BadReplyError(
                f"The reply of {self.name} is not in the form asked for: {explain_invalid(error)}.",
                reply.usage.tokens,
            ) from error

    def _ask(self, messages: Sequence[Message], limit: int | None, **options: Any) -> Reply:
        """Asks once more if the first reply shows that the model needs more room."""
        request = {"model": self.name, "messages": list(map(_on_the_wire, messages)), **options}
        request["temperature"] = self.choice.temperature
        traits, usage = self._traits, Usage()
        reasons = traits.reasons
        for _ in range(2):
            context = traits.context
            with_room = bool(limit and reasons)
            got = self._send(request, limit, reasons)
            usage += got.reply.usage
            traits.reasons |= got.has_reasoned
            # Some servers hide all signs of reasoning, or show it with no tag.
            reasons = traits.reasons or (got.is_cut_off and not _has_json_begun(got.reply))
            needs_room = got.is_cut_off and reasons and limit and not with_room
            if not needs_room and (context or not traits.context):
                break
        traits.reasons |= reasons and not got.is_cut_off
        fault = got.fault
        if got.is_empty and messages[-1].role != "tool":  # after a result, it means "done"
            fault = fault or "is empty"
        if ollama.was_cut(request, got):
            raise NoAnswerError(ollama.cut_message(self.name, got), usage.tokens)
        if fault:
            raise NoAnswerError(f"The reply of {self.name} {fault}.", usage.tokens)
        return replace(got.reply, usage=usage)

    def _send(self, request: dict[str, Any], limit: int | None, reasons: bool) -> Completion:
        """Does without a parameter that the server refuses by name. A refusal costs no tokens."""
        traits = self._traits
        most = limit
        if limit and reasons:
            most = limit + _REASONING_TOKENS if traits.takes_large_limit else None
        sent: dict[str, Any] = request | {traits.limit_name: most}
        sent |= {} if traits.takes_seed else {"seed": None}
        sent = {name: value for name, value in sent.items() if value is not None}
        try:
            with self._connection.calling() as client:
                if traits.context:
                    traits.context = max(traits.context, ollama.context_for(sent, reasons))
                    body = ollama.chat(client, sent, traits.context)
                else:
                    body = client.chat.completions.create(**sent).to_dict(warnings=False)
                got = replies.read(body)
                if got.is_from_ollama and not traits.context:
                    needed = ollama.context_for(sent, reasons or got.has_reasoned)
                    traits.context = needed if ollama.has_less(client, self.name, needed) else 0
        except RefusedError as error:
            said = error.reason
            if "max_tokens" in sent and _wants_new_name(said):
                traits.limit_name = "max_completion_tokens"
            elif "seed" in sent and re.search(r"\bseed\b", said):
                traits.takes_seed = False
            elif most and reasons and re.search("(?i)max.{0,20}(tokens|length)|too large", said):
                traits.takes_large_limit = False
            else:
                raise
            return self._send(request, limit, reasons)
        with self._counting:
            self.usage += got.reply.usage
        return got


def _wants_new_name(said: str) -> bool:
    """vLLM gives both names when it only finds the number too large."""
    return bool(re.search("(?i)use .?max_completion_tokens|unsupported.{0,20}max_tokens", said))


def _has_json_begun(reply: Reply) -> bool:
    return bool(reply.calls) or replies.is_json(reply.text)


def _with_instruction(messages: Sequence[Message], instruction: str) -> list[Message]:
    """Many chat templates allow one system message only, and only at the start."""
    if messages and messages[0].role == "system":
        return [Message("system", f"{messages[0].content}\n\n{instruction}"), *messages[1:]]
    return [Message("system", instruction), *messages]


def _asking_for(shape: type[BaseModel], structure: Structure, *, strict: bool) -> dict[str, Any]:
    require_openai()
    from openai import pydantic_function_tool

    schema = shape.model_json_schema()
    form: dict[str, Any] = {"name": "answer"}
    sent = schema
    if strict:
        form["strict"] = True
        sent = _for_strict(pydantic_function_tool(shape)["function"]["parameters"])
    match structure:
        case Structure.JSON_SCHEMA:
            named = form | {"schema": sent}
            return {"response_format": {"type": "json_schema", "json_schema": named}}
        case Structure.TOOL:
            function = form | {"description": "Gives the answer.", "parameters": sent}
            return {
                "tools": [{"type": "function", "function": function}],
                "tool_choice": {"type": "function", "function": {"name": "answer"}},
            }
        case Structure.OBJECT_WITH_SCHEMA:
            return {"response_format": {"type": "json_object", "schema": schema}}
        case Structure.JSON_OBJECT:
            return {"response_format": {"type": "json_object"}}
        case Structure.PROMPT:
            return {}


def _for_strict(schema: Any, is_of_names: bool = False) -> Any:
    """Without the keywords that Azure refuses. The reply is still validated against them."""
    if isinstance(schema, list):
        return list(map(_for_strict, schema))
    if not isinstance(schema, dict):
        return schema
    return {
        key: _for_strict(value, key == "properties" and not is_of_names)
        for key, value in schema.items()
        if is_of_names or key not in _NOT_IN_STRICT
    }


def _offer(tool: ToolSchema) -> dict[str, Any]:
    return {"type": "function", "function": vars(tool)}


def _on_the_wire(message: Message) -> Any:
    wire: dict[str, Any] = {"role": message.role, "content": message.content, **message.extras}
    if message.calls:
        wire["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            | c.extras
            for c in message.calls
        ]
    if message.call_id:
        wire["tool_call_id"] = message.call_id
    return wire
