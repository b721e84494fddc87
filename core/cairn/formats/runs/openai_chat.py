"""OpenAI chat messages, with parallel calls and the older `function_call`."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from cairn.formats.runs.failures import is_flagged
from cairn.formats.runs.messages import TOOL, Call, Message, Result, role_of, text_of
from cairn.runs.model import as_text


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


class _Conversation(BaseModel):
    messages: list[_Message] = Field(min_length=1)


def messages(items: list[Any]) -> list[Message]:
    """One for each item."""
    return list(map(_message, _Conversation.model_validate({"messages": items}).messages, items))


def _message(item: _Message, fields: dict[str, Any]) -> Message:
    role, text = role_of(item.role), text_of(item.content or item.refusal)
    if role == TOOL:
        tool = None if item.tool_call_id else as_text(fields.get("name") or fields.get("tool_name"))
        return Message(role, [Result(item.tool_call_id, text, is_flagged(fields), tool or None)])
    calls = [Call(c.function.name, c.function.arguments, c.id) for c in item.tool_calls or ()]
    if older := item.function_call:
        calls.append(Call(older.name, older.arguments))
    return Message(role, [text, *calls] if text else calls)
