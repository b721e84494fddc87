"""Finds the messages in a record, however it wraps them, and whose protocol they are in."""

from typing import Any

from cairn.formats.runs import anthropic, cairn_jsonl, openai_chat, responses
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.messages import TOOL, role_of
from cairn.formats.runs.transcript import Transcript
from cairn.runs.actors import AGENT, SYSTEM, USER
from cairn.runs.model import Run, as_text
from cairn.text import shorten

_REQUESTS = ("request", "body", "params", "responses_create_params")
_HISTORIES = ("messages", "traj", "input", "items")
_FOREIGN_CALLS = {"toolUse", "functionCall", "function_call", "tool-call", "tool_call"}


def messages_in(record: dict[str, Any]) -> list[Any] | None:
    """The request's messages and then the reply's. None if this is no conversation."""
    request, reply = _request(record), _reply(record)
    history = next((request[name] for name in _HISTORIES if name in request), None)
    output = reply.get("output")
    if not isinstance(output, list) or not any(map(is_message, output)):
        output = []
    if isinstance(history, str) and (output or "model" in request):
        history = [{"role": "user", "content": history}]
    if not isinstance(history, list):
        return output or None
    if "messages" not in request and not any(map(is_message, [*history, *output])):
        return None
    if isinstance(choices := reply.get("choices"), list):
        output = [c["message"] for c in choices[:1] if isinstance(c, dict) and "message" in c]
    elif reply.get("role") == "assistant":
        output = [reply]
    return [*history, *output]


def is_message(item: Any) -> bool:
    return isinstance(item, dict) and ("role" in item or responses.is_item(item))


def read(record: dict[str, Any], messages: list[Any], context: ImportContext) -> Run:
    dicts = [message for message in messages if isinstance(message, dict)]
    contents = [message.get("content") for message in dicts]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    marks = {
        "OpenAI chat": any(m.get("tool_calls") or m.get("function_call") for m in dicts),
        "Anthropic messages": any(map(anthropic.is_tool_block, blocks)),
        "OpenAI Responses": any(map(responses.is_item, messages)),
    }
    found = [name for name, is_marked in marks.items() if is_marked] or ["OpenAI chat"]
    if len(found) > 1:
        raise ValueError(f"it mixes {' with '.join(found)}")
    if any("parts" in message for message in dicts) or any(map(_is_foreign_call, blocks)):
        raise ValueError("its messages are neither OpenAI's nor Anthropic's; convert them to one")
    context.formats[found[0] if any(marks.values()) else "chat messages"] = None
    for role in dict.fromkeys(as_text(message.get("role")) for message in dicts):
        if role_of(role) not in ("", AGENT, USER, SYSTEM, TOOL):
            context.note(
                f"Messages with the role “{shorten(role, 40)}” were left out. "
                "Cairn reads those of the user and of the assistant."
            )
    transcript = Transcript(as_text(record.get("task")))
    reader = {"Anthropic messages": anthropic, "OpenAI Responses": responses}.get(found[0])
    transcript.follow((reader or openai_chat).messages(messages))
    reply = _reply(record)
    facts = {
        "id": record.get("custom_id"),
        "model": reply.get("model") or _request(record).get("model"),
        "time": reply.get("created_at") or reply.get("created"),
    }
    return cairn_jsonl.read(facts | record | {"steps": transcript.steps, "task": transcript.task})


def _request(record: dict[str, Any]) -> dict[str, Any]:
    return next((record[n] for n in _REQUESTS if isinstance(record.get(n), dict)), record)


def _reply(record: dict[str, Any]) -> dict[str, Any]:
    for name in ("response", "body"):  # a batch's results are wrapped twice
        if isinstance(record.get(name), dict):
            record = record[name]
    return record


def _is_foreign_call(block: Any) -> bool:
    return isinstance(block, dict) and not _FOREIGN_CALLS.isdisjoint(
        [*block, str(block.get("type"))]
    )
