"""OpenAI's Responses items, in which calls and their outputs stand between the messages."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from cairn.formats.runs.failures import is_flagged
from cairn.formats.runs.messages import TOOL, Call, Message, Result, role_of, text_of
from cairn.runs.actors import AGENT

_ARGUMENTS = AliasChoices("arguments", "input", "action", "actions", "operation", "queries", "code")
_OUTPUT = AliasChoices("output", "results", "outputs", "tools")
_OUTPUTS = ("_call_output", "tool_search_output")
_HOSTED = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp")
_NO_STEPS = ("reasoning", "mcp_list_tools", "mcp_approval_request")  # though they are in a reply


class _Item(BaseModel, coerce_numbers_to_str=True):
    type: str | None = None
    role: str = ""
    content: Any = None
    call_id: str | None = Field(None, validation_alias=AliasChoices("call_id", "id"))
    name: str | None = None
    arguments: Any = Field(None, validation_alias=_ARGUMENTS)
    output: Any = Field(None, validation_alias=_OUTPUT)
    error: Any = None


class _Items(BaseModel):
    items: list[_Item]


def is_item(item: Any) -> bool:
    """Whether this is something that only the Responses protocol has."""
    if not isinstance(item, dict) or "role" in item:
        return False
    kind = str(item.get("type"))
    return kind == "reasoning" or kind.endswith(("_call", *_OUTPUTS))


def messages(items: list[Any]) -> list[Message]:
    """One for each item, so one reply can be several. An item with no role is given none."""
    return list(map(_message, _Items.model_validate({"items": items}).items, items))


def _message(item: _Item, fields: dict[str, Any]) -> Message:
    kind = item.type or "message"
    if kind.endswith(_OUTPUTS):
        return Message(TOOL, [_result(item, fields)])
    if kind.endswith("_call"):
        built_in = kind.removesuffix("_call")  # such as web search, which has no other name
        call, result = (
            Call(item.name or built_in, item.arguments, item.call_id),
            _result(item, fields),
        )
        has_ended = built_in in _HOSTED or result.text or result.is_flagged
        return Message(AGENT, [call, result] if has_ended else [call])
    if kind in _NO_STEPS:
        return Message(AGENT)
    text = text_of(item.content)
    return Message(role_of(item.role), [text] if text else [])


def _result(item: _Item, fields: dict[str, Any]) -> Result:
    is_picture = item.type == "computer_call_output"
    text = "" if is_picture else text_of(item.error or item.output)
    return Result(item.call_id, text, is_flagged(fields))
