"""Text from raw strings, beside scikit-learn's CountVectorizer and MultinomialNB.

    python benchmarks/text.py FOLDER [--save]

FOLDER holds NAME.csv.gz files with the columns `text` and `label`. A file's `split` column
chooses the test rows; without one they are a seeded third. Both sides start from a list of
strings and use their defaults, except that on Chinese (files named zh_*) scikit-learn counts
single characters and pairs. The tokenizers differ, so agreement is checked by accuracy. For
streaming, scikit-learn gets the message already vectorised, and we do not. Memory is the rise in
resident size, model included, while fitting and predicting the newsgroups repeated to 1 GB.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from timing import race, report

from naive_bayes_nb import NaiveBayes

TIMED = ["20newsgroups", "sms_spam", "zh_hotel", "zh_thucnews_titles"]


def load(folder, name):
    """Training documents and labels, then test documents and labels."""
    frame = pd.read_csv(folder / f"{name}.csv.gz", keep_default_na=False)
    third = np.random.RandomState(0).permutation(len(frame)) % 3 == 0
    test = frame.split == "test" if "split" in frame else third
    parts = frame[~test], frame[test]
    return [column for part in parts for column in (part.text.tolist(), part.label.to_numpy(str))]


def pipeline(name):
    characters = {"analyzer": "char", "ngram_range": (1, 2)} if name.startswith("zh_") else {}
    return make_pipeline(CountVectorizer(**characters), MultinomialNB())


def timed(work, ours, theirs):
    our_time, their_time = race(ours, theirs)
    ratio = their_time / our_time
    return {
        "work": work,
        "ours, ms": 1e3 * our_time,
        "scikit-learn, ms": 1e3 * their_time,
        "ratio": ratio,
    }


def streaming(message, label):
    """One message into a two-class model of 100,000 words."""
    documents = [" ".join(f"w{j}" for j in range(c, 100_000, 2)) for c in range(2)] + [message]
    labels, vectoriser = ["ham", "spam", label], CountVectorizer()
    ours = NaiveBayes().fit(documents, labels)
    theirs = MultinomialNB().fit(vectoriser.fit_transform(documents), labels)
    return timed(
        "partial_fit, one message, 100,000 words",
        partial(ours.partial_fit, [message], [label]),
        partial(theirs.partial_fit, vectoriser.transform([message]), [label]),
    )


def gigabyte(folder):
    """Fit and predict the newsgroups, repeated to 1 GB, while watching the resident size."""
    X, y, *_ = load(folder, "20newsgroups")
    NaiveBayes().fit(X[:20], y[:20]).predict(X[:20])
    documents = pa.array(X, pa.large_string())
    copies = -(-(10**9) // documents.nbytes)
    corpus, labels = pa.chunked_array([documents] * copies), np.tile(y, copies)
    process, row = psutil.Process(), {"corpus, MB": corpus.nbytes // 10**6}
    before = peak = process.memory_info().rss
    model = NaiveBayes()
    with ThreadPoolExecutor(1) as pool:
        for method, args in {"fit": (corpus, labels), "predict": (corpus,)}.items():
            start, job = perf_counter(), pool.submit(getattr(model, method), *args)
            while not wait([job], timeout=0.005).done:
                peak = max(peak, process.memory_info().rss)
            job.result()
            row[f"{method}, s"] = perf_counter() - start
    return row | {"extra memory, MB": (peak - before) // 10**6}


def compare(folder, save):
    accuracy, speed = [], []
    for name in sorted(path.name.removesuffix(".csv.gz") for path in folder.glob("*.csv.gz")):
        X, y, X_test, y_test = load(folder, name)
        ours, theirs = NaiveBayes().fit(X, y), pipeline(name).fit(X, y)
        scores = ours.score(X_test, y_test), theirs.score(X_test, y_test)
        assert scores[0] > scores[1] - 0.01, (name, scores)
        accuracy.append({"data": name, "ours": scores[0], "scikit-learn": scores[1]})
        if name in TIMED:
            jobs = {"fit": (X, y), "predict": (X_test,)}
            for method, args in jobs.items():
                calls = (partial(getattr(model, method), *args) for model in (ours, theirs))
                speed.append(timed(f"{method}, {name}", *calls))
        if name == "sms_spam":
            calls = (partial(model.predict_proba, X_test[:1]) for model in (ours, theirs))
            speed += [timed("predict_proba, one message", *calls), streaming(X_test[0], y_test[0])]
    report("text_accuracy", pd.DataFrame(accuracy), save)
    report("text_speed", pd.DataFrame(speed), save)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    report("text_memory", pd.DataFrame([gigabyte(options.folder)]), options.save)
    compare(options.folder, options.save)
