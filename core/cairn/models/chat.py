"""Chat models: what Cairn asks of one, and the one for OpenAI-compatible servers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Literal, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from cairn.errors import explain_invalid
from cairn.models.choice import OPENAI_URL, ModelChoice, Structure
from cairn.models.connection import BadReplyError, Connection, ModelError
from cairn.values import Value

__all__ = [
    "BadReplyError",
    "ChatModel",
    "Message",
    "ModelError",
    "OpenAIChat",
    "Reply",
    "ToolCall",
    "ToolSchema",
    "Usage",
]

Shape = TypeVar("Shape", bound=BaseModel)


@dataclass(frozen=True)
class ToolSchema:
    name: str
    description: str = ""
    parameters: dict[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so perhaps broken


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()  # of an assistant's message
    call_id: str | None = None  # of a tool's


class Usage(Value):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{name: number + getattr(other, name) for name, number in self})


@dataclass(frozen=True)
class Reply:
    text: str
    calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    cut_off: bool = False  # by the limit on tokens

    @property
    def message(self) -> Message:
        return Message("assistant", self.text, self.calls)


class ChatModel(Protocol):
    """Safe to share between threads. Every failure is a ModelError."""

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


class OpenAIChat:
    def __init__(self, choice: ModelChoice, key: str = "") -> None:
        self.choice = choice
        self.name = choice.name
        self.usage = Usage()
        self._connection = Connection(choice, key)
        self._counting = Lock()

    def reply(
        self,
        messages: Sequence[Message],
        *,
        tools: Sequence[ToolSchema] = (),
        max_tokens: int | None = None,
        seed: int | None = None,
    ) -> Reply:
        return self._ask(messages, max_tokens, tools=list(map(_offer, tools)) or None, seed=seed)

    def structured(
        self, messages: Sequence[Message], shape: type[Shape], *, max_tokens: int | None = None
    ) -> Shape:
        schema = shape.model_json_schema()
        # Some servers only constrain the output, and never show the schema to the model.
        demand = f"Answer with one JSON object that fits this schema: {json.dumps(schema)}"
        options = _asking_for(schema, self.choice.structure)
        reply = self._ask(_with_instruction(messages, demand), max_tokens, **options)
        if reply.cut_off:
            raise BadReplyError(f"The reply of {self.name} was cut off before its JSON ended.")
        text = reply.calls[0].arguments if reply.calls else reply.text
        try:
            return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1] or text)
        except ValidationError as error:
            raise BadReplyError(
                f"The reply of {self.name} is not in the form asked for: {explain_invalid(error)}."
            ) from error

    def _ask(self, messages: Sequence[Message], max_tokens: int | None, **options: Any) -> Reply:
        # OpenAI's newer models refuse the old name, and many other servers know no other.
        limit = "max_completion_tokens" if self.choice.url == OPENAI_URL else "max_tokens"
        options |= {limit: max_tokens, "temperature": self.choice.temperature}
        with self._connection.calling() as client:
            completion = client.chat.completions.create(
                model=self.name,
                messages=list(map(_on_the_wire, messages)),
                **{name: value for name, value in options.items() if value is not None},
            )
            usage = Usage(
                calls=1,
                input_tokens=getattr(completion.usage, "prompt_tokens", 0) or 0,
                output_tokens=getattr(completion.usage, "completion_tokens", 0) or 0,
            )
            with self._counting:
                self.usage += usage
            first = completion.choices[0]
            calls = tuple(
                ToolCall(call.id, call.function.name, call.function.arguments)
                for call in first.message.tool_calls or ()
            )
            text = (first.message.content or "").strip()
            return Reply(text, calls, usage, first.finish_reason == "length")


def _with_instruction(messages: Sequence[Message], instruction: str) -> list[Message]:
    """Many chat templates allow one system message only, and only at the start."""
    if messages and messages[0].role == "system":
        return [Message("system", f"{messages[0].content}\n\n{instruction}"), *messages[1:]]
    return [Message("system", instruction), *messages]


def _asking_for(schema: dict[str, Any], structure: Structure) -> dict[str, Any]:
    match structure:
        case Structure.JSON_SCHEMA:
            form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
            return {"response_format": form}
        case Structure.TOOL:
            return {
                "tools": [_offer(ToolSchema("answer", "Gives the answer.", schema))],
                "tool_choice": {"type": "function", "function": {"name": "answer"}},
            }
        case Structure.OBJECT_WITH_SCHEMA:
            return {"response_format": {"type": "json_object", "schema": schema}}
        case Structure.JSON_OBJECT:
            return {"response_format": {"type": "json_object"}}
        case Structure.PROMPT:
            return {}


def _offer(tool: ToolSchema) -> dict[str, Any]:
    return {"type": "function", "function": vars(tool)}


def _on_the_wire(message: Message) -> Any:
    wire: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.calls:
        wire["tool_calls"] = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in message.calls
        ]
    if message.call_id:
        wire["tool_call_id"] = message.call_id
    return wire
