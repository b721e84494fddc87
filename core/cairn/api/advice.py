"""Routes for an agent at work."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Response
from pydantic import Field

from cairn.api.backends import PROJECT, Asking, Shared
from cairn.guidance.advice import Advice, Permission
from cairn.guidance.advice_session import AdviceSession
from cairn.guidance.guide import LoadedVersion
from cairn.runs.model import MAX_STEPS, Step
from cairn.values import Value

router = APIRouter(prefix=PROJECT, tags=["Advice"])


class RunSoFar(Value, extra="forbid"):
    task: str
    steps: tuple[Step, ...] = Field(default=(), max_length=MAX_STEPS)
    snapshot_id: int | None = Field(
        default=None, description="From the run's first advice, to stay on the same version."
    )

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
    """Advice on the next step. Nothing is stored."""
    live = backends.of(project).live(run.snapshot_id)
    advice = run.mapped_run(live).advise()
    return Advised(advice=advice, version_id=live.version_id, snapshot_id=live.snapshot_id)


@router.post("/check")
def check(project: Asking, backends: Shared, intent: Intent) -> Permission:
    """The rules that a call would break. It is allowed, unless the project has a boundary."""
    live = backends.of(project).live(intent.snapshot_id)
    return intent.mapped_run(live).check(intent.tool, intent.arguments)


@router.get("/live")
def live_release(
    project: Asking, backends: Shared, if_none_match: Annotated[str, Header()] = ""
) -> Response:
    """What the Python client keeps, to compute advice itself. Answers 304 if that is current."""
    release = backends.of(project).release()
    headers = {"ETag": f'"{release.tag}"'}
    if if_none_match == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(release.model_dump_json(), headers=headers, media_type="application/json")
