import pytest

from cairn.workspace.review import proposing
from tests.experimenting import BASE, reworded_proposal


@pytest.fixture
def shop(user_context):
    project = user_context.create("shop")
    proposing.propose(project, BASE, "First")
    return project


@pytest.fixture
def proposal(shop):
    return reworded_proposal(shop)
