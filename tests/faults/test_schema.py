import subprocess
import sys

import pytest

from cairn.workspace.goals import editing
from tests.builders import project_with, shop_runs
from tests.servers import Server
from tests.workspace.helpers import SKELETON, SOUND, propose


def test_no_request_that_schemathesis_makes_gives_a_500(user_context, db, backend, full, tmp_path):
    if backend == "postgresql" and not full:
        pytest.skip("only with --full")
    shop = project_with(user_context, shop_runs())
    for each in (SKELETON, SOUND):
        propose(shop, each)
    editing.write(shop, "0", description="Ship it")
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"path.project" = "shop"\n')
    with Server(db) as server:
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/api/openapi.json"),
            *("--checks=not_a_server_error", "--seed=1", "--suppress-health-check=all"),
            f"--phases={'coverage,' * full}fuzzing",
            f"--max-examples={100 if full else 5}",
        ]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    print(*done.stdout.strip().splitlines()[-8:], sep="\n")
