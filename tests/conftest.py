"""Settings and fixtures for all tests."""

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut even a small table into many blocks, so that it takes the threaded route."""
    monkeypatch.setattr("naive_bayes_nb.core.kernels.BLOCK_CELLS", 1)
