"""Deletes runs for good: their rows, their words in snapshots, and their bytes on disk."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Sequence

import sqlalchemy as sa
from sqlmodel import Session, col, select

from cairn.errors import CairnError
from cairn.guidance.cues import WORD_KINDS
from cairn.store import proposals, runs, tally
from cairn.store.runs import RunRow, ToolRow
from cairn.store.versions import SnapshotRow
from cairn.text import words


def words_in(session: Session, project_id: int, numbers: Sequence[int]) -> set[str]:
    said: set[str] = set()
    for batch in runs.batches(numbers):
        for run in runs.by_numbers(session, project_id, batch):
            said.update(words(" ".join([run.task, *(s.result or s.text for s in run.steps)])))
    return said


def forget(
    session: Session, project_id: int, numbers: Collection[int], said: Collection[str]
) -> None:
    """Takes runs and their words out of snapshots, which otherwise never change, and proposals."""
    cues = {f"{kind}:{word}" for kind in WORD_KINDS for word in said}
    for row_id in session.exec(select(SnapshotRow.id).filter_by(project_id=project_id)).all():
        row = session.get_one(SnapshotRow, row_id)
        old = row.content
        row.content = old.model_copy(
            update={
                "briefs": tuple(each for each in old.briefs if each.number not in numbers),
                "weights": {
                    cue: weights for cue, weights in old.weights.items() if cue not in cues
                },
            }
        )
        session.flush()
    for proposal in proposals.find(session, project_id):  # a later run could get the same number
        proposal.runs = tuple(number for number in proposal.runs if number not in numbers)


def erase(session: Session, project_id: int, batch: Sequence[int]) -> None:
    """Their tasks keep their splits, under keys that hold no text."""
    calls: Counter[str] = Counter()
    for run in runs.by_numbers(session, project_id, batch):
        calls.subtract(str(call.tool) for call in run.calls)
    runs.count_calls(session, project_id, calls)
    with tally.changing(session, project_id, batch):
        doomed = sa.delete(RunRow).filter_by(project_id=project_id)
        session.exec(doomed.where(col(RunRow.id).in_(batch)))
    session.exec(sa.delete(ToolRow).filter_by(project_id=project_id, calls=0))


def compact(session: Session) -> None:
    """SQLite keeps deleted text in free pages and in its log until both are rewritten."""
    engine = session.get_bind().engine
    if engine.dialect.name == "sqlite":
        connection = engine.raw_connection()  # outside any transaction
        try:
            connection.cursor().execute("VACUUM")
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.OperationalError as error:
            raise CairnError(
                f"The runs are deleted, but their text may still be in the file's free space: "
                f"{error}. The next deletion clears it."
            ) from error
        finally:
            connection.close()
