"""What the routes share between requests, and how each opens its caller's project."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from cairn.workspace.home import ProjectHome
from cairn.workspace.project import Desk, Project
from cairn.workspace.recorder import Recorder
from cairn.workspace.rights import Right

PROJECT = "/projects/{project:path}"  # a name may hold a slash
_DESCRIBED = HTTPBearer(scheme_name="Token", auto_error=False)  # `Admission` has taken the token


class Homes:
    def __init__(self, owners_desk: Callable[[], Desk]) -> None:
        self.owners_desk = owners_desk  # opened at the first request, not at import
        self.recorder = Recorder()
        self._homes: dict[Project, ProjectHome] = {}

    def desk_for(self, request: Request) -> Desk:
        """A request gets this far with no token only where nobody has to sign in."""
        token = request.scope["cairn.token"]
        return self.owners_desk().for_token(token) if token else self.owners_desk()

    def of(self, project: Project) -> ProjectHome:
        return self._homes.setdefault(project, ProjectHome(project))


async def _homes(request: Request, _token: Annotated[Any, Security(_DESCRIBED)]) -> Homes:
    homes: Homes = request.app.state.homes
    return homes


Shared = Annotated[Homes, Depends(_homes)]


def _callers_desk(request: Request, homes: Shared) -> Desk:
    return homes.desk_for(request)


def _opened_to(right: Right) -> Any:
    def opened(project: str, request: Request, homes: Shared) -> Project:
        return homes.desk_for(request).open(project, right)

    return Depends(opened)


CallersDesk = Annotated[Desk, Depends(_callers_desk)]
Asking = Annotated[Project, _opened_to(Right.ASK)]
Reporting = Annotated[Project, _opened_to(Right.REPORT)]
Opened = Annotated[Project, _opened_to(Right.READ)]
