"""Routes for an agent at work."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, BackgroundTasks, Header, Response
from pydantic import Field

from cairn.api.backends import PROJECT, Asking, Shared
from cairn.errors import CairnError
from cairn.guidance.advice import Advice, Permission
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.assignment import START_HEADER, Assignment
from cairn.guidance.guide import LoadedVersion
from cairn.runs.model import MAX_STEPS, Step
from cairn.values import Value
from cairn.workspace.experiments import assigning
from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

router = APIRouter(prefix=PROJECT, tags=["Advice"])


class RunSoFar(Value, extra="forbid"):
    task: str
    steps: tuple[Step, ...] = Field(default=(), max_length=MAX_STEPS)
    snapshot_id: int | None = Field(
        default=None, description="From the run's first advice, to stay on the same version."
    )

    run_id: str | None = Field(
        default=None,
        min_length=1,
        description="The `id` with which the run will be stored. With it, the run takes part in "
        "experiments and in the control group, and keeps its arm.",
    )

    def version(self, backend: LocalBackend) -> LoadedVersion:
        if self.run_id is None:
            return backend.live(self.snapshot_id)
        if self.snapshot_id is None and not any(step.tool for step in self.steps):
            return backend.start(self.run_id)
        return backend.resume(self.run_id, self.snapshot_id)

    def mapped_run(self, live: LoadedVersion) -> AdviceSession:
        return AdviceSession(live.advisor, self.task, self.steps)


class Intent(RunSoFar):
    tool: str = Field(min_length=1)
    arguments: Any = None


class Advised(Value):
    advice: Advice
    version_id: int | None
    snapshot_id: int | None


@router.post("/advice")
def advise(project: Asking, backends: Shared, run: RunSoFar) -> Advised:
    """Advice on the next step. Nothing of the run is stored."""
    live = run.version(backends.of(project))
    advice = run.mapped_run(live).advise()
    return Advised(advice=advice, version_id=live.version_id, snapshot_id=live.snapshot_id)


@router.post("/check")
def check(project: Asking, backends: Shared, intent: Intent) -> Permission:
    """The rules that a call would break. It is allowed, unless the project has a boundary."""
    live = intent.version(backends.of(project))
    return intent.mapped_run(live).check(intent.tool, intent.arguments)


@router.get("/live")
def live_release(
    project: Asking,
    backends: Shared,
    afterwards: BackgroundTasks,
    if_none_match: Annotated[str, Header()] = "",
    run_id: Annotated[str, Header(alias=START_HEADER)] = "",
) -> Response:
    """What the Python client keeps, to compute advice itself. Answers 304 if that is current."""
    release = backends.of(project).release()
    if run_id and project.may(Right.REPORT) and (assignment := release.assignment()):
        afterwards.add_task(_note_start, project, run_id, assignment)
    headers = {"ETag": f'"{release.tag}"'}
    if if_none_match == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(release.model_dump_json(), headers=headers, media_type="application/json")


def _note_start(project: Project, run_id: str, assignment: Assignment) -> None:
    with suppress(CairnError):  # the run brings its assignment along when it ends
        assigning.note_start(project, run_id, assignment, by_client=True)
