"""The five drop-in classes beside scikit-learn's and ONNX Runtime, on simulated data.

Checks that the probabilities agree to 1e-9, then times the public methods.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import pandas as pd
from scipy import sparse
from skl2onnx import to_onnx
from sklearn import naive_bayes as theirs
from timing import race, report

import naive_bayes_nb as ours

rng = np.random.default_rng(0)


def measurements(rows: int, columns: int) -> Any:
    return rng.normal(size=(rows, columns))


def codes(rows: int, columns: int, levels: int = 12) -> Any:
    return rng.integers(levels, size=(rows, columns))


def dense_counts(rows: int, columns: int) -> Any:
    return rng.integers(3, size=(rows, columns), dtype=np.uint8).astype(np.float64)


def word_counts(rows: int, columns: int) -> Any:
    """100 draws a row from Zipf's law, in which the k-th word has a share proportional to 1/k."""
    shares = np.cumsum(1 / np.arange(1, columns + 1))
    words = np.searchsorted(shares, rng.random(rows * 100) * shares[-1]).astype(np.int32)
    starts = np.arange(0, len(words) + 1, 100, dtype=np.int32)
    matrix = sparse.csr_array((np.ones(len(words)), words, starts), shape=(rows, columns))
    matrix.sum_duplicates()
    return matrix


FORMS: dict[str, Callable[[Any, Any], tuple[Any, Any]]] = {
    "": lambda X, y: (X, y),
    "float32": lambda X, y: (X.astype(np.float32), y),
    "Fortran order": lambda X, y: (np.asfortranarray(X), y),
    "string labels": lambda X, y: (X, np.char.add("class ", y.astype("U4"))),
    "DataFrame": lambda X, y: (pd.DataFrame(X).add_prefix("x"), pd.Series(y)),
}


class Job(NamedTuple):
    model: str
    make: Callable[[int, int], Any]
    rows: int
    columns: int
    classes: int
    form: str = ""

    def __str__(self) -> str:
        kind = {word_counts: "CSR ", dense_counts: "dense "}.get(self.make, "")
        shape = f"{kind}{self.rows:,} x {self.columns:,}"
        return ", ".join(filter(None, [self.model, shape, f"{self.classes:,} classes", self.form]))


COUNTING = ["MultinomialNB", "ComplementNB", "BernoulliNB"]
MAIN = [
    Job("GaussianNB", measurements, 1_000_000, 50, 10),
    Job("CategoricalNB", codes, 1_000_000, 30, 5),
    *(Job(model, word_counts, 200_000, 100_000, 20) for model in COUNTING),
    *(Job(model, dense_counts, 200_000, 500, 20) for model in COUNTING),
    Job("GaussianNB", measurements, 150, 4, 3),
    Job("CategoricalNB", codes, 150, 4, 3),
    *(Job(model, dense_counts, 150, 4, 3) for model in COUNTING),
]
LARGE = [MAIN[0], MAIN[1], MAIN[2], MAIN[5]]
SHAPES = [
    *(job._replace(classes=2) for job in LARGE),
    *(job._replace(classes=1000, rows=20_000, columns=min(job.columns, 20_000)) for job in LARGE),
    *(
        job._replace(form=form)
        for job in LARGE
        for form in list(FORMS)[1:]
        if job.make is not word_counts or form in ("float32", "string labels")
    ),
    Job("GaussianNB", measurements, 72, 7_000, 2, "DataFrame"),
    Job("GaussianNB", measurements, 5_000, 20, 4),
    Job("GaussianNB", measurements, 150, 4, 3, "DataFrame"),
    Job("CategoricalNB", partial(codes, levels=2_000), 300_000, 10, 3, ""),
    Job("MultinomialNB", word_counts, 2_000, 30_000, 4),
]


def fitted_pair(job: Job) -> tuple[Any, Any, Any, Any]:
    """Data, and both libraries' models of it, checked to agree."""
    X, y = job.make(job.rows, job.columns), rng.permutation(job.rows) % job.classes
    X, y = FORMS[job.form](X, y)
    options = {"var_smoothing": 1e-9} if job.model == "GaussianNB" else {}
    mine, reference = (getattr(library, job.model)(**options) for library in (ours, theirs))
    exact = X.astype(np.float64) if job.form == "float32" else X
    expected = reference.fit(exact, y).predict_proba(exact[:2000])
    np.testing.assert_allclose(mine.fit(X, y).predict_proba(X[:2000]), expected, rtol=0, atol=1e-9)
    return X, y, mine, reference


def onnx_job(reference: Any, X: Any) -> Callable[[], object]:
    """ONNX Runtime's prediction, from input that is already in the type it wants."""
    cells = np.ascontiguousarray(X, np.int64 if X.dtype.kind == "i" else np.float32)
    graph = to_onnx(reference, cells[:1], options={"zipmap": False})
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    pieces = [cells[start : start + 10_000] for start in range(0, len(cells), 10_000)]
    if len(pieces) == 1:
        return partial(session.run, ["probabilities"], {"X": cells})
    return lambda: [session.run(["probabilities"], {"X": piece}) for piece in pieces]


def time_job(job: Job, peers: bool) -> dict[str, object]:
    X, y, mine, reference = fitted_pair(job)
    our_fit, their_fit = race(lambda: mine.fit(X, y), lambda: reference.fit(X, y), rounds=4)
    predict, their_predict = race(
        *(partial(m.predict_proba, X) for m in (mine, reference)), rounds=4
    )
    row = {"work": str(job), "fit ms": our_fit * 1e3, "fit ratio": their_fit / our_fit}
    row |= {"predict ms": predict * 1e3, "predict ratio": their_predict / predict}
    if peers:
        arrays = [X.data, X.indices] if sparse.issparse(X) else [X]
        row["read once ms"] = race(lambda: [a.max() for a in arrays], seconds=0.2)[0] * 1e3
        if not sparse.issparse(X):  # ONNX Runtime takes no sparse input.
            row["ONNX ms"] = race(onnx_job(reference, X), seconds=0.3, rounds=2)[0] * 1e3
    return row


def time_one_row(job: Job) -> dict[str, object]:
    job = job._replace(rows=2000)
    X, y, mine, reference = fitted_pair(job)
    frame = pd.DataFrame(X).add_prefix("x")
    named, record = type(mine)(**mine.get_params()).fit(frame, y), frame[:1].to_dict("records")[0]
    np.testing.assert_allclose(
        named.predict_proba(record), reference.predict_proba(X[:1]), atol=1e-9
    )
    array, as_dict, their_array, onnx = race(
        partial(mine.predict_proba, X[:1]),
        partial(named.predict_proba, record),
        partial(reference.predict_proba, X[:1]),
        onnx_job(reference, X[:1]),
    )
    return {
        "work": str(job._replace(rows=1)),
        "array us": array * 1e6,
        "array ratio": their_array / array,
        "dict us": as_dict * 1e6,
        "dict ratio": their_array / as_dict,
        "ONNX us": onnx * 1e6,
    }


ONE_ROW = [MAIN[8], MAIN[0], MAIN[1], *(Job(model, dense_counts, 1, 50, 10) for model in COUNTING)]
TABLES = {
    "presets": (MAIN, partial(time_job, peers=True)),
    "one_row": ([*ONE_ROW, MAIN[5]], time_one_row),
    "shapes": (SHAPES, partial(time_job, peers=False)),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=TABLES, help="only this table")
    parser.add_argument("--match", default="", help="only work whose name holds this text")
    parser.add_argument("--save", action="store_true", help="update the benchmarks page's data")
    args = parser.parse_args()
    for name, (jobs, measure) in TABLES.items():
        chosen = [job for job in jobs if args.match in str(job)]
        if chosen and args.table in (None, name):
            report(name, pd.DataFrame(map(measure, chosen)), args.save and not args.match)
