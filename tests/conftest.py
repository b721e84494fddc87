import os
from pathlib import Path

import pytest
from hypothesis import settings

from cairn.workspace.workspace import open_desk

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def db(tmp_path, monkeypatch):
    """No test touches the user's own database or settings."""
    for name in [n for n in os.environ if n.startswith("CAIRN_") and n != "CAIRN_CORPUS"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CAIRN_DB", str(tmp_path / "cairn.db"))
    return tmp_path / "cairn.db"


@pytest.fixture
def desk(db):
    opened = open_desk(db)
    yield opened
    opened.database.close()


@pytest.fixture(scope="session")
def corpus():
    """Other people's logs and diagrams, which are not part of this repository."""
    if not os.environ.get("CAIRN_CORPUS"):
        pytest.skip("CAIRN_CORPUS does not name a folder of outside files")
    return Path(os.environ["CAIRN_CORPUS"]).resolve()
