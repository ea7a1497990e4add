"""Training on a real cluster: a scheduler and two worker processes, all on this machine."""

import os
from contextlib import suppress

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client, LocalCluster
from samples import MIXED_FEATURES, mixed_table
from sklearn import naive_bayes
from test_dask import assert_same, cut, notes

from naive_bayes_nb import GaussianNB, NaiveBayes

PATIENCE = 600  # Seconds. A busy machine must not be taken for a dead one.
SETTINGS = {
    "distributed.comm.timeouts.connect": PATIENCE,
    "distributed.comm.timeouts.tcp": PATIENCE,
    "distributed.scheduler.worker-ttl": None,
}


@pytest.fixture(scope="module")
def client():
    with (
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            memory_limit=0,
            death_timeout=PATIENCE,
        ) as cluster,
        Client(cluster, timeout=PATIENCE) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def frame():
    """Rows sorted by class, so that most partitions have only one."""
    X, y = mixed_table(400)
    weights = np.arange(400) % 3
    return X.assign(note=notes(y), y=y, w=weights).sort_values(["y", "height"], ignore_index=True)


def fit(rows):
    return NaiveBayes(MIXED_FEATURES).fit(rows.drop(columns=["y", "w"]), rows.y, rows.w)


def test_parquet_with_empty_partitions_and_absent_classes(client, frame, tmp_path):
    cut(frame, 0, 3, 3, *range(40, 401, 40)).to_parquet(tmp_path)
    lazy, expected = dd.read_parquet(tmp_path), fit(frame)
    lengths = lazy.map_partitions(lambda rows: len(rows)).compute().tolist()
    assert lengths[0] == lengths[2] == lengths[-1] == 0

    before = client.cluster.scheduler.n_tasks
    model = fit(lazy)
    assert client.cluster.scheduler.n_tasks - before > lazy.npartitions
    assert_same(model, expected, frame)
    beliefs = model.predict_proba(lazy).compute()
    np.testing.assert_allclose(beliefs, expected.predict_proba(frame), atol=1e-12)
    assert model.predict(lazy).compute().tolist() == expected.predict(frame).tolist()


def test_an_array_far_from_zero(client):
    y = np.arange(300) // 100
    X = 1e9 + np.random.default_rng(0).normal(y[:, None], size=(300, 4))
    lazy = da.from_array(X, ((0, 90, 1, 209), 2))
    model, expected = GaussianNB().fit(lazy, y), naive_bayes.GaussianNB(var_smoothing=0)
    expected.fit(X - 1e9, y)
    np.testing.assert_allclose(model.var_, expected.var_, rtol=1e-6)
    assert model.predict(lazy).compute().tolist() == expected.predict(X - 1e9).tolist()


def test_an_error_comes_back_from_a_worker(client, frame):
    bad = frame.assign(likes=frame.likes.mask(frame.index == 210, -1), w=1)
    with pytest.raises(ValueError, match=r"partition 2, column 'likes', row 10 \(index 210\)"):
        fit(cut(bad, 100, 200))


# All 20 partitions are read for their profiles, and then all 20 for counting.
@pytest.mark.parametrize("fatal_read", [12, 35], ids=["profiling", "counting"])
def test_a_worker_dies_in_the_middle(client, frame, tmp_path, fatal_read):
    reads, grave, tester = tmp_path / "reads", tmp_path / "grave", os.getpid()

    def read(number):
        with reads.open("a") as log:
            log.write(".")
        if reads.stat().st_size >= fatal_read and os.getpid() != tester:
            with suppress(FileExistsError):
                grave.mkdir()
                os._exit(1)  # No farewell to the scheduler, and the worker's results are lost.
        return frame[20 * number : 20 * (number + 1)]

    model = fit(dd.from_map(read, range(20), meta=frame[:0]))
    assert grave.exists()
    assert reads.stat().st_size > 40
    assert_same(model, fit(frame), frame)
    client.wait_for_workers(2, timeout=PATIENCE)
