"""Takes runs in. Importing the same run twice stores it once."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice
from operator import length_hint

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.formats.runs.dropping import Dropper
from cairn.formats.runs.reading import Choices, Reading
from cairn.formats.runs.report import Skipped
from cairn.runs.model import Run, Split
from cairn.store import runs
from cairn.store.database import Session
from cairn.store.history import Action
from cairn.store.runs import NewRun
from cairn.store.spool import Spool
from cairn.text import count
from cairn.workspace import task_splits
from cairn.workspace.intake import ImportReport, Intake, claims_of
from cairn.workspace.previewing import notes_on
from cairn.workspace.project import Desk, NotFoundError, Project
from cairn.workspace.rights import Right
from cairn.workspace.turns import in_turns

__all__ = ["ImportReport", "import_runs", "store_growing", "store_runs"]

MOST_SKIPS_LISTED = 1_000
_BATCH = 2_000
_BATCH_CHARACTERS = 10_000_000
_READING_SHARE = 0.6  # of the progress bar
Progress = Callable[[float, str], object]  # the share that is done, and what is going on


def import_runs(
    desk: Desk,
    project_name: str,
    files: Iterable[File],
    on_progress: Progress = lambda share, text: None,
    choices: Choices | None = None,
) -> ImportReport:
    """All of the files or, if one is refused, none of them. Creates the project if need be.

    Every file is read and checked before the first run is stored. Storing takes many short writes.
    """
    report, project, claims = ImportReport(), None, claims_of(())
    with suppress(NotFoundError):
        project = desk.open(project_name, Right.EDIT)
    with closing(Spool()) as spool:
        for share, batch in _read(files, Reading(choices or Choices()), spool, report):
            claims |= claims_of(batch)
            spool.add(batch)
            on_progress(_READING_SHARE * share, f"Read {count(spool.runs, 'run')}")
        with desk.database.read() as session:
            wanted = task_splits.granted(session, project.id if project else None, claims.values())
        with desk.database.write() as session:
            project = desk.find_or_create(session, project_name)
        _store(project, spool, wanted, report, on_progress)
    if report.runs:
        with project.write() as session:
            project.log(session, Action.IMPORTED, count(report.runs, "run"))
    return report


def _read(
    files: Iterable[File], reading: Reading, spool: Spool, report: ImportReport
) -> Iterator[tuple[float, list[NewRun]]]:
    """Batches, each with the share of the files that has been read by then."""
    dropper, expected = Dropper(reading.choices.drop), length_hint(files)
    for done, file in enumerate(files):
        size = file.stream.seek(0, io.SEEK_END)
        found = _without_skips(read_runs(file, reading), report)
        spool.forget_sightings()
        drops = bool(reading.choices.drop)
        kept = (NewRun.of(dropper.clean(run) if drops else run, as_read=run) for run in found)
        for batch in _batched(_told_apart(kept, spool.sighting)):
            yield (done + file.stream.tell() / size) / max(expected, done + 1), batch
    report.notes = list(notes_on(reading, dropper))
    if more := report.skips - len(report.skipped):
        report.skipped.append(Skipped(where=count(more, "more record"), why="too many to list"))


def _without_skips(items: Iterable[Run | Skipped], report: ImportReport) -> Iterator[Run]:
    for item in items:
        if isinstance(item, Run):
            yield item
            continue
        report.skips += 1
        if report.skips <= MOST_SKIPS_LISTED:
            report.skipped.append(item)


def _told_apart(found: Iterable[NewRun], sighting: Callable[[str], int]) -> Iterator[NewRun]:
    """A run with no id is known also by how many like it came before it in its file."""
    for new in found:
        mark = new.fingerprint
        yield new if new.source_id else new._replace(fingerprint=f"{mark}-{sighting(mark)}")


def _batched(found: Iterator[NewRun]) -> Iterator[list[NewRun]]:
    while True:
        batch, size = [], 0
        for run in islice(found, _BATCH):
            batch.append(run)
            if (size := size + len(run.steps) + len(run.task)) > _BATCH_CHARACTERS:
                break
        if not batch:
            return
        yield batch


def _store(
    project: Project,
    spool: Spool,
    wanted: Mapping[str, Split],
    report: ImportReport,
    on_progress: Progress,
) -> None:
    dealt: Counter[Split] = Counter()

    def take(session: Session, batches: Iterator[list[NewRun]]) -> None:
        runs.expect_many(session)
        intake = Intake(session, project.id, report, dealt)
        for batch in batches:
            intake.take(batch, wanted)

    for _ in in_turns(project, spool.batches(), take):
        done = report.runs + report.duplicates
        share = _READING_SHARE + (1 - _READING_SHARE) * done / spool.runs
        on_progress(share, f"Stored {done:,} of {count(spool.runs, 'run')}")


def store_runs(project: Project, finished: Iterable[Run]) -> ImportReport:
    """In one write."""
    report, alike = ImportReport(), Counter[str]()

    def sighting(fingerprint: str) -> int:
        alike[fingerprint] += 1
        return alike[fingerprint]

    new = list(_told_apart(map(NewRun.of, finished), sighting))
    with project.write(Right.REPORT) as session:
        for version_id, snapshot_id in {(run.version_id, run.snapshot_id) for run in new}:
            if not runs.can_cite(session, project.id, version_id, snapshot_id):
                raise CairnError(
                    f"The run names a version or snapshot that “{project.name}” does not have. "
                    "Send the ids that came with its advice, or none."
                )
        wanted = task_splits.granted(session, project.id, claims_of(new).values())
        Intake(session, project.id, report).take(new, wanted)
    return report


def store_growing(project: Project, threaded: Sequence[tuple[Run, str]]) -> None:
    """Stores conversations so far, each with its thread, over their earlier selves."""
    with project.write(Right.REPORT) as session:
        intake = Intake(session, project.id, ImportReport())
        named = runs.rows_named(session, project.id, [str(run.id) for run, _ in threaded])
        rows = {row.source_id: row for row in named if row.thread}
        intake.take([NewRun.of(run, thread) for run, thread in threaded if run.id not in rows], {})
        for run, thread in threaded:
            if run.id in rows:
                intake.grow(rows[run.id], run, thread)
