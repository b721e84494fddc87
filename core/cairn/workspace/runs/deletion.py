"""Deletes runs for good: first a plan that a person can read, then the deletion and its report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cairn.errors import CairnError
from cairn.records.history import Action
from cairn.runs.text_search import Phrase
from cairn.store import (
    backup_erasure,
    copies,
    deleted_runs,
    erasure,
    job_queue,
    projects,
    run_search,
    runs,
    tally,
)
from cairn.store.compaction import compact
from cairn.store.database import Session
from cairn.store.erasure import Remnants
from cairn.store.run_search import RunFilter
from cairn.text import count, listed, shorten
from cairn.workspace.batched_writes import in_turns
from cairn.workspace.goals import state
from cairn.workspace.graphs import live
from cairn.workspace.project import Project
from cairn.workspace.team.rights import Right

_MOST_NAMED = 10
_BEYOND = "Cairn cannot reach your own logs, backups and exports"
_POSTGRESQL = ", or PostgreSQL's old row versions and write-ahead log"


@dataclass(frozen=True)
class ListedRun:
    number: int
    task: str
    found: str  # the searched phrase with a little around it, if that is not in the task's line

    def __str__(self) -> str:
        return f"Run {self.number}: {self.task}" + (f" [{self.found}]" if self.found else "")


@dataclass
class DeletionReport:
    deleted: int = 0
    experiences: int = 0
    left: list[str] = field(default_factory=list)  # places, which Cairn did not change unasked
    unfinished: list[str] = field(default_factory=list)  # files, which a second try can clear

    def __str__(self) -> str:
        also = f" and {count(self.experiences, 'experience')}" * bool(self.experiences)
        rest = ", but the deletion is not finished" * bool(self.unfinished)
        return f"Deleted {count(self.deleted, 'run')}{also}{rest}."

    @property
    def warnings(self) -> list[str]:
        left = [f"Some of the text is still in {listed(self.left)}."] * bool(self.left)
        return left + [f"Deleted text may still be in {place}." for place in self.unfinished]


@dataclass(frozen=True)
class DeletionPlan:
    """It deletes the runs and experiences that it lists, and none that came since."""

    project: Project
    traces: Remnants
    wanted: backup_erasure.Wanted
    searched: Phrase | None
    near: Sequence[int]  # runs that have the words only apart, or inside others
    missing: Sequence[int]  # numbers that name no run of the project
    advised: int  # other runs, whose stored advice quotes these
    backups: dict[Path, int]  # runs in each

    @property
    def numbers(self) -> Sequence[int]:
        return self.traces.numbers

    @property
    def is_empty(self) -> bool:
        return not (self.traces or self.advised or self.backups)

    def listing(self, limit: int | None = None) -> Iterator[ListedRun]:
        phrase = self.searched
        for batch in runs.batches(self.numbers[:limit]):
            with self.project.read() as session:
                texts = run_search.texts_by_numbers(session, self.project.id, batch)
            for number, text in texts:
                task = shorten(text.partition("\0")[0], 80) or "(no task)"
                is_plain = phrase is None or phrase.is_in(task)
                yield ListedRun(
                    number, task, phrase.excerpt(text) if phrase and not is_plain else ""
                )

    @property
    def also(self) -> list[str]:
        """What goes with the runs."""
        traces = self.traces
        lines = [f"The experience “{k}”: {shorten(text, 80)}" for k, text in traces.posted.items()]
        lines += [f"The goal “{goal}”, recognized from them" for goal in traces.goals.values()]
        if traces.quoted_in:
            lines.append(f"A refiner's quotations of them, in {_some(traces.quoted_in)}")
        if self.advised:
            lines.append(f"What the stored advice of {count(self.advised, 'other run')} quotes")
        if traces.is_in_snapshots and not self.numbers:
            lines.append("What the ranking remembers of it")
        for path, number in self.backups.items():
            lines.append(f"{count(number, 'run') if number else 'The text'} in the backup {path}")
        return lines

    @property
    def notes(self) -> list[str]:
        """What does not."""
        notes = []
        if self.near:
            notes.append(
                f"This keeps {count(len(self.near), 'run')} with those words only apart or inside "
                f"others: {_some(self.near)}."
            )
        if self.missing:
            notes.append(f"The project has no run {_some(self.missing, 'or')}.")
        return notes

    @property
    def beyond_reach(self) -> str:
        return f"{_BEYOND}{'' if self.project.database.is_sqlite else _POSTGRESQL}."


def _some(items: Sequence[object], joint: str = "and") -> str:
    more = [f"{len(items) - _MOST_NAMED:,} more"] * (len(items) > _MOST_NAMED)
    return listed([*map(str, items[:_MOST_NAMED]), *more], joint)


def plan(project: Project, which: RunFilter | Sequence[int]) -> DeletionPlan:
    """A filter's text must be there whole. If it stands alone, it is sought beyond runs too."""
    project.require(Right.ADMINISTER)
    searched = phrase = search = None
    near: list[int] = []
    missing: list[int] = []
    with project.read() as session:
        if isinstance(which, RunFilter):
            mark = projects.get(session, project.id).settings.success_mark
            exact = which.model_copy(update={"text": which.text.strip(), "whole": True})
            numbers = sorted(run_search.numbers(session, project.id, mark, exact))
            conditions = exact.model_dump(exclude_defaults=True).keys() - {"whole"}
            search = exact if conditions and conditions <= {"text", "before"} else None
            if exact.text:
                searched = Phrase(exact.text)
                phrase = searched if conditions == {"text"} else None
                loose = exact.model_copy(update={"whole": False})
                near = sorted({*run_search.numbers(session, project.id, mark, loose)} - {*numbers})
        else:
            numbers = sorted(run_search.states(session, project.id, which))
            missing = sorted({*which} - {*numbers})
        traces = Remnants(session, project.id, numbers, phrase)
        advised = len(traces.advice(session, everywhere=False).numbers)
        marks = backup_erasure.marks_of(session, numbers)
    wanted, backups = backup_erasure.Wanted(project.name, marks, search, phrase), {}
    for path in copies.safety_copies(project.database.url):
        with suppress(CairnError):  # the deletion itself reports it
            if (number := backup_erasure.count_runs(path, wanted)) is not None:
                backups[path] = number
    return DeletionPlan(project, traces, wanted, searched, near, missing, advised, backups)


def delete(planned: DeletionPlan, *, everywhere: bool = False) -> DeletionReport:
    """`everywhere` blanks the phrase in what people wrote too.

    What needs the runs comes before they go, and what follows is done by every deletion. So one
    that was interrupted is finished by running it again.
    """
    project, traces, report = planned.project, planned.traces, DeletionReport()
    with project.write(Right.ADMINISTER):
        pass  # the role, and that no restore has come between, before any backup is touched
    for path in copies.safety_copies(project.database.url):
        with _noting_failure(report):
            if backup_erasure.erase(path, planned.wanted, everywhere=everywhere):
                report.left.append(f"the backup {path}")
    _blank_advice(project, traces, everywhere)
    if traces or planned.advised or (everywhere and traces.written_in):
        _erase(project, traces, report, everywhere, is_searched=bool(planned.searched))
    live.replace_outdated_snapshots(project)
    state.current(project)  # the goals' part in advice is worded anew
    with project.read() as session:
        report.left[:0] = traces.left(session)
    _clear_files(project, report)
    return report


def _blank_advice(project: Project, traces: Remnants, everywhere: bool) -> None:
    with project.read() as session:
        advice = traces.advice(session, everywhere=everywhere)

    def blank(session: Session, batches: Iterator[Sequence[int]]) -> None:
        for batch in batches:
            advice.blank(session, batch)

    list(in_turns(project, runs.batches(advice.numbers), blank))


def _erase(
    project: Project,
    traces: Remnants,
    report: DeletionReport,
    everywhere: bool,
    *,
    is_searched: bool,
) -> None:
    is_begun = False

    def erase(session: Session, batches: Iterator[Sequence[int]]) -> None:
        nonlocal is_begun
        if not is_begun:
            is_begun = True
            report.experiences = traces.erase(session, everywhere=everywhere)
            there = len(run_search.states(session, project.id, traces.numbers))
            if there or not traces.numbers:  # or else this plan has been carried out before
                subject = count(there, "run") if there else "A searched text"
                project.log(session, Action.DELETED, subject, _reason(traces, everywhere))
        for batch in batches:
            if is_searched:
                deleted_runs.remember(session, project.id, batch)
            with tally.changing(session, project.id, batch):
                report.deleted += erasure.delete_runs(session, project.id, batch)
        row = projects.get(session, project.id)
        row.deletion_stamp = row.runs_stamp = row.runs_stamp + 1

    list(in_turns(project, [*runs.batches(traces.numbers)] or [[]], erase))


def _reason(traces: Remnants, everywhere: bool) -> str:
    """For the history, and so without the text itself."""
    also = {"experience": traces.posted, "recognized goal": traces.goals}
    parts = [count(len(found), noun) for noun, found in also.items() if found]
    parts += [f"quotations in {_some(traces.quoted_in)}"] * bool(traces.quoted_in)
    if everywhere and traces.written_in:
        parts.append(f"the text in {count(len(traces.written_in), 'other place')}")
    return f"With {listed(parts)}" if parts else ""


def _clear_files(project: Project, report: DeletionReport) -> None:
    database = project.database
    report.unfinished += [
        f"the agent runs that evolution {evolution.id} has queued, until it ends"
        for evolution in job_queue.clear(database)
        if evolution.project_id == project.id
    ]
    if database.is_sqlite:
        for path in filter(None, [Path(str(database.url.database)), job_queue.file_of(database)]):
            with _noting_failure(report):
                compact(path)


@contextmanager
def _noting_failure(report: DeletionReport) -> Iterator[None]:
    try:
        yield
    except CairnError as place:
        report.unfinished.append(str(place))
