"""Anthropic messages, whose calls and results are blocks of a message's content."""

from typing import Any

from pydantic import BaseModel

from cairn.formats.runs.transcript import Transcript, actor_of, text_of


class _Block(BaseModel, coerce_numbers_to_str=True):
    type: str
    text: str = ""
    id: str | None = None
    name: str | None = None
    input: Any = None
    tool_use_id: str | None = None
    content: Any = None
    is_error: bool | None = None


class _AnthropicMessage(BaseModel):
    role: str
    content: list[_Block] | str | None = None


class _AnthropicConversation(BaseModel):
    messages: list[_AnthropicMessage]


def is_tool_block(block: Any) -> bool:
    """Server and MCP tools have types of their own, such as `web_search_tool_result`."""
    return isinstance(block, dict) and str(block.get("type")).endswith(("tool_use", "tool_result"))


def follow(messages: list[Any], transcript: Transcript) -> None:
    for message in _AnthropicConversation.model_validate({"messages": messages}).messages:
        actor = actor_of(message.role)
        blocks = message.content or []
        for block in [_Block(type="text", text=blocks)] if isinstance(blocks, str) else blocks:
            if block.type.endswith("tool_use"):
                transcript.call(block.name or "", block.input, block.id)
            elif block.type.endswith("tool_result"):
                kind = block.content.get("type") if isinstance(block.content, dict) else ""
                failed = bool(block.is_error) or str(kind).endswith("_error")
                transcript.answer(block.tool_use_id, text_of(block.content), failed=failed)
            elif block.type == "text" and actor:
                transcript.say(actor, block.text)
