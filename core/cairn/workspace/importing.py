"""Takes runs in. Importing the same run twice stores it once."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.formats.runs.report import Skipped
from cairn.runs.model import Run, Split, succeeded
from cairn.runs.splits import choose_split
from cairn.store import projects, runs
from cairn.store.database import Session
from cairn.store.runs import RunRow
from cairn.text import count, shorten
from cairn.workspace.project import Desk, Project

_BATCH = 500
_IDENTITY = {"id", "task_id", "task", "steps"}


@dataclass
class ImportReport:
    """The first three counts are of new runs. Steps are tool calls."""

    runs: int = 0
    steps: int = 0
    successes: int = 0
    duplicates: int = 0
    skipped: list[Skipped] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [
            f"Imported {count(self.runs, 'new run')} with {count(self.steps, 'tool call')}; "
            f"{self.successes:,} succeeded.",
            f"{self.duplicates:,} had been imported before." if self.duplicates else "",
            f"Skipped {count(len(self.skipped), 'record')}." if self.skipped else "",
        ]
        return " ".join(filter(None, parts))


def import_runs(
    desk: Desk,
    project_name: str,
    files: Iterable[File],
    on_progress: Callable[[ImportReport], None] = lambda report: None,
) -> ImportReport:
    """All of the files or, if one is refused, none of them. Creates the project if need be."""
    with desk.database.write() as session:
        intake = _Intake(session, desk.find_or_create(session, project_name))
        for file in files:
            pending = _fingerprinted(read_runs(file), intake.report)
            while batch := list(islice(pending, _BATCH)):
                intake.take(batch)
                on_progress(intake.report)
        return intake.report


def store_runs(project: Project, finished: Iterable[Run]) -> ImportReport:
    with project.write() as session:
        intake = _Intake(session, project)
        batch = list(_fingerprinted(finished, intake.report))
        for version_id, snapshot_id in {(run.version_id, run.snapshot_id) for _, run in batch}:
            if not runs.can_cite(session, project.id, version_id, snapshot_id):
                raise CairnError(
                    f"The run names a version or snapshot that “{project.name}” does not have. "
                    "Send the ids that came with its advice, or none."
                )
        intake.take(batch)
        return intake.report


def store_growing(project: Project, threaded: Sequence[tuple[Run, str]]) -> None:
    """Stores conversations so far, each with its thread, over their earlier selves."""
    threads = {run.id: thread for run, thread in threaded}
    with project.write() as session:
        intake = _Intake(session, project)
        named = runs.rows_named(session, project.id, [str(run_id) for run_id in threads])
        rows = {row.source_id: row for row in named if row.thread}
        batch = list(_fingerprinted((run for run, _ in threaded), intake.report))
        intake.take([(mark, run) for mark, run in batch if run.id not in rows], threads)
        for mark, run in batch:
            if run.id in rows:
                intake.grow(rows[run.id], run, mark, threads[run.id])


def _fingerprinted(
    items: Iterable[Run | Skipped], report: ImportReport
) -> Iterator[tuple[str, Run]]:
    """A run with an id is known by that and its steps, so other logs may use the same ids.

    A run with no id is known by its content, and by how many like it came before it in its file.
    """
    alike: Counter[str] = Counter()
    for item in items:
        if isinstance(item, Skipped):
            report.skipped.append(item)
            continue
        known_by = _IDENTITY if item.id else _IDENTITY | {"score", "time", "model"}
        content = item.model_dump_json(include=known_by, exclude_defaults=True)
        fingerprint = hashlib.blake2b(content.encode(), digest_size=16).hexdigest()
        if not item.id:
            alike[fingerprint] += 1
            fingerprint += f"-{alike[fingerprint]}"
        yield fingerprint, item


class _Intake:
    def __init__(self, session: Session, project: Project) -> None:
        self.report = ImportReport()
        self._session = session
        self._project = projects.get(session, project.id)
        self._tasks: Counter[Split] | None = None

    def take(
        self, batch: list[tuple[str, Run]], threads: dict[str | None, str] | None = None
    ) -> None:
        session, project, report = self._session, self._project, self.report
        known = runs.known_fingerprints(session, project.id, [mark for mark, _ in batch])
        new = {mark: run for mark, run in batch if mark not in known}
        report.duplicates += len(batch) - len(new)
        if not new:
            return
        runs.insert(session, project.id, new, self._splits(list(new.values())), threads or {})
        project.runs_stamp += 1
        mark = project.settings.success_mark
        report.runs += len(new)
        report.steps += sum(len(run.calls) for run in new.values())
        report.successes += sum(bool(succeeded(run.score, mark)) for run in new.values())

    def grow(self, row: RunRow, run: Run, fingerprint: str, thread: str) -> None:
        """The row keeps its number and its score."""
        tools = Counter(str(call.tool) for call in run.calls)
        tools.subtract(step.tool for step in row.steps if step.tool)
        runs.count_calls(self._session, self._project.id, +tools)
        if run.task != row.task:
            row.task, row.task_key = run.task, run.task_key
            row.split = self._splits([run.model_copy(update={"split": None})])[run.task_key]
        row.steps, row.model, row.fingerprint, row.thread = (
            run.steps,
            run.model,
            fingerprint,
            thread,
        )
        row.calls, row.errors = len(run.calls), sum(not call.ok for call in run.calls)
        self._project.runs_stamp += 1

    def _splits(self, new_runs: list[Run]) -> dict[str, Split]:
        keyed = [(run.task_key, run) for run in new_runs]
        known = runs.splits_of(self._session, self._project.id, {key for key, _ in keyed})
        splits = dict(known)
        for key, run in keyed:
            if run.split and splits.setdefault(key, run.split) is not run.split:
                raise CairnError(
                    f"The task “{shorten(run.task_id or run.task, 60)}” is in the {splits[key]} "
                    f"split, and a run puts it in {run.split}. A task has one split: "
                    "mend or remove the run's “split”, and import again."
                )
        if fresh := sorted({key for key, _ in keyed} - known.keys()):
            if self._tasks is None:
                self._tasks = runs.tasks_by_split(self._session, self._project.id)
            for key in fresh:
                splits[key] = splits.get(key) or choose_split(key, self._tasks)
                self._tasks[splits[key]] += 1
            runs.insert_tasks(self._session, self._project.id, {key: splits[key] for key in fresh})
        return splits
