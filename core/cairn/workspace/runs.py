"""Reads a project's runs."""

from collections.abc import Sequence

from cairn.errors import CairnError
from cairn.runs.model import Outcome, Run, Split
from cairn.store import projects, runs
from cairn.store.runs import SplitCounts
from cairn.text import count
from cairn.workspace.project import NotFoundError, Project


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
    raise NotFoundError(f"The project “{project.name}” has no run {number}.")


def of_thread(project: Project, thread: str) -> list[Run]:
    with project.read() as session:
        return runs.of_thread(session, project.id, thread)


def set_score(project: Project, outcome: Outcome) -> None:
    with project.write() as session:
        rows = runs.rows_named(session, project.id, [outcome.run_id])
        if len(rows) != 1:
            raise CairnError(
                f"“{project.name}” has {count(len(rows), 'run')} with the id “{outcome.run_id}”, "
                "and an outcome needs exactly one. Store the run first, under an id of its own."
            )
        if rows[0].score != outcome.score:
            rows[0].score = outcome.score
            projects.get(session, project.id).runs_stamp += 1
