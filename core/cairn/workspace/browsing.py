"""Searches a project's runs, and deletes them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from cairn.errors import CairnError
from cairn.runs.model import Run
from cairn.store import erasure, projects, run_search, runs
from cairn.store.database import Session
from cairn.store.history import Action
from cairn.store.run_search import Ending, RunFilter
from cairn.text import count
from cairn.workspace import live
from cairn.workspace.project import Project
from cairn.workspace.rights import Right
from cairn.workspace.turns import in_turns

__all__ = ["Ending", "RunFilter", "contexts", "delete", "matching", "search"]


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


def delete(project: Project, numbers: Sequence[int]) -> int:
    """For good. Gives how many there were."""
    project.require(Right.ADMINISTER)
    with project.read() as session:
        doomed = sorted(run_search.states(session, project.id, numbers))
        said = erasure.words_in(session, project.id, doomed)
    if not doomed:
        return 0
    # First, so that an interrupted deletion can be run again.
    with project.write(Right.ADMINISTER) as session:
        erasure.forget(session, project.id, {*doomed}, said)
        project.log(session, Action.DELETED, count(len(doomed), "run"))

    def erase(session: Session, batches: Iterator[Sequence[int]]) -> None:
        for batch in batches:
            erasure.erase(session, project.id, batch)
        projects.get(session, project.id).runs_stamp += 1

    list(in_turns(project, runs.batches(doomed), erase))
    # Agents cache the live snapshot by its id, so only a new one makes them forget.
    with suppress(CairnError):  # no graph yet, or no embedder just now; Home offers the refit
        live.refresh(project)
    with project.read() as session:
        erasure.compact(session)
    return len(doomed)
