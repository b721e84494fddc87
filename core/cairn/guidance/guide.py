"""What an agent holds: a guide for its project, and a guided run for each task."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol, Self
from uuid import uuid4

from pydantic import TypeAdapter, ValidationError

from cairn.errors import CairnError, explain_invalid
from cairn.guidance.advice import Advice, Permission
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.advisor import Advisor
from cairn.guidance.assignment import Assignment
from cairn.guidance.goal_backend import ActiveGoals, GoalBackend, Memory, NoGoals, Note, Query
from cairn.guidance.recording import json_copy, text_copy
from cairn.runs.model import MAX_STEPS, NOT_UNICODE, Outcome, Run, Step, as_text
from cairn.text import shorten

_MOST_BYTES = 40_000_000  # of a run's steps; the API takes 50 MB
_SHORTENED = 100  # characters of each part of a step past that
_BOOL = TypeAdapter(bool)
_log = logging.getLogger("cairn")


@dataclass(frozen=True)
class LoadedVersion:
    """What guides a run. With no graph, or in the control group, it has no ids and no advice."""

    advisor: Advisor
    version_id: int | None = None
    snapshot_id: int | None = None
    assignment: Assignment | None = None  # if chance decided that the run gets this


class GuideBackend(Protocol):
    """Where a guide gets each run's version, and where its finished runs go."""

    def start(self, run_id: str) -> LoadedVersion: ...

    def deliver(self, run: Run, assignment: Assignment | None) -> None:
        """Delivering a run twice stores it once."""

    def score(self, outcome: Outcome) -> None: ...


class Guide:
    """Safe to share between threads. Each run keeps the version that it got at its start."""

    def __init__(self, backend: GuideBackend) -> None:
        self.backend = backend
        self._goal_backend: GoalBackend = backend if isinstance(backend, GoalBackend) else NoGoals()

    def start(self, task: str, task_id: str | None = None) -> "GuidedRun":
        return GuidedRun(self.backend, task, task_id)

    def score(self, run_id: str, score: float) -> None:
        """Gives a finished run the outcome that has since become known."""
        with _refusing("The score was not stored"):
            outcome = Outcome(run_id=run_id, score=score)
        self.backend.score(outcome)

    def goals(self) -> ActiveGoals:
        """`.text` is for the prompt; `.goals` has the active ones, most pressing first."""
        return self._goal_backend.active_goals()

    def remember(
        self,
        text: str,
        *,
        outcome: float | None = None,
        goals: Sequence[str] = (),
        related: Sequence[str] = (),
    ) -> str:
        """Posts an experience and gives its id. `related` takes such ids, and finished runs'."""
        given = {"text": text, "outcome": outcome, "goals": goals, "related": related}
        with _refusing("The experience was not stored"):
            note = Note.model_validate(given)
        self._goal_backend.note(note)
        return note.id

    def recall(self, query: str = "", *, goal: str | None = None, limit: int = 5) -> list[Memory]:
        """Past runs and posted texts, in pursuit of one goal or of all that are active."""
        with _refusing("Nothing was recalled"):
            asked = Query(query=query, goal=goal, limit=limit)
        return self._goal_backend.recall(asked)


class GuidedRun:
    """In a `with` block, it is stored on the way out, also after an exception."""

    def __init__(
        self, backend: GuideBackend, task: str, task_id: str | None, run_id: str | None = None
    ) -> None:
        self.id = run_id or uuid4().hex
        self._started = datetime.now(UTC)
        self.steps: list[Step] = []
        self._backend = backend
        with _refusing("The run was not started"):
            self._about = Run(
                id=self.id,
                task=text_copy(task),
                task_id=task_id,
                steps=(),
                time=self._started,
            )
            self._about.model_dump_json()
        self._version = backend.start(self.id)
        self._advice_session = AdviceSession(self._version.advisor, self._about.task)
        self._advice_given = ""
        self._finished = False
        self._bytes_left, self._is_cut = _MOST_BYTES, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        try:
            if not self._finished:
                self.finish()
        except Exception as failure:
            if error is None:
                raise
            error.add_note(f"Cairn could not store this run: {failure}")

    def advise(self) -> Advice:
        advice = self._advice_session.advise()
        self._advice_given = advice.text
        return advice

    def check(self, tool: str, arguments: Any = None) -> Permission:
        """`.warnings` has the rules that the call would break. Only a boundary makes it false."""
        with _refusing("The call was not checked"):
            return self._advice_session.check(text_copy(tool), json_copy(arguments))

    def record(self, tool: str, arguments: Any = None, result: Any = None, ok: bool = True) -> None:
        """Takes any values, and leaves them as they are."""
        copies = {"arguments": json_copy(arguments), "result": text_copy(result)}
        self._take(tool=text_copy(tool), ok=_truth(ok), **copies)

    def record_message(self, text: str, actor: str = "agent") -> None:
        """An empty one, as a model sends beside its tool calls, is left out."""
        if said := text_copy(text):
            self._take(text=said, actor=text_copy(actor))

    def finish(self, score: float | None = None) -> None:
        """Stores the run. Leave the score out if the outcome is not known."""
        self._require_unfinished()
        run = self._ended(self.steps, score, self._advice_given)
        self._backend.deliver(run, self._version.assignment)
        self._finished = True

    def _ended(self, steps: Sequence[Step], score: float | None, last_advice: str) -> Run:
        ending = {"steps": steps, "score": score, "last_advice": last_advice}
        ids = {"version_id": self._version.version_id, "snapshot_id": self._version.snapshot_id}
        with _refusing("The run was not stored"):
            return Run.model_validate(dict(self._about) | ids | ending)

    def _take(self, **fields: Any) -> None:
        self._require_unfinished()
        with _refusing("The step was not recorded"):
            step = Step(**fields, advice=self._advice_given)
        self._advice_session.follow(step)
        self._advice_given = ""
        self._keep(step)

    def _keep(self, step: Step) -> None:
        """A run that grew past a limit would be refused whole."""
        size = len(step.model_dump_json(exclude_defaults=True).encode())
        is_too_long, is_too_large = len(self.steps) == MAX_STEPS, size > self._bytes_left
        if (is_too_long or is_too_large) and not self._is_cut:
            self._is_cut = True
            _log.warning("The run %s is too large to be stored whole, and is cut.", self.id)
        if not is_too_long:
            self._bytes_left -= 0 if is_too_large else size
            self.steps.append(_shortened(step) if is_too_large else step)

    def _require_unfinished(self) -> None:
        if self._finished:
            raise CairnError("This run has finished. Call guide.start() for the next task.")


def _truth(ok: Any) -> bool:
    """Reads "false" as JSON does, and anything else as `if` does."""
    try:
        return _BOOL.validate_python(ok)
    except ValidationError:
        with suppress(Exception):  # such as an array, which is neither
            return bool(ok)
    return True


def _shortened(step: Step) -> Step:
    parts = step.model_dump(include={"arguments", "result", "text", "advice"})
    cut = {
        name: shorten(text, _SHORTENED)
        for name, part in parts.items()
        if len(text := as_text(part)) > _SHORTENED
    }
    return step.model_copy(update=cut)


@contextmanager
def _refusing(consequence: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise CairnError(f"{consequence}: {explain_invalid(error)}.") from error
    except NOT_UNICODE as error:
        raise CairnError(f"{consequence}: it holds text that is not valid Unicode.") from error
