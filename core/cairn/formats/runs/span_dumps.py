"""Spans as Jaeger, Phoenix, MLflow, LangSmith and the OpenTelemetry SDK write them to a file."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from cairn.errors import explain_invalid
from cairn.formats.runs import span_conventions
from cairn.formats.runs.otlp import Attributes, is_error
from cairn.formats.runs.span_conventions import INPUT, KIND, MODEL, OUTPUT
from cairn.formats.runs.spans import RawSpan, Start, Trace, Traces
from cairn.formats.runs.transcript import parsed
from cairn.runs.model import Text, as_text

Fields = dict[str, Any]
_SPACES = ("llm", "tool", "input", "output", "openinference", "gen_ai", "user", "metadata")


def _at(*paths: str, default: Any = None) -> Any:
    """The first of these that the record has. A slash leads into an object."""
    steps = ([int(s) if s.isdecimal() else s for s in path.split("/")] for path in paths)
    choices = AliasChoices(*(AliasPath(str(first), *rest) for first, *rest in steps))
    return Field(default, validation_alias=choices)


def _hexadecimal(digits: int) -> BeforeValidator:
    """The SDK's ids are numbers, or begin with 0x."""
    return BeforeValidator(
        lambda name: f"{name:0{digits}x}" if type(name) is int else as_text(name).removeprefix("0x")
    )


_SpanId = Annotated[str, _hexadecimal(16)]


class _Event(BaseModel):
    name: str = ""
    attributes: Attributes = _at("attributes", "fields", default={})


class _OfTrace(BaseModel):
    trace_id: Annotated[str, _hexadecimal(32)] = _at(
        "context/trace_id", "context.trace_id", "trace_id", "traceID", default=""
    )


class _Span(BaseModel):
    id: _SpanId = _at("context/span_id", "context.span_id", "span_id", "spanID", "id", default=...)
    parent: _SpanId = _at(
        *("parent_id", "parent_span_id", "parent/span_id", "parentSpanID", "references/0/spanID"),
        "parent_run_id",
        default="",
    )
    name: Text = _at("name", "operationName", default="")
    start: Start = _at("start_time", "start_time_unix_nano", "startTime", default=...)
    kind: Text = _at("span_kind", "run_type", "span_type", default="")
    status: Any = _at("status_code", "status/status_code", "status/code", "status")
    message: Text = _at("status_message", "status/description", "status/message", "error")
    attributes: Attributes = _at("attributes", default={})
    events: Annotated[list[_Event] | None, BeforeValidator(parsed)] = _at("events", "logs")


def name_of(fields: Fields) -> str | None:
    """Of the tool that wrote the record. None if it holds no such spans."""
    if "run_type" in fields and "id" in fields:
        return "LangSmith"
    if isinstance(data := fields.get("data"), dict) and isinstance(data.get("spans"), list):
        return "MLflow"
    if isinstance(fields.get("spans"), list):
        return "Jaeger" if "trace_id" in fields else "OpenTelemetry"
    context = fields.get("context")
    is_span = isinstance(context, dict) and "span_id" in context
    if is_span or "context_span_id" in fields or {"span_id", "trace_id", "name"} <= fields.keys():
        is_timed = "start_time" in fields or "start_time_unix_nano" in fields
        return ("Phoenix" if "span_kind" in fields else "OpenTelemetry") if is_timed else None
    return None


def gather(where: str, record: Fields, traces: Traces) -> None:
    inner = record["data"] if isinstance(record.get("data"), dict) else record
    listed = inner["spans"] if isinstance(inner.get("spans"), list) else [*_with_children(record)]
    info = record["info"] if isinstance(record.get("info"), dict) else {}
    whole_id = as_text(info.get("trace_id") or info.get("request_id"))
    names = Counter(as_text(each.get("name")) for each in listed if isinstance(each, dict))
    for each in listed:
        trace = traces.get(whole_id or _OfTrace.model_validate(each).trace_id, where)
        try:
            span = _Span.model_validate(each)
        except ValidationError as error:
            trace.fault = f"in a span, {explain_invalid(error)}"
            continue
        base, _, number = span.name.rpartition("_")
        if info and number.isdecimal() and f"{base}_1" in names and f"{base}_2" in names:
            span.name = base  # MLflow used to number the spans that share a name
        span_conventions.add(_raw(span, each), trace)
        _note_scores(each, trace, is_root=not span.parent)
    if whole_id:
        _note_scores(info, traces.get(whole_id, where), is_root=True)


def _with_children(run: Fields) -> Iterator[Fields]:
    """LangSmith may nest its runs, and then leave out what the nesting says."""
    yield (run := {"trace_id": run.get("id")} | run) if "run_type" in run else run
    for child in children if isinstance(children := run.get("child_runs"), list) else ():
        if isinstance(child, dict):
            placed = {"trace_id": run.get("trace_id"), "parent_run_id": run.get("id")}
            yield from _with_children(placed | child)


def _raw(span: _Span, record: Fields) -> RawSpan:
    attributes: Fields = {KIND: span.kind} if span.kind else {}
    columns = {k.removeprefix("attributes."): v for k, v in record.items() if "attributes." in k}
    tags = record["tags"] if isinstance(record.get("tags"), list) else []
    given = {as_text(tag.get("key")): tag.get("value") for tag in tags if isinstance(tag, dict)}
    for name, value in (given | columns | span.attributes).items():
        is_nested = name.split(".")[0] in _SPACES and (name in _SPACES or "_messages" in name)
        attributes |= _flat(name, parsed(value)) if is_nested else {name: value}
    if "run_type" in record:
        extra = _flat("", record.get("extra"))
        model = extra.get(".metadata.ls_model_name") if span.kind == "llm" else None
        attributes |= {INPUT: record.get("inputs"), OUTPUT: record.get("outputs"), MODEL: model}
    has_failed = is_error(span.status) or is_error(given.get("otel.status_code"))
    has_failed = (
        has_failed or str(given.get("error")).lower() == "true" or bool(record.get("error"))
    )
    message = span.message or as_text(given.get("otel.status_description"))
    return RawSpan(
        span.id,
        span.parent or None,
        span.name,
        span.start,
        {name: value for name, value in attributes.items() if value is not None},
        message if has_failed else None,
        tuple(
            (event.name or as_text(event.attributes.get("event")), event.attributes)
            for event in span.events or ()
        ),
    )


def _flat(name: str, content: Any) -> Fields:
    """Phoenix nests what the convention joins with full stops."""
    is_value = name.endswith((".value", ".arguments", ".result", ".content"))
    if is_value or not isinstance(content, dict | list):
        return {name: content}
    if isinstance(content, list) and not name.startswith("llm."):
        return {name: content}
    parts = content.items() if isinstance(content, dict) else enumerate(content)
    return {k: v for key, part in parts for k, v in _flat(f"{name}.{key}", part).items()}


class _Feedback(BaseModel):
    name: str = _at("assessment_name", "name", default="")
    value: Any = _at("feedback/value", "avg")


class _Judged(BaseModel):
    assessments: list[_Feedback] | None = None  # MLflow's
    feedback_stats: dict[str, _Feedback] | None = None  # LangSmith's


def _note_scores(record: Fields, trace: Trace, *, is_root: bool) -> None:
    if is_root:
        judged = _Judged.model_validate(record)
        named = {each.name: each for each in judged.assessments or ()}
        named |= judged.feedback_stats or {}
        trace.scores |= {name: each.value for name, each in named.items() if each.value is not None}
