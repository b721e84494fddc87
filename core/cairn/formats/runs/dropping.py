"""Takes chosen fields out of runs before anything is stored."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from cairn.formats.runs.transcript import parsed
from cairn.runs.model import Run, Step, as_text
from cairn.text import slug

DROPPED = "[dropped]"
WHOLE_FIELDS = ("task", "text", "arguments", "result", "advice", "id", "task_id", "model")
_SHORTEST_SECRET = 4  # a shorter value would blank out ordinary words


class Dropper:
    """A name is a field of the run or its steps, or a key at any depth of arguments and results.

    A dropped key's value is also blanked wherever else the run repeats it.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._names = {slug(name): name for name in names}
        self._met = {*WHOLE_FIELDS}

    @property
    def never_met(self) -> list[str]:
        return [name for key, name in self._names.items() if key not in self._met]

    def clean(self, run: Run) -> Run:
        names = self._names
        contents = [(step.arguments, parsed(step.result)) for step in run.steps]
        secrets = {value for pair in contents for value in self._values([*pair], False)}
        longest_first = sorted(secrets, key=len, reverse=True)
        pattern = re.compile("|".join(map(re.escape, longest_first)) or "(?!)", re.IGNORECASE)
        steps = [self._step(*pair, pattern) for pair in zip(run.steps, contents, strict=True)]
        # Runs of one task must stay together, or held-out tasks would leak into training.
        loses_key = "task_id" in names or ("task" in names and not run.task_id)
        task_id = run.task_id and pattern.sub(DROPPED, run.task_id)
        changes = {
            "steps": tuple(steps),
            "task": "" if "task" in names else pattern.sub(DROPPED, run.task),
            "task_id": run.task_key if loses_key or task_id != run.task_id else task_id,
            "id": None if "id" in names or pattern.search(run.id or "") else run.id,
            "model": None if "model" in names else run.model,
        }
        return run.model_copy(update=changes)

    def _step(self, step: Step, content: tuple[Any, Any], pattern: re.Pattern[str]) -> Step:
        arguments, result = (self._without(part, pattern) for part in content)
        kept = {
            "arguments": arguments,
            "result": step.result if result == content[1] else as_text(result),
            "text": pattern.sub(DROPPED, step.text),
            "advice": pattern.sub(DROPPED, step.advice),
        }
        blanks = {"arguments": None, "result": "", "text": step.text and DROPPED, "advice": ""}
        return step.model_copy(update=kept | {n: blanks[n] for n in blanks if n in self._names})

    def _values(self, content: Any, is_dropped: bool) -> Iterator[str]:
        if isinstance(content, dict):
            for key, value in content.items():
                if is_named := slug(key) in self._names:
                    self._met.add(slug(key))
                yield from self._values(value, is_dropped or is_named)
        elif isinstance(content, list):
            for value in content:
                yield from self._values(value, is_dropped)
        elif is_dropped and type(content) in (str, int) and len(str(content)) >= _SHORTEST_SECRET:
            yield str(content)

    def _without(self, content: Any, pattern: re.Pattern[str]) -> Any:
        if isinstance(content, dict):
            kept = ((key, value) for key, value in content.items() if slug(key) not in self._names)
            return {pattern.sub(DROPPED, k): self._without(v, pattern) for k, v in kept}
        if isinstance(content, list):
            return [self._without(value, pattern) for value in content]
        if type(content) in (str, int) and pattern.search(str(content)):
            return pattern.sub(DROPPED, str(content))
        return content


def field_names(run: Run) -> Iterator[str]:
    """The keys in a run's arguments and results, to choose from."""
    waiting = [part for step in run.steps for part in (step.arguments, parsed(step.result))]
    for content in waiting:
        if isinstance(content, dict):
            yield from (key for key in content if not any(map(str.isdigit, key)))
        if isinstance(content, dict | list):
            waiting.extend(content.values() if isinstance(content, dict) else content)
