import pytest

import cairn
from cairn.graph.edits import add, apply, update
from cairn.graph.rules import Rule, State
from cairn.integrations import conversations, growing_run
from cairn.workspace.review import proposing
from tests.api.conftest import server  # noqa: F401
from tests.experimenting import BASE
from tests.integrations.drivers import keep_on_loopback

DELIVERED = Rule.of(State(argument="order_id", field="status", values=["delivered"]), "refund")


@pytest.fixture(autouse=True)
def _alone(monkeypatch):
    keep_on_loopback(monkeypatch)
    monkeypatch.setattr(growing_run, "SAVE_SECONDS", 600)
    yield
    conversations._entries.clear()


@pytest.fixture
def shop(user_context):
    project = user_context.create("shop")
    risky = update(BASE.node_by_id["refund"], high_risk=True)
    proposing.propose(project, apply(BASE, [add(DELIVERED), risky]), "First")
    return project


@pytest.fixture
def guide(db, shop):
    with cairn.Workspace(db) as workspace:
        yield workspace.guide("shop")
        growing_run.flush_all()
