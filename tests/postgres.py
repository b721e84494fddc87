"""A real PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import psycopg

from cairn.store.database import Database
from tests.servers import free_port

# PostgreSQL refuses to run as root.
_USER = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


def programs():
    """The folder that holds `initdb`, which Debian keeps off the path."""
    found = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
    return next((Path(each).parent for each in found if each), None)


class Postgres:
    def __init__(self):
        self.port = free_port()
        self._options = (
            f"-h 127.0.0.1 -p {self.port} -k '' -N 200 -F"  # -F: only a power cut needs fsync
        )
        self._numbers = count()

    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="cairn-postgres-")
        if _USER:
            shutil.chown(self._folder, _USER)
        self._run("initdb", "--username=cairn", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        Database(self.create("migrated")).close()
        return self

    def __exit__(self, *_error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "--log=log", f"--options={self._options}")

    def stop(self):
        """As in a crash."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def create(self, name, template="template0"):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._url(name)

    def new_database(self):
        return self.create(f"test{next(self._numbers)}", "migrated")

    def _url(self, name):
        return f"postgresql://cairn@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata=.", *arguments]
        subprocess.run(command, user=_USER, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)
