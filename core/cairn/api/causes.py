"""The route that says why runs fail."""

from typing import Annotated

from fastapi import APIRouter, Query

from cairn.api.backends import PROJECT, Opened, Shared
from cairn.workspace.runs import causes
from cairn.workspace.runs.causes import CauseReport
from cairn.workspace.runs.run_analysis import LATEST, MOST_READ, RunSelection

router = APIRouter(prefix=PROJECT, tags=["Runs"])


@router.get("/causes")
def list_causes(
    project: Opened,
    backends: Shared,
    training_only: bool = False,
    latest: Annotated[int, Query(ge=1, le=MOST_READ)] = LATEST,
) -> list[CauseReport]:
    """Why runs fail, the weightiest cause first. Empty if nothing sets the failed runs apart."""
    backends.recorder.flush()
    return causes.diagnose(project, RunSelection(not training_only, latest)).reports
