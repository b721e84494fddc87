"""Builds a run's steps from a conversation, whatever format it came in."""

import re
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from cairn.runs.model import Step, as_text

# Many logs flag no errors, and only say so in the result.
_ERROR = re.compile(r'\s*(error\b|\{\s*"error"\s*:\s*(?!null|false|""|\s))', re.IGNORECASE)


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
        if isinstance(arguments, str):
            with suppress(ValueError):  # a model's broken JSON is kept as it wrote it
                arguments = from_json(arguments)
        step = {"tool": tool, "arguments": arguments, "actor": actor}
        self._steps.append(step)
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
            step.update(result=text, ok=not (failed or _ERROR.match(text)))

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(map(Step.model_validate, self._steps))
