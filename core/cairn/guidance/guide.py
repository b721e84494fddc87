"""What an agent holds: a guide for its project, and a guided run for each task."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol
from uuid import uuid4

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from cairn.errors import CairnError, explain_invalid
from cairn.guidance.advice import Advice
from cairn.guidance.advisor import Advisor
from cairn.runs.model import Run, Step


@dataclass(frozen=True)
class Live:
    """What agents get now. A project with no graph has no ids, and its advice is empty."""

    advisor: Advisor
    version_id: int | None = None
    snapshot_id: int | None = None


class Home(Protocol):
    """Where a guide gets the live version, and where its finished runs go."""

    def live(self) -> Live: ...

    def deliver(self, run: Run) -> None:
        """Delivering a run twice stores it once."""


class Guide:
    """Safe to share between threads. Each run keeps the version that was live at its start."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def start(self, task: str, task_id: str | None = None) -> "GuidedRun":
        return GuidedRun(self._home, task, task_id)


class GuidedRun:
    def __init__(self, home: Home, task: str, task_id: str | None) -> None:
        self._home = home
        self._live = home.live()
        self._walk = self._live.advisor.begin(task)
        self._about = {
            "id": uuid4().hex,
            "task": task,
            "task_id": task_id,
            "time": datetime.now(UTC),
            "version_id": self._live.version_id,
            "snapshot_id": self._live.snapshot_id,
        }
        self._steps: list[Step] = []
        self._advice_given = ""
        self._finished = False

    def advise(self) -> Advice:
        advice = self._walk.advise()
        self._advice_given = advice.text
        return advice

    def record(self, tool: str, arguments: Any = None, result: Any = None, ok: bool = True) -> None:
        self._require_unfinished()
        try:
            step = Step(
                tool=tool,
                arguments=to_jsonable_python(arguments, fallback=str, bytes_mode="base64"),
                result=result,
                ok=ok,
                advice=self._advice_given,
            )
        except ValidationError as error:
            raise CairnError(f"The step was not recorded: {explain_invalid(error)}.") from error
        self._steps.append(step)
        self._walk.follow(step)
        self._advice_given = ""

    def finish(self, score: float | None = None) -> None:
        """Stores the run. Leave the score out if the outcome is not known."""
        self._require_unfinished()
        try:
            run = Run.model_validate(self._about | {"steps": self._steps, "score": score})
        except ValidationError as error:
            raise CairnError(f"The run was not stored: {explain_invalid(error)}.") from error
        self._home.deliver(run)
        self._finished = True

    def _require_unfinished(self) -> None:
        if self._finished:
            raise CairnError("This run has finished. Call guide.start() for the next task.")
