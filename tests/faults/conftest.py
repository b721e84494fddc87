import pytest


@pytest.fixture
def full(request):
    """Whether to run at full size, as `python -m benchmarks.faults` does."""
    return request.config.getoption("--full")
