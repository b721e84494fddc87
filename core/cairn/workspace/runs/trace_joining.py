"""Joins spans, from files and exporters alike, with the stored rest of their traces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from cairn.formats.files import File
from cairn.formats.runs import trace_runs
from cairn.formats.runs.catalog import read_traces
from cairn.formats.runs.dropping import Dropper
from cairn.formats.runs.import_context import ImportContext
from cairn.formats.runs.report import Skipped, run_or_skip
from cairn.formats.runs.sameness import SHORTEST_UNIQUE_ID
from cairn.formats.runs.spans import Trace, Traces
from cairn.formats.runs.trace_runs import Outline
from cairn.runs.model import Run
from cairn.store import deleted_runs, run_updates, traces
from cairn.store.database import Session
from cairn.store.run_updates import StoredRun
from cairn.store.runs import key_of_name
from cairn.text import listed
from cairn.workspace.runs.run_sources import FROM_AGENT, Arrival, RunSource

Scored = tuple[Trace, float | None]
_LONGEST_TRACE = 3_600 * 10**9  # nanoseconds, of one whose id is too short to be unique


@dataclass
class Joined:
    arrivals: list[Arrival] = field(default_factory=list)
    outlines: dict[str, tuple[bool, str]] = field(default_factory=dict)
    refused: dict[str, Skipped] = field(default_factory=dict)  # by trace id

    def save_outlines(self, session: Session, project_id: int) -> None:
        """Once the arrivals are stored."""
        traces.save(session, project_id, self.outlines)


class ImportedSpans:
    """Those of one import's files, each of which may hold a part of a trace."""

    def __init__(self) -> None:
        self.traces = Traces()
        self._files: dict[str, str] = {}  # their names, by key

    def note_file(self, file: File, source: RunSource) -> None:
        """Once it has been read."""
        if self.traces.touched:
            self._files[source.file_key] = file.name

    def runs(self, context: ImportContext) -> Iterator[Run | Skipped]:
        return read_traces(listed([*self._files.values()][:3]), self.traces, context)

    def join(
        self,
        session: Session,
        project_id: int | None,
        batch: Sequence[Run],
        dropper: Dropper,
        context: ImportContext,
    ) -> Joined:
        """Takes some of its `runs`."""
        source = RunSource(dropper, context=ImportContext(), file_keys=self._files)
        scored = [(self.traces.by_id[str(run.id)], run.score) for run in batch]
        with_deleted = context.choices.with_deleted
        return join(session, project_id, scored, source, dropper, with_deleted=with_deleted)


def join(
    session: Session,
    project_id: int | None,
    batch: Sequence[Scored],
    source: RunSource,
    dropper: Dropper,
    *,
    with_deleted: bool = False,
) -> Joined:
    """Writes nothing. A file may bring back a deleted run; an exporter never does."""
    keys = {trace.id: key_of_name(trace.id) for trace, _ in batch}
    outlines = traces.outlines(session, project_id, keys.values()) if project_id else {}
    stored = _stored(session, project_id, keys) if project_id else {}
    searched = deleted_runs.times(session, project_id, keys.values()) if project_id else {}
    is_file, result = source.file_key != FROM_AGENT, Joined()
    for trace, score in batch:
        key = keys[trace.id]
        is_searched = key in searched and key not in stored and not with_deleted
        if not is_file and (is_searched or outlines.get(key) == ""):
            continue
        known, number, before = _continued(trace, outlines.get(key), stored.get(key, ()))
        is_longer = not known or not trace.spans.keys() <= known.spans.keys()
        if not is_file and not is_longer:
            continue
        joined = partial(trace_runs.joined, trace, score, known, before, dropper)
        found = run_or_skip(trace.where, partial(joined, is_streamed=not is_file))
        if isinstance(found, Skipped):
            result.refused[trace.id] = found
            continue
        run, outline = found
        is_run = is_file or bool(before) or trace_runs.shows_an_agent(trace.spans)
        if is_run:
            arrival = source.arrival(run)
            if before and run.stored_task_key:  # the text that named its task may be dropped by now
                task_keys = next(
                    each.run.task_keys for each in stored[key] if each.number == number
                )
                arrival = arrival._replace(run=arrival.run._replace(task_keys=task_keys))
            result.arrivals.append(
                arrival._replace(is_trace=True, continues=number, is_longer=is_longer)
            )
        if not is_searched:
            result.outlines[key] = is_run, outline.model_dump_json(exclude_defaults=True)
    return result


def _stored(session: Session, project_id: int, keys: dict[str, str]) -> dict[str, list[StoredRun]]:
    """By key. A run whose id is dropped has that key as its identity."""
    found: dict[str, list[StoredRun]] = {}
    for each in run_updates.find(session, project_id, "source_id", keys):
        found.setdefault(keys[str(each.run.source_id)], []).append(each)
    for each in run_updates.find(session, project_id, "identity", keys.values()):
        found.setdefault(str(each.run.identity), []).append(each)
    return found


def _continued(
    trace: Trace, text: str | None, stored: Sequence[StoredRun]
) -> tuple[Outline | None, int | None, Run | None]:
    """The outline that the spans go on with, and its run with that run's number."""
    outline = Outline.model_validate_json(text) if text else None
    if not outline or not _is_one_trace(trace, outline):
        return None, None, None
    for each in sorted(stored, key=lambda each: -each.number):
        if outline.describes(run := each.run.as_run()):
            return outline, each.number, run
    is_waiting = not (outline.calls or stored) and outline.task is None and outline.answer is None
    return outline if is_waiting else None, None, None


def _is_one_trace(trace: Trace, outline: Outline) -> bool:
    """A short id, as in logs that number their traces, may be another trace's."""
    if len(trace.id) >= SHORTEST_UNIQUE_ID:
        return True
    shared = trace.spans.keys() & outline.spans.keys()
    starts = [span.start for spans in (trace.spans, outline.spans) for span in spans.values()]
    return (
        trace.spans.keys() != outline.spans.keys()
        and max(starts) - min(starts) < _LONGEST_TRACE
        and all(trace.spans[name].start == outline.spans[name].start for name in shared)
    )
