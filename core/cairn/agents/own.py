"""A team's own agent: a Python function, or an HTTP endpoint that is asked step by step."""

import asyncio
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.request import Request, urlopen
from uuid import uuid4

from pydantic import Field, ValidationError

from cairn.agents.agent import AttemptContext, Task
from cairn.errors import CairnError, explain_invalid
from cairn.guidance.guide import Guide
from cairn.runs.model import Score, Step
from cairn.values import Value

_MOST_REPLY_BYTES = 10_000_000


class _Reply(Value):
    score: Score | None = None
    steps: tuple[Step, ...] = ()
    model_calls: int = Field(default=0, ge=0)
    tokens: int = Field(default=0, ge=0)


@dataclass(frozen=True)
class FunctionAgent:
    """`function(task, guide)` gives a score, or a dict of `score`, `model_calls` and `tokens`."""

    name: str
    function: Callable[[Task, Guide], Any]
    is_simulated = False
    most_steps = None

    def play(self, context: AttemptContext) -> float | None:
        answer = self.function(context.task, context.guide)
        if inspect.iscoroutine(answer):
            answer = asyncio.run(answer)
        return _read(answer if isinstance(answer, dict) else {"score": answer}, context).score


@dataclass(frozen=True)
class HttpAgent:
    """Each request brings the advice; each reply, the steps then taken or the score."""

    name: str
    url: str
    timeout: float
    token: str = ""
    is_simulated = False
    most_steps = None

    def play(self, context: AttemptContext) -> float | None:
        task = context.task.model_dump(mode="json", include={"id", "text", "type", "data"})
        about = {"run": uuid4().hex, "task": task, "seed": context.seed}
        run, steps = context.guide.start(context.task.text), list[dict[str, Any]]()
        while not context.abandoned.is_set():
            advice = run.advise()
            told = {"text": advice.text, "next": [step.tool for step in advice.next]}
            reply = _read(self._post(about | {"steps": steps, "advice": told}), context)
            for step in reply.steps:
                if step.tool:
                    run.record(step.tool, step.arguments, step.result, step.ok)
                else:
                    run.record_message(step.text, step.actor)
                steps.append(step.model_dump(mode="json", exclude={"advice", "actor"}))
            if reply.score is not None:
                return reply.score
            if not reply.steps:
                raise CairnError("The agent's reply has neither “steps” nor a “score”")
        return None

    def _post(self, body: dict[str, Any]) -> Any:
        request = Request(self.url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        if self.token:
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        with urlopen(request, timeout=self.timeout) as response:
            return json.loads(response.read(_MOST_REPLY_BYTES))


def _read(answer: Any, context: AttemptContext) -> _Reply:
    try:
        reply = _Reply.model_validate(answer)
    except ValidationError as error:
        raise CairnError(f"The agent's reply is not valid: {explain_invalid(error)}") from error
    context.model_calls += reply.model_calls
    context.tokens += reply.tokens
    return reply
