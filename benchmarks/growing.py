"""Small changes to a model of 100,000 words, and its file, on simulated counts.

The peer for learning one row is scikit-learn's `MultinomialNB.partial_fit`; for forgetting and
merging, which it lacks, fitting it again; and for files, pickling it.
"""

import argparse
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from presets import word_counts
from sklearn import naive_bayes
from timing import race, report

from naive_bayes_nb import MultinomialNB, load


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
        "save": (lambda: ours.save(file), lambda: pickled.write_bytes(pickle.dumps(theirs))),
        "load": (lambda: load(file), lambda: pickle.loads(pickled.read_bytes())),
    }
    for work, pair in jobs.items():
        mine, other = race(*pair, seconds=0.3)
        yield {"work": work, "classes": n_classes, "ms": mine * 1e3, "ratio": other / mine}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", action="store_true", help="update the benchmarks page's data")
    save = parser.parse_args().save
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for n_classes in (2, 20) for row in compare(n_classes, Path(folder))]
    report("growing", pd.DataFrame(rows), save)
