"""Settings and fixtures for all tests."""

import atexit
import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

# Numba's cache does not notice an edit to a kernel that is called from another module, so each
# run compiles afresh. Workers and notebooks inherit the folder.
if "NUMBA_CACHE_DIR" not in os.environ:
    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="numba-")
    atexit.register(shutil.rmtree, os.environ["NUMBA_CACHE_DIR"], ignore_errors=True)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut even a small table into many blocks, so that it takes the threaded route."""
    monkeypatch.setattr("naive_bayes_nb.foundations.kernels.BLOCK_CELLS", 1)
