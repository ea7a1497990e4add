"""Scratch memory, growth with the number of rows, and start-up time, on simulated data.

Scratch is the peak that tracemalloc sees, less the model or output that remains. Start-up is a
whole script that imports, fits iris and predicts, with Numba's cache warm and cold. Its limit is
the ratio if our script cost only scikit-learn's and the import of Numba.
"""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from presets import MAIN
from scipy import sparse
from timing import parser, race, report

import naive_bayes_nb as ours

OURS, THEIRS = "from naive_bayes_nb import GaussianNB", "from sklearn.naive_bayes import GaussianNB"
SCRIPT = """
from sklearn.datasets import load_iris
{}
X, y = load_iris(return_X_y=True)
GaussianNB().fit(X, y).predict(X)
"""


def scratch_and_peak(work):
    work()
    tracemalloc.start()
    result = work()  # noqa: F841 - it must stay alive, to count as remaining.
    remaining, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak - remaining, peak


def footprint(job):
    X, y = job.make(job.rows, job.columns), np.arange(job.rows) % job.classes
    size = X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes
    model = getattr(ours, job.model)().fit(X, y)
    calls = {
        "fit": lambda X, y: type(model)().fit(X, y),
        "predict_proba": lambda X, _: model.predict_proba(X),
        "predict": lambda X, _: model.predict(X),
        "predict_top": lambda X, _: model.predict_top(X, 2),
    }
    row = {"work": str(job), "input MB": size / 1e6}
    sizes = {name: scratch_and_peak(partial(call, X, y)) for name, call in calls.items()}
    row |= {"fit peak MB": sizes["fit"][1] / 1e6}
    row |= {f"{name} %": 100 * scratch / size for name, (scratch, _) in sizes.items()}
    tenth = X[: job.rows // 10], y[: job.rows // 10]
    for name in ("fit", "predict_proba"):
        whole, part = race(partial(calls[name], X, y), partial(calls[name], *tenth), seconds=0.4)
        row[f"{name} x10 rows"] = whole / part
    return row


def run_script(imports, cache=None):
    with tempfile.TemporaryDirectory() as empty:
        # An installed package has its bytecode, so let a checkout write its own.
        env = {**os.environ, "NUMBA_CACHE_DIR": cache or empty, "PYTHONDONTWRITEBYTECODE": ""}
        subprocess.run([sys.executable, "-c", SCRIPT.format(imports)], env=env, check=True)


def start_up():
    with tempfile.TemporaryDirectory() as cache:
        run_script(OURS, cache)
        theirs, with_numba, warm, cold = race(
            partial(run_script, THEIRS),
            partial(run_script, f"{THEIRS}; import numba"),
            partial(run_script, OURS, cache),
            partial(run_script, OURS),
        )
    row = {"scikit-learn s": theirs, "warm s": warm, "ratio": theirs / warm}
    return pd.DataFrame([row | {"limit": theirs / with_numba, "cold s": cold}])


if __name__ == "__main__":
    save = parser(__doc__).parse_args().save
    jobs = [*MAIN[:6], MAIN[0]._replace(classes=1000, rows=200_000)]
    report("memory", pd.DataFrame(map(footprint, jobs)), save)
    report("start_up", start_up(), save)
