"""Stores new runs once each, and deals their tasks to the splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from cairn.errors import CairnError
from cairn.formats.runs.report import Skipped
from cairn.runs.model import Run, Split
from cairn.runs.splits import choose_split
from cairn.store import projects, runs, tally
from cairn.store.database import Session
from cairn.store.runs import NewRun, RunRow
from cairn.text import count, shorten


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


def with_claims(splits: Mapping[str, Split], batch: Iterable[NewRun]) -> dict[str, Split]:
    """Adds the splits that runs give to their own tasks, and refuses one that disagrees."""
    claimed = dict(splits)
    for run in batch:
        if run.split and claimed.setdefault(run.task_key, run.split) != run.split:
            raise CairnError(
                f"The task “{shorten(run.task_id or run.task, 60)}” is in the "
                f"{claimed[run.task_key]} split, and a run puts it in {run.split}. A task has one "
                "split: mend or remove the run's “split”, and import again."
            )
    return claimed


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

    def take(self, batch: Sequence[NewRun], claims: Mapping[str, Split] | None = None) -> None:
        session, project, report = self._session, self._project, self._report
        stored = runs.splits_of(session, project.id, {run.task_key for run in batch})
        maybe = [run.fingerprint for run in batch if run.task_key in stored]
        known = runs.known_fingerprints(session, project.id, maybe) if maybe else set()
        unseen = {run.fingerprint: run for run in batch if run.fingerprint not in known}
        report.duplicates += len(batch) - len(unseen)
        if not (new := list(unseen.values())):
            return
        splits = self._deal(new, stored, claims or {})
        tally.add(session, project.id, new, splits, stored)
        runs.insert(session, project.id, new, splits)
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
        with tally.changing(session, project_id, [row.id], [new.task_key]):
            if new.task != row.task:
                stored = runs.splits_of(session, project_id, [new.task_key])
                row.split = self._deal([new], stored, {})[new.task_key]
                row.task, row.task_key = new.task, new.task_key
            row.steps, row.model, row.thread = run.steps, new.model, thread
            row.fingerprint, row.calls, row.errors = new.fingerprint, len(new.tools), new.errors
        self._project.runs_stamp += 1

    def _deal(
        self, new: Sequence[NewRun], stored: dict[str, Split], claims: Mapping[str, Split]
    ) -> dict[str, Split]:
        splits = with_claims({**claims, **stored}, new)
        if fresh := sorted({run.task_key for run in new} - stored.keys()):
            if not self._tasks:
                self._tasks.update(runs.tasks_by_split(self._session, self._project.id))
            for key in fresh:
                splits[key] = splits.get(key) or choose_split(key, self._tasks)
                self._tasks[splits[key]] += 1
            runs.insert_tasks(self._session, self._project.id, {key: splits[key] for key in fresh})
        return splits
