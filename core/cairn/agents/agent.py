"""What an agent is, what it is given, and what comes of one attempt."""

import threading
from dataclasses import dataclass, field
from typing import Protocol

from pydantic import Field, JsonValue

from cairn.guidance.guide import Guide
from cairn.runs.model import Run, Split
from cairn.runs.task_keys import TaskKeys, key_of_id, key_of_request, key_of_text
from cairn.values import Value


class Task(Value):
    text: str = Field(min_length=1)  # what the agent is told
    id: str | None = None
    type: str | None = None
    split: Split | None = None
    must_pass: bool = False
    data: dict[str, JsonValue] = Field(default_factory=dict)  # for the environment or the grader

    @property
    def key(self) -> str:
        return key_of_id(self.id) if self.id else key_of_text(self.text)

    @property
    def task_keys(self) -> TaskKeys:
        return TaskKeys(self.key, key_of_request(self.text, ()) if self.id else self.key)

    @property
    def name(self) -> str:
        return f"{self.id}: {self.text}" if self.id else self.text


@dataclass
class AttemptContext:
    """One attempt in progress. The agent adds what it spends, so that a failure is counted too."""

    task: Task
    guide: Guide
    seed: int
    model_calls: int = 0
    tokens: int = 0
    abandoned: threading.Event = field(default_factory=threading.Event)


class Agent(Protocol):
    """Shared between threads."""

    @property
    def name(self) -> str: ...

    @property
    def is_simulated(self) -> bool: ...

    @property
    def most_steps(self) -> int | None:
        """In one run. None if only the agent knows."""

    def play(self, context: AttemptContext) -> float | None:
        """The score, or None if it went to `run.finish`. An error is missing data, not a zero."""


def most_model_calls(agent: Agent, advised_by_model: bool) -> int | None:
    """In one run: one a step for a solver, and one a step and a plan for a guidance model."""
    if agent.most_steps is None:
        return None
    return agent.most_steps * (not agent.is_simulated) + (agent.most_steps + 1) * advised_by_model


class Attempt(Value):
    score: float | None = None  # None if the agent raised or hung
    error: str = ""
    run: Run | None = None
    steps: int = 0
    model_calls: int = 0
    tokens: int = 0
