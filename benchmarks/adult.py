"""`NaiveBayes` on real tables: accuracy on adult, and speed on adult repeated to a million rows.

The peer is scikit-learn's equivalent: imputers, OrdinalEncoder, CategoricalNB and GaussianNB.
Every table in the folder must also give finite probabilities. Last, both libraries' default
GaussianNB classify optdigits, in which many pixels are constant within a class (three folds).
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from timing import race, report

import naive_bayes_nb
from naive_bayes_nb import NaiveBayes


class Equivalent:
    """A Gaussian model of the numbers times a categorical model of the rest."""

    def fit(self, X, y):
        self.numeric = X.select_dtypes("number").columns
        self.numbers = make_pipeline(SimpleImputer(), GaussianNB()).fit(X[self.numeric], y)
        steps = SimpleImputer(strategy="constant"), OrdinalEncoder(), CategoricalNB(fit_prior=False)
        self.levels = make_pipeline(*steps).fit(X.drop(columns=self.numeric), y)
        self.classes_ = self.numbers.classes_
        return self

    def predict_proba(self, X):
        parts = [(self.numbers, X[self.numeric]), (self.levels, X.drop(columns=self.numeric))]
        scores = [model[-1].predict_joint_log_proba(model[:-1].transform(x)) for model, x in parts]
        return softmax(sum(scores), axis=1)


def split(frame):
    return frame.drop(columns=["label", "split", "fold"], errors="ignore"), frame.label


def accuracy(model, adult):
    X, y = split(adult[adult.split == "test"])
    model.fit(*split(adult[adult.split == "train"]))
    return np.mean(model.classes_[model.predict_proba(X).argmax(axis=1)] == y)


def compare(name, adult):
    X, y = split(adult.iloc[np.arange(1_000_000) % len(adult)].reset_index(drop=True))
    models = NaiveBayes(), Equivalent()
    fit, their_fit = race(*(partial(model.fit, X, y) for model in models), rounds=2)
    predict, their_predict = race(*(partial(m.predict_proba, X) for m in models), rounds=2)
    return {
        "strings": name,
        "fit ms": fit * 1e3,
        "fit ratio": their_fit / fit,
        "predict ms": predict * 1e3,
        "predict ratio": their_predict / predict,
        "accuracy": accuracy(NaiveBayes(), adult),
        "their accuracy": accuracy(Equivalent(), adult),
    }


def inference(adult: pd.DataFrame) -> pd.DataFrame:
    """A million rows' fit with the columns inferred, over the same fit with `features_` given."""
    rng, rows = np.random.default_rng(0), []
    labels = rng.integers(5, size=1_000_000)
    tables = {
        "adult": split(adult.sample(len(labels), replace=True, random_state=0)),
        "50 simulated floats": (rng.normal(size=(len(labels), 50)), labels),
        "50 simulated flags": (rng.random((len(labels), 50)) < 0.3, labels),
    }
    for name, (X, y) in tables.items():
        named = NaiveBayes(NaiveBayes().fit(X, y).features_)
        inferred, given = race(partial(NaiveBayes().fit, X, y), partial(named.fit, X, y))
        rows.append([name, inferred * 1e3, given * 1e3, inferred / given])
    return pd.DataFrame(rows, columns=["table", "inferred ms", "given ms", "time ratio"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds tabular/ and apps/")
    parser.add_argument("--save", action="store_true", help="update the benchmarks page's data")
    args = parser.parse_args()

    paths = sorted(args.data.glob("tabular/*.csv*"))
    for path in paths:
        X, y = split(pd.read_csv(path))
        assert np.isfinite(NaiveBayes().fit(X[::2], y[::2]).predict_proba(X)).all(), path
    print(f"{len(paths)} tables give finite probabilities")

    adult = pd.read_csv(args.data / "tabular" / "adult.csv.gz")
    as_objects = dict.fromkeys(adult.select_dtypes(exclude="number"), object)
    objects = pd.read_csv(args.data / "tabular" / "adult.csv.gz", dtype=as_objects)
    rows = [compare("as pandas reads them", adult), compare("objects, as in pandas 2", objects)]
    report("adult", pd.DataFrame(rows), args.save)
    report("inference", inference(adult), args.save)

    X, y = split(pd.read_csv(args.data / "apps" / "optdigits.csv.gz"))
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    models = {"accuracy": naive_bayes_nb.GaussianNB(), "their accuracy": GaussianNB()}
    row = {name: cross_val_score(model, X, y, cv=folds).mean() for name, model in models.items()}
    report("optdigits", pd.DataFrame([row]), args.save)
