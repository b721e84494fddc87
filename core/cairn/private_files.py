"""Files and folders that hold customers' text, which other users of the machine must not read."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def make_folder(path: Path) -> None:
    """One that is there already may be the user's own, and is left as it is."""
    if not path.is_dir():
        make_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)


def create(path: Path) -> None:
    """An existing file is not opened, since closing it would drop SQLite's locks on it."""
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))


def write(path: Path, content: bytes) -> None:
    create(path)
    path.write_bytes(content)


def restrict(path: Path) -> None:
    """Closes a file that everyone can read. A group that may write was let in on purpose."""
    with suppress(OSError):  # it is not there, or is another user's
        if (mode := path.stat().st_mode) & stat.S_IRWXO:
            path.chmod(mode & (0o770 if mode & stat.S_IWGRP else 0o700))
