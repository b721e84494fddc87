"""An environment gives tools and a score; a solver chooses among the tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from cairn.agents.agent import AttemptContext, Task
from cairn.guidance.advice import NextStep
from cairn.models.chat import ModelError
from cairn.runs.model import Step


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: tuple[str, ...] = ()  # each takes text
    options: tuple[str, ...] = ()  # if given, all that its one parameter can be


FINISH_TOOL = Tool("finish", "End the work when the task is done.")


class Episode(Protocol):
    @property
    def opening(self) -> str:
        """What the agent sees at first, beside the task."""

    @property
    def tools(self) -> Sequence[Tool]:
        """Those on offer now. None at all ends the run, and so does calling `finish`."""

    def call(self, tool: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        """The result, and whether the call worked."""

    def close(self) -> float:
        """The score, from 0 to 1. Called once, however the run ends."""


class Environment(Protocol):
    @property
    def max_steps(self) -> int: ...

    def begin(self, task: Task, seed: int) -> Episode: ...


@dataclass(frozen=True)
class SolverAction:
    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class View:
    """All that a solver sees."""

    task: str
    tools: Sequence[Tool]
    steps: Sequence[Step]
    advice: str
    seed: int
    suggestions: Sequence[NextStep] = ()  # the same advice as data, best first


class Solver(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def is_simulated(self) -> bool: ...

    def choose(self, view: View) -> tuple[SolverAction, int]:
        """The next action, and the tokens that it took."""


@dataclass(frozen=True)
class SolverAgent:
    environment: Environment
    solver: Solver

    @property
    def name(self) -> str:
        return self.solver.name

    @property
    def is_simulated(self) -> bool:
        return self.solver.is_simulated

    @property
    def most_steps(self) -> int:
        return self.environment.max_steps

    def play(self, context: AttemptContext) -> float:
        play = self.environment.begin(context.task, context.seed)
        try:
            self._work(play, context)
        finally:
            score = play.close()
        return score

    def _work(self, play: Episode, context: AttemptContext) -> None:
        run = context.guide.start(context.task.text)
        task = f"{context.task.text}\n{play.opening}".strip()
        steps = run.steps
        while len(steps) < self.environment.max_steps and not context.abandoned.is_set():
            if not (tools := play.tools):
                return
            advice = run.advise()
            context.model_calls += not self.is_simulated
            view = View(task, tools, steps, advice.text, context.seed, advice.next)
            try:
                action, tokens = self.solver.choose(view)
            except ModelError as error:
                context.tokens += error.tokens
                raise
            context.tokens += tokens
            if action.tool not in {tool.name for tool in tools}:
                result, ok = "That is not one of the tools.", False
            elif action.tool == FINISH_TOOL.name:
                return
            elif not (permission := run.check(action.tool, action.arguments)):
                result, ok = permission.reason, False
            else:
                result, ok = play.call(action.tool, action.arguments)
            run.record(action.tool, dict(action.arguments), result, ok)
