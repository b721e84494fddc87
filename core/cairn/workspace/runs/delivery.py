"""Stores what agents report, even if the database was restored while they worked."""

from collections.abc import Callable
from typing import TypeVar

from cairn.guidance.assignment import Assignment
from cairn.runs.model import Outcome, Run
from cairn.store import runs, versions
from cairn.workspace.experiments import assigning, judging
from cairn.workspace.project import Project, RestoredError
from cairn.workspace.runs.importing import store_runs
from cairn.workspace.runs.run_records import set_score

Result = TypeVar("Result")


def through_restore(project: Project, write: Callable[[Project], Result]) -> Result:
    """For a write that relies on nothing that was read before it."""
    try:
        return write(project.after_any_restore())
    except RestoredError:
        return write(project.after_any_restore())


def deliver(project: Project, run: Run, assignment: Assignment | None = None) -> bool:
    """False if the run had been stored before."""

    def write(now: Project) -> bool:
        if run.id:
            assigning.note_delivery(now, run.id, assignment)
        report = store_runs(now, [without_lost_ids(now, run)])
        judging.after_outcome(now)
        return not report.duplicates

    return through_restore(project, write)


def score(project: Project, outcome: Outcome) -> None:
    def write(now: Project) -> None:
        set_score(now, outcome)
        judging.after_outcome(now)

    through_restore(project, write)


def without_lost_ids(project: Project, run: Run) -> Run:
    """A restore can take away the version that guided a run, and a later one can get its id."""
    if not project.epoch:  # never restored, so a wrong id is the caller's mistake
        return run
    with project.read() as session:
        is_lost = not runs.can_cite(session, project.id, run.version_id, run.snapshot_id)
        if not is_lost and run.time and run.snapshot_id:
            is_lost = versions.snapshot_time(session, run.snapshot_id) > run.time
    return run.model_copy(update={"version_id": None, "snapshot_id": None}) if is_lost else run
