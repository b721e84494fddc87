"""Routes about the server and its record."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from cairn.api.backends import PROJECT, CallersContext, Opened, Shared
from cairn.errors import CairnError, OutageError
from cairn.values import Value
from cairn.workspace.jobs import registry
from cairn.workspace.monitoring import alerts, status
from cairn.workspace.team import audit

router = APIRouter(tags=["Server"])


class Health(Value):
    status: Literal["ok"] = "ok"
    workers: int


@router.get("/health")
def health(backends: Shared) -> Health:
    """The number of living workers. Needs no token, and answers 503 while the database does not."""
    try:
        return Health(workers=len(registry.living(backends.owners_context().database)))
    except CairnError:  # its message may name the database's host, and anyone may ask
        raise OutageError("The database does not answer.") from None


@router.get("/projects")
def list_projects(user_context: CallersContext) -> list[dict[str, str]]:
    """The projects that the caller may open."""
    return [{"name": name} for name in user_context.names()]


@router.get(f"{PROJECT}/status")
def project_status(project: Opened, backends: Shared) -> dict[str, Any]:
    """The live version, each version's success in real runs, and the alerts."""
    backends.recorder.flush()
    return status.report(project, alerts.observe(project))


@router.get(f"{PROJECT}/audit", response_model=list[dict[str, Any]])
def audit_trail(
    project: Opened, kind: Annotated[Literal["json", "csv"], Query(alias="format")] = "json"
) -> Any:
    """Who changed, approved, rejected or rolled back what, oldest first."""
    if kind == "csv":
        return Response(audit.as_csv(project), media_type="text/csv")
    return audit.entries(project)
