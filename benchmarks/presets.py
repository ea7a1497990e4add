"""The five drop-in classes beside scikit-learn's and ONNX Runtime, on simulated data.

Checks that the probabilities agree to 1e-9, then times the public methods.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any, NamedTuple

import joblib
import numpy as np
import onnxruntime
import pandas as pd
from scipy import sparse
from skl2onnx import to_onnx
from sklearn import naive_bayes as theirs
from timing import parser, race, report

import naive_bayes_nb as ours

rng = np.random.default_rng(0)


def measurements(rows: int, columns: int) -> Any:
    return rng.normal(size=(rows, columns))


def codes(rows: int, columns: int, levels: int = 12) -> Any:
    return rng.integers(levels, size=(rows, columns))


def many_codes(rows: int, columns: int) -> Any:
    return codes(rows, columns, levels=2_000)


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
        levels = " of 2,000 levels" if self.make is many_codes else ""
        shape = f"{kind}{self.rows:,} x {self.columns:,}{levels}"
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
MANY_LEVELS = Job("CategoricalNB", many_codes, 300_000, 10, 3)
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
    MANY_LEVELS,
    Job("MultinomialNB", word_counts, 2_000, 30_000, 4),
]


class Target(NamedTuple):
    job: Job
    step: str
    ratio: float  # The peer's time over ours.
    peer: str = "scikit-learn"


TARGETS = [
    Target(MAIN[5]._replace(form="float32"), "predict_proba", 1, "ONNX Runtime"),
    *(
        Target(MAIN[5]._replace(form=form), step, 5)
        for form in ("DataFrame", "Fortran order")
        for step in ("fit", "predict_proba")
    ),
    *(
        Target(job._replace(classes=classes), step, ratio)
        for job in (MAIN[2], MAIN[4])
        for classes in (2, 5, 20)
        for step, ratio in (("fit", 7), ("predict_proba", 5))
    ),
    *(Target(MAIN[0]._replace(form=form), "fit", 20) for form in ("", "float32")),
    Target(MANY_LEVELS, "fit", 10),
]


@lru_cache(4)
def simulated(make: Callable[[int, int], Any], rows: int, columns: int) -> Any:
    return make(rows, columns)


@lru_cache(1)
def fitted_pair(job: Job) -> tuple[Any, Any, Any, Any]:
    """Data, and both libraries' models of it, checked to agree."""
    y = rng.permutation(job.rows) % job.classes
    X, y = FORMS[job.form](simulated(job.make, job.rows, job.columns), y)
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


def read_once(X: Any) -> float:
    """The seconds that the memory bus needs to bring the input to all cores."""
    arrays = [X.data, X.indices] if sparse.issparse(X) else [np.asarray(X).ravel("K")]
    pieces = [piece for array in arrays for piece in np.array_split(array, joblib.cpu_count())]
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        return race(lambda: list(pool.map(np.max, pieces)), seconds=0.2)[0]


def time_target(target: Target) -> dict[str, object]:
    X, y, mine, reference = fitted_pair(target.job)
    arguments = (X, y) if target.step == "fit" else (X,)
    our_job, their_job = (partial(getattr(m, target.step), *arguments) for m in (mine, reference))
    if target.peer == "ONNX Runtime":
        their_job = onnx_job(reference, X)
    seconds, their_seconds = race(our_job, their_job, seconds=0.6)
    return {
        "work": str(target.job),
        "step": target.step,
        "peer": target.peer,
        "ms": seconds * 1e3,
        "ratio": their_seconds / seconds,
        "target": target.ratio,
        "bus limit": their_seconds / read_once(X),  # The ratio of code that only read X.
    }


def time_job(job: Job, peers: bool) -> dict[str, object]:
    X, y, mine, reference = fitted_pair(job)
    brief_race = partial(race, seconds=0.4, rounds=3 if peers else 2)
    our_fit, their_fit = brief_race(lambda: mine.fit(X, y), lambda: reference.fit(X, y))
    predict, their_predict = brief_race(*(partial(m.predict_proba, X) for m in (mine, reference)))
    row = {"work": str(job), "fit ms": our_fit * 1e3, "fit ratio": their_fit / our_fit}
    row |= {"predict ms": predict * 1e3, "predict ratio": their_predict / predict}
    if peers:
        row["read once ms"] = read_once(X) * 1e3 if job.rows > 10_000 else np.nan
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
    "preset_targets": (TARGETS, time_target),
    "one_row": ([*ONE_ROW, MAIN[5]], time_one_row),
    "shapes": (SHAPES, partial(time_job, peers=False)),
}

if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--table", choices=TABLES, help="only this table")
    options.add_argument("--match", default="", help="only work whose name holds this text")
    args = options.parse_args()
    for name, (jobs, measure) in TABLES.items():
        chosen = [job for job in jobs if args.match in str(getattr(job, "job", job))]
        if chosen and args.table in (None, name):
            report(name, pd.DataFrame(map(measure, chosen)), args.save and not args.match)
