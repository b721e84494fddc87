"""Routes for finished runs and their outcomes."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from cairn.api import logs
from cairn.api.backends import PROJECT, Asking, Opened, Reporting, Shared
from cairn.guidance.assignment import Assignment
from cairn.runs.model import MAX_STEPS, Outcome, Run, Step
from cairn.values import Value
from cairn.workspace.experiments import assigning
from cairn.workspace.goals import agent_goals
from cairn.workspace.runs import deletion, delivery, run_analysis, run_records
from cairn.workspace.runs.deletion import DeletionReport
from cairn.workspace.runs.run_analysis import Recalled, RunSelection
from cairn.workspace.team.rights import ForbiddenError, Right

router = APIRouter(prefix=PROJECT, tags=["Runs"])
router.include_router(logs.router)
LARGEST_ID = 2**31 - 1
Number = Annotated[int, Path(ge=1, le=LARGEST_ID)]


class Stored(Value):
    duplicate: bool


class FinishedStep(Step, extra="forbid"):
    pass


class FinishedRun(Run, extra="forbid"):
    """A misspelt field is refused, since a run is stored once and would lack it for good."""

    steps: tuple[FinishedStep, ...] = Field(max_length=MAX_STEPS)
    assignment: Assignment | None = Field(
        default=None, exclude=True, description="Only from the Python client."
    )


class Start(Value, extra="forbid"):
    run_id: str
    assignment: Assignment


class Case(Value, extra="forbid"):
    text: str
    most: int = Field(default=5, ge=1, le=100)
    held_out: bool = False  # whether validation and test runs are searched too


@router.post("/runs")
def store_run(project: Reporting, run: FinishedRun) -> Stored:
    """Stores a finished run. Sending it again at most updates it, so give each its own `id`."""
    return Stored(duplicate=not delivery.deliver(project, run, run.assignment))


@router.post("/starts")
def note_start(project: Reporting, start: Start) -> Start:
    """From the Python client: a run that it assigned while offline, and that has not ended."""
    assigning.note_start(project, start.run_id, start.assignment, by_client=True)
    return start


@router.get("/runs")
def list_runs(
    project: Opened,
    backends: Shared,
    offset: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> list[Run]:
    """The runs, oldest first."""
    backends.recorder.flush()
    return run_records.page(project, offset, limit)


@router.get("/runs/{number}")
def get_run(project: Opened, backends: Shared, number: Number) -> Run:
    """One run, by the number that proposals cite."""
    backends.recorder.flush()
    return run_records.get(project, number)


@router.delete(
    "/runs/{number}",
    status_code=204,
    responses={200: {"model": DeletionReport, "description": "Deleted, but something is left"}},
)
def delete_run(project: Opened, backends: Shared, number: Number) -> Response:
    """Deletes a run for good. If something of it is left, the answer is 200 and says where."""
    get_run(project, backends, number)
    report = deletion.delete(deletion.plan(project, [number]))
    return JSONResponse(asdict(report)) if report.warnings else Response(status_code=204)


@router.post("/recall")
def recall(project: Asking, backends: Shared, case: Case) -> list[Recalled]:
    """The past runs that are most like a case, and how they ended."""
    backends.recorder.flush()
    project.require(Right.READ if case.held_out else Right.ASK)
    if not project.may(Right.READ) and not agent_goals.recalls_runs(project):
        raise ForbiddenError(
            "Agents get no past runs while Settings has “Similar past runs to show” at 0. "
            "Raise that, or use a viewer's token."
        )
    return run_analysis.explore(project, RunSelection(case.held_out)).recall(case.text, case.most)


@router.post("/outcomes")
def report_outcome(project: Reporting, backends: Shared, outcome: Outcome) -> Outcome:
    """Gives a stored run its score, or corrects it."""
    backends.recorder.flush()
    delivery.score(project, outcome)
    return outcome
