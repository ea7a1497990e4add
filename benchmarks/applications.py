"""The application chapters' methods, run on larger or standard data beside reference figures.

    python benchmarks/applications.py --data DATA

The methods are read from the chapters themselves. Each result must reach its reference, less a
tolerance for the details that the reference leaves open, and must beat its trivial baseline. The
market's reference is from An Introduction to Statistical Learning; the others are from separate
implementations of the same tasks.

DATA holds these CSV files, in which the class is the column `label`:

- text/sms_spam.csv.gz (Almeida, Gómez Hidalgo and Yamakami): `text`. A seeded third is the test.
- apps/golub_leukemia.csv.gz (Golub and others): the probes, and the authors' `split`.
- apps/word_frequencies.csv.gz (Garbe): `word`, `count`.
- apps/spelling_errors.csv.gz and spelling_testsets.csv (Norvig, from Mitton's corpora): `wrong`,
  `right`. The test pairs are removed from the training pairs.
- apps/movielens_ratings.csv.gz (Harper and Konstan): `userId`, `movieId`, `timestamp`; the label
  is the rating. The test is the films rated 4 or more in each user's last fifth. The window is
  chosen on the last fifth of the ratings that remain, and only that window meets the test.
- apps/mnist_15k.csv.gz (LeCun, Cortes and Burges): the pixels, and a `split` into 5,000 training
  images and the 10,000 official test images.
- apps/smarket.csv (James, Witten, Hastie and Tibshirani): `Year`, `Lag1`, `Lag2`.
"""

import ast
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
from timing import parser, report

from naive_bayes_nb import NaiveBayes

CHAPTERS = Path(__file__).parent.parent / "nbs" / "book"
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def chapter(name):
    """A chapter's imports, functions and classes, without running its examples."""
    (path,) = CHAPTERS.glob(f"*_{name}.ipynb")
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    body = [node for node in ast.parse("\n".join(cells)).body if isinstance(node, DEFINITIONS)]
    names = {}
    exec(compile(ast.Module(body, []), path, "exec"), names)
    return SimpleNamespace(**names)


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def on_split(model, table):
    """Accuracy on the table's own test rows, and that of guessing the commonest class."""
    X, y = table.drop(columns=["split", "label"]).to_numpy(), table.label.to_numpy()
    train = (table.split == "train").to_numpy()
    guess = table.label[train].mode()[0]
    return model.fit(X[train], y[train]).score(X[~train], y[~train]), np.mean(y[~train] == guess)


def text(data):
    messages = read(data / "text/sms_spam.csv.gz")
    held_out = np.random.RandomState(0).permutation(len(messages)) % 3 == 0
    train, test = messages[~held_out], messages[held_out]
    model = NaiveBayes().fit(train.text, train.label)
    return chapter("spam_and_topics").against_guessing(model, train.label, test.text, test.label)


def genes(data):
    return on_split(chapter("genes").screen(50), read(data / "apps/golub_leukemia.csv.gz"))


def spelling(data):
    def pairs(name):
        table = read(data / "apps" / name)
        return pd.DataFrame({"typed": table.wrong.str.lower(), "meant": table.right.str.lower()})

    known, test = pairs("spelling_errors.csv.gz"), pairs("spelling_testsets.csv")
    train = known[~pd.MultiIndex.from_frame(known).isin(pd.MultiIndex.from_frame(test))]
    counts = dict(read(data / "apps/word_frequencies.csv.gz").to_numpy())
    book = chapter("spelling")
    return book.compare(book.Speller(counts, book.learn_edits(train)), test)


def recommendation(data):
    book, ratings = chapter("recommendation"), read(data / "apps/movielens_ratings.csv.gz")
    past, future = book.split_by_time(ratings.rename(columns={"label": "rating"}))
    window = book.try_windows(past).idxmax()
    films = book.Recommender(past, window)
    return book.recall(films.recommend(), future), book.recall(films.bestsellers(), future)


def images(data):
    model = chapter("images").digit_models(255)["Bernoulli"]
    return on_split(model, read(data / "apps/mnist_15k.csv.gz"))


def market(data):
    days = read(data / "apps/smarket.csv").rename(columns={"label": "Direction"})
    year = chapter("investment").forecast(days)
    return np.mean(year.called == year.Direction), np.mean(year.Direction == "Up")


CHECKS = [  # The task, its baseline, the reference figure and the tolerance
    (text, "SMS spam, accuracy", "commonest class", 0.98, 0.005),
    (genes, "Golub's leukaemias, 50 genes, accuracy", "commonest class", 30 / 34, 0),
    (spelling, "670 misspellings, accuracy", "nearest, then commonest", 0.85, 0.005),
    (recommendation, "MovieLens, recall at 10", "popularity", 0.086, 0.0005),
    (images, "MNIST, Bernoulli, accuracy", "commonest class", 0.836, 0.0005),
    (market, "S&P 500 direction in 2005, accuracy", "always up", 149 / 252, 0),
]


def main():
    arguments = parser(__doc__).parse_args()
    if not arguments.data:
        print("\napplications: needs --data; the chapters run the same methods on shipped data")
        return
    rows, short = [], []
    for run, task, rival, reference, tolerance in CHECKS:
        result, baseline = run(arguments.data)
        rows.append((task, result, reference, baseline, rival))
        if result < reference - tolerance or result <= baseline:
            short.append(task)
    columns = ["task", "result", "reference", "baseline", "baseline method"]
    report("applications", pd.DataFrame(rows, columns=columns), arguments.save)
    if short:
        raise SystemExit(f"short of the reference or the baseline: {'; '.join(short)}")


if __name__ == "__main__":
    main()
