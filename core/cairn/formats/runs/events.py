"""Turns a case's events into steps, for tables and XES alike."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cairn.formats.runs.transcript import require_step_limit
from cairn.runs.model import Step

_STARTS = {"start", "started", "begin"}
_ENDS = {"complete", "completed", "end", "ended", "finish", "finished", ""}
_ABORTS = {"ate_abort", "pi_abort", "abort", "aborted", "abort_activity", "abort_case"}
_NO_WORK = {"schedule", "assign", "reassign", "suspend", "resume", "withdraw"}
_NO_WORK |= {"autoskip", "manualskip"}


@dataclass(frozen=True)
class Event:
    step: dict[str, Any]
    lifecycle: str = ""


def is_lifecycle(values: Iterable[str]) -> bool:
    """Whether a column of any name holds XES's standard transitions."""
    found = {value.casefold() for value in values}
    return bool(found & _STARTS and found & _ENDS - {""}) and found <= (
        _STARTS | _ENDS | _ABORTS | _NO_WORK
    )


def steps_of(events: Iterable[Event]) -> tuple[Step, ...]:
    """A start and its completion are one step, which stands where it started."""
    steps: list[dict[str, Any]] = []
    begun: dict[object, deque[dict[str, Any]]] = defaultdict(deque)
    for event in events:
        phase, waiting = event.lifecycle.casefold(), begun[event.step.get("tool")]
        if phase in _NO_WORK:
            continue
        step = event.step | {"ok": False} if phase in _ABORTS else dict(event.step)
        if waiting and phase in _ENDS | _ABORTS:
            waiting.popleft().update(step)
            continue
        steps.append(step)
        require_step_limit(len(steps))
        if phase in _STARTS:
            waiting.append(step)
    return tuple(map(Step.model_validate, steps))
