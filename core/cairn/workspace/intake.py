"""Stores new runs once each, and deals their tasks to the splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from cairn.formats.runs.report import Skipped
from cairn.runs.model import Run, Split
from cairn.runs.splits import Claim, Place
from cairn.runs.task_keys import TaskKeys
from cairn.store import projects, runs, tally
from cairn.store.database import Session
from cairn.store.runs import NewRun, RunRow
from cairn.text import count
from cairn.workspace import task_splits


@dataclass
class ImportReport:
    """The first three counts are of new runs. Steps are tool calls."""

    runs: int = 0
    steps: int = 0
    successes: int = 0
    duplicates: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unscored: int = 0
    skips: int = 0  # of which only the first are listed

    def __str__(self) -> str:
        parts = [
            f"Imported {count(self.runs, 'new run')} with {count(self.steps, 'tool call')}; "
            f"{self.successes:,} succeeded.",
            f"The outcome of {count(self.unscored, 'run')} is unknown." if self.unscored else "",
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
        dealt: Counter[Split] | None = None,
    ) -> None:
        """`dealt` carries the number of tasks in each split from one write to the next."""
        self._session, self._report = session, report
        self._project = projects.get(session, project_id)
        self._tasks = Counter[Split]() if dealt is None else dealt

    def take(self, batch: Sequence[NewRun], wanted: Mapping[str, Split]) -> None:
        """`wanted` has the splits that the runs claim, by key."""
        session, project, report = self._session, self._project, self._report
        known = runs.known_fingerprints(session, project.id, [run.fingerprint for run in batch])
        unseen = {run.fingerprint: run for run in batch if run.fingerprint not in known}
        report.duplicates += len(batch) - len(unseen)
        if not (new := list(unseen.values())):
            return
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

    def grow(self, row: RunRow, run: Run, thread: str) -> None:
        """The row keeps its number and its score."""
        session, project_id = self._session, self._project.id
        new = NewRun.of(run)._replace(split=None)
        tools = Counter(new.tools)
        tools.subtract(step.tool for step in row.steps if step.tool)
        runs.count_calls(session, project_id, +tools)
        keys, place = new.task_keys, Place(row.task_key, row.split)
        if keys.is_by_text and keys.key != row.text_key:  # the user has said what they want
            wanted = {} if row.text_key else {keys.key: row.split}
            place = task_splits.assign(session, project_id, [keys], wanted, self._tasks)[0][keys]
        with tally.changing(session, project_id, [row.id], [place.key]):
            row.task_key, row.split = place
            row.task, row.text_key = new.task, keys.key if keys.is_by_text else row.text_key
            row.steps, row.model, row.thread = run.steps, new.model, thread
            row.fingerprint, row.calls, row.errors = new.fingerprint, len(new.tools), new.errors
        self._project.runs_stamp += 1
