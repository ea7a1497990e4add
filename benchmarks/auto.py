"""AutoNB's accuracy and cost beside other classifiers: python benchmarks/auto.py DATA

DATA holds the folders tabular/, everyday/ and text/, of CSV files whose label is `label`.

Tables: classes with under 5 rows are dropped, and the predictions of three stratified folds are
pooled. Text: the file's `split` if it has one, and otherwise a random third is the test set.
Probabilities are clipped at 1e-15. Noise is simulated: 150 rows, 100 normal columns, coin tosses.
Logistic regression and boosting are scikit-learn's, with default settings; the SVM is its
LinearSVC on tf-idf words and pairs of words (characters, for Chinese). Khiops' figures are read
from DATA/baselines.csv, if it is there. Costs are the best of three or more runs, in seconds.
Scale is one fit on simulated data, with its peak of traced memory beyond the input.
"""

import argparse
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from timing import race, report

from naive_bayes_nb import AutoNB, NaiveBayes, Text


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def files(folder: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    for path in sorted(folder.glob("*.csv*")):
        yield path.name.partition(".")[0], read(path)


def labelled(frame: pd.DataFrame) -> tuple[pd.DataFrame, Any]:
    frame = frame.drop(columns=["split", "fold"], errors="ignore").dropna(axis=1, how="all")
    frame = frame[frame.groupby("label")["label"].transform("size") >= 5]
    return frame.drop(columns="label"), np.unique(frame["label"], return_inverse=True)[1]


def as_categories(X: pd.DataFrame) -> pd.DataFrame:
    """What boosting takes: strings as categories, with at most the 250 commonest levels."""
    X = X.copy()
    for name in X.select_dtypes(exclude="number"):
        common = X[name].value_counts().index[:250]
        X[name] = X[name].where(X[name].isin(common)).astype("category")
    return X


def logistic_regression() -> Any:
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, LogisticRegression(max_iter=1000))


def measures(beliefs: Any, y: Any) -> tuple[float, float]:
    """The error rate and the log loss."""
    of_truth = np.maximum(beliefs[np.arange(len(y)), y], 1e-15)
    return np.mean(beliefs.argmax(axis=1) != y), -np.log(of_truth).mean()


def cross_validated(model: Any, X: pd.DataFrame, y: Any) -> tuple[float, float]:
    folds, beliefs = np.empty(len(y), int), np.empty((len(y), y.max() + 1))
    for k in range(y.max() + 1):
        rows = np.flatnonzero(y == k)
        folds[np.random.RandomState(k).permutation(rows)] = (np.arange(len(rows)) + k) % 3
    for test in (folds == fold for fold in range(3)):
        beliefs[test] = model.fit(X[~test], y[~test]).predict_proba(X[test])
    return measures(beliefs, y)


def with_mean(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean(skipna=False)
    return table.rename_axis("data").reset_index()


def _scores(data: Path, folder: str, peers: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    models = {"AutoNB": AutoNB(verbose=False)}
    if peers:
        models |= {
            "AutoNB, no pairs": AutoNB(pairs=False, verbose=False),
            "NaiveBayes": NaiveBayes(),
            "logistic regression": logistic_regression(),
            "boosting": HistGradientBoostingClassifier(random_state=0),
        }
    results: dict[str, dict[str, Any]] = {}
    for name, frame in files(data / folder):
        X, y = labelled(frame)
        results[name] = {
            title: cross_validated(model, as_categories(X) if title == "boosting" else X, y)
            for title, model in models.items()
        }
    if (baselines := data / "baselines.csv").exists():
        for row in read(baselines).query("model == 'khiops' and data in @results").itertuples():
            results[str(row.data)]["Khiops 11"] = row.error, row.log_loss
    for k, measure in enumerate(["error", "log_loss"]):
        rows = {name: {m: both[k] for m, both in row.items()} for name, row in results.items()}
        yield measure, with_mean(rows)


def tables(data: Path, peers: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    for measure, table in _scores(data, "tabular", peers):
        yield f"auto_tables_{measure}", table


def everyday(data: Path, peers: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    for measure, table in _scores(data, "everyday", peers):
        yield f"auto_everyday_{measure}", table


def texts(data: Path, peers: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    models = {"AutoNB": AutoNB(verbose=False)} | (
        {"NaiveBayes": NaiveBayes(Text())} if peers else {}
    )
    results: dict[str, dict[str, float]] = {}
    for name, frame in files(data / "text"):
        third = np.random.RandomState(0).permutation(len(frame)) % 3 == 0
        test = (frame["split"] == "test").to_numpy() if "split" in frame else third
        X, y = frame["text"], np.unique(frame["label"], return_inverse=True)[1]
        row = results[name] = {}
        for title, model in models.items():
            error, loss = measures(model.fit(X[~test], y[~test]).predict_proba(X[test]), y[test])
            row |= {f"{title} accuracy": 1 - error, f"{title} log loss": loss}
        if peers:
            unspaced = X.str.contains("[\u4e00-\u9fff]").mean() > 0.5
            terms = TfidfVectorizer(
                analyzer="char" if unspaced else "word", ngram_range=(1, 2), sublinear_tf=True
            )
            svm = make_pipeline(terms, LinearSVC(random_state=0)).fit(X[~test], y[~test])
            row["linear SVM accuracy"] = svm.score(X[test], y[test])
    yield "auto_text", with_mean(results)


def noise(data: Path, peers: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    losses = []
    for rng in map(np.random.default_rng, range(20)):
        X, y = rng.normal(size=(2150, 100)), rng.integers(2, size=2150)
        losses.append(measures(AutoNB().fit(X[:150], y[:150]).predict_proba(X[150:]), y[150:])[1])
    row = {"trials": len(losses), "mean log loss": np.mean(losses), "worst": max(losses)}
    yield "auto_noise", pd.DataFrame([{**row, "a coin": np.log(2)}])


def costs(data: Path, peers: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    rows = []
    for name in ["tabular/adult", "tabular/magic", "tabular/letter", "text/reuters_r8"]:
        X, y = labelled(read(data / f"{name}.csv.gz"))
        auto, plain = AutoNB(verbose=False).fit(X, y), NaiveBayes().fit(X, y)
        if name.startswith("tabular"):
            boosting = HistGradientBoostingClassifier(random_state=0)
            fits = race(partial(auto.fit, X, y), partial(boosting.fit, as_categories(X), y))
            rows.append([name, "fit", "boosting", *fits])
        predictions = race(partial(auto.predict_proba, X), partial(plain.predict_proba, X))
        rows.append([name, "predict", "NaiveBayes", *predictions])
    table = pd.DataFrame(rows, columns=["data", "job", "peer", "AutoNB s", "peer s"])
    yield "auto_costs", table.assign(**{"time ratio": table["AutoNB s"] / table["peer s"]})


def simulated(n_rows: int, n_columns: int, n_classes: int) -> tuple[Any, Any]:
    """Normal columns, of which the first 20 have a mean for each class."""
    rng = np.random.default_rng(0)
    y, X = rng.integers(n_classes, size=n_rows), rng.standard_normal((n_rows, n_columns), "f4")
    for column, means in enumerate(rng.normal(scale=0.5, size=(20, n_classes))):
        X[:, column] += means[y]
    return X, y


def scale(data: Path, peers: bool) -> Iterator[tuple[str, pd.DataFrame]]:
    AutoNB(verbose=False).fit(*simulated(500, 60, 2))  # Compile first.
    rows = []
    for shape in [(500_000, 20, 2), (5_000_000, 20, 2), (5000, 7000, 2), (100_000, 20, 200)]:
        fit = partial(AutoNB(verbose=False).fit, *simulated(*shape))
        (seconds,) = race(fit, rounds=1)
        tracemalloc.start()
        fit()
        rows.append([*shape, seconds, round(tracemalloc.get_traced_memory()[1] / 1e6)])
        tracemalloc.stop()
    yield "auto_scale", pd.DataFrame(rows, columns=["rows", "columns", "classes", "fit s", "MB"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tables, everyday, texts, noise, costs, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    parser.add_argument("--no-peers", action="store_true", help="score only AutoNB")
    parser.add_argument("--save", action="store_true")
    args = parser.parse_args()
    for part in args.only:
        for title, table in parts[part](args.data, not args.no_peers):
            report(title, table, args.save)
