"""Stores new runs, updates those that are there, and deals their tasks to the splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from cairn.formats.runs.dropping import DROPPED, Dropper
from cairn.formats.runs.report import Skipped
from cairn.runs.model import Split
from cairn.runs.splits import Claim, Place, most_held_out
from cairn.runs.task_keys import TaskKeys
from cairn.store import assignments, judgements, projects, run_updates, runs, tally
from cairn.store.database import Session
from cairn.store.run_updates import StoredRun
from cairn.store.runs import NewRun, RunRow
from cairn.text import count
from cairn.workspace.runs import task_splits
from cairn.workspace.runs.run_matching import Matcher, Repeats
from cairn.workspace.runs.run_sources import Arrival


@dataclass
class ImportReport(Repeats):
    """The first three counts are of new runs. Steps are tool calls."""

    runs: int = 0
    steps: int = 0
    successes: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unscored: int = 0
    skips: int = 0  # of which only the first are listed

    def __str__(self) -> str:
        parts = [
            f"Imported {count(self.runs, 'new run')} with {count(self.steps, 'tool call')}; "
            f"{self.successes:,} succeeded.",
            f"The outcome of {count(self.unscored, 'run')} is unknown." if self.unscored else "",
            f"Updated {self.changes}." if self.updated else "",
            f"{self.duplicates:,} had been imported before." if self.duplicates else "",
            f"Skipped {count(self.skips, 'record')}." if self.skips else "",
        ]
        return " ".join(filter(None, parts))


def claims_of(batch: Iterable[NewRun]) -> dict[tuple[TaskKeys, Split], Claim]:
    """The splits that runs give to their own tasks, each once."""
    return {
        (run.task_keys, run.split): Claim(run.task_keys, run.split, run.task_id or run.task[:80])
        for run in batch
        if run.split
    }


class Intake:
    """Lasts for one write."""

    def __init__(
        self,
        session: Session,
        project_id: int,
        report: ImportReport,
        dropper: Dropper,
        dealt: Counter[Split] | None = None,
    ) -> None:
        """`dealt` carries the number of tasks in each split from one write to the next."""
        self._session, self._report, self._dropper = session, report, dropper
        self._project = projects.get(session, project_id)
        self._tasks = Counter[Split]() if dealt is None else dealt

    def take(
        self, batch: Sequence[Arrival], wanted: Mapping[str, Split], with_deleted: bool = True
    ) -> None:
        """`wanted` has the splits that the runs claim, by key."""
        matcher = Matcher(
            self._session, self._project.id, self._dropper, self._report, with_deleted
        )
        thinned = self._report.thinned
        matcher.match(batch)
        if changed := matcher.changed:
            self._update(changed, wanted)
        if new := matcher.new:
            self._insert(new, wanted)
        assignments.link(self._session, self._project.id, [e.name for e in batch if e.name])
        if self._report.thinned > thinned:  # snapshots hold those fields too
            self._project.deletion_stamp = self._project.runs_stamp

    def _update(
        self, changed: Sequence[tuple[StoredRun, NewRun]], wanted: Mapping[str, Split]
    ) -> None:
        """A run that now names a new task takes its split along."""
        session, project = self._session, self._project
        moved = [(old.run, new) for old, new in changed if new.task_keys != old.run.task_keys]
        kept: dict[str, Split] = {}
        for old, new in moved:
            kept[new.task_keys.key] = most_held_out(old.split, kept.get(new.task_keys.key))
        among = {new.task_keys for _, new in moved}
        places, _ = task_splits.assign(session, project.id, among, {**wanted, **kept}, self._tasks)
        run_updates.update(session, project.id, changed, places)
        project.runs_stamp += any(
            n._replace(logged_score=o.run.logged_score) != o.run for o, n in changed
        )

    def _insert(self, new: Sequence[NewRun], wanted: Mapping[str, Split]) -> None:
        session, project, report = self._session, self._project, self._report
        among = {run.task_keys for run in new}
        places, stored = task_splits.assign(session, project.id, among, wanted, self._tasks)
        tally.add(session, project.id, new, places, stored)
        runs.insert(session, project.id, new, places)
        project.runs_stamp += 1
        mark = project.settings.success_mark
        report.runs += len(new)
        report.steps += sum(len(run.tools) for run in new)
        report.unscored += sum(run.score is None for run in new)
        report.successes += sum((run.score or 0) >= mark for run in new)

    def grow(self, row: RunRow, new: NewRun) -> None:
        """The row keeps its number, and any outcome that it was given."""
        session, project_id = self._session, self._project.id
        tools = Counter(new.tools)
        tools.subtract(step.tool for step in row.steps if step.tool)
        runs.count_calls(session, project_id, +tools)
        keys, place = new.task_keys, Place(row.task_key, row.split)
        # A chat that was taken up from the store has lost the text that named its task.
        is_settled = row.text_key and DROPPED in row.task
        if keys.is_by_text and keys.key != row.text_key and not is_settled:
            wanted = {} if row.text_key else {keys.key: row.split}
            place = task_splits.assign(session, project_id, [keys], wanted, self._tasks)[0][keys]
            row.text_key = keys.key
        judgements.forget(session, project_id, [row.id])
        with tally.changing(session, project_id, [row.id], [place.key]):
            row.task_key, row.split = place
            row.task, row.steps = new.task, new.as_run().steps
            row.model, row.thread, row.is_advised = new.model, new.thread, new.is_advised
            row.fingerprint, row.calls, row.errors = new.fingerprint, len(new.tools), new.errors
        self._project.runs_stamp += 1
