"""The guide that an agent holds for one attempt."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from cairn.agents.agent import AttemptContext
from cairn.guidance.assignment import Assignment
from cairn.guidance.guide import Guide, GuidedRun, LoadedVersion
from cairn.models.chat import ChatModel, Message, ModelError, Reply, Shape, Usage
from cairn.runs.model import Outcome, Run


class _TrialBackend:
    def __init__(self, live: LoadedVersion) -> None:
        self.version = live
        self.delivered: Run | None = None

    def start(self, run_id: str) -> LoadedVersion:
        return self.version

    def deliver(self, run: Run, assignment: Assignment | None) -> None:
        self.delivered = run

    def score(self, outcome: Outcome) -> None:
        if self.delivered:
            self.delivered = self.delivered.model_copy(update={"score": outcome.score})


class TrialGuide(Guide):
    """Advises from a version that need not be live, and keeps the run from being stored."""

    def __init__(self, live: LoadedVersion) -> None:
        self._kept = _TrialBackend(live)
        self._started: GuidedRun | None = None
        super().__init__(self._kept)

    def charge_to(self, context: AttemptContext) -> None:
        """Counts the calls of a guidance model, if there is one, as the attempt's."""
        live = self._kept.version
        if model := live.advisor.model:
            metered = live.advisor.under(live.advisor.settings, _Metered(model, context))
            self._kept.version = replace(live, advisor=metered)

    def start(self, *arguments: Any, **options: Any) -> GuidedRun:
        self._started, self._kept.delivered = super().start(*arguments, **options), None
        return self._started

    def last_run(self) -> Run:
        """Whether or not the agent finished it."""
        if self._started and not self._kept.delivered:
            self._started.finish()
        return self._kept.delivered or Run(steps=())


class _Metered:
    def __init__(self, model: ChatModel, context: AttemptContext) -> None:
        self.name = model.name
        self._model = model
        self._context = context

    @property
    def usage(self) -> Usage:
        return self._model.usage

    def reply(self, messages: Sequence[Message], **options: Any) -> Reply:
        with self._charging():
            reply = self._model.reply(messages, **options)
        self._context.tokens += reply.usage.tokens
        return reply

    def structured(self, messages: Sequence[Message], shape: type[Shape], **options: Any) -> Shape:
        with self._charging():
            return self._model.structured(messages, shape, **options)

    @contextmanager
    def _charging(self) -> Iterator[None]:
        self._context.model_calls += 1
        try:
            yield
        except ModelError as error:
            self._context.tokens += error.tokens
            raise
