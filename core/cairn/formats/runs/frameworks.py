"""Messages as frameworks and other providers spell them.

LangChain, Gemini, Bedrock, Vercel, Pydantic AI, Inspect, ATIF, OpenCode and OpenTelemetry's GenAI
convention mostly differ in the names of fields, and logs mix them. So one reader knows every name.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from cairn.formats.files import tidy_fields
from cairn.formats.runs import openhands, responses
from cairn.formats.runs.failures import is_flagged
from cairn.formats.runs.messages import TOOL, Call, Message, Part, Result, role_of, text_of
from cairn.formats.runs.transcript import parsed
from cairn.runs.actors import AGENT, SYSTEM, USER
from cairn.runs.model import as_text
from cairn.text import slug

Fields = dict[str, Any]

# Of messages that have a type or a class in place of a role.
_ROLES = {"human": USER, "user": USER, "system": SYSTEM, "tool": TOOL}
_ROLES |= dict.fromkeys(("ai", "assistant", "gemini"), AGENT)
_CALLS = ("tool_use", "tool_call", "function_call")
_RESULTS = (
    "tool_result",
    "tool_call_response",
    "function_response",
    "tool_return",
    "tool_error",
    "function_result",
    "retry_prompt",
)
_TEXTS = ("", "text", "input_text", "output_text", "user_prompt", "refusal")
_CALL_IDS = ("tool_call_id", "tool_use_id", "call_id", "source_call_id", "tool_call_ids")
_NAMES = ("name", "tool_name", "function_name", "function", "tool")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "tool_kwargs")
_MOST_COMPARED = 100  # both lists are in the same order
_OUTPUTS = ("result", "response", "output", "content")


def is_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if "role" in item or responses.is_item(item) or openhands.is_event(item):
        return True
    has_body = "content" in item or isinstance(item.get("data", item.get("kwargs")), dict)
    return isinstance(item.get("parts"), list) or (has_body and bool(_role_by_class(item)))


def message(item: Any) -> Message:
    if isinstance(item, list) and len(item) == 2 and isinstance(item[0], str):  # LangChain's pair
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, dict):
        raise ValueError("one of its messages is not an object")
    if responses.is_item(item):
        return responses.messages([item])[0]
    if openhands.is_event(item):
        return openhands.message(item)
    fields = tidy_fields(item)
    for name in ("data", "kwargs", "info", "additional_kwargs"):
        if isinstance(fields.get(name), dict):
            fields = tidy_fields(fields[name]) | fields
    role = role_of(as_text(fields.get("role"))) or _role_by_class(item)
    role = role or {"request": USER, "response": AGENT}.get(as_text(fields.get("kind")), "")
    role = {"toolResult": TOOL}.get(role, role) or (USER if "parts" in fields else "")
    body = (
        fields.get("parts") or fields.get("content") or first(fields, "contents", "blocks", "items")
    )
    parts = [part for each in _listed(body) for part in _parts(each)]
    if role == TOOL and not any(isinstance(part, Result) for part in parts):
        body = Message(role, parts).text if "blocks" in fields else body  # LlamaIndex's
        return Message(role, [_result(fields | {"content": body, "id": None})])
    # LangChain repeats the provider's own spelling, beside these and in the content.
    listed = [
        *_listed(parsed(fields.get("tool_calls"))),
        *_listed(fields.get("invalid_tool_calls")),
    ]
    listed = listed or _listed(parsed(first(fields, "tool_invocations", *_CALLS)))
    inline = {at: part for at, part in enumerate(parts) if isinstance(part, Call)}
    for each in listed:
        found = list(_call(tidy_fields(each))) if isinstance(each, dict) else []
        near = islice(inline.items(), _MOST_COMPARED)
        twin = next((at for at, call in near if found and _is_twin(call, found[0])), None)
        if twin is None:
            parts += found
        else:
            parts[twin], _ = found[0], inline.pop(twin)
    return Message(role, _with_texts_joined(parts or [as_text(fields.get("refusal"))]))


def _is_twin(call: Call, other: Part) -> bool:
    if not isinstance(other, Call):
        return False
    return call.id == other.id if call.id and other.id else call.tool == other.tool


def results(content: Any) -> list[Result]:
    """Of a list whose items are all results, however they are marked."""
    return [_result(tidy_fields(each)) for each in _listed(content) if isinstance(each, dict)]


def messages_within(content: Any) -> Iterator[Message]:
    """At any depth, as in a span's input, whose wrapping each framework makes up."""
    is_pair = isinstance(content, list) and len(content) == 2 and content[0] in ("user", "human")
    if is_pair or is_message(content):
        try:
            yield message(content)
        except ValueError:
            return
    elif isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from messages_within(part)


def first(fields: Fields, *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), None)


def _role_by_class(item: Fields) -> str:
    path = item.get("id") if "lc" in item else None  # ends in a name such as AIMessageChunk
    name = path[-1] if isinstance(path, list) and path else item.get("type")
    if not isinstance(name, str):
        return ""
    return _ROLES.get(name.removesuffix("Chunk").removesuffix("Message").lower(), "")


def _listed(content: Any) -> list[Any]:
    return content if isinstance(content, list) else [] if content is None else [content]


def _parts(item: Any) -> Iterator[Part]:
    if not isinstance(item, dict):
        yield as_text(item)
        return
    fields = tidy_fields(item)
    kind = slug(as_text(first(fields, "type", "part_kind", "block_type", "content_type")))
    for name in (*_CALLS, *_RESULTS, "tool_invocation", "message_content"):
        if isinstance(fields.get(name), dict):
            kind, fields = name.removeprefix("message_content"), tidy_fields(fields[name])
            break
    is_unnamed = ("state" in fields or "input" in fields) and not first(fields, *_NAMES)
    if is_unnamed and str(fields.get("type")).startswith("tool-"):  # Vercel's "tool-getWeather"
        yield from _call({"name": fields["type"].removeprefix("tool-")} | fields)
    elif isinstance(code := fields.get("executable_code"), dict):  # Gemini runs it
        yield Call("code_execution", code)
    elif isinstance(ran := fields.get("code_execution_result"), dict):
        yield Result(None, as_text(ran.get("output")), ran.get("outcome") != "OUTCOME_OK")
    elif kind.endswith(_RESULTS):
        has_failed = kind in ("tool_error", "retry_prompt")
        if kind != "retry_prompt" or "tool_name" in fields:
            yield _result(fields | {"is_error": True} if has_failed else fields)
    elif kind.endswith((*_CALLS, "tool", "tool_invocation")):
        yield from _call(fields)
    elif kind in _TEXTS and not fields.get("thought"):
        yield text_of(first(fields, "text", "content", "refusal"))


def _call(fields: Fields) -> Iterator[Part]:
    """With its result, in the formats that keep both in one place."""
    for name in ("tool_call", "function", "custom", "state"):
        if isinstance(fields.get(name), dict):
            fields = fields | {name: None} | tidy_fields(fields[name])
    tool, call_id = as_text(first(fields, *_NAMES)), as_text(first(fields, *_CALL_IDS, "id"))
    if not tool:
        return
    yield Call(tool, first(fields, *_ARGUMENTS), call_id or None)
    if (result := _result(fields)).text or result.is_flagged:
        yield result


def _result(fields: Fields) -> Result:
    output, error = first(fields, *_OUTPUTS), first(fields, "error", "error_text")
    kind = as_text(output.get("type")) if isinstance(output, dict) else ""
    if kind.removeprefix("error-") in ("text", "json", "content") and "value" in output:
        output = output["value"]  # Vercel's
    if isinstance(error, dict):
        error = error.get("message", error)
    call_id = next(iter(_listed(first(fields, *_CALL_IDS, "id"))), None)
    return Result(
        as_text(call_id) or None,
        _output_text(output) or as_text(error or None),
        is_flagged(fields) or bool(error) or kind.startswith("error") or kind.endswith("_error"),
        as_text(first(fields, *_NAMES)) or None,
    )


def _output_text(output: Any) -> str:
    """Bedrock's and Gemini's parts have no type: their only key says what they are."""
    texts = []
    for part in output if isinstance(output, list) else ():
        key, value = next(iter(part.items())) if isinstance(part, dict) and part else ("", None)
        if key == "functionResponse" and isinstance(value, dict):
            texts.append(as_text(value.get("response")))
        elif key in ("text", "json") and len(part) == 1:
            texts.append(as_text(value))
    return "\n".join(texts) or text_of(output)


def _with_texts_joined(parts: list[Part]) -> list[Part]:
    joined: list[Part] = []
    for part in filter(None, parts):
        if isinstance(part, str) and joined and isinstance(joined[-1], str):
            joined[-1] += f"\n{part}"
        else:
            joined.append(part)
    return joined
