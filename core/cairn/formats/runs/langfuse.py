"""Langfuse traces: downloaded from a trace's page, fetched from its API, or as observations."""

from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from cairn.errors import explain_invalid
from cairn.formats.runs.spans import AGENT, USER, Span, Trace, Traces, said, tool_call
from cairn.runs.model import UtcTime


class _LangfusePart(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, coerce_numbers_to_str=True
    )


class _Score(_LangfusePart):
    name: str
    value: Any = None
    string_value: str | None = None
    data_type: str | None = None
    observation_id: str | None = None


class _Observation(_LangfusePart):
    id: str
    type: str = ""
    name: str | None = None
    start_time: UtcTime = Field(validation_alias=AliasChoices("startTime", "start_time"))
    parent_observation_id: str | None = None
    input: Any = None
    output: Any = None
    level: str | None = None
    status_message: str | None = None
    model: str | None = Field(None, validation_alias=AliasChoices("model", "providedModelName"))


class _Trace(_LangfusePart):
    id: str
    timestamp: UtcTime | None = None
    input: Any = None
    output: Any = None
    scores: list[_Score | str] | None = None  # a list of traces gives only ids
    observations: list[Any] | None = None


def fits(fields: dict[str, Any]) -> bool:
    has_trace = isinstance(fields.get("trace"), dict) or "observations" in fields
    return has_trace or {"trace_id", "type", "start_time"} <= fields.keys()


def gather(where: str, fields: dict[str, Any], traces: Traces) -> None:
    if "trace" not in fields and "observations" not in fields:
        _observe(fields, traces.get(str(fields["trace_id"]), where))
        return
    head = _Trace.model_validate(fields.get("trace", fields))
    trace = traces.get(head.id, where)
    if head.timestamp:
        asked, answered = said(head.input, USER, plain=True), said(head.output, AGENT, plain=True)
        trace.spans[""] = Span((head.timestamp, -1), asked=asked, answered=answered)
    for score in head.scores or ():
        if isinstance(score, _Score) and not score.observation_id:
            is_word = score.data_type == "CATEGORICAL"
            trace.scores[score.name] = score.string_value if is_word else score.value
    beside = fields.get("observations")
    listed = [*(head.observations or ()), *(beside if isinstance(beside, list) else ())]
    if listed and all(isinstance(each, str) for each in listed):
        trace.fault = "it gives only the ids of its observations; export the whole trace"
    for record in listed:
        if not isinstance(record, str):
            _observe(record, trace)


def _observe(record: Any, trace: Trace) -> None:
    try:
        seen = _Observation.model_validate(record)
    except ValidationError as error:
        trace.fault = f"in an observation, {explain_invalid(error)}"
        return
    start, kind = (seen.start_time, 0), seen.type.strip().upper()
    if kind == "TOOL":
        result = seen.status_message if seen.output is None else seen.output
        failed = (seen.level or "").upper() == "ERROR"
        span = Span(start, tool_call(seen.name or "tool", seen.input, result, failed=failed))
    else:
        plain = kind == "AGENT" or not seen.parent_observation_id
        asked, answered = said(seen.input, USER, plain=plain), said(seen.output, AGENT, plain=plain)
        span = Span(start, None, asked, answered, seen.model)
    trace.spans[seen.id] = span
