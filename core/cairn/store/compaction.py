"""SQLite keeps deleted text in free pages and in its log until both are rewritten."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from cairn.errors import CairnError
from cairn.store.engines import WAIT_SECONDS

_TRIES = 20
_SECONDS_A_TRY = 0.2  # writers wait while a checkpoint waits for readers, so it pauses as long


def compact(path: Path) -> None:
    """Raises unless the deleted bytes are gone. The message names the files that hold them."""
    try:
        with closing(sqlite3.connect(path, WAIT_SECONDS, isolation_level=None)) as connection:
            connection.execute("VACUUM")
            connection.execute(f"PRAGMA busy_timeout = {1000 * _SECONDS_A_TRY:.0f}")
            for _ in range(_TRIES):
                # A checkpoint that a reader blocks does not raise; it says so in its first column.
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
                time.sleep(_SECONDS_A_TRY)
    except sqlite3.Error as error:
        raise CairnError(f"the free space of {path}, which cannot be rewritten: {error}") from error
    raise CairnError(f"{path} and {path.name}-wal, since another program is reading the database")
