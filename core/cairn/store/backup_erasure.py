"""Repeats a deletion in the backups that Cairn took by itself. Each keeps its schema."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa
from sqlmodel import Session, col, select

from cairn.errors import CairnError
from cairn.runs.text_search import Phrase
from cairn.store import copies, erasure, run_search, runs, schema
from cairn.store.compaction import compact
from cairn.store.erasure import Remnants
from cairn.store.projects import ProjectRow
from cairn.store.run_search import RunFilter
from cairn.store.runs import RunRow, TallyRow
from cairn.store.versions import SnapshotRow

_MARKS = (col(RunRow.id), col(RunRow.created_at), col(RunRow.fingerprint))


@dataclass(frozen=True)
class Wanted:
    """A run's number alone may name another run in a backup."""

    project: str
    marks: frozenset[object]
    search: RunFilter | None  # also takes the runs that only the backup has
    phrase: Phrase | None

    def runs_in(self, session: Session, project_id: int) -> list[int]:
        found = {*(run_search.numbers(session, project_id, 1, self.search) if self.search else ())}
        rows = session.exec(select(*_MARKS).filter_by(project_id=project_id))
        found |= {n for n, time, mark in rows if (n, time) in self.marks or mark in self.marks}
        return sorted(found)


def marks_of(session: Session, numbers: Sequence[int]) -> frozenset[object]:
    return frozenset(
        mark
        for batch in runs.batches(numbers)
        for number, time, fingerprint in session.exec(select(*_MARKS).where(_MARKS[0].in_(batch)))
        for mark in ((number, time), fingerprint)
    )


def count_runs(path: Path, wanted: Wanted) -> int | None:
    """None if nothing in it would be deleted, neither a run nor anything else."""
    with _opened(path, wanted.project) as (session, project_id):
        if not project_id:
            return None
        traces = Remnants(session, project_id, wanted.runs_in(session, project_id), wanted.phrase)
        is_there = traces or traces.advice(session, everywhere=False).numbers
        return len(traces.numbers) if is_there else None


def erase(path: Path, wanted: Wanted, *, everywhere: bool) -> bool:
    """Gives whether the backup still holds something. A refusal's message names the file."""
    with _opened(path, wanted.project) as (session, project_id):
        if not project_id:
            return False
        numbers = wanted.runs_in(session, project_id)
        traces = Remnants(session, project_id, numbers, wanted.phrase)
        advice = traces.advice(session, everywhere=everywhere)
        if not (traces or advice.numbers or (everywhere and traces.written_in)):
            return bool(traces.written_in)
        for batch in runs.batches(advice.numbers):
            advice.blank(session, batch)
        traces.erase(session, everywhere=everywhere)
        for batch in runs.batches(numbers):
            erasure.delete_runs(session, project_id, batch)
        if traces.is_in_snapshots:
            session.exec(sa.delete(TallyRow).filter_by(project_id=project_id))  # counted afresh
            snapshots = session.exec(select(SnapshotRow.id).filter_by(project_id=project_id))
            erasure.empty_snapshots(session, snapshots.all())
        is_left = bool(traces.left(session))
    compact(path)
    return is_left


@contextmanager
def _opened(path: Path, project: str) -> Iterator[tuple[Session, int | None]]:
    try:
        with copies.opened(path) as connection, Session(connection) as session:
            connection.exec_driver_sql("PRAGMA foreign_keys=ON")
            schema.checked_revision(connection)
            yield session, session.exec(select(ProjectRow.id).filter_by(name=project)).first()
    except (sa.exc.DatabaseError, CairnError) as error:
        cause = str(getattr(error, "orig", error)).rstrip(".")
        raise CairnError(
            f"the backup {path}, which cannot be changed ({cause}); remove it"
        ) from error
