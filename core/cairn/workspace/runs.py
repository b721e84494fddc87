"""Reads a project's runs."""

from collections.abc import Sequence

from cairn.errors import CairnError
from cairn.runs.model import Run, Split
from cairn.store import projects, runs
from cairn.store.runs import SplitCounts
from cairn.workspace.project import Project


def counts(project: Project) -> dict[Split, SplitCounts]:
    with project.read() as session:
        mark = projects.get(session, project.id).settings.success_mark
        return runs.counts(session, project.id, mark)


def seen_tools(project: Project) -> dict[str, int]:
    """Calls by tool, commonest first."""
    with project.read() as session:
        return runs.tools(session, project.id)


def page(project: Project, offset: int, limit: int) -> list[Run]:
    with project.read() as session:
        return runs.page(session, project.id, offset, limit)


def by_numbers(project: Project, numbers: Sequence[int]) -> list[Run]:
    with project.read() as session:
        return runs.by_numbers(session, project.id, numbers)


def get(project: Project, number: int) -> Run:
    if found := by_numbers(project, [number]):
        return found[0]
    raise CairnError(f"The project “{project.name}” has no run {number}.")
