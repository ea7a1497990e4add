"""What explanations cost, and what deciding by cost saves.

    python benchmarks/explain.py DATA [--save]

DATA holds tabular/adult.csv.gz, tabular/credit_g.csv, text/sms_spam.csv.gz and
text/20newsgroups.csv.gz, each with the label in its last column. Reasons are timed on a million
resampled rows, from `explain` on. `explain` is timed beside `predict_proba` on the same rows, after
checking that it adds up to it; adult is resampled to 100,000 rows. The cost is the mean over ten
shuffles of stratified 10-fold cross-validation on German credit, with ten bins for each number,
where a bad loan costs 5 and a refused good one costs 1.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import RepeatedStratifiedKFold
from timing import race, report

from naive_bayes_nb import AutoNB, BernoulliNB, Binned, GaussianNB, MultinomialNB, NaiveBayes

COSTS = {"good": {"good": 0, "bad": 1}, "bad": {"good": 5, "bad": 0}}


def labelled(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    frame = pd.read_csv(path).drop(columns="split", errors="ignore")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def timed(job: str, model, X) -> dict:
    why = model.explain(X)
    total = softmax(why.base + why.values.sum(axis=1), axis=1)
    np.testing.assert_allclose(total, model.predict_proba(X), atol=1e-9)
    predicting, explaining, ranking = race(
        lambda: model.predict_proba(X),
        lambda: model.explain(X).values,
        lambda: model.feature_importances_,
    )
    return {
        "job": job,
        "predict_proba ms": 1e3 * predicting,
        "explain ms": 1e3 * explaining,
        "ratio": explaining / predicting,
        "importances ms": 1e3 * ranking,
    }


def speeds(data: Path) -> pd.DataFrame:
    X, y = labelled(data / "tabular" / "adult.csv.gz")
    adult, rows = NaiveBayes().fit(X, y), X.sample(100_000, replace=True, random_state=0)
    pixels, digit = load_digits(return_X_y=True)
    news, topic = labelled(data / "text" / "20newsgroups.csv.gz")
    posts = news.iloc[:, 0].fillna("")
    counts = CountVectorizer().fit_transform(posts)
    jobs = [
        ("adult, 100,000 rows", adult, rows),
        ("adult, 100,000 rows, AutoNB", AutoNB().fit(X, y), rows),
        ("adult, one row", adult, rows[:1]),
        ("digits, Gaussian", GaussianNB().fit(pixels, digit), pixels),
        ("20 newsgroups, sparse multinomial", MultinomialNB().fit(counts, topic), counts),
        ("20 newsgroups, sparse Bernoulli", BernoulliNB().fit(counts, topic), counts),
        ("20 newsgroups, strings", NaiveBayes().fit(posts, topic), posts),
    ]
    return pd.DataFrame([timed(*job) for job in jobs])


def reasons(data: Path) -> pd.DataFrame:
    X, y = labelled(data / "tabular" / "adult.csv.gz")
    messages, spam = labelled(data / "text" / "sms_spam.csv.gz")
    jobs = [
        ("adult", NaiveBayes().fit(X, y), X),
        ("adult, AutoNB", AutoNB().fit(X, y), X),
        ("text messages", NaiveBayes().fit(messages, spam), messages),
    ]
    found = []
    for job, model, table in jobs:
        rows = table.sample(1_000_000, replace=True, random_state=0)
        predict, explain = partial(model.predict_proba, rows), partial(model.explain, rows)
        predicting, reasoning = race(predict, lambda why=explain: why().reasons(3))
        found.append([job, 1e3 * predicting, 1e3 * reasoning, reasoning / predicting])
    return pd.DataFrame(found, columns=["job", "predict_proba ms", "reasons ms", "ratio"])


def credit_costs(data: Path) -> pd.DataFrame:
    X, y = labelled(data / "tabular" / "credit_g.csv")
    features, paid = dict.fromkeys(X.select_dtypes("number"), Binned(10)), []
    for train, test in RepeatedStratifiedKFold(n_splits=10, random_state=0).split(X, y):
        model, rows = NaiveBayes(features).fit(X.iloc[train], y.iloc[train]), X.iloc[test]
        outcomes = zip(y.iloc[test], model.predict(rows), model.decide(rows, COSTS), strict=True)
        paid += [(COSTS[truth][guess], COSTS[truth][action]) for truth, guess, action in outcomes]
    return pd.DataFrame({"method": ["predict", "decide"], "mean cost": np.mean(paid, axis=0)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    report("explain", speeds(options.data), options.save)
    report("reasons", reasons(options.data), options.save)
    report("decide", credit_costs(options.data), options.save)
