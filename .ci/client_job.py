"""The README's example, in a Python that has only the client: client_job.py CAIRN DB.

CAIRN is the whole product's command, which serves DB. That holds the main job's runs.
"""

import json
import os
import re
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from importlib import import_module
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from pkgutil import iter_modules
from urllib.request import urlopen

import cairn
from cairn import guidance, integrations

MOST_PACKAGES, MOST_MB = 20, 120
FRAMEWORKS = ("langchain", "openai_agents")

command = [sys.argv[1], "--db", sys.argv[2]]
packages = len([*distributions()])
megabytes = sum(p.stat().st_blocks for p in Path(sysconfig.get_path("purelib")).rglob("*")) * 512e-6
assert packages <= MOST_PACKAGES and megabytes <= MOST_MB, (packages, megabytes)
assert not [name for name in ("streamlit", "scipy", "sqlalchemy", "psycopg") if find_spec(name)]
assert cairn.Tool and not find_spec("cairn.store")
for package in (guidance, integrations):
    for module in iter_modules(package.__path__):
        if module.name not in FRAMEWORKS:
            import_module(f"{package.__name__}.{module.name}")

with socket.create_server(("127.0.0.1", 0)) as probe:
    url = f"http://127.0.0.1:{(port := probe.getsockname()[1])}"
readme = (Path(__file__).parents[1] / "README.md").read_text("utf-8")
(example,) = re.findall(r"```python\n(.*?)```", readme, re.S)
example = example.replace("http://localhost:8501", url).replace('"support"', '"shop"')
server = subprocess.Popen([*command, "serve", "--port", str(port)])
try:
    for _ in range(1_200):
        with socket.socket() as knock:
            if knock.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.1)
    urlopen(f"{url}/api/projects/shop/live", timeout=120).close()
    with tempfile.TemporaryDirectory() as state:
        env = os.environ | {"XDG_STATE_HOME": state}
        printed = subprocess.check_output([sys.executable, "-c", example], env=env, text=True)
    assert "1. find_user" in printed, printed
    with urlopen(f"{url}/api/projects/shop/runs?limit=500", timeout=60) as response:
        run = json.load(response)[-1]
    assert (run["task"], run["score"]) == ("Refund order 17", 1), run
finally:
    server.terminate()
    server.wait()
print(f"The client works alone, in {packages} packages and {megabytes:.0f} MB.")
