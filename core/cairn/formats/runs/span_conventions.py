"""What a span's attributes mean, in the conventions that instrumentations follow.

These are OpenTelemetry's GenAI, OpenInference, OpenLLMetry (`traceloop`), Vercel (`ai`), MLflow,
Langfuse, LangSmith, Pydantic AI and Google's ADK (`gcp`).
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from cairn.formats.runs import frameworks
from cairn.formats.runs.failures import is_failure, python_value
from cairn.formats.runs.frameworks import first
from cairn.formats.runs.messages import Call, Message, Result
from cairn.formats.runs.spans import RawSpan, Span, SpanCall, Trace
from cairn.formats.runs.transcript import parsed, parsed_arguments
from cairn.runs.actors import AGENT, USER
from cairn.runs.model import as_text
from cairn.text import slug
from cairn.values import digest

Fields = dict[str, Any]

KIND, INPUT, OUTPUT, MODEL = (
    "openinference.span.kind",
    "input.value",
    "output.value",
    "llm.model_name",
)
_KINDS = (
    f"{KIND} gen_ai.operation.name traceloop.span.kind mlflow.spanType langfuse.observation.type "
    "langsmith.span.kind gen_ai.span.kind ai.operationId mcp.method.name llm.request.type"
).split()
_TOOL_KINDS = {"tool", "execute_tool", "ai_tool_call", "tools_call"}
_MODEL_KINDS = {"llm", "chat", "chat_model", "generation", "call_llm", "generate_content"}
_MODEL_KINDS |= {"text_completion", "completion"}
_OTHER_MODEL_KINDS = {"embedding", "embeddings", "reranker", "rerank", "ai_embed_do_embed"}
_OTHER_MODEL_KINDS |= {"ai_embed", "ai_embed_many", "ai_embed_many_do_embed"}
_AGENT_KINDS = {"agent", "invoke_agent"}
_TOOLS = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CALL_IDS = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_MODELS = (
    "gen_ai.response.model",
    "gen_ai.request.model",
    MODEL,
    "ai.model.id",
    "langfuse.observation.model.name",
    "mlflow.llm.model",
)
_INPUTS = (INPUT, "traceloop.entity.input", "mlflow.spanInputs", "langfuse.observation.input")
_OUTPUTS = (
    OUTPUT,
    "traceloop.entity.output",
    "mlflow.spanOutputs",
    "langfuse.observation.output",
    "gen_ai.output",
    "gen_ai.completion",
)
_ARGUMENTS = [
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.arguments",
    "gen_ai.tool.args",
    "gen_ai.tool.input",
    "ai.toolCall.args",
    "ai.toolCall.input",
    "tool_arguments",
    "gcp.vertex.agent.tool_call_args",
]
_RESULTS = [
    "gen_ai.tool.call.result",
    "gen_ai.tool.result",
    "gen_ai.tool.output",
    "ai.toolCall.result",
    "ai.toolCall.output",
    "tool_response",
    "gcp.vertex.agent.tool_response",
]
_PROMPTS = (
    "gen_ai.input.messages",
    "llm.input_messages",
    "gen_ai.prompt",
    "ai.prompt.messages",
    "ai.prompt",
    "gcp.vertex.agent.llm_request",
    "pydantic_ai.all_messages",
    "events",
)
_REPLIES = ("gen_ai.output.messages", "llm.output_messages", "gcp.vertex.agent.llm_response")
_FLATTENED = ("llm.input_messages", "llm.output_messages", "gen_ai.prompt", "gen_ai.completion")
_PLAIN_FIELDS = {
    USER: ("input", "query", "question", "prompt", "task"),
    AGENT: ("output", "answer", "response"),
}
_CALLING = r"(execute|executing|running|calling|call)[_ ]tool\b|tools/call|(ai\.)?tool[_ ]?call\b"
_TITLE = re.compile(rf"^({_CALLING})[.: ]+|^(tool[.: ]|function:) *|(\.tool| \(tool\))$", re.I)
_TOOLS_TITLE = re.compile(rf"(({_CALLING}):? |tool: ?)[\w.-]+", re.I)
_ABOUT_THE_USER = ("user.", "enduser.", "customer.", "metadata.", "langfuse.user.")
_MERGED = "(merged tools)"  # ADK's summary of parallel calls, which have spans of their own
_MOST_KEY_PARTS = 12
_LONGEST_FIELD = 500


def add(raw: RawSpan, trace: Trace) -> None:
    # Conventions put the same attributes on the span or on its events.
    facts = {k: v for _, event in raw.events for k, v in event.items()} | raw.attributes
    _note_fields(raw, facts, trace)
    kinds = {slug(as_text(raw.attributes[name])) for name in _KINDS if name in raw.attributes}
    tool = as_text(first(raw.attributes, *_TOOLS))
    model = as_text(parsed(first(facts, *_MODELS))) or None
    is_tool = kinds & _TOOL_KINDS or (tool and not kinds & (_MODEL_KINDS | _AGENT_KINDS))
    is_plain = kinds <= {"span", "unknown"}
    is_tool = is_tool or (is_plain and bool(_TOOLS_TITLE.fullmatch(raw.name)))
    if is_tool and tool != _MERGED:
        call = _tool_call(raw, facts, tool)
        trace.spans[raw.id] = Span(raw.start, raw.parent, ran=call)
        for part, name in (("arguments", INPUT), ("result", OUTPUT)):
            if parsed(_fullest(facts, f"gen_ai.tool.call.{part}", name)):
                trace.standard_parts.add((call.tool, part))
        return
    model = None if kinds & _OTHER_MODEL_KINDS else model
    is_model = bool(kinds & _MODEL_KINDS or (model and not kinds & _AGENT_KINDS))
    facts |= _unflattened(facts) | _of_events(raw.events)
    is_agent = bool(kinds & _AGENT_KINDS)
    prompt, task = _read(facts, (*_PROMPTS, *_INPUTS), USER, is_agent or not raw.parent)
    reply, answer = _read(facts, (*_REPLIES, *_OUTPUTS), AGENT, is_model or not raw.parent)
    if "ai.response.toolCalls" in facts:
        reply = [_reply({"tool_calls": facts["ai.response.toolCalls"]})]
    has_failed = not is_model and (
        raw.error is not None or (is_plain and is_failure(as_text(first(facts, *_OUTPUTS))))
    )
    trace.spans[raw.id] = Span(
        raw.start,
        raw.parent,
        requested=_calls(reply) if is_model else (),
        history=_calls(prompt) if is_model else _calls(reply) or _calls(prompt),
        task=task,
        answer=answer or as_text(facts.get("ai.response.text")),
        model=model,
        is_model=is_model,
        failed_as=name_mark(raw.name) if has_failed else "",
    )


def name_mark(name: str) -> str:
    return digest(_TITLE.sub("", name))[:8]


def _note_fields(raw: RawSpan, facts: Fields, trace: Trace) -> None:
    for source in (raw.attributes, *(event for _, event in raw.events)):
        if name := source.get("gen_ai.evaluation.name"):
            value = source.get("gen_ai.evaluation.score.value")
            label = source.get("gen_ai.evaluation.score.label")
            trace.scores[str(name)] = label if value is None else value
    if not raw.parent:
        trace.scores |= {name: value for name, value in facts.items() if "." not in name}
    for name, value in raw.attributes.items():
        is_own = "." not in name or name.startswith(_ABOUT_THE_USER)
        if is_own and type(value) in (str, int) and len(str(value)) <= _LONGEST_FIELD:
            trace.fields[name, str(value)] = None


def _tool_call(raw: RawSpan, facts: Fields, tool: str) -> SpanCall:
    events = dict(raw.events)
    given = _fullest(facts, *_ARGUMENTS, *_INPUTS, "gen_ai.prompt")
    if given is None:
        given = events.get("gen_ai.tool.message", {}).get("content")
    output = _fullest(facts, *_RESULTS, *_OUTPUTS)
    result = _result(events.get("gen_ai.choice", {}).get("message") if output is None else output)
    problem = as_text(facts.get("exception.message") or raw.error or facts.get("error.type"))
    is_flagged = raw.error is not None or "error.type" in facts or result.is_flagged
    return SpanCall(
        tool or as_text(facts.get("traceloop.entity.name")) or _TITLE.sub("", raw.name) or "tool",
        _arguments(given),
        result.text or problem,
        is_flagged or facts.get("gen_ai.tool.status") == "error" or is_failure(result.text),
        as_text(first(facts, *_CALL_IDS)) or result.call_id,
    )


def _fullest(facts: Fields, *names: str) -> Any:
    """One instrumentation may write {} where another has the value."""
    found = [facts[name] for name in names if facts.get(name) not in (None, "")]
    return next((value for value in found if value not in ({}, "{}")), found[0] if found else None)


def _arguments(given: Any) -> Any:
    """Without what decorators and LangChain wrap around them."""
    value = _structured(given)
    if not isinstance(value, dict):
        return value
    if value.keys() == {"args", "kwargs"} and not value["args"]:
        return value["kwargs"]
    if "input_str" in value and "kwargs" in value:
        return value.get("inputs") or _structured(value["input_str"])
    is_wrapped = value.keys() == {"input"} and isinstance(value["input"], str)
    return inner if is_wrapped and isinstance(inner := _structured(value["input"]), dict) else value


def _structured(given: Any) -> Any:
    value = parsed_arguments(given)
    is_repr = isinstance(value, str) and value.startswith("{'")
    return parsed(as_text(python_value(value))) or value if is_repr else value


def _result(output: Any) -> Result:
    value = parsed_arguments(output)
    if isinstance(value, dict) and "output" in value and value.keys() <= {"output", "kwargs"}:
        output = value = value["output"]
    if frameworks.is_message(value):  # such as LangChain's ToolMessage
        for message in frameworks.messages_within(value):
            if message.results:
                return message.results[0]
    return Result(None, as_text(parsed(output) if str(output).startswith('"') else output))


def _read(
    facts: Fields, names: Iterable[str], side: str, is_plain: bool
) -> tuple[list[Message], str]:
    """The messages in the first of these attributes that has any, and the side's last words.

    With `is_plain`, text that is no message counts too.
    """
    messages: list[Message] = []
    for name in names:
        if name in facts:
            content = parsed(parsed(facts[name]))  # exports often encode it twice
            found = [*frameworks.messages_within(content)]
            if isinstance(content, dict) and not found:
                found = [_reply(content)] if side == AGENT and "tool_calls" in content else []
                content = first(content, *_PLAIN_FIELDS[side])
            messages = messages or found
            said = (each.text for each in reversed(found) if each.role == side)
            plain = content if is_plain and isinstance(content, str) else ""
            if text := next(filter(str.strip, said), plain):
                return messages, text
    return messages, ""


def _reply(fields: Fields) -> Message:
    return frameworks.message(fields | {"role": AGENT})


def _calls(messages: list[Message]) -> tuple[SpanCall, ...]:
    """Since the user last spoke: what came before belongs to an earlier trace."""
    spoke = (at for at, each in enumerate(messages) if each.role == USER and not each.results)
    calls: list[SpanCall] = []
    waiting: dict[int, None] = {}
    for message in messages[max(spoke, default=-1) + 1 :]:
        for part in message.parts:
            if isinstance(part, Call):
                waiting[len(calls)] = None
                calls.append(SpanCall(part.tool, parsed_arguments(part.arguments), id=part.id))
            elif isinstance(part, Result):
                at = next(_answered(part, calls, waiting), len(calls))
                waiting.pop(at, None)
                call = calls[at] if at < len(calls) else SpanCall("", id=part.call_id)
                failed = part.is_flagged or is_failure(part.text)
                calls[at : at + 1] = [call._replace(result=part.text, failed=failed)]
    return tuple(calls)


def _answered(result: Result, calls: list[SpanCall], waiting: Iterable[int]) -> Iterator[int]:
    yield from (at for at in waiting if result.call_id and calls[at].id == result.call_id)
    unsure = [at for at in waiting if not (result.call_id and calls[at].id)]
    yield from (at for at in unsure if calls[at].tool == result.tool)
    yield from unsure


def _of_events(events: Iterable[tuple[str, Fields]]) -> Fields:
    """The older GenAI convention has an event for each message."""
    found: dict[str, list[Any]] = {}
    for name, event in events:
        content = event.get("content", event.get("message"))
        content = blocks if isinstance(blocks := parsed(content), list) else content
        if name == "gen_ai.choice":
            inner = parsed(content) if frameworks.is_message(parsed(content)) else None
            reply = inner or event | {"role": AGENT, "content": content}
            found.setdefault("gen_ai.completion", []).append(reply)
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            said = {"role": name.split(".")[1], "content": content, "tool_call_id": event.get("id")}
            found.setdefault("gen_ai.prompt", []).append(event | said)
    return found


def _unflattened(facts: Fields) -> Fields:
    """Messages that were flattened into attributes, as in `llm.input_messages.0.message.role`."""
    found: Fields = {}
    for key, value in facts.items():
        if not key.startswith(_FLATTENED):
            continue
        space, name, *path = key.split(".", _MOST_KEY_PARTS)
        path = [step for step in path if step not in ("message", "message_content", "tool_call")]
        if len(path) > 1 and path[0].isdecimal():
            place = found.setdefault(f"{space}.{name}", {})
            for step in path[:-1]:
                place = place.setdefault(step, {}) if isinstance(place, dict) else None
            if isinstance(place, dict):
                place[path[-1]] = value
    return {
        name: [_completed(each, name) for each in _with_lists(messages) if isinstance(each, dict)]
        for name, messages in found.items()
    }


def _completed(message: Fields, name: str) -> Fields:
    """OpenLLMetry may leave out a reply's role, and writes a list of blocks as its JSON."""
    blocks = None if message.get("role") == "tool" else parsed(message.get("content"))
    if isinstance(blocks, list) and all(map(_is_block, blocks)):
        message = message | {"content": blocks}
    return {"role": AGENT if name == "gen_ai.completion" else ""} | message


def _is_block(content: Any) -> bool:
    return isinstance(content, dict) and str(content.get("type")).startswith(("text", "tool_"))


def _with_lists(content: Any) -> Any:
    if not isinstance(content, dict):
        return content
    if all(map(str.isdecimal, content)):
        return [_with_lists(content[key]) for key in sorted(content, key=lambda k: (len(k), k))]
    return {key: _with_lists(value) for key, value in content.items()}
