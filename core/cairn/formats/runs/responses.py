"""OpenAI's Responses items, in which calls and their outputs stand between the messages."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from cairn.formats.runs.transcript import Transcript, actor_of, text_of

_ARGUMENTS = AliasChoices("arguments", "input", "action", "operation", "queries", "code")


class _Item(BaseModel, coerce_numbers_to_str=True):
    type: str | None = None
    role: str = ""
    content: Any = None
    call_id: str | None = Field(None, validation_alias=AliasChoices("call_id", "id"))
    name: str | None = None
    arguments: Any = Field(None, validation_alias=_ARGUMENTS)
    output: Any = Field(None, validation_alias=AliasChoices("output", "results", "outputs"))
    error: Any = None
    status: str | None = None


class _Items(BaseModel):
    items: list[_Item]


def is_item(item: Any) -> bool:
    """Whether this is something that only the Responses protocol has."""
    kind = str(item.get("type")) if isinstance(item, dict) and "role" not in item else ""
    return kind == "reasoning" or kind.endswith(("_call", "_call_output"))


def follow(items: list[Any], transcript: Transcript) -> None:
    for item in _Items.model_validate({"items": items}).items:
        kind, failed = item.type or "message", bool(item.error) or item.status == "failed"
        if kind.endswith("_call"):  # a built-in tool, such as web search, is named by its type
            transcript.call(item.name or kind.removesuffix("_call"), item.arguments, item.call_id)
        if kind.endswith("_call_output") or (kind.endswith("_call") and (item.output or failed)):
            transcript.answer(item.call_id, text_of(item.error or item.output), failed=failed)
        elif actor := actor_of(item.role):
            transcript.say(actor, text_of(item.content))
