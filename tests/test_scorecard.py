"""Scorecards added up by hand, and predictions rebuilt from the score tables."""

import pickle
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from samples import MIXED_FEATURES, mixed_table, table_with_pairs_and_dates
from scipy.special import softmax
from scipy.stats import norm

import naive_bayes_nb as nb
from naive_bayes_nb import AutoNB, NaiveBayes
from naive_bayes_nb.export.xlsx import write_xlsx

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TIMES = " \N{MULTIPLICATION SIGN} "
CALENDAR = {"weekday": "%a", "month": "%b", "hour": "%H:00"}


def read(row, name):
    """A row's cell, or the part of a date that a name such as "when (hour)" asks for."""
    if name in row:
        return row[name]
    column, part = re.fullmatch(r"(.*) \((\w+)\)", name).groups()
    return None if pd.isna(row[column]) else row[column].strftime(CALENDAR[part])


def printed_holds(text, cell):
    if isinstance(cell, str) or not (ends := re.fullmatch(r"([(\[])(.+), (.+)([)\]])", text)):
        return text == str(cell) or (not isinstance(cell, str) and text == f"{cell:g}")
    left, low, high, right = ends.groups()
    parse = pd.Timestamp if isinstance(cell, pd.Timestamp) else float
    above = low == "-inf" or cell > parse(low) or (left == "[" and cell == parse(low))
    return above and (high == "inf" or cell < parse(high) or (right == "]" and cell == parse(high)))


def label_holds(label, cell):
    cell = cell.timestamp() if isinstance(cell, pd.Timestamp) else cell
    return cell in label if isinstance(label, pd.Interval) else cell == label


def find(rows, cells, holds):
    """The numbers of the one row, among (labels, numbers), that describes these cells."""
    for side, cell in enumerate(cells):
        if pd.isna(cell):
            rows = [row for row in rows if row[0][side] == "(missing)"]
        else:
            listed = [row for row in rows if holds(row[0][side], cell)]
            rows = listed or [row for row in rows if row[0][side] == "(other)"]
    ((_, numbers),) = rows
    return numbers


def by_hand(card, X):
    totals = np.full(len(X), card.base)
    for term, table in card.table.groupby("term"):
        rows = list(zip(table.value.str.split(TIMES), table.points, strict=True))
        for k, row in enumerate(X.to_dict("records")):
            totals[k] += find(rows, [read(row, name) for name in term.split(TIMES)], printed_holds)
    return totals


def from_tables(tables, row):
    """One row's probabilities, as the docstring of `tables` says to work them out."""
    scores = tables["(prior)"].iloc[0].to_numpy().copy()
    shares = [key for key, table in tables.items() if "root share" in table.index.tolist()]
    for key, table in list(tables.items())[1:]:
        cells = [read(row, name) for name in (key if isinstance(key, tuple) else [key])]
        labels = [label if len(cells) > 1 else (label,) for label in table.index]
        numbers, x = dict(zip(table.index, table.to_numpy(), strict=True)), cells[0]
        x = x.timestamp() if isinstance(x, pd.Timestamp) else x
        if "(missing)" in labels[-1]:
            scores += find(list(zip(labels, table.to_numpy(), strict=True)), cells, label_holds)
        elif pd.isna(x) or not numbers.get("low", [x])[0] <= x <= numbers.get("high", [x])[0]:
            continue
        elif "mean" in numbers:
            scores += norm.logpdf(x, numbers["mean"], np.sqrt(numbers["variance"]))
        elif "slope" in numbers:
            scores += numbers["slope"] * x + numbers.get("intercept", 0)
        elif x:
            scores += numbers["root share"] * np.sqrt(x / np.nansum([row[k] for k in shares]))
    return softmax(scores)


@pytest.fixture(scope="module")
def tuned():
    return AutoNB().fit(*table_with_pairs_and_dates())


@pytest.fixture(scope="module")
def new():
    X, _ = table_with_pairs_and_dates(150, seed=1)
    X.loc[:2, "shop"] = ["never seen", "shop 25", None]
    X.loc[3:4, "when"] = pd.to_datetime(["1999-01-02", "2040-06-06"])
    return X


def test_the_score_tables_reproduce_a_tuned_model(tuned, new):
    tables = tuned.tables(scores=True)
    assert any(isinstance(key, tuple) for key in tables) and "when (hour)" in tables
    rebuilt = [from_tables(tables, row) for row in new.to_dict("records")]
    np.testing.assert_allclose(rebuilt, tuned.predict_proba(new), rtol=0, atol=1e-12)
    assert list(tuned.tables()) == list(new)
    np.testing.assert_allclose(tuned.tables()["shop"].sum(), 1)


@pytest.mark.parametrize(
    "model",
    [
        NaiveBayes(MIXED_FEATURES),
        NaiveBayes({"likes": nb.Poisson(), "height": nb.Gaussian(extrapolate=False)}),
        AutoNB({("likes", "shares"): nb.Multinomial()}, priors="uniform"),
    ],
)
def test_the_score_tables_reproduce_formulas(model):
    tables, (X, _) = model.fit(*mixed_table()).tables(scores=True), mixed_table(seed=1)
    rebuilt = [from_tables(tables, row) for row in X.to_dict("records")]
    np.testing.assert_allclose(rebuilt, model.predict_proba(X), rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", [NaiveBayes, AutoNB])
def test_the_score_tables_reproduce_text(kind):
    notes = ["free prize", "free lunch prize", "lunch today", "see you today", "free today"] * 9
    model = kind(nb.Text()).fit({"note": notes}, [1, 1, 0, 0, 0] * 9)
    tables, counts = model.tables(scores=True), np.array([2, 1])
    amounts = np.sqrt(counts / 3) if kind is AutoNB else counts
    scores = tables["(prior)"].iloc[0] + amounts @ tables["note"].loc[["free", "today"]]
    expected = model.predict_proba({"note": ["free zebra today free"]})[0]
    np.testing.assert_allclose(softmax(scores), expected)


def check(model, X, good, **scale):
    card = model.scorecard(good=good, **scale)
    np.testing.assert_array_equal(card.score(X), by_hand(card, X))
    logs = pd.DataFrame(model.predict_log_proba(X), columns=model.classes_)
    doublings = (2 * logs[good] - logs.sum(axis=1)) / np.log(2) - np.log2(scale["odds"])
    n_terms = len(model.tables(scores=True))
    assert np.abs(card.score(X) - scale["points"] - scale["pdo"] * doublings).max() <= n_terms / 2
    return card


@pytest.mark.parametrize(("good", "pdo"), [("good", 20), ("bad", 2000)])
def test_pairs_and_dates_add_up_by_hand(tuned, new, good, pdo):
    card = check(tuned, new, good, points=600, odds=50, pdo=pdo)
    assert list(card.table) == ["term", "value", "points"] and card.table.points.dtype.kind == "i"
    assert card.table.term.str.contains(TIMES).any()
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(card)).score(new), card.score(new))


def test_bins_flags_and_densities_add_up_by_hand():
    X, y = mixed_table()
    features = {"height": nb.KernelDensity(), "likes": nb.Bernoulli(1), "rate": nb.Binned(9)}
    features["shares"] = nb.Binned([1, 3], closed=["left", "right"])
    model = NaiveBayes(features).fit(X, y == "a")
    X["rate"] = np.arange(len(X)) / 20  # Some of these lie on cuts, to within rounding.
    check(model, X, True, points=0, odds=1, pdo=40)


def test_a_printed_cut_is_true_of_the_values_beside_it():
    X = pd.DataFrame({"x": [0.3, 0.31, 1234567.5, 1234567.6, 0.8]})
    model = NaiveBayes(nb.Binned([0.7 - 0.4, 0.7 + 0.1, 1234567.5])).fit(X, list("abbab"))
    check(model, X, "a", points=0, odds=1, pdo=100)


def test_neighbours_with_equal_points_are_joined():
    model = NaiveBayes(nb.Binned([1.5, 2.5, 3.5])).fit({"x": [1, 2, 3, 4]}, list("ggbb"))
    card = model.scorecard("g", points=500, odds=1, pdo=10)
    rows = [["x", "(-inf, 2.5]", 10], ["x", "(2.5, inf)", -10], ["x", "(missing)", 0]]
    assert (card.base, card.table.to_numpy().tolist()) == (500, rows)


def test_users_text_stays_text(tmp_path):
    levels = ["=1+1", "{=A1}", "<r><b>bold</b></r>", "(missing)", "https://example.org"]
    card = NaiveBayes(nb.Categorical()).fit({"@x": levels}, list("ggbbb")).scorecard("g")
    assert "<b>" not in card._repr_html_() and "&lt;b&gt;" in card._repr_html_()
    assert card.table.value.is_unique and str(card.base) in repr(card)

    card.to_csv(tmp_path / "card.csv")
    written = pd.read_csv(tmp_path / "card.csv")
    assert written.points.tolist() == [card.base, *card.table.points]
    assert "'=1+1" in written.value.tolist() and written.term[1] == "'@x"

    card.to_excel(tmp_path / "card.xlsx")
    _, base, *rows = openpyxl.load_workbook(tmp_path / "card.xlsx").active.rows
    assert base[2].value == card.base
    assert [[cell.value for cell in row] for row in rows] == card.table.to_numpy().tolist()
    assert all(row[1].data_type == "s" and row[1].hyperlink is None for row in rows)


def test_a_cell_that_does_not_fit_keeps_the_old_workbook(tmp_path):
    (path := tmp_path / "old.xlsx").write_text("old")
    with pytest.raises(ValueError, match="column 'note', row 1 does not fit"):
        write_xlsx(path, ["note"], [["x" * 40_000]])
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize(
    ("model", "y", "options", "message"),
    [
        (NaiveBayes(nb.Categorical()), "ggbc", {}, "needs two classes"),
        (NaiveBayes(nb.Categorical()), "aabb", {}, "good must be one of"),
        (NaiveBayes(nb.Categorical()), "ggbb", {"pdo": 0}, "pdo must be"),
        (NaiveBayes(nb.Categorical()), "ggbb", {"odds": -1}, "odds must be"),
        (NaiveBayes(nb.Categorical()), "ggbb", {"points": np.nan}, "points must be"),
        (NaiveBayes(nb.Categorical(), alpha=0), "ggbb", {}, "'x': 1 rules a class out"),
        (NaiveBayes(nb.Categorical(), priors={"g": 1, "b": 0}), "ggbb", {}, "prior above 0"),
        (NaiveBayes(nb.Gaussian()), "ggbb", {}, r"features=\{'x': Binned\(10\)\}"),
        (NaiveBayes(nb.Poisson()), "ggbb", {}, r"features=\{'x': Binned\(10\)\}"),
        (NaiveBayes(nb.Text()), "ggbb", {}, "column 'x' is text"),
    ],
)
def test_refusals_name_the_cause(model, y, options, message):
    cells = list("pqrs") if isinstance(model.features, nb.Text) else [1, 2, 3, 5]
    with pytest.raises(ValueError, match=message):
        model.fit({"x": cells}, list(y)).scorecard("g", **options)
