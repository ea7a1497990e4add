"""The package from several threads, after a fork, with nowhere to write, and at import."""

import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import joblib
import numpy as np
import pytest
from samples import MIXED_FEATURES, mixed_table
from threadpoolctl import threadpool_info, threadpool_limits

import naive_bayes_nb
from naive_bayes_nb import AutoNB, NaiveBayes
from naive_bayes_nb.core.kernels import one_blas_thread, thread_count

X, Y = mixed_table()


def train_and_predict(_=None):
    return NaiveBayes(MIXED_FEATURES, n_jobs=2).fit(X, Y).predict_proba(X)


def python(code, **options):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_several_threads_at_once(small_blocks):
    expected = train_and_predict()
    shared = NaiveBayes(MIXED_FEATURES, n_jobs=2).fit(X, Y).partial_fit(X[:0], Y[:0])
    with ThreadPoolExecutor(4) as pool:
        results = [*pool.map(train_and_predict, range(4)), *pool.map(shared.predict_proba, [X] * 8)]
    np.testing.assert_array_equal(results, [expected] * 12)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_fork(small_blocks):
    expected = train_and_predict()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(train_and_predict).get(120), expected)


def test_worker_processes_share_the_cores():
    counts = joblib.Parallel(n_jobs=2)(joblib.delayed(thread_count)(None) for _ in range(2))
    assert max(counts) <= max(1, joblib.cpu_count() // 2)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_blas_is_held_until_the_last_holder_leaves():
    with threadpool_limits(2, "blas"):
        allowed = thread_count(None)
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1} and thread_count(None) == allowed
        with pytest.raises(KeyError), one_blas_thread():
            raise KeyError
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}


def test_overlapping_fits_leave_blas_as_it_was():
    start = Barrier(3)

    def fit(n_rows):
        start.wait()
        return AutoNB().fit(X[:n_rows], Y[:n_rows])

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as pool:
        list(pool.map(fit, [len(X) // 3, len(X) // 2, len(X)]))
        assert blas_threads() == {2}


def test_with_nowhere_to_write_a_cache(tmp_path):
    package = tmp_path / "naive_bayes_nb"
    source = Path(naive_bayes_nb.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__", "*.cache*"))
    # A file in each cache folder's place stops even root, as permissions would not.
    for folder in [package, *filter(Path.is_dir, package.iterdir())]:
        (folder / "__pycache__").touch()
    blocked = str(package / "__pycache__")
    env = {**os.environ, "HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": blocked}
    code = (
        "import naive_bayes_nb as b; print(b.GaussianNB().fit([[0], [9]], [3, 4]).predict([[8]]))"
    )
    assert python(code, cwd=tmp_path, env=env) == "[4]"
    assert not list(tmp_path.rglob("*.nbi")) + list(tmp_path.rglob("*.cache"))


def test_importing_loads_neither_matplotlib_nor_dask():
    code = (
        "import sys; from naive_bayes_nb import *; print({'matplotlib', 'dask'} & set(sys.modules))"
    )
    assert python(code) == "set()"
