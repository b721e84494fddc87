"""Makes one run of a trace's spans.

One call can show in many: in the model's output, in the tool's span and one nested in that, and in
the input of every later model span.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import inf
from typing import NamedTuple

from cairn.formats.runs.messages import SHORTEST_CALL_ID
from cairn.formats.runs.sameness import agree
from cairn.formats.runs.span_conventions import name_mark
from cairn.formats.runs.spans import Span, SpanCall, time_of
from cairn.formats.runs.transcript import require_step_limit
from cairn.runs.model import Run, Step, as_text
from cairn.text import slug

_MOST_COMPARED = 200  # earlier calls, beside as many as a span shows
_DEEPEST = 100
_LONE_RESULT = "A result whose call is in no span of this trace so far."
_STRUCTURED_OUTPUT = "final_result"  # the tool by which Pydantic AI asks for it


class Source(StrEnum):
    """The field of a `Span` that gives a call its place in the run."""

    RAN = "ran"
    REQUESTED = "requested"
    HISTORY = "history"


@dataclass(eq=False)
class PlacedCall:
    call: SpanCall
    span_id: str
    source: Source
    order: tuple[float, int]
    is_stored: bool = False

    def complete(self, other: SpanCall) -> None:
        """From another sight of the same call."""
        own = self.call
        is_fuller = isinstance(other.arguments, dict) and not isinstance(own.arguments, dict)
        self.call = SpanCall(
            own.tool,
            other.arguments
            if is_fuller or (other.arguments and not own.arguments)
            else own.arguments,
            own.result or (own.result if other.result is None else other.result),
            own.failed or other.failed,
            own.id or other.id,
        )


class Shown(NamedTuple):
    calls: list[PlacedCall]
    lone_results: list[PlacedCall]  # in a model's input, of calls that no span shows yet


Key = Callable[[SpanCall], Hashable]  # None if the call cannot be matched this way
Ways = Sequence[tuple[Key, Key]]


def shown_by(spans: Mapping[str, Span]) -> Shown:
    """In order. A call that only the model shows counts if its result came back.

    Without a result it counts only while the trace has not ended, or if no tool has a span.
    """
    in_order = _by_start(spans)
    ran, (seen, lone) = _ran(in_order), _seen_by_models(in_order)
    matched = _pair([each.call for each in seen], ran, _MODEL_TO_TOOL)
    for at, placed in matched.items():
        placed.complete(seen[at].call)
    unmatched = [each for at, each in enumerate(seen) if at not in matched]
    _mark_failures(unmatched, in_order)
    is_settled = bool(ran) and any(not span.parent for span in spans.values())
    kept = [
        each
        for each in unmatched
        if each.call.tool != _STRUCTURED_OUTPUT
        and (_has_ended(each.call) or (each.source is Source.REQUESTED and not is_settled))
    ]
    answered = _pair([each.call for each in lone], ran, [(_id, _id), (_result, _result)])
    for at, placed in answered.items():
        placed.complete(lone[at].call)
    require_step_limit(len(ran) + len(kept))
    return Shown(
        sorted([*ran, *kept], key=lambda each: each.order),
        [each for at, each in enumerate(lone) if at not in answered],
    )


def task_and_answer(spans: Mapping[str, Span]) -> tuple[str | None, str | None]:
    """The ids of the spans that give them."""
    in_order = _by_start(spans)
    return (
        next((name for name, span in in_order.items() if span.task), None),
        next((name for name, span in reversed(in_order.items()) if span.answer), None),
    )


def run_of(
    trace_id: str,
    spans: Mapping[str, Span],
    calls: Sequence[PlacedCall],
    lone_results: Sequence[PlacedCall] = (),
) -> Run:
    """Lone results follow the calls, as messages, so that they count as no call."""
    in_order, (asked, answered) = _by_start(spans).values(), task_and_answer(spans)
    steps = [
        Step(tool=tool, arguments=arguments, result=result or "", ok=not failed)
        for tool, arguments, result, failed, _ in (each.call for each in calls)
    ]
    steps += [
        Step(
            actor="tool", text=_LONE_RESULT, result=each.call.result or "", ok=not each.call.failed
        )
        for each in lone_results
    ]
    return Run(
        id=trace_id,
        task="" if asked is None else spans[asked].task,
        steps=(*steps, *(() if answered is None else [Step(text=spans[answered].answer)])),
        time=time_of(min(span.start for span in in_order)),
        model=next((span.model for span in in_order if span.model), None),
    )


def _has_ended(call: SpanCall) -> bool:
    return call.result is not None or call.failed


def _by_start(spans: Mapping[str, Span]) -> dict[str, Span]:
    """Of two that start together, a root is first."""
    return dict(sorted(spans.items(), key=lambda pair: (pair[1].start, bool(pair[1].parent))))


def _ancestors(span: Span, spans: Mapping[str, Span]) -> Iterator[str]:
    for _ in range(_DEEPEST):
        if not span.parent or span.parent not in spans:
            return
        yield span.parent
        span = spans[span.parent]


def _ran(spans: Mapping[str, Span]) -> list[PlacedCall]:
    """A tool's span within one of the same call, as an MCP client's, is no second call."""
    placed = {
        name: PlacedCall(span.ran, name, Source.RAN, (span.start, 0))
        for name, span in spans.items()
        if span.ran
    }
    same_as: dict[str, str] = {}
    by_id: dict[Hashable, PlacedCall] = {}
    for name, inner in placed.items():
        above = (n for n in _ancestors(spans[name], spans) if n in placed or spans[n].is_model)
        outer = placed.get(next(above, ""))
        twin = by_id.setdefault(_unique_id(inner.call) or inner, inner)
        if outer and _is_one_call(outer.call, inner.call):
            same_as[name] = outer.span_id
        elif twin is not inner and agree(twin.call.result, inner.call.result):
            same_as[name] = twin.span_id  # by a second instrumentation
    for name in same_as:
        outermost = name
        for _ in range(_DEEPEST):
            if outermost not in same_as:
                break
            outermost = same_as[outermost]
        whole, part = placed[outermost], placed[name].call
        is_recovered = part.failed and whole.call.result not in (None, "", part.result)
        whole.complete(part._replace(failed=False) if is_recovered else part)
    return [each for name, each in placed.items() if name not in same_as]


def _is_one_call(outer: SpanCall, inner: SpanCall) -> bool:
    if outer.id and inner.id:
        return outer.id == inner.id
    shorter, longer = sorted((slug(outer.tool), slug(inner.tool)), key=len)
    is_one_tool = f"_{longer}".endswith(f"_{shorter}")  # a client may put the server's name first
    are_named = isinstance(outer.arguments, dict) and isinstance(inner.arguments, dict)
    return is_one_tool and (not are_named or agree(outer.arguments, inner.arguments))


def _seen_by_models(spans: Mapping[str, Span]) -> Shown:
    """Each once. An agent's or a chain's span repeats them at its end, so those come last."""
    seen: list[PlacedCall] = []
    lone: dict[SpanCall, PlacedCall] = {}
    repeated: set[PlacedCall] = set()  # in a later input, so a request like it is a new call

    def add(name: str, source: Source, ways: Ways, order: tuple[float, int]) -> None:
        calls: Sequence[SpanCall] = getattr(spans[name], source)
        if not calls:
            return
        recent = [
            each
            for each in seen[-len(calls) - _MOST_COMPARED :]
            if not (spans[name].is_stored and each.is_stored)
            and (source is Source.HISTORY or each not in repeated or _unique_id(each.call))
        ]
        matched = _pair(calls, recent, ways)
        for at, call in enumerate(calls):
            if placed := matched.get(at):
                placed.complete(call)
            elif call.tool:
                seen.append(placed := PlacedCall(call, name, source, order))
            elif spans[name].is_model:
                lone.setdefault(call, PlacedCall(call, name, source, order))
            if placed:
                placed.is_stored |= spans[name].is_stored
                repeated.update([placed] if source is Source.HISTORY else [])

    for name, span in sorted(spans.items(), key=lambda pair: not pair[1].is_model):
        add(
            name, Source.HISTORY, _HISTORY_TO_MODEL, (span.start, -1) if span.is_model else (inf, 0)
        )
        add(name, Source.REQUESTED, _REQUEST_TO_MODEL, (span.start, 1))
    return Shown(seen, [*lone.values()])


def _mark_failures(calls: Sequence[PlacedCall], spans: Mapping[str, Span]) -> None:
    """A plain span that has the name of a requested tool is that tool's."""
    by_name = defaultdict(list)
    for each in calls if any(span.failed_as for span in spans.values()) else ():
        by_name[name_mark(each.call.tool)].append(each)
    for span in spans.values():
        if earlier := [c for c in by_name.get(span.failed_as, ()) if c.order[0] <= span.start]:
            earlier[-1].call = earlier[-1].call._replace(failed=True)


def _pair(
    calls: Sequence[SpanCall], known: Sequence[PlacedCall], ways: Ways
) -> dict[int, PlacedCall]:
    """By each way in turn, the surest first. A way is a key of the call, and one of the known."""
    matched: dict[int, PlacedCall] = {}
    for key, known_key in ways:
        if len(matched) in (len(calls), len(known)):
            break
        taken, free = {*matched.values()}, defaultdict(list)
        for each in reversed(known):
            if each not in taken:
                free[known_key(each.call)].append(each)
        free.pop(None, None)
        for at, call in enumerate(calls):
            if at not in matched and (fitting := free.get(key(call))):
                matched[at] = fitting.pop()
    return matched


def _any(_call: SpanCall) -> Hashable:
    return True


def _id(call: SpanCall) -> Hashable:
    return call.id


def _unique_id(call: SpanCall) -> Hashable:
    return call.id if len(call.id or "") >= SHORTEST_CALL_ID else None


def _tool(call: SpanCall) -> Hashable:
    return slug(call.tool) or None


def _arguments(call: SpanCall) -> Hashable:
    return as_text(call.arguments or None) or None


def _result(call: SpanCall) -> Hashable:
    return call.result or None


def _all(*keys: Key) -> Key:
    return lambda call: tuple(key(call) for key in keys)


def _if(holds: Callable[[SpanCall], object], key: Key) -> Key:
    return lambda call: key(call) if holds(call) else None


def _waiting(key: Key) -> Key:
    return _if(lambda call: call.result is None, key)


def _nameless(key: Key) -> Key:
    return _if(lambda call: not call.id, key)


_WHOLE, _REQUEST = _all(_id, _tool, _arguments, _result), _all(_tool, _arguments)
_HISTORY_TO_MODEL: Ways = [
    (_unique_id, _unique_id),
    (_WHOLE, _WHOLE),
    (_all(_id, _tool, _arguments), _waiting(_all(_id, _tool, _arguments))),
    (_id, _waiting(_id)),
    (_if(_id, _all(_id, _tool)), _all(_id, _tool)),
    # Where either has no id:
    (_REQUEST, _nameless(_REQUEST)),
    (_nameless(_REQUEST), _REQUEST),
    (_tool, _nameless(_waiting(_tool))),
    (_nameless(_tool), _waiting(_tool)),
    (_nameless(_tool), _nameless(_tool)),
    # A result without its call, as after `previous_response_id` or in a trimmed history:
    (_if(lambda call: not call.tool and not call.id, _any), _waiting(_any)),
    (_if(lambda call: not call.tool, _result), _result),
]
# A framework's span and its client's may both show one reply.
_REQUEST_TO_MODEL: Ways = [
    (_unique_id, _unique_id),
    (_all(_id, _tool, _arguments), _all(_id, _tool, _arguments)),
    (_REQUEST, _nameless(_REQUEST)),
    (_nameless(_REQUEST), _REQUEST),
]
# A tool's span may have an id of its own, and the name of the function behind the tool.
_MODEL_TO_TOOL: Ways = [
    *((key, key) for key in (_unique_id, _if(_id, _all(_id, _tool)), _REQUEST)),
    (_tool, _if(lambda call: not call.id or not isinstance(call.arguments, dict), _tool)),
    (_nameless(_tool), _tool),
    (_id, _id),
    (_result, _result),
]
