"""Scoring a million rows of adult in DuckDB: our queries beside orbital's for a boosted model.

Each model learns adult's training rows, and each query writes all its answers to a table.
The peer is scikit-learn's default GradientBoostingClassifier after one-hot encoding. Gaps are
filled with "?" for all, since orbital's encoder has no level for NULL. Every query is checked
against its own model's `predict_proba`.
"""

import argparse
from functools import partial
from importlib.metadata import version
from pathlib import Path

import duckdb
import numpy as np
import orbital
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from timing import race, report

from naive_bayes_nb import AutoNB, NaiveBayes


def boosted(X, y):
    """The fitted peer, and its query."""
    words = list(X.select_dtypes(exclude="number"))
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((encoder, words), remainder="passthrough")
    model = make_pipeline(columns, GradientBoostingClassifier(random_state=0)).fit(X, y)
    types = dict.fromkeys(X, orbital.types.DoubleColumnType())
    types |= dict.fromkeys(words, orbital.types.StringColumnType())
    return model, orbital.export_sql(
        "adult", orbital.parse_pipeline(model, types), dialect="duckdb"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds tabular/")
    parser.add_argument("--save", action="store_true", help="update the benchmarks page's data")
    args = parser.parse_args()

    adult = pd.read_csv(args.data / "tabular" / "adult.csv.gz").fillna("?")
    X = adult.drop(columns=["label", "split", "fold"], errors="ignore")
    X = X.astype(dict.fromkeys(X.select_dtypes("number"), float))
    X.columns = X.columns.str.replace("-", "_")
    y, train = pd.factorize(adult.label, sort=True)[0], adult.split == "train"

    queries = {f"orbital {version('orbital')}, boosted trees": boosted(X[train], y[train])}
    for model in NaiveBayes(), AutoNB(pairs=False), AutoNB():
        queries[repr(model)] = model, model.fit(X[train], y[train]).to_sql("adult")

    database = duckdb.connect()
    database.execute("SET enable_progress_bar = false")
    database.from_df(X.iloc[np.arange(1_000_000) % len(X)]).create("adult")
    statements = [f"CREATE OR REPLACE TABLE answers AS {query}" for _, query in queries.values()]
    times = race(*(partial(database.execute, statement) for statement in statements))

    rows = []
    for (name, (model, query)), seconds in zip(queries.items(), times, strict=True):
        answers = database.sql(query).limit(len(X)).df().iloc[:, -2:]
        row = {"model": name, "ms": seconds * 1e3, "ratio": times[0] / seconds}
        row["query kB"] = len(query) / 1e3
        row["accuracy"] = model.score(X[~train], y[~train])
        row["largest error"] = np.abs(answers.to_numpy(float) - model.predict_proba(X)).max()
        rows.append(row | {"DuckDB": duckdb.__version__})
    report("sql", pd.DataFrame(rows), args.save)
