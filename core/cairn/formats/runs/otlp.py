"""OpenTelemetry spans as OTLP JSON, in the GenAI and the OpenInference conventions."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from cairn.errors import explain_invalid
from cairn.formats.runs.spans import AGENT, USER, Span, Trace, Traces, said, tool_call
from cairn.runs.model import as_text

ENVELOPES = ("resource_spans", "batches")  # Grafana Tempo still uses the second name
_SCOPES = AliasChoices("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_ERROR = (2, "2", "STATUS_CODE_ERROR", "ERROR")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_KEY_PARTS = 12


def _pairs(pairs: Any) -> Any:
    if not isinstance(pairs, list):
        return pairs or {}
    return {p.get("key"): _value(p.get("value")) for p in pairs if isinstance(p, dict)}


def _value(wrapped: Any) -> Any:
    """An AnyValue, which has one field, named for its type."""
    if not isinstance(wrapped, dict):
        return wrapped
    kind, value = next(iter(wrapped.items()), ("", None))
    if not isinstance(value, dict):
        return value
    values = value.get("values") or []
    return _pairs(values) if kind.startswith("kvlist") else [_value(each) for each in values]


_Attributes = Annotated[dict[str, Any], BeforeValidator(_pairs)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class _Event(_Part):
    name: str = ""
    attributes: _Attributes = Field(default_factory=dict)


class _Span(_Event):
    span_id: str
    parent_span_id: str | None = None
    start_time_unix_nano: int = Field(0, ge=0, lt=2**64)
    status: dict[str, Any] | None = None
    events: list[_Event] | None = None


class _Scope(_Part):
    spans: list[dict[str, Any]] | None = None


class _Resource(_Part):
    scopes: list[_Scope] | None = Field(None, validation_alias=_SCOPES)


class _Envelope(_Part):
    resources: list[_Resource] = Field(validation_alias=AliasChoices(*ENVELOPES))


def gather(where: str, envelope: dict[str, Any], traces: Traces) -> None:
    resources = _Envelope.model_validate(envelope).resources
    for record in (s for r in resources for scope in r.scopes or () for s in scope.spans or ()):
        trace_id = as_text(record.get("traceId", record.get("trace_id")))
        # Hexadecimal ids ignore case. Base64 ones, which some exporters write, end in "=".
        trace = traces.get(trace_id if trace_id.endswith("=") else trace_id.lower(), where)
        try:
            _add(_Span.model_validate(record), trace)
        except ValidationError as error:
            trace.fault = f"in a span, {explain_invalid(error)}"
        if not trace_id:
            trace.fault = "a span has no “traceId”"


def _add(span: _Span, trace: Trace) -> None:
    events = span.events or []
    # Conventions put the same attributes on the span or on its events.
    facts = {k: v for event in events for k, v in event.attributes.items()} | span.attributes

    def first(*names: str) -> Any:
        return next((facts[name] for name in names if facts.get(name) not in (None, "")), None)

    for source in [span, *events]:
        if name := source.attributes.get("gen_ai.evaluation.name"):
            value = source.attributes.get("gen_ai.evaluation.score.value")
            label = source.attributes.get("gen_ai.evaluation.score.label")
            trace.scores[str(name)] = label if value is None else value
    if not span.parent_span_id:
        trace.scores |= {name: value for name, value in facts.items() if "." not in name}
    microseconds, nanoseconds = divmod(span.start_time_unix_nano, 1000)
    start = _EPOCH + timedelta(microseconds=microseconds), nanoseconds
    kind, status = str(first("openinference.span.kind")).upper(), span.status or {}
    if kind == "TOOL" or first("gen_ai.operation.name") == "execute_tool":
        call = tool_call(
            as_text(first("gen_ai.tool.name", "tool.name")) or span.name,
            first("gen_ai.tool.call.arguments", "input.value"),
            first("gen_ai.tool.call.result", "output.value", "exception.message")
            or status.get("message")
            or first("error.type"),
            failed=status.get("code") in _ERROR or "error.type" in facts,
        )
        trace.spans[span.span_id] = Span(start, call)
        return
    plain = kind == "AGENT" or not span.parent_span_id
    older = {e.name: e.attributes for e in events}.get("gen_ai.user.message", {}).get("content")
    inputs = [
        first("gen_ai.input.messages"),
        _listed(facts, "llm.input_messages.", "gen_ai.prompt."),
    ]
    outputs = [first("gen_ai.output.messages"), _listed(facts, "llm.output_", "gen_ai.completion.")]
    asked = (said(each, USER, plain=plain) for each in [*inputs, first("input.value")])
    outputs.append(first("output.value"))
    answered = (said(each, AGENT, plain=not span.parent_span_id) for each in outputs)
    trace.spans[span.span_id] = Span(
        start,
        asked=next(filter(None, asked), as_text(older)),
        answered=next(filter(None, answered), ""),
        model=as_text(first("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")),
    )


def _listed(facts: dict[str, Any], *prefixes: str) -> list[dict[str, Any]]:
    """Messages that were flattened into attributes, as in `llm.input_messages.0.message.role`."""
    messages: dict[int, dict[str, Any]] = {}
    for key, value in facts.items():
        parts = key.split(".", _MOST_KEY_PARTS)
        if key.startswith(prefixes) and len(parts) > 3 and parts[2].isdecimal():
            message = messages.setdefault(int(parts[2][:9]), {"content": []})
            if parts[-1] == "role":
                message["role"] = value
            elif parts[-1] in ("content", "text"):
                message["content"].append(value)
    return [messages[number] for number in sorted(messages)]
