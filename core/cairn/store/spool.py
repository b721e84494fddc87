"""Holds an import on disk between reading and storing, so that memory does not grow with it."""

import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

_MARKS_IN_MEMORY = 100_000  # about 12 MB; a query for each is slow
_LONGEST_IN_MEMORY = 80


class Spool:
    """A nameless temporary database, which the system removes however the process ends."""

    def __init__(self) -> None:
        self.runs = 0
        self._seen: dict[str, int] = {}
        self._db = sqlite3.connect("")
        self._db.executescript(
            """
            CREATE TABLE batch (runs BLOB);
            CREATE TABLE seen (fingerprint TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
            """
        )

    def add(self, batch: Sequence[object]) -> None:
        self.runs += len(batch)
        self._db.execute("INSERT INTO batch VALUES (?)", [pickle.dumps(batch)])

    def batches(self) -> Iterator[Any]:
        for (runs,) in self._db.execute("SELECT runs FROM batch ORDER BY rowid"):
            yield pickle.loads(runs)

    def sighting(self, fingerprint: str) -> int:
        """1 the first time that it is asked about a fingerprint, then 2, and so on."""
        seen = self._seen
        fits = len(seen) < _MARKS_IN_MEMORY and len(fingerprint) <= _LONGEST_IN_MEMORY
        if fits or fingerprint in seen:
            times = seen[fingerprint] = seen.get(fingerprint, 0) + 1
            return times
        if self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", [fingerprint]).rowcount:
            return 1
        count = "UPDATE seen SET times = times + 1 WHERE fingerprint = ? RETURNING times"
        return int(self._db.execute(count, [fingerprint]).fetchone()[0])

    def forget_sightings(self) -> None:
        self._seen.clear()
        self._db.execute("DELETE FROM seen")

    def close(self) -> None:
        self._db.close()
