"""Langfuse's traces, observations and scores: downloaded, exported, or from its API."""

from statistics import fmean
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from cairn.errors import explain_invalid
from cairn.formats.files import tidy_fields
from cairn.formats.runs import scores, span_conventions
from cairn.formats.runs.span_conventions import INPUT, MODEL, OUTPUT
from cairn.formats.runs.spans import RawSpan, Start, Trace, Traces
from cairn.formats.runs.transcript import parsed
from cairn.runs.model import as_text

Fields = dict[str, Any]
_NO_SCORES = (
    "tags",
    "trace_tags",
    "input",
    "output",
    "comments",
    "observations",
    "scores",
    "tool_calls",
    "tool_call_names",
)


class _LangfusePart(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True
    )


class _Score(_LangfusePart):
    name: str
    value: Any = None
    string_value: str | None = None
    data_type: str | None = None
    trace_id: str | None = None
    observation_id: str | None = None


class _Observation(_LangfusePart):
    id: str
    type: str = ""
    name: str | None = None
    start_time: Start = Field(validation_alias=AliasChoices("startTime", "start_time"))
    parent_observation_id: str | None = None
    input: Any = None
    output: Any = None
    metadata: Any = None
    level: str | None = None
    status_message: str | None = None
    model: str | None = Field(
        None, validation_alias=AliasChoices("model", "providedModelName", "provided_model_name")
    )


class _Trace(_LangfusePart):
    id: str | None = None
    timestamp: Start | None = None
    input: Any = None
    output: Any = None
    scores: list[_Score | str] | None = None  # a list of traces gives only ids
    observations: list[Any] | None = None


def fits(fields: Fields) -> bool:
    if isinstance(fields.get("trace"), dict) or "observations" in fields:
        return True
    return _is_observation(fields) or _is_score(fields) or _is_row_of_traces(fields)


def _is_observation(fields: Fields) -> bool:
    return {"trace_id", "type", "start_time"} <= fields.keys()


def _is_score(fields: Fields) -> bool:
    return {"trace_id", "name", "data_type"} <= fields.keys()


def _is_row_of_traces(fields: Fields) -> bool:
    return {"id", "timestamp", "bookmarked"} <= fields.keys()


def gather(where: str, record: Fields, traces: Traces) -> None:
    fields = tidy_fields(record)
    if "trace" not in fields and "observations" not in fields and "trace_id" in fields:
        trace = traces.get(as_text(fields["trace_id"]), where)
        if _is_observation(fields):
            _observe(fields, trace)
        else:
            _note_score(_Score.model_validate(fields), trace)
        return
    head = _Trace.model_validate(fields.get("trace", fields))
    beside = _Trace.model_validate(fields) if "trace" in fields else _Trace()
    listed = [*(head.observations or ()), *(beside.observations or ())]
    own = traces.get(head.id, where) if head.id else None
    if own and head.timestamp:
        said = {INPUT: head.input, OUTPUT: head.output}
        span_conventions.add(RawSpan("", None, "", head.timestamp, said), own)
        own.scores |= _score_columns(fields)
    if own and listed and all(isinstance(each, str) for each in listed):
        own.fault = "it gives only the ids of its observations; export the whole trace"
    last = own
    for each in listed:
        if not isinstance(each, str):
            named = tidy_fields(each).get("trace_id") if isinstance(each, dict) else None
            _observe(each, last := own or traces.get(as_text(named), where))
    for score in (*(head.scores or ()), *(beside.scores or ())):
        if last and isinstance(score, _Score):
            is_other = not own and score.trace_id
            _note_score(score, traces.get(str(score.trace_id), where) if is_other else last)


def _note_score(score: _Score, trace: Trace) -> None:
    """One of an observation is the run's only if that is the root."""
    scored = trace.spans.get(score.observation_id or "")
    if not score.observation_id or (scored and not scored.parent):
        value = score.string_value if score.data_type == "CATEGORICAL" else score.value
        if not score.observation_id or score.name not in trace.scores:
            trace.scores[score.name] = value


def _score_columns(row: Fields) -> Fields:
    """A table's export has a column for each score, with the list of its values."""
    found = {
        name: row[name] for name in scores.NAMES if isinstance(row.get(name), str | int | float)
    }
    for name, cell in row.items():
        values = None if name in _NO_SCORES else parsed(cell)
        if isinstance(values, list) and values:
            if all(type(value) in (int, float) for value in values):
                found[name] = fmean(values)
            elif isinstance(values[-1], str | bool):
                found[name] = values[-1]
    return found


def _observe(record: Any, trace: Trace) -> None:
    try:
        seen = _Observation.model_validate(record)
    except ValidationError as error:
        trace.fault = f"in an observation, {explain_invalid(error)}"
        return
    own = {"langfuse.observation.type": seen.type, INPUT: seen.input, OUTPUT: seen.output}
    own = {name: value for name, value in (own | {MODEL: seen.model}).items() if value is not None}
    is_error = (seen.level or "").upper() == "ERROR"
    if seen.status_message and seen.output is None and seen.type.upper() == "TOOL":
        own[OUTPUT] = seen.status_message
    raw = RawSpan(
        seen.id,
        seen.parent_observation_id or None,
        seen.name or "",
        seen.start_time,
        _attributes(seen.metadata) | own,
        (seen.status_message or "") if is_error else None,
    )
    span_conventions.add(raw, trace)
    if not raw.parent:
        trace.scores = _score_columns(tidy_fields(record)) | trace.scores


def _attributes(metadata: Any) -> Fields:
    """Of a span that came by OpenTelemetry. They are nested, or flattened with a prefix."""
    if not isinstance(metadata := parsed(metadata), dict):
        return {}
    nested = parsed(metadata.get("attributes"))
    flat = {k.removeprefix("attributes."): v for k, v in metadata.items() if "." in k}
    return flat | (nested if isinstance(nested, dict) else {})
