"""The body of an OTLP/HTTP request to export spans, as protobuf or JSON."""

import base64
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from pydantic import ValidationError
from pydantic_core import from_json

from cairn.errors import CairnError, explain_invalid
from cairn.formats.runs import otlp, span_conventions
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.spans import Traces
from cairn.runs.model import as_text

_HEXADECIMAL = re.compile(r"(?!0*$)[0-9a-f]+")  # all zeros is no id


@dataclass
class Export:
    traces: Traces = field(default_factory=Traces)
    rejected: Counter[str] = field(default_factory=Counter)  # spans, by the reason


def read_json(body: bytes) -> Export:
    try:
        envelope = from_json(body)
        if not isinstance(envelope, dict):
            raise ValueError("it is not an object")
        records = [*otlp.records_in(envelope)]
    except ValueError as error:
        why = explain_invalid(error) if isinstance(error, ValidationError) else error
        raise CairnError(f"The body is not OTLP JSON: {why}.") from error
    return _export(records)


def read_protobuf(body: bytes) -> Export:
    try:
        request = ExportTraceServiceRequest.FromString(body)
    except DecodeError as error:
        raise CairnError("The body is not an ExportTraceServiceRequest in protobuf.") from error
    return _export(_records(request))


def _export(records: Iterable[dict[str, Any]]) -> Export:
    """One bad span costs only itself."""
    export = Export()
    for record in records:
        if isinstance(refusal := run_or_skip("", partial(_add, record, export.traces)), Skipped):
            export.rejected[refusal.why] += 1
    return export


def _add(record: dict[str, Any], traces: Traces) -> None:
    span = otlp.span_of(record)
    trace_id = _id(as_text(record.get("traceId", record.get("trace_id"))), 32)
    span = span._replace(id=_id(span.id, 16), parent=_id(span.parent or "", 16) or None)
    if not trace_id or not span.id:
        raise ValueError("a span needs a trace id of 16 bytes and a span id of 8")
    span_conventions.add(span, traces.get(trace_id, "The request"))


def _id(text: str, digits: int) -> str:
    """Empty if it is none. Protobuf's own mapping to JSON writes base64."""
    if text.endswith("="):
        with suppress(ValueError):
            text = base64.b64decode(text).hex()
    return text.lower() if len(text) == digits and _HEXADECIMAL.fullmatch(text.lower()) else ""


def _records(request: ExportTraceServiceRequest) -> Iterator[dict[str, Any]]:
    for resource in request.resource_spans:
        for span in (span for scope in resource.scope_spans for span in scope.spans):
            yield {
                "trace_id": span.trace_id.hex(),
                "span_id": span.span_id.hex(),
                "parent_span_id": span.parent_span_id.hex(),
                "name": span.name,
                "start_time_unix_nano": span.start_time_unix_nano,
                "attributes": _pairs(span.attributes),
                "status": {"code": span.status.code, "message": span.status.message},
                "events": [
                    {"name": e.name, "attributes": _pairs(e.attributes)} for e in span.events
                ],
            }


def _pairs(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(wrapped: AnyValue) -> Any:
    match wrapped.WhichOneof("value"):
        case "array_value":
            return [*map(_value, wrapped.array_value.values)]
        case "kvlist_value":
            return _pairs(wrapped.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(wrapped.bytes_value).decode()
        case kind:
            return getattr(wrapped, kind) if kind else None
