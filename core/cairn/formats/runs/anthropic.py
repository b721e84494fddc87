"""Anthropic messages, whose calls and results are blocks of a message's content."""

from typing import Any

from pydantic import BaseModel

from cairn.formats.runs.failures import is_flagged
from cairn.formats.runs.messages import Call, Message, Part, Result, role_of, text_of


class _Block(BaseModel, coerce_numbers_to_str=True, extra="allow"):
    type: str
    text: str = ""
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None


class _AnthropicMessage(BaseModel):
    role: str
    content: list[_Block] | str | None = None


class _AnthropicConversation(BaseModel):
    messages: list[_AnthropicMessage]


def is_tool_block(block: Any) -> bool:
    """Server and MCP tools have types of their own, such as `web_search_tool_result`."""
    return isinstance(block, dict) and str(block.get("type")).endswith(("tool_use", "tool_result"))


def messages(items: list[Any]) -> list[Message]:
    """One for each item."""
    return [
        Message(role_of(each.role), _parts(each.content))
        for each in _AnthropicConversation.model_validate({"messages": items}).messages
    ]


def _parts(content: list[_Block] | str | None) -> list[Part]:
    if isinstance(content, str):
        return [content]
    parts: list[Part] = []
    for block in content or ():
        if block.type.endswith("tool_use"):
            parts.append(Call(block.name or "", block.input, block.id))
        elif block.type.endswith("tool_result"):
            kind = block.content.get("type") if isinstance(block.content, dict) else ""
            has_failed = is_flagged(block.model_extra or {}) or str(kind).endswith("_error")
            parts.append(Result(block.tool_use_id, text_of(block.content), has_failed))
        elif block.type == "text":
            parts.append(block.text)
    return parts
