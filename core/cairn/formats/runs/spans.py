"""Gathers spans into runs, for OpenTelemetry and Langfuse alike. They come in any order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

from cairn.formats.runs.failures import is_failure
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.scores import named_score
from cairn.formats.runs.transcript import parsed, require_step_limit
from cairn.runs.model import Run, Step, as_text

USER, AGENT = ("user", "human"), ("assistant", "ai", "model")
_PLAIN_FIELDS = {
    USER: ("input", "query", "question", "prompt", "task"),
    AGENT: ("output", "answer", "response"),
}


@dataclass(frozen=True)
class Span:
    """A tool call, or else whatever the span shows of the task and of the answer."""

    start: tuple[datetime, int]  # with its nanoseconds, which a datetime cannot hold
    call: Step | None = None
    asked: str = ""
    answered: str = ""
    model: str | None = None


@dataclass
class Trace:
    where: str = ""
    spans: dict[str, Span] = field(default_factory=dict)  # by id, as exports list some twice
    scores: dict[str, Any] = field(default_factory=dict)
    fault: str = ""


class Traces:
    def __init__(self) -> None:
        self._traces: dict[str, Trace] = defaultdict(Trace)

    def get(self, trace_id: str, where: str) -> Trace:
        trace = self._traces[trace_id]
        trace.where = trace.where or f"{where}, trace {trace_id[:40]}"
        return trace

    def runs(self, context: ImportContext) -> Iterator[Run | Skipped]:
        for trace_id, trace in self._traces.items():
            yield run_or_skip(trace.where, partial(_run, trace_id, trace, context))


def _run(trace_id: str, trace: Trace, context: ImportContext) -> Run:
    if trace.fault or not trace.spans:  # a run that lacks a step would mislead
        raise ValueError(trace.fault or "it has no spans")
    spans = sorted(trace.spans.values(), key=lambda span: span.start)
    steps = [span.call for span in spans if span.call]
    require_step_limit(len(steps))
    if answer := next((span.answered for span in reversed(spans) if span.answered), ""):
        steps.append(Step(text=answer))
    return Run(
        id=trace_id,
        task=next((span.asked for span in spans if span.asked), ""),
        steps=tuple(steps),
        score=named_score(trace.scores, context),
        time=spans[0].start[0],
        model=next((span.model for span in spans if span.model), None),
    )


def tool_call(name: str, arguments: Any, result: Any, *, failed: bool) -> Step:
    text = as_text(parsed(result) if str(result).startswith('"') else result)
    ok = not (failed or is_failure(text))
    tool = name.removeprefix("execute_tool ")
    return Step(tool=tool, arguments=parsed(parsed(arguments)), result=text, ok=ok)


def said(content: Any, roles: tuple[str, ...], *, plain: bool = False) -> str:
    """The last thing that one side says in a span's input or output, whatever framework shaped it.

    With `plain`, text that is no message counts too.
    """
    content = parsed(parsed(content))  # exports often encode it twice
    if found := [text for text in _messages(content, roles) if text.strip()]:
        return found[-1]
    if isinstance(content, dict):
        content = next((content[name] for name in _PLAIN_FIELDS[roles] if name in content), None)
    return content if plain and isinstance(content, str) else ""


def _messages(content: Any, roles: tuple[str, ...]) -> Iterator[str]:
    if isinstance(content, dict) and content.get("role", content.get("type")) in roles:
        yield _text(content)
    elif isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from _messages(part, roles)


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content)))
    if isinstance(content, dict):
        kind = str(content.get("type"))
        if "tool" in kind or kind in ("reasoning", "thinking"):
            return ""
        names = ("text", "content", "parts", "contents", "message_content")
        return _text([content.get(name) for name in names if name in content][:1])
    return content if isinstance(content, str) else ""
