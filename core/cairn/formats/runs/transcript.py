"""Builds a run's steps from a conversation, whatever format it came in."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from cairn.formats.runs.failures import is_failure
from cairn.formats.runs.messages import Call, Message, Result
from cairn.formats.runs.report import MAX_NESTING, TOO_MANY_STEPS
from cairn.runs.actors import AGENT, USER
from cairn.runs.model import MAX_STEPS, Step

_MOST_WAITING = 500  # calls that a result is matched against
_ROOM_TO_WRAP = 10  # levels that a stored run and an API reply add around a value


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

    def follow(self, messages: Iterable[Message]) -> None:
        for role, parts in messages:
            for part in parts:
                if isinstance(part, Call):
                    self.call(part)
                elif isinstance(part, Result):
                    self.answer(part)
                elif role in (USER, AGENT):
                    self.say(role, part)

    def say(self, actor: str, text: str) -> None:
        if not text.strip():
            return
        self._turn += 1
        if actor == "user" and not self.task:
            self.task = text
        else:
            self._steps.append({"actor": actor, "text": text})

    def call(self, call: Call, actor: str = AGENT) -> None:
        step = {"tool": call.tool, "arguments": parsed_arguments(call.arguments), "actor": actor}
        self._steps.append(step)
        require_step_limit(len(self._steps))
        del self._unanswered[:-_MOST_WAITING]
        self._unanswered.append((self._turn, call.id, step))

    def answer(self, result: Result) -> None:
        """Gives the result to the call with this id or, with no ids, to the first one waiting.

        Ids can repeat within a run, so the calls of the latest turn come first.
        """
        self._turn += 1
        fitting = [
            (result.tool not in (None, step["tool"]), -turn, index)
            for index, (turn, waiting_id, step) in enumerate(self._unanswered)
            if not result.call_id or not waiting_id or result.call_id == waiting_id
        ]
        if fitting:
            _, _, step = self._unanswered.pop(min(fitting)[-1])
            step.update(result=result.text, ok=not (result.is_flagged or is_failure(result.text)))

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(map(Step.model_validate, self._steps))
