"""Training on simulated Parquet files: 0.7 GB, or with --large 3.4 GB, past a worker's limit.

The table has ten columns of floats, two of 0s and 1s, two of strings, and five classes. Each worker
is a process on this machine with one thread, and is stopped if it passes its limit. Each job is
timed once, after a warm-up on three files. "read only" decodes the files and counts the rows, and
"ratio" is its time over the job's. "fit" includes the profiles that infer the likelihoods, which
"fit, features given" skips. scikit-learn has no Dask input, so its GaussianNB learns file by file
in one worker, from the floats alone. Peak memory is the largest worker's resident size, sampled
every 20 ms. "summary bytes" is the pickled model, as a partition sends it, and "sent bytes" is all
network traffic during the job, the scheduler's included, over the number of partitions. Every fit
is checked against DuckDB's counts, means and variances; AutoNB's against its counts of the classes.
"""

import pickle
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import psutil
from distributed import Client, LocalCluster
from sklearn.naive_bayes import GaussianNB
from timing import parser, report

from naive_bayes_nb import AutoNB, NaiveBayes

FILE_ROWS, MEMORY_LIMIT = 250_000, 800_000_000
FLOATS, CLASSES = [f"x{j}" for j in range(10)], range(5)


def simulate(number):
    rng = np.random.default_rng(number)
    y = rng.integers(len(CLASSES), size=FILE_ROWS)
    columns = {name: rng.normal(y * j / 20) for j, name in enumerate(FLOATS)}
    for name, n_levels in [("town", 200), ("device", 6)]:
        levels = pd.array([f"{name} {n}" for n in range(n_levels)], "string[pyarrow]")
        columns[name] = levels.take(rng.binomial(n_levels - 1, 0.3 + y / 50))
    for name in ("member", "mobile"):
        columns[name] = (rng.random(FILE_ROWS) < 0.3 + y / 10).astype(np.int8)
    return pd.DataFrame(columns | {"y": y})


def write_files(folder, n_files):
    files = [str(Path(folder, f"{number:03}.parquet")) for number in range(n_files)]
    for number, file in enumerate(files):
        simulate(number).to_parquet(file, use_dictionary=["town", "device", "y"])
    return files


def fit(files, features=None, columns=None, make=NaiveBayes):
    table = dd.read_parquet(files, columns=columns)
    return make(features).fit(table.drop(columns="y"), table.y)


def file_by_file(files):
    model = GaussianNB()
    for file in files:
        table = pd.read_parquet(file, columns=[*FLOATS, "y"])
        model.partial_fit(table[FLOATS], table.y, classes=CLASSES)
    return model


def check(model, expected):
    np.testing.assert_array_equal(model.class_count_, expected["n"])
    if isinstance(model, AutoNB):
        return
    if isinstance(model, GaussianNB):
        moments = model.theta_[:, -1], model.var_[:, -1]
    else:
        moments = model.tables()["x9"]
    if "town" in model.feature_names_in_:
        towns = model.tables(counts=True)["town"]
        np.testing.assert_array_equal(towns.loc["town 70"], expected["town"])
    np.testing.assert_allclose(moments, [expected["mean"], expected["variance"]], atol=1e-8)


def measure(client, job, files):
    """The job's result, its seconds, the peak memory, and the bytes that the machine sent."""
    job(files[:3])
    workers = [psutil.Process(nanny.pid) for nanny in client.cluster.workers.values()]
    before, peak, start = psutil.net_io_counters().bytes_sent, 0, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job, files)
        while wait([running], timeout=0.02).not_done:  # This fails if a worker has been stopped.
            peak = max(peak, *(worker.memory_info().rss for worker in workers))
    seconds, sent = time.perf_counter() - start, psutil.net_io_counters().bytes_sent - before
    return running.result(), seconds, peak, sent


def on_cluster(n_workers, files, expected):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=n_workers, memory_limit=MEMORY_LIMIT, **options)
    with cluster, Client(cluster) as client:
        first, size = fit(files[:1]), sum(Path(file).stat().st_size for file in files)
        jobs = {
            "read only": lambda files: (
                dd.read_parquet(files).map_partitions(lambda rows: len(rows)).compute()
            ),
            "fit": fit,
            "fit, features given": lambda files: fit(files, first.features_),
        }
        if n_workers == 1:
            jobs["fit, floats only"] = lambda files: fit(files, columns=[*FLOATS, "y"])
            jobs["scikit-learn, floats only"] = lambda files: client.submit(
                file_by_file, files
            ).result()
        else:
            jobs["AutoNB"] = lambda files: fit(files, make=partial(AutoNB, verbose=False))
        for name, job in jobs.items():
            result, seconds, peak, sent = measure(client, job, files)
            if name == "read only":
                reading = seconds
            else:
                check(result, expected)
            yield {
                "work": name,
                "workers": n_workers,
                "million rows": len(files) * FILE_ROWS / 1e6,
                "partitions": len(files),
                "Parquet MB": size / 1e6,
                "limit MB a worker": MEMORY_LIMIT / 1e6,
                "peak MB a worker": peak / 1e6,
                "million rows/s": len(files) * FILE_ROWS / seconds / 1e6,
                "ratio": reading / seconds,
                "summary bytes": len(pickle.dumps(result.model_)) if "fit" in name else np.nan,
                "sent bytes": sent / len(files),
            }


if __name__ == "__main__":
    arguments = parser(__doc__).parse_args()
    query = """select count(*) n, avg(x9) mean, var_pop(x9) variance,
        count_if(town = 'town 70') town from read_parquet(?) group by y order by y"""
    with tempfile.TemporaryDirectory() as folder:
        files = write_files(folder, 160 if arguments.large else 32)
        expected = duckdb.execute(query, [files]).df()
        rows = [row for n_workers in (1, 2) for row in on_cluster(n_workers, files, expected)]
    report("cluster", pd.DataFrame(rows), arguments.save)
