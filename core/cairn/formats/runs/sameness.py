"""Tells one run, exported or read twice, from two runs that share an id."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any

from cairn.formats.runs.dropping import DROPPED
from cairn.formats.runs.transcript import parsed, parsed_arguments
from cairn.runs.actors import AGENT
from cairn.runs.model import Run, Step

SHORTEST_UNIQUE_ID = 16


def extent(run: Run) -> tuple[int, int]:
    """It grows as the run goes on."""
    return len(run.steps) + bool(run.task), sum(bool(step.result) for step in run.steps)


def is_same_run(one: Run, other: Run) -> bool:
    """Whether one of them is the other, or its beginning. Both have had the same fields dropped."""
    part, whole = sorted((one, other), key=extent)
    began_together = bool(part.time) and part.time == whole.time
    if part.model and whole.model and part.model != whole.model:
        return False
    is_unique = len(part.id or whole.id or "") >= SHORTEST_UNIQUE_ID
    if not is_unique and not may_be_one_time(part.time, whole.time):
        return False
    said = _said(part)
    if began_together and len(part.steps) < len(whole.steps) and not _ends_in_call(part):
        said = said[:-1]  # a trace gives only its latest answer
    return _are_among(said, _said(whole)) and _lead_up(part.calls, whole.calls, began_together)


def with_advice_of(old: Run, new: Run) -> Run:
    """A process that goes on with a run may not know what advice another one gave."""
    steps = [*new.steps]
    for at, (was, now) in enumerate(zip(old.steps, new.steps, strict=False)):
        if (was.tool, was.text) != (now.tool, now.text):
            break
        steps[at] = now.model_copy(update={"advice": now.advice or was.advice})
    return new.model_copy(update={"steps": tuple(steps)})


def is_read_anew(old: Run, new: Run) -> bool:
    """Whether release 0.1 may have stored `old` for the record that now gives `new`.

    It missed some calls, misjudged failures, left arguments as text and misordered some rows.
    """
    if (old.task, old.model) != (new.task, new.model) or old.steps == new.steps:
        return False
    if new.calls and not old.calls:
        return old.time == new.time and _agents_words(old) == _agents_words(new)
    if len(old.steps) != len(new.steps):
        return False
    if old.time == new.time and all(map(_is_same_step, old.steps, new.steps)):
        return True
    is_table = bool(old.id) and any(call.arguments for call in old.calls)
    return is_table and sorted(map(repr, old.steps)) == sorted(map(repr, new.steps))


def covers(new: Run, old: Run) -> bool:
    """Whether a trace has all that release 0.1 stored of it, which counted some calls twice."""
    names = [call.tool or "" for call in old.calls]
    repeats = sum(one.endswith(other) or other.endswith(one) for one, other in pairwise(names))
    return len(new.calls) >= len(names) - repeats and bool(new.task) >= bool(old.task)


def _agents_words(run: Run) -> list[str]:
    """Up to any fenced command."""
    said = (step.text.partition("```")[0].strip() for step in run.steps if step.actor == AGENT)
    return [*filter(None, said)]


def _is_same_step(old: Step, new: Step) -> bool:
    return (
        (old.tool, old.text) == (new.tool, new.text)
        and parsed_arguments(old.arguments) in (None, new.arguments)
        and (old.result in ("", new.result) or '"computer_screenshot"' in old.result)
    )


def may_be_one_time(one: datetime | None, other: datetime | None) -> bool:
    """Also if one was read day first, and the other month first."""
    if one is None or other is None or one == other:
        return True
    return one.day <= 12 and one.replace(day=one.month, month=one.day) == other


def _ends_in_call(run: Run) -> bool:
    return not run.steps or bool(run.steps[-1].tool)


def _said(run: Run) -> list[str]:
    return [text for text in (run.task, *(s.text for s in run.steps if not s.tool)) if text]


def _are_among(texts: Sequence[str], others: Sequence[str]) -> bool:
    """In any order, since who is taken for the user decides which of them is the task."""
    unmatched = {*others} - {*texts}
    return all(any(agree(text, each) for each in unmatched) for text in {*texts} - {*others})


def _lead_up(calls: Sequence[Step], others: Sequence[Step], has_gaps: bool) -> bool:
    """With gaps, since spans and rows can arrive late."""
    rest = iter(others)
    if has_gaps:
        return all(any(_is_same_call(call, other) for other in rest) for call in calls)
    return len(calls) <= len(others) and all(map(_is_same_call, calls, others))


def _is_same_call(one: Step, other: Step) -> bool:
    return (
        one.tool == other.tool
        and agree(one.arguments, other.arguments)
        and agree(one.result, other.result)
    )


def agree(one: Any, other: Any) -> bool:
    """Wherever both say something."""
    if one == other or one in (None, "") or other in (None, ""):
        return True
    one, other = parsed(parsed(one)), parsed(parsed(other))
    if isinstance(one, dict) and isinstance(other, dict):
        return all(agree(one[key], other[key]) for key in one.keys() & other.keys())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(agree, one, other))
    return one == other or _is_blanked(str(one), str(other)) or _is_blanked(str(other), str(one))


def _is_blanked(blanked: str, text: str) -> bool:
    first, *rest = blanked.split(DROPPED)
    return bool(rest) and text.startswith(first) and text.endswith(rest[-1])
