"""Holds an import on disk between reading and storing, so that memory does not grow with it."""

import pickle
import sqlite3
from collections.abc import Collection, Iterator

from cairn.runs.model import Split
from cairn.store.runs import NewRun


class Spool:
    """A nameless temporary database, which the system removes however the process ends."""

    def __init__(self) -> None:
        self.runs = 0
        self._has_claims = False
        self._db = sqlite3.connect("")
        self._db.executescript(
            """
            CREATE TABLE batch (runs BLOB);
            CREATE TABLE seen (fingerprint TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
            CREATE TABLE claim (task_key TEXT PRIMARY KEY, split TEXT) WITHOUT ROWID;
            """
        )

    def add(self, batch: list[NewRun]) -> None:
        self.runs += len(batch)
        self._db.execute("INSERT INTO batch VALUES (?)", [pickle.dumps([*map(tuple, batch)])])

    def batches(self) -> Iterator[list[NewRun]]:
        for (runs,) in self._db.execute("SELECT runs FROM batch ORDER BY rowid"):
            yield list(map(NewRun._make, pickle.loads(runs)))

    def sighting(self, fingerprint: str) -> int:
        """1 the first time that it is asked about a fingerprint, then 2, and so on."""
        count = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1"
        return int(self._db.execute(f"{count} RETURNING times", [fingerprint]).fetchone()[0])

    def forget_sightings(self) -> None:
        self._db.execute("DELETE FROM seen")

    def claim(self, splits: dict[str, Split]) -> None:
        self._has_claims = True
        self._db.executemany("INSERT OR IGNORE INTO claim VALUES (?, ?)", splits.items())

    def claims(self, task_keys: Collection[str]) -> dict[str, Split]:
        """The splits that the import's own runs give to these tasks."""
        if not self._has_claims:
            return {}
        query = f"SELECT * FROM claim WHERE task_key IN ({','.join('?' * len(task_keys))})"
        return {key: Split(split) for key, split in self._db.execute(query, [*task_keys])}

    def close(self) -> None:
        self._db.close()
