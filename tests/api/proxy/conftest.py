import openai
import pytest

from cairn.api.proxy import relay
from cairn.models.choice import Role
from cairn.workspace.team import models
from tests.api.conftest import Server
from tests.api.proxy.provider import Provider, obedient


@pytest.fixture(autouse=True)
def patient_relay(monkeypatch):
    """On a busy machine, a write can take longer than an agent is made to wait."""
    monkeypatch.setattr(relay, "_LONGEST_WAIT", 30)


@pytest.fixture
def upstream(shop):
    with Provider(obedient) as running:
        models.choose(shop, Role.UPSTREAM, running.choice())
        yield running


@pytest.fixture
def client(server, upstream):
    url = f"{server.url}/api/projects/shop/v1"
    with openai.OpenAI(base_url=url, api_key="agents-key", max_retries=0) as stock:
        yield stock


@pytest.fixture
def other(user_context, client):
    """A client of a second server, which shares nothing but the database."""
    second = Server(user_context)
    yield client.with_options(base_url=f"{second.url}/api/projects/shop/v1")
    second.stop()
