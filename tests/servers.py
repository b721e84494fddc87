"""Cairn's own processes, as a user starts them."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress

from cairn.workspace.workspace import open_user_context

CAIRN = (sys.executable, "-m", "cairn")


def cairn(*arguments, **options):
    return subprocess.run([*CAIRN, *map(str, arguments)], capture_output=True, text=True, **options)


def cairn_json(*arguments):
    done = cairn(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=180, every=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(every)
    return result


class Server:
    def __init__(self, db, command=(*CAIRN, "serve", "--port"), env=None, **options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.user_context = open_user_context(db)
        self._command = [*command, str(self.port)]
        self._env = os.environ | {"CAIRN_DB": str(db)} | (env or {})
        self._options = options

    def start(self):
        self.process = subprocess.Popen(self._command, env=self._env, **self._options)
        wait_until(self._is_up)

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.wait(30)

    def _is_up(self):
        assert self.process.poll() is None, "the server has stopped"
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/api/health", timeout=5):
            return True

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_error):
        self.stop()
        self.user_context.database.close()
