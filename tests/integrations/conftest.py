import pytest

import cairn
from cairn.graph.edits import add, apply, update
from cairn.graph.rules import Rule, State
from cairn.integrations import conversations, growing_run
from cairn.workspace.review import proposing
from tests.api.conftest import server  # noqa: F401
from tests.experimenting import BASE

DELIVERED = Rule.of(State(argument="order_id", field="status", values=["delivered"]), "refund")


@pytest.fixture(autouse=True)
def _alone(monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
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
