"""Builds a run's steps from a conversation, whatever format it came in."""

import re
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from cairn.formats.runs.report import MAX_NESTING, TOO_MANY_STEPS
from cairn.runs.actors import SYSTEM, side_of
from cairn.runs.model import MAX_STEPS, Step, as_text

# Many logs flag no errors, and only say so in the result.
_ERROR = re.compile(r'\s*(error\b|\{\s*"error"\s*:\s*(?!null|false|""|\s))', re.IGNORECASE)
_MOST_WAITING = 500  # calls that a result is matched against
_ROOM_TO_WRAP = 10  # levels that a stored run and an API reply add around a value


def actor_of(role: str) -> str | None:
    """None for instructions, results and roles that Cairn does not know."""
    return side if (side := side_of(role)) != SYSTEM else None


def says_error(result: str) -> bool:
    return bool(_ERROR.match(result))


def parsed(content: Any) -> Any:
    """JSON text as its value. Anything else, a model's broken JSON too, stays as it is."""
    if isinstance(content, str):
        with suppress(ValueError):
            value = from_json(content, allow_inf_nan=False)
            if content.count("[") + content.count("{") > MAX_NESTING - _ROOM_TO_WRAP:
                from_json("[" * _ROOM_TO_WRAP + content + "]" * _ROOM_TO_WRAP)
            return value
    return content


def parsed_arguments(content: Any) -> Any:
    """Logs often encode them twice."""
    once = parsed(content)
    return twice if isinstance(twice := parsed(once), dict | list) else once


def text_of(content: Any) -> str:
    """Text, or the text in a list of typed parts."""
    if isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content):
        texts = (part.get("text", part.get("refusal")) for part in content)
        return "\n".join(as_text(text) for text in texts if text is not None)
    return as_text(content)


def require_step_limit(steps: int) -> None:
    if steps > MAX_STEPS:
        raise ValueError(TOO_MANY_STEPS)


class Transcript:
    """The first thing that the user says is the task; later messages and all calls are steps."""

    def __init__(self, task: str = "") -> None:
        self.task = task
        self._steps: list[dict[str, Any]] = []
        self._turn = 0
        self._unanswered: list[tuple[int, str | None, dict[str, Any]]] = []

    def say(self, actor: str, text: str) -> None:
        if not text.strip():
            return
        self._turn += 1
        if actor == "user" and not self.task:
            self.task = text
        else:
            self._steps.append({"actor": actor, "text": text})

    def call(self, tool: str, arguments: Any, call_id: str | None, actor: str = "agent") -> None:
        step = {"tool": tool, "arguments": parsed_arguments(arguments), "actor": actor}
        self._steps.append(step)
        require_step_limit(len(self._steps))
        del self._unanswered[:-_MOST_WAITING]
        self._unanswered.append((self._turn, call_id, step))

    def answer(self, call_id: str | None, result: Any, *, failed: bool = False) -> None:
        """Gives the result to the call with this id or, with no ids, to the first one waiting.

        Ids can repeat within a run, so the calls of the latest turn come first.
        """
        self._turn += 1
        fitting = [
            (-turn, index)
            for index, (turn, waiting_id, _) in enumerate(self._unanswered)
            if not call_id or not waiting_id or call_id == waiting_id
        ]
        if fitting:
            _, _, step = self._unanswered.pop(min(fitting)[1])
            text = as_text(result)
            step.update(result=text, ok=not (failed or says_error(text)))

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(map(Step.model_validate, self._steps))
