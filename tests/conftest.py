import os
import random
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import settings

from cairn.workspace.workspace import open_user_context
from tests.postgres import Postgres, programs

ON_BOTH_DATABASES = ("store", "workspace", "faults")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the fault trials at full size")


def pytest_generate_tests(metafunc):
    """A test can narrow this by giving its own `backend`."""
    marks = metafunc.definition.iter_markers("parametrize")
    is_chosen = any("backend" in mark.args[0] for mark in marks)
    folder = metafunc.definition.path.relative_to(Path(__file__).parent).parts[0]
    if folder in ON_BOTH_DATABASES and not is_chosen:
        second = pytest.param("postgresql", marks=[pytest.mark.slow] if folder != "store" else [])
        metafunc.parametrize("backend", ["sqlite", second])


def pytest_make_parametrize_id(val, argname):
    """Every worker must give a test the same name, and packed bytes hold the time of packing."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_modifyitems(items):
    """Browsers side by side starve each other, so one worker takes their tests, first."""
    in_browser = {item for item in items if "browser" in item.fixturenames}
    for item in in_browser:
        item.add_marker(pytest.mark.xdist_group("browser"))
        item.add_marker(pytest.mark.slow)
    items.sort(key=lambda item: item not in in_browser)


@pytest.fixture
def backend():
    return "sqlite"


@pytest.fixture(scope="session")
def postgres():
    if programs() is None:
        message = "These tests need PostgreSQL: install it, or put initdb on the path"
        pytest.fail(message) if os.environ.get("CI") else pytest.skip(message)
    with Postgres() as server:
        yield server


@pytest.fixture(autouse=True)
def db(backend, request, tmp_path, monkeypatch):
    """No test touches the user's own database or settings."""
    for name in [n for n in os.environ if n.startswith("CAIRN_") and n != "CAIRN_CORPUS"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    place = tmp_path / "cairn.db"
    if backend == "postgresql":
        place = request.getfixturevalue("postgres").new_database()
    monkeypatch.setenv("CAIRN_DB", str(place))
    return place


@pytest.fixture
def seeded_arms(monkeypatch):
    """A run's arm follows from its id and a salt, which are otherwise new every time."""
    for module in ("cairn.guidance.guide", "cairn.store.experiments"):
        bits = random.Random(module).getrandbits
        monkeypatch.setattr(f"{module}.uuid4", lambda bits=bits: UUID(int=bits(128)))


@pytest.fixture
def user_context(db):
    opened = open_user_context(db)
    yield opened
    opened.database.close()


@pytest.fixture(scope="session")
def corpus():
    """Other people's logs and diagrams, which are not part of this repository."""
    if not os.environ.get("CAIRN_CORPUS"):
        pytest.skip("CAIRN_CORPUS does not name a folder of outside files")
    return Path(os.environ["CAIRN_CORPUS"]).resolve()
