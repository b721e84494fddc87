"""OpenAI chat messages, with parallel calls and the older `function_call`."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from cairn.formats.runs.transcript import Transcript, actor_of, text_of
from cairn.runs.model import Run, as_text


class _Function(BaseModel):
    name: str
    arguments: Any = Field(None, validation_alias=AliasChoices("arguments", "input"))


class _Call(BaseModel, coerce_numbers_to_str=True):
    id: str | None = None
    function: _Function = Field(validation_alias=AliasChoices("function", "custom"))


class _Message(BaseModel, coerce_numbers_to_str=True):
    role: str
    content: Any = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None
    function_call: _Function | None = None
    status: Any = None
    is_error: Any = None


class _Conversation(BaseModel):
    messages: list[_Message] = Field(min_length=1)


def read(record: dict[str, Any]) -> Run:
    """The run that a record's `messages` make, with its `task` if it names one."""
    transcript = Transcript(as_text(record.get("task")))
    follow(record["messages"], transcript)
    return Run(steps=transcript.steps, task=transcript.task)


def follow(messages: list[Any], transcript: Transcript) -> None:
    for message in _Conversation.model_validate({"messages": messages}).messages:
        text = text_of(message.content or message.refusal)
        match actor_of(message.role) or message.role.strip().lower():
            case "user":
                transcript.say("user", text)
            case "agent":
                transcript.say("agent", text)
                for call in message.tool_calls or []:
                    transcript.call(call.function.name, call.function.arguments, call.id)
                if legacy := message.function_call:
                    transcript.call(legacy.name, legacy.arguments, None)
            case "tool" | "function":
                failed = message.status in ("error", "failed") or message.is_error is True
                transcript.answer(message.tool_call_id, text, failed=failed)
