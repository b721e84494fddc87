"""What the routes share between requests, and how each opens its caller's project."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from cairn.workspace.graphs.local_backend import LocalBackend
from cairn.workspace.project import Project, UserContext
from cairn.workspace.runs.recorder import Recorder
from cairn.workspace.team.rights import Right

PROJECT = "/projects/{project:path}"  # a name may hold a slash
MAX_MEGABYTES = 50  # of a request
_DESCRIBED = HTTPBearer(scheme_name="Token", auto_error=False)  # `Admission` has taken the token


class Backends:
    def __init__(self, owners_context: Callable[[], UserContext]) -> None:
        self.owners_context = owners_context  # opened at the first request, not at import
        self.recorder = Recorder()
        self._backends: dict[Project, LocalBackend] = {}

    def context_for(self, request: Request) -> UserContext:
        """A request gets this far with no token only where nobody has to sign in."""
        token = request.scope["cairn.token"]
        return self.owners_context().for_token(token) if token else self.owners_context()

    def of(self, project: Project) -> LocalBackend:
        backends = self._backends
        return backends.get(project) or backends.setdefault(project, LocalBackend(project))


async def _backends(request: Request, _token: Annotated[Any, Security(_DESCRIBED)]) -> Backends:
    backends: Backends = request.app.state.backends
    return backends


Shared = Annotated[Backends, Depends(_backends)]


def _callers_context(request: Request, backends: Shared) -> UserContext:
    return backends.context_for(request)


def _opened_to(right: Right) -> Any:
    def opened(project: str, request: Request, backends: Shared) -> Project:
        return backends.context_for(request).open(project, right)

    return Depends(opened)


CallersContext = Annotated[UserContext, Depends(_callers_context)]
Asking = Annotated[Project, _opened_to(Right.ASK)]
Reporting = Annotated[Project, _opened_to(Right.REPORT)]
Opened = Annotated[Project, _opened_to(Right.READ)]
