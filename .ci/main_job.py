"""The main job, on whichever Cairn this Python has installed: main_job.py DB RUNS."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import cairn
from cairn.paths import app_folder
from cairn.ui.canvas.component import static_path

db, runs = sys.argv[1:]
command = [str(Path(sys.executable).with_name("cairn")), "--db", db]
assert "site-packages" in app_folder().parts


def call(*arguments: str) -> Any:
    return json.loads(subprocess.check_output([*command, *arguments, "--json"], timeout=240))


with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
server = subprocess.Popen([*command, "serve", "--port", str(port)])
try:
    assert call("runs", "import", "shop", runs)["runs"] == 100
    for _ in range(600):
        with socket.socket() as knock:
            if knock.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.1)
    for path in ("/", "/api/health", "/vis/vis-network.min.js", f"{static_path()}/main.js"):
        with urlopen(f"http://127.0.0.1:{port}{path}", timeout=30) as response:
            assert response.read()
    evolution = call("evolve", "shop", "--rounds", "2")
    assert evolution["test"]["after"] > evolution["test"]["before"]
    call("proposals", "approve", "shop", str(evolution["rounds"][0]["id"]))
    call("evolutions", "report", "shop", str(evolution["id"]), "report.html")
finally:
    server.terminate()
    server.wait()

assert cairn.Workspace(db).guide("shop").start("Refund me").advise().next[0].tool == "find_user"
assert (app_folder() / "pages" / "editor.py").exists()
assert (app_folder() / ".streamlit" / "config.toml").exists()
assert (app_folder() / "pages" / "tour.py").exists()
print(f"The main job works from {db.removesuffix('.db')}.")
