"""Runs that are made of spans, and how more of their spans join them once they are stored.

The store keeps an *outline* beside the run: which span gave which step. It holds no text of the
run's, so whatever is dropped from the run, or deleted with it, is nowhere else.
"""

from collections.abc import Generator, Mapping
from functools import partial
from typing import Any, NamedTuple

from cairn.formats.runs import span_steps
from cairn.formats.runs.dropping import Dropper, LoggedRun
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.scores import named_score
from cairn.formats.runs.secret_marks import Mark, mark_of, marked_in
from cairn.formats.runs.span_steps import PlacedCall, Source
from cairn.formats.runs.spans import Span, SpanCall, Trace, Traces
from cairn.runs.model import Run
from cairn.values import Value, digest


class SpanPlace(NamedTuple):
    start: int
    parent: str | None
    is_model: bool
    failed_as: str


class StepPlace(NamedTuple):
    span_id: str
    source: Source
    call_id: str | None
    has_result: bool


class Outline(Value):
    spans: dict[str, SpanPlace]
    calls: tuple[StepPlace, ...] = ()
    lone_results: tuple[StepPlace, ...] = ()
    task: str | None = None  # a span's id, as are the next two
    answer: str | None = None
    model: str | None = None
    tools: str = ""  # a hash of the run's, which tells if something else has replaced its steps
    score: float | None = None
    dropped: tuple[Mark, ...] = ()  # a later span may repeat such a value with no key beside it

    def describes(self, run: Run) -> bool:
        return self.tools == _tools_of(run)


def runs_of(traces: Traces, context: ImportContext) -> Generator[Run | Skipped, None, None]:
    for trace in traces.by_id.values():
        yield run_or_skip(trace.where, partial(_whole_run, trace, context))


def _whole_run(trace: Trace, context: ImportContext) -> Run:
    if trace.fault or not trace.spans:  # a run that lacks a step would mislead
        raise ValueError(trace.fault or "it has no spans")
    run = span_steps.run_of(trace.id, trace.spans, span_steps.shown_by(trace.spans).calls)
    facts: dict[str, Any] = {
        "score": named_score(trace.scores, context),
        "unstored": _fields(trace),
    }
    return LoggedRun.model_construct(**dict(run) | facts)


def shows_an_agent(spans: Mapping[str, Span]) -> bool:
    """As against the traces of health checks and queries that an exporter sends too."""
    return any(s.ran or s.is_model or s.task or s.answer or s.history for s in spans.values())


def joined(
    trace: Trace,
    score: float | None,
    known: Outline | None,
    stored: Run | None,
    dropper: Dropper,
    *,
    is_streamed: bool,
) -> tuple[Run, Outline]:
    """The run of the known spans and the new ones, not yet cleaned.

    `stored` is the run that `known` describes, if there is one yet. In a streamed trace a result
    can come before its call, and waits in the run, where dropping and deletion reach it.
    """
    known = known or Outline(spans={})
    is_whole = known.spans.keys() <= trace.spans.keys()
    spans = trace.spans
    if not is_whole:
        spans = _restored(known, stored)
        spans |= {name: span for name, span in trace.spans.items() if name not in spans}
    calls, lone = span_steps.shown_by(spans)
    lone = lone if is_streamed else []
    score = known.score if score is None else score
    run = span_steps.run_of(trace.id, spans, calls, lone)
    task, answer = span_steps.task_and_answer(spans)
    facts: dict[str, Any] = {"score": score, "unstored": _fields(trace)}
    if stored and known.task is not None and task in (None, known.task) and not is_whole:
        task, facts["stored_task_key"] = known.task, stored.task_key  # its text may be dropped
    marks: set[Mark] = set()
    if dropper.names:
        marks = set() if is_whole else {*known.dropped}
        repeated = marked_in(run, marks, trace.id)
        facts["unstored"] = [facts["unstored"], {next(iter(dropper.names)): repeated}]
    run = LoggedRun.model_construct(**dict(run) | facts)
    marks |= (
        {mark_of(value, trace.id) for value in dropper.secrets(run)} if dropper.names else marks
    )
    outline = Outline(
        spans={n: SpanPlace(s.start, s.parent, s.is_model, s.failed_as) for n, s in spans.items()},
        calls=tuple(map(_place_of, calls)),
        lone_results=tuple(map(_place_of, lone)),
        task=task,
        answer=answer,
        model=min((n for n in spans if spans[n].model), key=lambda n: spans[n].start, default=None),
        tools=_tools_of(run),
        score=score,
        dropped=tuple(sorted(marks)),
    )
    return run, outline


def _place_of(placed: PlacedCall) -> StepPlace:
    return StepPlace(placed.span_id, placed.source, placed.call.id, placed.call.result is not None)


def _restored(outline: Outline, run: Run | None) -> dict[str, Span]:
    """Spans that give the same run as those that the outline was made of."""
    shown: dict[str | None, dict[str, Any]] = {name: {} for name in [None, *outline.spans]}
    if run:
        for place, step in zip((*outline.calls, *outline.lone_results), run.steps, strict=False):
            result = step.result if place.has_result else None
            call = SpanCall(step.tool or "", step.arguments, result, not step.ok, place.call_id)
            fields = shown[place.span_id]
            is_own = place.source is Source.RAN
            fields[place.source] = call if is_own else (*fields.get(place.source, ()), call)
        shown[outline.task]["task"] = run.task
        shown[outline.answer]["answer"] = run.steps[-1].text if run.steps else ""
        shown[outline.model]["model"] = run.model
    return {
        name: Span(**place._asdict(), **shown[name], is_stored=True)
        for name, place in outline.spans.items()
    }


def _tools_of(run: Run) -> str:
    return digest([step.tool for step in run.steps])


def _fields(trace: Trace) -> list[dict[str, str]]:
    """By their whole names and their last parts, so that "email" names `user.email` too."""
    return [{name: value, name.rpartition(".")[2]: value} for name, value in trace.fields]
