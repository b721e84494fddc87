import pytest

from tests.builders import project_with, shop_runs


@pytest.fixture
def shop(user_context):
    """A project with runs and no graph."""
    return project_with(user_context, shop_runs())
