"""Takes chosen fields out of runs before anything is stored."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from pydantic import Field

from cairn.formats.runs.transcript import parsed
from cairn.formats.runs.written_fields import FieldFinder, names_in
from cairn.runs.model import Run, Step
from cairn.text import slug

DROPPED = "[dropped]"
WHOLE_FIELDS = ("task", "text", "arguments", "result", "advice", "id", "task_id", "model")
_STORED = {*WHOLE_FIELDS, *Run.model_fields}
_SHORTEST_SECRET = 4  # bytes; a shorter value would blank out parts of ordinary words
_SHORT_SECRET = re.compile(r"[A-Z][a-z]{1,2}|\d{3}")  # such as Ann, as a word of its own
_DEEPEST = 200  # JSON within text is read as text below that


class LoggedRun(Run):
    """With the fields of its log that are not stored, but whose values its text may repeat."""

    unstored: Any = Field(default=None, exclude=True)


def with_unstored(run: Run, records: Iterable[dict[str, Any]]) -> Run:
    own = [{k: v for k, v in each.items() if slug(k) not in _STORED} for each in records]
    return LoggedRun.model_construct(**dict(run), unstored=own)


class Dropper:
    """A name is a field of the run or its steps, or a key at any depth of arguments and results.

    A dropped key's value is also blanked wherever else the run repeats it.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names: dict[str, str] = {}  # by slug
        self._met = {*WHOLE_FIELDS}
        self.add(names)

    def add(self, names: Iterable[str]) -> None:
        self.names |= {slug(name): name for name in names if name.strip()}
        self._finder = FieldFinder(self.names.keys())
        # In prose, "Result: ..." and "Task: ..." are no fields.
        self._prose_finder = FieldFinder(self.names.keys() - {*WHOLE_FIELDS})

    @property
    def never_met(self) -> list[str]:
        return [name for key, name in self.names.items() if key not in self._met]

    def clean(self, run: Run) -> Run:
        if not (names := self.names):
            return run
        pattern = self._pattern(run)
        # Runs of one task must stay together, or held-out tasks would leak into training.
        loses_key = "task_id" in names or ("task" in names and not run.task_id)
        changes = {
            "steps": tuple(self._step(step, pattern) for step in run.steps),
            "task": "" if "task" in names else self._prose(run.task, pattern),
            "task_id": run.task_key
            if loses_key or pattern.search(run.task_id or "")
            else run.task_id,
            "task_type": None if pattern.search(run.task_type or "") else run.task_type,
            "id": None if "id" in names or pattern.search(run.id or "") else run.id,
            "model": None if "model" in names else run.model,
            "last_advice": "" if "advice" in names else pattern.sub(DROPPED, run.last_advice),
        }
        return run.model_copy(update=changes)

    def secrets(self, run: Run) -> set[str]:
        """The texts that are blanked throughout this run."""
        long, short = self._secrets(run)
        return long | short

    def _pattern(self, run: Run) -> re.Pattern[str]:
        long, short = self._secrets(run)
        longest_first = map(re.escape, sorted(long, key=len, reverse=True))
        words = (rf"\b(?-i:{value})\b" for value in sorted(short))
        return re.compile("|".join([*longest_first, *words]) or "(?!)", re.IGNORECASE)

    def _secrets(self, run: Run) -> tuple[set[str], set[str]]:
        """The values of the dropped fields, also as JSON or a URL escapes them; and short ones."""
        data = [[step.arguments, step.result] for step in run.steps]
        values = {*self._values([data, getattr(run, "unstored", None)], False, 0)}
        for text in (run.task, *(step.text for step in run.steps if step.text)):
            values.update(self._written_values(text, self._prose_finder))
        values = {value for value in map(str.strip, values) if value not in DROPPED}
        secrets = {
            spelling
            for value in values
            if len(value) > 1 and len(value.encode(errors="replace")) >= _SHORTEST_SECRET
            for spelling in (value, json.dumps(value)[1:-1], quote(value), quote_plus(value))
        }
        return secrets, {*filter(_SHORT_SECRET.fullmatch, values)}

    def _step(self, step: Step, pattern: re.Pattern[str]) -> Step:
        kept = {
            "arguments": self._without(step.arguments, pattern, 0),
            "result": self._without(step.result, pattern, 0),
            "text": self._prose(step.text, pattern),
            "advice": pattern.sub(DROPPED, step.advice),
        }
        blanks = {"arguments": None, "result": "", "text": step.text and DROPPED, "advice": ""}
        return step.model_copy(update=kept | {n: blanks[n] for n in blanks if n in self.names})

    def _values(self, content: Any, is_dropped: bool, depth: int) -> Iterator[str]:
        if (inner := _embedded(content, depth)) is not None:
            yield from self._values(inner, is_dropped, depth + 1)
        elif isinstance(content, dict):
            for key, value in content.items():
                if is_named := slug(key) in self.names:
                    self._met.add(slug(key))
                yield from self._values(value, is_dropped or is_named, depth + 1)
        elif isinstance(content, list):
            for value in content:
                yield from self._values(value, is_dropped, depth + 1)
        elif is_dropped and type(content) in (str, int):
            yield str(content)
        elif isinstance(content, str):
            yield from self._written_values(content, self._finder)

    def _written_values(self, text: str, finder: FieldFinder) -> Iterator[str]:
        for field in finder.find(text):
            self._met.add(slug(field.name))
            yield from field.values

    def _without(self, content: Any, pattern: re.Pattern[str], depth: int) -> Any:
        if (inner := _embedded(content, depth)) is not None:
            cleaned = self._without(inner, pattern, depth + 1)
            return content if cleaned == inner else json.dumps(cleaned, ensure_ascii=False)
        if isinstance(content, dict):
            return {
                pattern.sub(DROPPED, key): self._without(value, pattern, depth + 1)
                for key, value in content.items()
                if slug(key) not in self.names
            }
        if isinstance(content, list):
            return [self._without(value, pattern, depth + 1) for value in content]
        if isinstance(content, str):
            return pattern.sub(DROPPED, _blanked(content, self._finder))
        if type(content) is int and pattern.search(str(content)):
            return pattern.sub(DROPPED, str(content))
        return content

    def _prose(self, text: str, pattern: re.Pattern[str]) -> str:
        return pattern.sub(DROPPED, _blanked(text, self._prose_finder))


def _embedded(content: Any, depth: int) -> Any:
    """The JSON that a text holds, or None."""
    if isinstance(content, str) and depth < _DEEPEST and content.lstrip()[:1] in ("{", "[", '"'):
        return None if (value := parsed(content)) is content else value
    return None


def _blanked(text: str, finder: FieldFinder) -> str:
    kept, position = [], 0
    for field in finder.find(text):
        kept.append(text[position : field.start])
        position = field.end
    return DROPPED.join([*kept, text[position:]])


def field_names(run: Run) -> Iterator[str]:
    """The keys in a run's arguments and results, to choose from."""
    waiting = [part for step in run.steps for part in (step.arguments, step.result)]
    waiting.append(getattr(run, "unstored", None))
    for content in waiting:
        if (inner := _embedded(content, 0)) is not None:
            waiting.append(inner)
        elif isinstance(content, dict | str):
            names = content if isinstance(content, dict) else names_in(content)
            yield from (name for name in names if not any(map(str.isdigit, name)))
        if isinstance(content, dict | list):
            waiting.extend(content.values() if isinstance(content, dict) else content)
