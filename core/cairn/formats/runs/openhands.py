"""OpenHands' events: actions and observations, or its SDK's, which have a `kind`."""

from typing import Any

from cairn.formats.runs.messages import TOOL, Call, Message, Result, role_of, text_of
from cairn.runs.actors import AGENT
from cairn.runs.model import as_text

_FAILURES = ("AgentErrorEvent", "UserRejectObservation")


def is_event(item: dict[str, Any]) -> bool:
    if "id" not in item or "role" in item:
        return False
    is_older = "source" in item and isinstance(item.get("action", item.get("observation")), str)
    return is_older or str(item.get("kind")).endswith(("Event", "RejectObservation"))


def message(event: dict[str, Any]) -> Message:
    def inner(name: str) -> dict[str, Any]:
        return value if isinstance(value := event.get(name), dict) else {}

    role, action = role_of(as_text(event.get("source"))), event.get("action")
    if "observation" in event or event.get("kind") in _FAILURES:
        cause = as_text(event.get("cause", event.get("action_id"))) or None
        if not cause and "kind" not in event:  # such as a change of the agent's state
            return Message(TOOL)
        seen = inner("observation") or inner("extras")
        said = seen.get("content") or event.get("content") or event.get("error")
        shell = seen["metadata"] if isinstance(seen.get("metadata"), dict) else seen
        code = shell.get("exit_code")  # -1 while the command is still running
        is_flagged = event.get("kind") in _FAILURES or event.get("observation") == "error"
        is_flagged = is_flagged or seen.get("is_error") is True or code not in (None, 0, -1)
        text = text_of(said or event.get("rejection_reason"))
        return Message(TOOL, [Result(cause, text, is_flagged)])
    if action == "message" or "llm_message" in event:
        return Message(role, [text_of((inner("llm_message") or inner("args")).get("content"))])
    tool = event.get("tool_name") or inner("tool_call_metadata").get("function_name")
    tool = tool or (action if role == AGENT and action != "system" else None)
    arguments = inner("tool_call").get("arguments") or inner("args") or inner("action")
    return Message(AGENT, [Call(as_text(tool), arguments, as_text(event["id"]))] if tool else [])
