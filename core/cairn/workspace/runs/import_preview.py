"""Says what an import would bring, and stores nothing."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from cairn.formats.files import File
from cairn.formats.runs.catalog import MAX_MEGABYTES, read_runs
from cairn.formats.runs.dropping import field_names
from cairn.formats.runs.import_context import Column, ImportContext
from cairn.formats.runs.report import Skipped
from cairn.formats.runs.request_files import with_logs_joined
from cairn.runs.model import Run
from cairn.text import count, listed
from cairn.values import Value
from cairn.workspace.project import NotFoundError, UserContext
from cairn.workspace.runs.dropped_fields import DroppedFields
from cairn.workspace.runs.run_matching import Matcher, Repeats
from cairn.workspace.runs.run_sources import Arrival, RunSource
from cairn.workspace.runs.trace_joining import ImportedSpans
from cairn.workspace.team.rights import Right

MOST_RUNS = 2_000  # of each file
_MOST_SHOWN, _MOST_SKIPPED, _MOST_FIELDS = 5, 100, 300
_RUNS_SEARCHED = 50  # of each file, for the names of fields


class ImportPreview(Value):
    formats: list[str]
    columns: dict[Column, str]
    runs: int
    steps: int
    scored: int
    new: int
    updated: int
    duplicates: int
    deleted: int  # before, and so left out
    changes: str  # to the runs that are updated
    is_whole: bool  # false if only the beginning of a file was read
    first_runs: list[Run]
    fields: list[str]  # that could be dropped
    skipped: list[Skipped]
    notes: list[str]

    def __str__(self) -> str:
        effect = [
            f"add {count(self.new, 'new run')}",
            *[f"update {self.changes}"] * bool(self.updated),
            *[f"leave {self.duplicates:,} that are stored already"] * bool(self.duplicates),
        ]
        return (
            f"Read as {listed(self.formats)}: {'' if self.is_whole else 'the first '}"
            f"{count(self.runs, 'run')} with {count(self.steps, 'tool call')}; "
            f"{self.scored:,} with an outcome."
        ) + f" Importing them will {listed(effect)}." * (self.new < self.runs)


def preview(
    user_context: UserContext, project_name: str, files: Iterable[File], context: ImportContext
) -> ImportPreview:
    project = None
    try:
        project = user_context.open(project_name, Right.EDIT)
    except NotFoundError:
        if not user_context.caller.owns_all:
            raise
    dropped, repeats = DroppedFields(project, context.choices), Repeats()
    batches: list[list[Arrival]] = []
    found: list[Run] = []
    skipped: list[Skipped] = []
    fields: dict[str, None] = {}
    is_whole, spans = True, ImportedSpans()

    def first_runs(items: Iterator[Run | Skipped]) -> list[Run]:
        nonlocal is_whole
        head = list(islice(items, MOST_RUNS))
        is_whole &= next(items, None) is None
        skipped.extend(item for item in head if isinstance(item, Skipped))
        runs = [item for item in head if isinstance(item, Run)]
        fields.update({name: None for run in runs[:_RUNS_SEARCHED] for name in field_names(run)})
        found.extend(runs)
        return runs

    for file in with_logs_joined(files):
        file.require_size(MAX_MEGABYTES)
        dropped.prepare(file, context)
        source = RunSource(dropped.dropper, file, context)
        with closing(read_runs(file, context, spans.traces)) as items:
            runs = first_runs(items)
        batches.append([*map(source.arrival, runs)])
        source.require_same_cases(project)
        spans.note_file(file, source)
    traced = first_runs(spans.runs(context))
    with user_context.database.read() as session:
        project_id, with_deleted = project.id if project else None, context.choices.with_deleted
        matcher = Matcher(session, project_id, dropped.dropper, repeats, with_deleted)
        batches.append(spans.join(session, project_id, traced, dropped.dropper, context).arrivals)
        for batch in batches:
            matcher.match(batch)
    return ImportPreview(
        formats=list(context.formats),
        columns=context.columns,
        runs=len(found),
        steps=sum(len(run.calls) for run in found),
        scored=sum(run.score is not None for run in found),
        new=len(matcher.new),
        updated=repeats.updated,
        duplicates=repeats.duplicates,
        deleted=repeats.deleted,
        changes=repeats.changes,
        is_whole=is_whole,
        first_runs=[*map(dropped.dropper.clean, found[:_MOST_SHOWN])],
        fields=sorted(fields)[:_MOST_FIELDS],
        skipped=skipped[:_MOST_SKIPPED],
        notes=[*notes_on(context), *dropped.notes(), *repeats.warnings()],
    )


def notes_on(context: ImportContext) -> Iterator[str]:
    """What was read, but perhaps not as its owner hopes."""
    yield from context.notes
    if words := [f"“{word}”" for word in context.outcome_words]:
        yield (
            f"Runs with the outcome {listed(words[:6], 'or')} count as unknown, unless you say "
            "what that means (--success, --failure)."
        )
