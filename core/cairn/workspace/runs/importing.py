"""Takes runs in. A run that comes again is updated, and never stored twice."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice
from operator import length_hint
from pathlib import Path

from cairn.errors import CairnError
from cairn.formats.files import File
from cairn.formats.runs.catalog import MAX_MEGABYTES, read_runs
from cairn.formats.runs.dropping import Dropper
from cairn.formats.runs.import_context import ImportContext, ImportOptions
from cairn.formats.runs.report import Skipped
from cairn.formats.runs.request_files import with_logs_joined
from cairn.records.history import Action
from cairn.runs.model import Run, Split
from cairn.store import projects, runs
from cairn.store.compaction import compact
from cairn.store.database import Session
from cairn.store.spool import Spool
from cairn.text import count
from cairn.workspace.batched_writes import in_turns
from cairn.workspace.experiments import judging
from cairn.workspace.graphs import live
from cairn.workspace.project import NotFoundError, Project, UserContext
from cairn.workspace.runs import task_splits
from cairn.workspace.runs.dropped_fields import DroppedFields
from cairn.workspace.runs.import_preview import notes_on
from cairn.workspace.runs.intake import ImportReport, Intake, claims_of
from cairn.workspace.runs.run_sources import Arrival, RunSource
from cairn.workspace.runs.trace_joining import ImportedSpans
from cairn.workspace.team.rights import Right

__all__ = ["ImportReport", "import_runs", "store_runs"]

MOST_SKIPS_LISTED = 1_000
_BATCH = 2_000
_BATCH_CHARACTERS = 10_000_000
_READING_SHARE = 0.6  # of the progress bar
OnProgress = Callable[[float, str], object]  # the share that is done, and what is going on


def import_runs(
    user_context: UserContext,
    project_name: str,
    files: Iterable[File],
    on_progress: OnProgress = lambda share, text: None,
    choices: ImportOptions | None = None,
) -> ImportReport:
    """All of the files or, if one is refused, none of them. Creates the project if need be.

    Every file is read and checked before the first run is stored. Storing takes many short writes.
    """
    report, project, claims = ImportReport(), None, claims_of(())
    with suppress(NotFoundError):
        project = user_context.open(project_name, Right.EDIT)
    context = ImportContext(choices or ImportOptions())
    dropped = DroppedFields(project, context.choices)
    spans = ImportedSpans()
    with closing(Spool()) as spool:
        for share, batch in _read(project, files, context, dropped, spool, spans, report):
            claims |= claims_of(each.run for each in batch)
            spool.add([each.packed() for each in batch])
            on_progress(_READING_SHARE * share, f"Read {count(spool.runs, 'run')}")
        traced = [*_without_skips(spans.runs(context), report)]
        if more := report.skips - len(report.skipped):
            report.skipped.append(Skipped(where=count(more, "more record"), why="too many to list"))
        dropped.meet(traced)
        report.notes = [*notes_on(context), *dropped.notes()]
        with user_context.database.read() as session:
            wanted = task_splits.granted(session, project.id if project else None, claims.values())
        with user_context.database.write() as session:
            project = user_context.find_or_create(session, project_name)
            dropped.remember(session, project)
        _store(project, spool, wanted, dropped.dropper, context.choices, report, on_progress)
    _store_traces(project, spans, traced, dropped.dropper, context, report)
    report.notes += report.warnings()
    if report.runs or report.updated:
        with project.write() as session:
            updated = f"Updated {report.changes}" if report.updated else ""
            project.log(session, Action.IMPORTED, count(report.runs, "run"), updated)
    _clear_dropped_text(project, report)
    judging.judge(project)
    return report


def _read(
    project: Project | None,
    files: Iterable[File],
    context: ImportContext,
    dropped: DroppedFields,
    spool: Spool,
    spans: ImportedSpans,
    report: ImportReport,
) -> Iterator[tuple[float, list[Arrival]]]:
    """Batches, each with the share of the files that has been read by then."""
    expected = length_hint(files)
    for done, file in enumerate(with_logs_joined(files)):
        file.require_size(MAX_MEGABYTES)
        size = file.stream.seek(0, io.SEEK_END)
        dropped.prepare(file, context)
        spool.forget_sightings()
        source = RunSource(dropped.dropper, file, context, spool.sighting)
        found = _without_skips(read_runs(file, context, spans.traces), report)
        for batch in _batched(map(source.arrival, found)):
            yield (done + file.stream.tell() / size) / max(expected, done + 1), batch
        source.require_same_cases(project)
        spans.note_file(file, source)


def _clear_dropped_text(project: Project, report: ImportReport) -> None:
    """From snapshots and from the file's free space, as a deletion does."""
    live.replace_outdated_snapshots(project, Right.EDIT)
    if report.thinned and project.database.is_sqlite:
        try:
            compact(Path(str(project.database.url.database)))
        except CairnError as place:
            report.notes.append(f"Dropped text may still be in {place}.")


def _without_skips(items: Iterable[Run | Skipped], report: ImportReport) -> Iterator[Run]:
    for item in items:
        if isinstance(item, Run):
            yield item
            continue
        report.skips += 1
        if report.skips <= MOST_SKIPS_LISTED:
            report.skipped.append(item)


def _batched(found: Iterator[Arrival]) -> Iterator[list[Arrival]]:
    while True:
        batch, size = [], 0
        for each in islice(found, _BATCH):
            batch.append(each)
            if (size := size + len(each.run.steps) + len(each.run.task)) > _BATCH_CHARACTERS:
                break
        if not batch:
            return
        yield batch


def _store(
    project: Project,
    spool: Spool,
    wanted: Mapping[str, Split],
    dropper: Dropper,
    choices: ImportOptions,
    report: ImportReport,
    on_progress: OnProgress,
) -> None:
    dealt: Counter[Split] = Counter()

    def take(session: Session, batches: Iterator[list[Arrival]]) -> None:
        runs.expect_many(session)
        intake = Intake(session, project.id, report, dropper, dealt)
        for batch in batches:
            intake.take(batch, wanted, choices.with_deleted)

    arrivals = ([*map(Arrival.unpacked, packed)] for packed in spool.batches())
    for _ in in_turns(project, arrivals, take):
        done = report.runs + report.updated + report.duplicates + report.deleted
        share = _READING_SHARE + (1 - _READING_SHARE) * done / spool.runs
        on_progress(share, f"Stored {done:,} of {count(spool.runs, 'run')}")


def _store_traces(
    project: Project,
    spans: ImportedSpans,
    traced: Sequence[Run],
    dropper: Dropper,
    context: ImportContext,
    report: ImportReport,
) -> None:
    dealt: Counter[Split] = Counter()

    def take(session: Session, batches: Iterator[Sequence[Run]]) -> None:
        intake = Intake(session, project.id, report, dropper, dealt)
        for batch in batches:
            joined = spans.join(session, project.id, batch, dropper, context)
            intake.take(joined.arrivals, {}, context.choices.with_deleted)
            joined.save_outlines(session, project.id)
            report.skips += len(joined.refused)
            report.skipped += joined.refused.values()

    list(in_turns(project, runs.batches(traced), take))


def store_runs(project: Project, finished: Iterable[Run], *, trials: bool = False) -> ImportReport:
    """In one write. `trials` are an evolution's or the tour's, and so no real traffic."""
    report = ImportReport()
    with project.write(Right.REPORT) as session:
        dropper = Dropper(projects.get(session, project.id).settings.dropped_fields)
        batch = list(map(RunSource(dropper).arrival, finished))
        new = [each.run for each in batch]
        for version_id, snapshot_id in {(run.version_id, run.snapshot_id) for run in new}:
            if not runs.can_cite(session, project.id, version_id, snapshot_id):
                raise CairnError(
                    f"The run names a version or snapshot that “{project.name}” does not have. "
                    "Send the ids that came with its advice, or none."
                )
        wanted = task_splits.granted(session, project.id, claims_of(new).values())
        Intake(session, project.id, report, dropper).take(batch, wanted)
        if trials:
            runs.mark_as_trials(session, project.id, [str(run.source_id) for run in new])
    return report
