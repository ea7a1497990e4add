"""`NaiveBayes` on a mixed table: accuracy, speed on a million rows and on one, and inference.

The table is a simulated census, or with --data tabular/adult.csv.gz. The peer is scikit-learn's
equivalent: imputers, OrdinalEncoder, CategoricalNB and GaussianNB. Last, both libraries' default
GaussianNB classify digits, in which many pixels are constant within a class (three folds): those
that scikit-learn ships, or with --data apps/optdigits.csv.gz.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from timing import parser, race, report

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


def simulated_census(n_rows=48_000):
    """Six columns of whole numbers, three of them skewed, and eight of strings."""
    rng = np.random.default_rng(0)
    y = rng.random(n_rows) < 0.25
    columns = {f"count {mean}": rng.poisson(mean + y) for mean in (10, 38, 40)}
    for share in (0.05, 0.1, 1):
        amounts = rng.lognormal(7 + y / 2).astype(int)
        columns[f"amount {share}"] = amounts * (rng.random(n_rows) < share)
    for n_levels in (2, 5, 6, 7, 9, 15, 16, 42):
        codes = (rng.random(n_rows) ** (1 + y / 2) * n_levels).astype(int)
        columns[f"answer {n_levels}"] = np.array([f"choice-{k}" for k in range(n_levels)])[codes]
    return pd.DataFrame(columns).assign(
        label=y, split=np.resize(["train", "train", "test"], n_rows)
    )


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


def one_row(adult: pd.DataFrame) -> pd.DataFrame:
    """`predict_proba` on a frame of one row, and on a dictionary.

    The limit is the ratio if a frame cost only what pandas takes to hand over its names and cells.
    """
    X, y = split(adult)
    predict, frame = NaiveBayes().fit(X, y).predict_proba, X.iloc[[0]]
    as_frame, as_dict, unpacking = race(
        partial(predict, frame),
        partial(predict, frame.iloc[0].to_dict()),
        lambda: (frame.columns.tolist(), frame.iloc[0].tolist()),
    )
    row = {"frame µs": as_frame * 1e6, "dictionary µs": as_dict * 1e6, "ratio": as_dict / as_frame}
    return pd.DataFrame([row | {"limit": as_dict / (as_dict + unpacking)}])


def inference(adult: pd.DataFrame) -> pd.DataFrame:
    """A fit with the columns inferred, over the same fit with `features_` given."""
    rng, rows = np.random.default_rng(0), []
    labels = rng.integers(5, size=1_000_000)
    tables = {
        "mixed": split(adult.sample(len(labels), replace=True, random_state=0)),
        "50 simulated floats": (rng.normal(size=(len(labels), 50)), labels),
        "50 simulated flags": (rng.random((len(labels), 50)) < 0.3, labels),
        "mixed, 1,000 rows": split(adult[:1000]),
        "3,000 simulated counts, 1,000 rows": (rng.poisson(3, (1000, 3000)), labels[:1000]),
        "3,000 rare simulated counts, 1,000 rows": (rng.poisson(0.3, (1000, 3000)), labels[:1000]),
    }
    for name, (X, y) in tables.items():
        named = NaiveBayes(NaiveBayes().fit(X, y).features_)
        inferred, given = race(partial(NaiveBayes().fit, X, y), partial(named.fit, X, y))
        rows.append([name, inferred * 1e3, given * 1e3, inferred / given])
    return pd.DataFrame(rows, columns=["table", "inferred ms", "given ms", "time ratio"])


if __name__ == "__main__":
    args = parser(__doc__).parse_args()

    if args.data:
        adult = pd.read_csv(args.data / "tabular" / "adult.csv.gz")
        X, y = split(pd.read_csv(args.data / "apps" / "optdigits.csv.gz"))
    else:
        adult, (X, y) = simulated_census(), load_digits(return_X_y=True)

    as_objects = dict.fromkeys(adult.select_dtypes(exclude=["number", "bool"]), object)
    objects = adult.astype(as_objects)
    for name in as_objects:  # As pandas 2 reads a file, equal strings are one object.
        codes, levels = pd.factorize(objects[name], use_na_sentinel=False)
        objects[name] = pd.Series(levels.take(codes), dtype=object)
    rows = [compare("as pandas reads them", adult), compare("objects, as in pandas 2", objects)]
    report("adult", pd.DataFrame(rows), args.save)
    report("frame_row", one_row(adult), args.save)
    report("inference", inference(adult), args.save)

    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    models = {"accuracy": naive_bayes_nb.GaussianNB(), "their accuracy": GaussianNB()}
    row = {name: cross_val_score(model, X, y, cv=folds).mean() for name, model in models.items()}
    report("optdigits", pd.DataFrame([row]), args.save)
