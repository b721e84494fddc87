"""OpenTelemetry spans as OTLP JSON."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from cairn.errors import explain_invalid
from cairn.formats.files import tidy_fields
from cairn.formats.runs import span_conventions
from cairn.formats.runs.spans import RawSpan, Traces
from cairn.runs.model import as_text

ENVELOPES = ("resource_spans", "batches")  # Grafana Tempo still uses the second name
_SCOPES = AliasChoices("scopeSpans", "scope_spans", "instrumentationLibrarySpans")


def _pairs(pairs: Any) -> Any:
    if not isinstance(pairs, list):
        return pairs or {}
    return {as_text(p.get("key")): _value(p.get("value")) for p in pairs if isinstance(p, dict)}


def _value(wrapped: Any) -> Any:
    """An AnyValue, which has one field, named for its type."""
    if not isinstance(wrapped, dict):
        return wrapped
    kind, value = next(iter(wrapped.items()), ("", None))
    if kind.startswith("int") and isinstance(value, str):  # 64 bits are written as text
        with suppress(ValueError):
            return int(value)
    if not isinstance(value, dict):
        return value
    values = value["values"] if isinstance(value.get("values"), list) else []
    return _pairs(values) if kind.startswith("kvlist") else [_value(each) for each in values]


Attributes = Annotated[dict[str, Any], BeforeValidator(_pairs)]


class _Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class _Event(_Part):
    name: str = ""
    attributes: Attributes = Field(default_factory=dict)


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
    resources: list[_Resource] = Field([], validation_alias=AliasChoices(*ENVELOPES))


def gather(where: str, envelope: dict[str, Any], traces: Traces) -> None:
    for record in records_in(envelope):
        trace = traces.get(_id(as_text(record.get("traceId", record.get("trace_id")))), where)
        try:
            span_conventions.add(span_of(record), trace)
        except ValidationError as error:
            trace.fault = f"in a span, {explain_invalid(error)}"


def records_in(envelope: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for resource in _Envelope.model_validate(tidy_fields(envelope)).resources:
        for scope in resource.scopes or ():
            yield from scope.spans or ()


def span_of(record: dict[str, Any]) -> RawSpan:
    span = _Span.model_validate(record)
    status = span.status or {}
    return RawSpan(
        _id(span.span_id),
        _id(span.parent_span_id or "") or None,
        span.name,
        span.start_time_unix_nano,
        span.attributes,
        as_text(status.get("message")) if is_error(status.get("code")) else None,
        tuple((event.name, event.attributes) for event in span.events or ()),
    )


def is_error(status_code: Any) -> bool:
    return str(status_code).upper() in ("2", "ERROR", "STATUS_CODE_ERROR", "STATUSCODE.ERROR")


def _id(text: str) -> str:
    """Hexadecimal ids ignore case. Base64 ones, which some exporters write, end in "="."""
    return text if text.endswith("=") else text.lower()
