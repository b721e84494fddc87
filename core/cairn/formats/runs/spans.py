"""The one shape that every tracing tool's spans are read into. They come in any order."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, TypeAdapter

from cairn.runs.model import UtcTime

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TIME: TypeAdapter[datetime] = TypeAdapter(UtcTime)
_EARLIEST = 10**17  # nanoseconds, in 1973; a smaller number counts in a larger unit


def _nanoseconds(time: Any) -> Any:
    """Of a date in ISO 8601, or of a count of seconds or smaller units since 1970."""
    if isinstance(time, str) and not time.isdecimal():
        return (_TIME.validate_python(time) - _EPOCH) // timedelta(microseconds=1) * 1000
    time = int(time) if isinstance(time, str) else time
    while isinstance(time, int | float) and 10**8 < time < _EARLIEST:
        time *= 1000
    return time


Start = Annotated[int, BeforeValidator(_nanoseconds), Field(ge=0, lt=2**64)]


def time_of(start: int) -> datetime:
    return _EPOCH + timedelta(microseconds=start // 1000)


class RawSpan(NamedTuple):
    """As OpenTelemetry defines one. Other tools' own fields become attributes."""

    id: str
    parent: str | None
    name: str
    start: int  # nanoseconds since 1970
    attributes: dict[str, Any]
    error: str | None = None  # the status's message, if the status is an error
    events: tuple[tuple[str, dict[str, Any]], ...] = ()  # each with its name


class SpanCall(NamedTuple):
    tool: str  # empty for a result whose call the span does not show
    arguments: Any = None
    result: str | None = None  # None until it has come back
    failed: bool = False
    id: str | None = None


class Span(NamedTuple):
    """What a span shows of the run."""

    start: int
    parent: str | None = None
    ran: SpanCall | None = None  # if this is a tool's span
    requested: tuple[SpanCall, ...] = ()  # in a model's output
    history: tuple[SpanCall, ...] = ()  # in the messages since the user last spoke
    task: str = ""
    answer: str = ""
    model: str | None = None
    is_model: bool = False
    failed_as: str = ""  # a hash of its name, if it failed and may be a tool's unmarked span
    is_stored: bool = False  # so its calls are known to differ from those of other stored spans


@dataclass
class Trace:
    id: str
    where: str = ""
    spans: dict[str, Span] = field(default_factory=dict)  # by id, as exports list some twice
    scores: dict[str, Any] = field(default_factory=dict)
    fields: dict[tuple[str, str], None] = field(default_factory=dict)  # that may be dropped
    # Each tool's "arguments" and "result", if they stand where release 0.1 read them too.
    standard_parts: set[tuple[str, str]] = field(default_factory=set)
    fault: str = ""


class Traces:
    """Those of one import, whose files may each hold a part of one."""

    def __init__(self) -> None:
        self.by_id: dict[str, Trace] = {}
        self.touched: dict[str, Trace] = {}  # by the file that is being read

    def get(self, trace_id: str, where: str) -> Trace:
        if trace_id not in self.by_id:
            self.by_id[trace_id] = Trace(trace_id, f"{where}, trace {trace_id[:40]}")
            self.by_id[trace_id].fault = "" if trace_id else "a span has no “traceId”"
        return self.touched.setdefault(trace_id, self.by_id[trace_id])
