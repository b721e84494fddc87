"""Reads a project's runs."""

from collections.abc import Sequence

from cairn.errors import CairnError
from cairn.runs.model import Outcome, Run, Split
from cairn.store import judgements, projects, run_search, runs, tally
from cairn.store.columns import is_id
from cairn.store.run_search import RunFilter
from cairn.store.tally import SplitCounts
from cairn.text import count
from cairn.workspace.project import NotFoundError, Project
from cairn.workspace.team.rights import Right


def counts(project: Project) -> dict[Split, SplitCounts]:
    with project.read() as session:
        return tally.counts(session, project.id)


def count_labelled(project: Project) -> int:
    """The runs whose score is the judge's."""
    with project.read() as session:
        return len(judgements.labelled(session, project.id))


def seen_tools(project: Project) -> dict[str, int]:
    """Calls by tool, commonest first."""
    with project.read() as session:
        return runs.tools(session, project.id)


def page(project: Project, offset: int, limit: int) -> list[Run]:
    """Oldest first. The latest runs are as quick to reach as the first."""
    with project.read() as session:
        left = sum(each.runs for each in tally.counts(session, project.id).values()) - offset
        if left > offset:
            return runs.page(session, project.id, offset, limit)
        skipped, size = max(0, left - limit), max(0, min(left, limit))
        numbers = run_search.numbers(session, project.id, 1, RunFilter(), skipped, size)
        return runs.by_numbers(session, project.id, numbers)


def by_numbers(project: Project, numbers: Sequence[int]) -> list[Run]:
    with project.read() as session:
        return runs.by_numbers(session, project.id, numbers)


def get(project: Project, number: int) -> Run:
    if is_id(number) and (found := by_numbers(project, [number])):
        return found[0]
    raise NotFoundError(f"The project “{project.name}” has no run {number}.")


def set_score(project: Project, outcome: Outcome) -> None:
    with project.write(Right.REPORT) as session:
        rows = runs.rows_named(session, project.id, [outcome.run_id])
        if len(rows) != 1:
            raise CairnError(
                f"“{project.name}” has {count(len(rows), 'run')} with the id “{outcome.run_id}”, "
                "and an outcome needs exactly one. Store the run first, under an id of its own."
            )
        if rows[0].score != outcome.score or rows[0].model_labelled:
            run_search.set_scores(session, project.id, {rows[0].id: outcome.score})
            projects.get(session, project.id).runs_stamp += 1
