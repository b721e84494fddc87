"""Agents that write a command in their reply, and get its output back as the user's message."""

import re
from typing import Any

from cairn.formats.runs.messages import TOOL, Call, Message, Result
from cairn.runs.actors import AGENT, USER

_FENCED = re.compile(r"```(?:mswea_bash_command|bash)[ \t]*\n(.*?)\n```", re.DOTALL)
_MOST_FENCES = 50


def with_commands(items: list[Any], messages: list[Message]) -> list[Message]:
    """As mini-swe-agent and SWE-agent log them. Any other conversation stays as it is."""
    if any(isinstance(part, Call) for message in messages for part in message.parts):
        return messages
    is_fenced = any(
        "```mswea_bash_command" in each.text
        if each.role == AGENT
        else each.text.startswith("<returncode>")
        for each in messages
    )
    found: list[Message] = []
    for item, message in zip(items, messages, strict=True):
        if message.role == USER and found and found[-1].calls:
            message = Message(TOOL, [Result(None, message.text)])
        elif message.role == AGENT:
            message = _fenced(message) if is_fenced else _named(item, message)
        found.append(message)
    return found


def _fenced(message: Message) -> Message:
    text = message.text
    commands = _FENCED.findall(text) if text.count("```") <= _MOST_FENCES else []
    if len(commands) != 1:  # the agent is told to try again
        return message
    call = Call("bash", {"command": commands[0].strip()})
    return Message(AGENT, [_FENCED.sub("", text).strip(), call])


def _named(item: Any, message: Message) -> Message:
    action = item.get("action") if isinstance(item, dict) and "thought" in item else None
    if not isinstance(action, str) or not action.strip():
        return message
    return Message(AGENT, [message.text, Call(action.split()[0], {"command": action.strip()})])
