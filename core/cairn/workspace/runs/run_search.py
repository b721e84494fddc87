"""Searches a project's runs."""

from cairn.runs.model import Run
from cairn.store import projects, run_search, runs
from cairn.store.run_search import Ending, RunFilter
from cairn.workspace.project import Project

__all__ = ["Ending", "RunFilter", "contexts", "matching", "search"]


def matching(
    project: Project, wanted: RunFilter, offset: int = 0, limit: int | None = None
) -> list[int]:
    """Their numbers, newest first."""
    with project.read() as session:
        mark = projects.get(session, project.id).settings.success_mark
        return run_search.numbers(session, project.id, mark, wanted, offset, limit)


def search(project: Project, wanted: RunFilter, offset: int, limit: int) -> list[Run]:
    numbers = matching(project, wanted, offset, limit)
    with project.read() as session:
        return runs.by_numbers(session, project.id, numbers)[::-1]


def contexts(project: Project, latest: int) -> tuple[list[str], list[str]]:
    with project.read() as session:
        return run_search.contexts(session, project.id, latest)
