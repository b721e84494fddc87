"""Finds the messages in a record, however it wraps them, and whose protocol they are in."""

from collections.abc import Callable, Iterable
from typing import Any

from cairn.formats.runs import anthropic, cairn_jsonl, frameworks, openai_chat, responses
from cairn.formats.runs.commands import with_commands
from cairn.formats.runs.frameworks import first, is_message
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.messages import TOOL, Message
from cairn.formats.runs.transcript import Transcript, parsed
from cairn.runs.actors import AGENT, SYSTEM, USER
from cairn.runs.model import Run, as_text
from cairn.text import shorten

Fields = dict[str, Any]

_REQUESTS = ("request", "body", "params", "responses_create_params", "values")
_BODIES = {"request": ("request_body", "input"), "response": ("response_body", "output")}
_HISTORIES = ("messages", "traj", "input", "items", "contents", "history")
_NO_SPEAKERS = ("", AGENT, USER, SYSTEM, TOOL, "info", "exit")
# Signs of a message that neither OpenAI's nor Anthropic's adapter would read whole.
_OTHER_KEYS = {"parts", "toolCalls", "toolCallId", "toolInvocations", "functionCall", "function"}
_OTHER_KEYS |= {"additional_kwargs", "error", "isError", "tool_call_ids", "tool_call", "tool_use"}
_OTHER_KEYS |= {"blocks", "items"}
_OTHER_BLOCKS = ("tool-", "tool_call", "toolCall", "function_call", "dynamic-tool")
_OTHER_NAMES: dict[str, Callable[[Fields, Fields], bool]] = {
    "Gemini": lambda record, item: "contents" in record or item.get("type") == "gemini",
    "Bedrock Converse": lambda record, item: "model_id" in record or "tool_config" in record,
    "LangChain messages": lambda record, item: "lc" in item or item.get("type") == "human",
}


def with_bodies(record: Fields) -> Fields:
    """Gateways and Bedrock log a request and its response under names of their own, or as text."""
    found = {}
    for name, (spelling, wrapper) in _BODIES.items():
        body = first(record, name, spelling)
        if isinstance(record.get(wrapper), dict):
            body = record[wrapper].get(f"{wrapper}BodyJson", body)
        if isinstance(body := parsed(body), dict):
            found[name] = body
    is_logged = "request" in found and not found["request"].keys().isdisjoint(_HISTORIES)
    return record | found if is_logged and "messages" not in record else record


def items_in(record: Fields) -> tuple[list[Any], list[Any]] | None:
    """The request's messages and the reply's. None if this is no conversation."""
    request, reply = request_of(record), reply_of(record)
    history = next((request[name] for name in _HISTORIES if name in request), None)
    if "messages" in request:
        history = parsed(history)  # a database's column holds it as text
    output = reply.get("output")
    if not isinstance(output, list) or not any(map(is_message, output)):
        output = []
    if isinstance(history, str) and (output or "model" in request):
        history = [{"role": "user", "content": history}]
    if not isinstance(history, list):
        return ([], output) if output else None
    if "messages" not in request and not any(map(is_message, [*history, *output])):
        return None
    for name, part in (("choices", "message"), ("candidates", "content")):
        if isinstance(offered := reply.get(name), list):
            output = [each[part] for each in offered[:1] if isinstance(each, dict) and part in each]
    if reply.get("role") == "assistant":
        output = [reply]
    elif isinstance(bedrock := reply.get("output"), dict) and is_message(bedrock.get("message")):
        output = [bedrock["message"]]
    return [each for each in history if not _is_example(each)], output


def messages_of(items: list[Any], record: Fields, context: ImportContext) -> list[Message]:
    """One for each item."""
    dicts = [item for item in items if isinstance(item, dict)]
    contents = [item.get("content") for item in dicts]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    marks = {
        ("OpenAI chat", openai_chat): any(_has_chat_calls(item) for item in dicts),
        ("Anthropic messages", anthropic): any(map(anthropic.is_tool_block, blocks)),
        ("OpenAI Responses", responses): any(map(responses.is_item, items)),
    }
    found = [protocol for protocol, is_marked in marks.items() if is_marked]
    name, adapter = found[0] if found else ("chat messages", openai_chat)
    if len(found) > 1 or any(map(_is_other, items)) or any(map(_is_other_block, blocks)):
        names = (n for n, fits in _OTHER_NAMES.items() if any(fits(record, d) for d in dicts))
        name, messages = next(names, "chat messages"), [*map(frameworks.message, items)]
        if not any(message.role for message in messages):
            raise ValueError("none of its messages has a “role”")
    else:
        messages = adapter.messages(items)
    context.formats[name] = None
    return with_commands(items, messages)


def run_of(record: Fields, messages: list[Message], context: ImportContext) -> Run:
    """With the id, time, score and other facts that the record gives."""
    _note_strangers((message.role for message in messages), context)
    transcript = Transcript(as_text(record.get("task")))
    transcript.follow(messages)
    return cairn_jsonl.read(record | {"steps": transcript.steps, "task": transcript.task})


def with_facts(record: Fields) -> Fields:
    """Those that stand in its request or its reply."""
    reply = reply_of(record)
    is_session = {"session_id", "project_hash"} <= record.keys()  # Gemini CLI's
    facts = {
        "id": record["session_id"] if is_session else record.get("custom_id"),
        "model": reply.get("model") or request_of(record).get("model"),
        "time": reply.get("created_at") or reply.get("created"),
    }
    return facts | record


def request_of(record: Fields) -> Fields:
    return next((record[n] for n in _REQUESTS if isinstance(record.get(n), dict)), record)


def reply_of(record: Fields) -> Fields:
    for name in ("response", "body"):  # a batch's results are wrapped twice
        if isinstance(record.get(name), dict):
            record = record[name]
    return record


def _note_strangers(roles: Iterable[str], context: ImportContext) -> None:
    for role in dict.fromkeys(roles):
        if role not in _NO_SPEAKERS:
            context.note(
                f"Messages with the role “{shorten(role, 40)}” were left out. "
                "Cairn reads those of the user and of the assistant."
            )


def _is_example(item: Any) -> bool:
    """SWE-agent shows its model another task's run first."""
    return isinstance(item, dict) and item.get("is_demo") is True


def _has_chat_calls(item: Fields) -> bool:
    return bool(item.get("tool_calls") or item.get("function_call"))


def _is_other(item: Any) -> bool:
    if not isinstance(item, dict):
        return isinstance(item, list)
    if "role" not in item:
        return is_message(item) and not responses.is_item(item)
    calls = item.get("tool_calls")
    if calls and not (isinstance(calls, list) and all(map(_is_chat_call, calls))):
        return True
    return not _OTHER_KEYS.isdisjoint(item)


def _is_chat_call(call: Any) -> bool:
    return isinstance(call, dict) and isinstance(call.get("function", call.get("custom")), dict)


def _is_other_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    return "type" not in block or str(block["type"]).startswith(_OTHER_BLOCKS)
