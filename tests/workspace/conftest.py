import pytest

from tests.builders import project_with, shop_runs


@pytest.fixture
def shop(desk):
    """A project with runs and no graph."""
    return project_with(desk, shop_runs())
