"""Puts advice at the end of a message, where every chat template takes it."""

from typing import Any

Json = dict[str, Any]


def extended(content: Any, text: str, kind: str) -> Any:
    """Within the last text, so that a cache's breakpoint on it covers the advice too."""
    if not isinstance(content, list):
        return f"{content}\n\n{text}" if content else text
    if content and content[-1].get("type") == kind:
        return [*content[:-1], content[-1] | {"text": extended(content[-1]["text"], text, kind)}]
    return [*content, {"type": kind, "text": text}]


def takes_text(content: Any) -> bool:
    """These two kinds of Anthropic's blocks cannot stand beside text in a result."""
    blocks = content if isinstance(content, list) else ()
    return not any(block.get("type") in ("search_result", "tool_reference") for block in blocks)


def is_direct(call: Json) -> bool:
    """False for a call by code that the model wrote, which advice in the result would break."""
    return bool((call.get("caller") or {}).get("type", "direct") == "direct")


def item_with_text(item: Json, text: str) -> list[Json]:
    """What to send in place of an item of OpenAI's Responses protocol."""
    kind = item.get("type") or "message"
    if kind in ("message", "function_call_output", "custom_tool_call_output"):
        name = "content" if kind == "message" else "output"
        return [item | {name: extended(item.get(name), text, "input_text")}]
    return [item, {"role": "developer", "content": text}]  # a screenshot has no room for it


def model_reads_item(items: list[Json], at: int) -> bool:
    call_id = items[at].get("call_id")
    has_room = not isinstance(items[at].get("output"), dict) or "computer" in items[at]["type"]
    of_call = (item for item in items if call_id and item.get("call_id") == call_id)
    return has_room and all(map(is_direct, of_call))
