"""Small changes to a model of 100,000 words, and its file, on simulated counts.

The peer for learning one row is scikit-learn's `MultinomialNB.partial_fit`; for forgetting and
merging, which it lacks, fitting it again; and for files, pickling it. Decay is set beside fitting
again too.

Then `AutoNB` is tuned on 3,000 rows of a simulated census, or with --data of the adult table, and
counts the other training rows in batches of several sizes. Its peer is our own `NaiveBayes`.
"""

import pickle
import tempfile
from copy import copy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from adult import simulated_census, split
from presets import word_counts
from sklearn import naive_bayes
from sklearn.metrics import log_loss
from timing import parser, race, report

from naive_bayes_nb import AutoNB, MultinomialNB, NaiveBayes, load

N_TUNED = 3000


def compare(n_classes, folder):
    X, y = word_counts(50_000, 100_000), np.arange(50_000) % n_classes
    ours, theirs = MultinomialNB().fit(X, y), naive_bayes.MultinomialNB().fit(X, y)
    row, label = X[:1], y[:1]
    for model in (ours, theirs):
        model.partial_fit(row, label)
    np.testing.assert_allclose(ours.feature_log_prob_, theirs.feature_log_prob_)

    file, pickled = folder / "model.nbz", folder / "model.pickle"
    jobs = {
        "learn one row": (
            lambda: ours.partial_fit(row, label),
            lambda: theirs.partial_fit(row, label),
        ),
        "learn one row, then predict it": (
            lambda: ours.partial_fit(row, label).predict(row),
            lambda: theirs.partial_fit(row, label).predict(row),
        ),
        "learn one row and forget it": (
            lambda: ours.partial_fit(row, label).forget(row, label),
            lambda: theirs.fit(X, y),
        ),
        "merge two models": (lambda: ours.merge(ours), lambda: theirs.fit(X, y)),
        "decay": (lambda: copy(ours).decay(0.5), lambda: theirs.fit(X, y)),
        "save": (lambda: ours.save(file), lambda: pickled.write_bytes(pickle.dumps(theirs))),
        "load": (lambda: load(file), lambda: pickle.loads(pickled.read_bytes())),
    }
    for work, pair in jobs.items():
        mine, other = race(*pair, seconds=0.3)
        yield {"work": work, "classes": n_classes, "ms": mine * 1e3, "ratio": other / mine}


def updated(model, batches):
    model = copy(model)
    for batch in batches:
        model.partial_fit(*batch)
    return model.decay(1)  # Small batches wait to be counted until the counts are needed.


def update_speed(census):
    X, y = split(census[census.split == "train"])
    models = [kind().fit(X[:N_TUNED], y[:N_TUNED]) for kind in (AutoNB, NaiveBayes)]
    for size in (1, 100, 3000, len(X) - N_TUNED):
        starts = range(N_TUNED, len(X) - size + 1, size)[:100]
        batches = [(X[start : start + size], y[start : start + size]) for start in starts]
        tuned, plain = race(*(partial(updated, model, batches) for model in models))
        yield {"rows a batch": size, "ms": tuned / len(batches) * 1e3, "ratio": plain / tuned}


def update_accuracy(census):
    (X, y), (X_test, y_test) = (split(census[census.split == part]) for part in ("train", "test"))
    few = AutoNB().fit(X[:N_TUNED], y[:N_TUNED])
    models = {
        f"AutoNB, {N_TUNED:,} rows": few,
        "then partial_fit on the rest": updated(few, [(X[N_TUNED:], y[N_TUNED:])]),
        "AutoNB, all rows": AutoNB().fit(X, y),
        "NaiveBayes, all rows": NaiveBayes().fit(X, y),
    }
    for name, model in models.items():
        loss = log_loss(y_test, model.predict_proba(X_test))
        yield {"model": name, "accuracy": model.score(X_test, y_test), "log loss": loss}


if __name__ == "__main__":
    data, save = (options := parser(__doc__).parse_args()).data, options.save
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for n_classes in (2, 20) for row in compare(n_classes, Path(folder))]
    report("growing", pd.DataFrame(rows), save)
    census = pd.read_csv(data / "tabular" / "adult.csv.gz") if data else simulated_census()
    report("update_speed", pd.DataFrame(update_speed(census)), save)
    report("update_accuracy", pd.DataFrame(update_accuracy(census)), save)
