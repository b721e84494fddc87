"""What an agent holds: a guide for its project, and a guided run for each task."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol
from uuid import uuid4

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from cairn.errors import CairnError, explain_invalid
from cairn.guidance.advice import Advice, Permission
from cairn.guidance.advisor import Advisor
from cairn.guidance.pursuit import ActiveGoals, Memory, NoGoals, Note, Pursuit, Query
from cairn.runs.model import NOT_UNICODE, Outcome, Run, Step, as_text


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

    def score(self, outcome: Outcome) -> None: ...


class Guide:
    """Safe to share between threads. Each run keeps the version that was live at its start."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._pursuit: Pursuit = home if isinstance(home, Pursuit) else NoGoals()

    def start(self, task: str, task_id: str | None = None) -> "GuidedRun":
        return GuidedRun(self._home, task, task_id)

    def score(self, run_id: str, score: float) -> None:
        """Gives a finished run the outcome that has since become known."""
        with _refusing("The score was not stored"):
            outcome = Outcome(run_id=run_id, score=score)
        self._home.score(outcome)

    def goals(self) -> ActiveGoals:
        """`.text` is for the prompt; `.goals` has the active ones, most pressing first."""
        return self._pursuit.active_goals()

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
        self._pursuit.note(note)
        return note.id

    def recall(self, query: str = "", *, goal: str | None = None, limit: int = 5) -> list[Memory]:
        """Past runs and posted texts, in pursuit of one goal or of all that are active."""
        with _refusing("Nothing was recalled"):
            asked = Query(query=query, goal=goal, limit=limit)
        return self._pursuit.recall(asked)


class GuidedRun:
    def __init__(self, home: Home, task: str, task_id: str | None) -> None:
        self.id = uuid4().hex
        self.steps: list[Step] = []
        self._home = home
        live = home.live()
        with _refusing("The run was not started"):
            self._about = Run(
                id=self.id,
                task=as_text(task),
                task_id=task_id,
                steps=(),
                time=datetime.now(UTC),
                version_id=live.version_id,
                snapshot_id=live.snapshot_id,
            )
            self._about.model_dump_json()
        self._walk = live.advisor.begin(self._about.task)
        self._advice_given = ""
        self._finished = False

    def advise(self) -> Advice:
        advice = self._walk.advise()
        self._advice_given = advice.text
        return advice

    def check(self, tool: str, arguments: Any = None) -> Permission:
        """Whether a call may go ahead. Always true, unless the project enforces a boundary."""
        with _refusing("The call was not checked"):
            return self._walk.check(tool, _plain(arguments))

    def record(self, tool: str, arguments: Any = None, result: Any = None, ok: bool = True) -> None:
        self._take(tool=tool, arguments=arguments, result=result, ok=ok)

    def record_message(self, text: str, actor: str = "agent") -> None:
        self._take(text=text, actor=actor)

    def finish(self, score: float | None = None) -> None:
        """Stores the run. Leave the score out if the outcome is not known."""
        self._require_unfinished()
        ending = {"steps": self.steps, "score": score, "last_advice": self._advice_given}
        with _refusing("The run was not stored"):
            run = Run.model_validate(dict(self._about) | ending)
        self._home.deliver(run)
        self._finished = True

    def _take(self, arguments: Any = None, **fields: Any) -> None:
        self._require_unfinished()
        with _refusing("The step was not recorded"):
            step = Step(**fields, arguments=_plain(arguments), advice=self._advice_given)
            step.model_dump_json()  # refused now, it does not cost the whole run at the finish
        self.steps.append(step)
        self._walk.follow(step)
        self._advice_given = ""

    def _require_unfinished(self) -> None:
        if self._finished:
            raise CairnError("This run has finished. Call guide.start() for the next task.")


def _plain(arguments: Any) -> Any:
    return to_jsonable_python(arguments, fallback=str, bytes_mode="base64")


@contextmanager
def _refusing(consequence: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise CairnError(f"{consequence}: {explain_invalid(error)}.") from error
    except NOT_UNICODE as error:
        raise CairnError(f"{consequence}: it holds text that is not valid Unicode.") from error
