"""Says what an import would bring, and stores nothing."""

from collections.abc import Iterable, Iterator
from itertools import islice

from cairn.formats.files import File
from cairn.formats.runs.catalog import read_runs
from cairn.formats.runs.dropping import Dropper, field_names
from cairn.formats.runs.reading import Column, Reading
from cairn.formats.runs.report import Skipped
from cairn.runs.model import Run
from cairn.text import count, listed
from cairn.values import Value

MOST_RUNS = 2_000  # of each file
_MOST_SHOWN, _MOST_SKIPPED, _MOST_FIELDS = 5, 100, 300
_RUNS_SEARCHED = 50  # of each file, for the names of fields


class Preview(Value):
    formats: list[str]
    columns: dict[Column, str]
    runs: int
    steps: int
    scored: int
    is_whole: bool  # false if only the beginning of a file was read
    first_runs: list[Run]
    fields: list[str]  # that could be dropped
    skipped: list[Skipped]
    notes: list[str]

    def __str__(self) -> str:
        return (
            f"Read as {listed(self.formats)}: {'' if self.is_whole else 'the first '}"
            f"{count(self.runs, 'run')} with {count(self.steps, 'tool call')}; "
            f"{self.scored:,} with an outcome."
        )


def preview(files: Iterable[File], reading: Reading) -> Preview:
    dropper = Dropper(reading.choices.drop)
    found: list[Run] = []
    skipped: list[Skipped] = []
    fields: dict[str, None] = {}
    is_whole = True
    for file in files:
        items = read_runs(file, reading)
        head = list(islice(items, MOST_RUNS))
        is_whole &= next(items, None) is None
        items.close()
        skipped += [item for item in head if isinstance(item, Skipped)]
        runs = [item for item in head if isinstance(item, Run)]
        fields |= {name: None for run in runs[:_RUNS_SEARCHED] for name in field_names(run)}
        found += map(dropper.clean, runs) if reading.choices.drop else runs
    return Preview(
        formats=list(reading.formats),
        columns=reading.columns,
        runs=len(found),
        steps=sum(len(run.calls) for run in found),
        scored=sum(run.score is not None for run in found),
        is_whole=is_whole,
        first_runs=found[:_MOST_SHOWN],
        fields=sorted(fields)[:_MOST_FIELDS],
        skipped=skipped[:_MOST_SKIPPED],
        notes=list(notes_on(reading, dropper)),
    )


def notes_on(reading: Reading, dropper: Dropper) -> Iterator[str]:
    """What was read, but perhaps not as its owner hopes."""
    yield from reading.notes
    if words := [f"“{word}”" for word in reading.outcome_words]:
        yield (
            f"Runs with the outcome {listed(words[:6], 'or')} count as unknown, unless you say "
            "what that means (--success, --failure)."
        )
    if names := [f"“{name}”" for name in dropper.never_met]:
        yield f"No run has a field {listed(names, 'or')} to drop. Check the spelling."
