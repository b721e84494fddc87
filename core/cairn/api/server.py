"""Routes about the server and its record."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from cairn.api.homes import PROJECT, CallersDesk, Opened, Shared
from cairn.errors import CairnError, OutageError
from cairn.values import Value
from cairn.workspace import audit, workers

router = APIRouter(tags=["Server"])


class Health(Value):
    status: Literal["ok"] = "ok"
    workers: int


@router.get("/health")
def health(homes: Shared) -> Health:
    """The number of living workers. Needs no token, and answers 503 while the database does not."""
    try:
        return Health(workers=len(workers.living(homes.owners_desk().database)))
    except CairnError:  # its message may name the database's host, and anyone may ask
        raise OutageError("The database does not answer.") from None


@router.get("/projects")
def list_projects(desk: CallersDesk) -> list[dict[str, str]]:
    """The projects that the caller may open."""
    return [{"name": name} for name in desk.names()]


@router.get(f"{PROJECT}/audit", response_model=list[dict[str, Any]])
def audit_trail(
    project: Opened, kind: Annotated[Literal["json", "csv"], Query(alias="format")] = "json"
) -> Any:
    """Who changed, approved, rejected or rolled back what, oldest first."""
    if kind == "csv":
        return Response(audit.as_csv(project), media_type="text/csv")
    return audit.trail(project)
