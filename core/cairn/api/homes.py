"""What the routes share between requests."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request

from cairn.workspace.live import ProjectHome
from cairn.workspace.project import Desk, Project
from cairn.workspace.recorder import Recorder

PROJECT = "/projects/{project:path}"  # a name may hold a slash


class Homes:
    def __init__(self, desk: Callable[[], Desk]) -> None:
        self.desk = desk  # opened at the first request, not at import
        self.recorder = Recorder()
        self._homes: dict[Project, ProjectHome] = {}

    def of(self, project: Project) -> ProjectHome:
        return self._homes.setdefault(project, ProjectHome(project))


async def _homes(request: Request) -> Homes:
    homes: Homes = request.app.state.homes
    return homes


Shared = Annotated[Homes, Depends(_homes)]


def _opened(project: str, homes: Shared) -> Project:
    return homes.desk().open(project)


Opened = Annotated[Project, Depends(_opened)]
