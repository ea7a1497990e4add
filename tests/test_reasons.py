"""Every row's reasons are its strongest evidence, in the user's terms."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import EVERY_LIKELIHOOD, mixed_table, table_for_every_likelihood
from scipy import sparse

from naive_bayes_nb import AutoNB, BernoulliNB, Gaussian, MultinomialNB, NaiveBayes, Text


@pytest.fixture(params=["at once", "on request"])
def either_size(request, monkeypatch):
    if request.param == "on request":
        monkeypatch.setattr("naive_bayes_nb.explain.rows._MOST_AT_ONCE", 0)


def test_reasons_by_counting():
    X = pd.DataFrame({"job": list("nnnc"), "note": ["late late", "late", "paid", "paid"]})
    model = NaiveBayes({"note": Text()})
    model.fit(X, ["bad", "bad", "good", "good"])
    new = pd.DataFrame({"job": ["c", None], "note": ["LATE, late", "?"]}, index=["ann", "bob"])
    found = model.explain(new).reasons(2, towards="bad")
    ann, bob = found.loc["ann"], found.loc["bob"]
    assert [ann.column_1, ann.value_1, ann.column_2, ann.value_2] == ["note", "late", "job", "c"]
    assert_allclose(np.exp([ann.size_1, ann.size_2]), [((4 / 5) / (1 / 4)) ** 2, (1 / 4) / (2 / 4)])
    assert pd.isna(bob.column_1) and bob.size_1 == 0 and set(found.towards) == {"bad"}
    assert_allclose(model.explain(new).reasons(2).size_1, -found.size_1)


@pytest.mark.parametrize("towards", [None, "b"])
@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_reasons_are_each_rows_top(towards, form, small_blocks, either_size):
    X, y = table_for_every_likelihood()
    why = NaiveBayes(EVERY_LIKELIHOOD, n_jobs=2).fit(X, y).explain(form(X))
    found = why.reasons(3, towards)
    for row in range(len(X)):
        top = why.top(row, None, of=towards)
        sizes = found.filter(like="size_").iloc[row]
        assert_allclose(sizes, top.evidence[:3], atol=1e-12)
        same = top[np.isclose(top.evidence, sizes.iloc[0])]
        assert (found.column_1[row], found.value_1[row]) in zip(
            same.column, same.value, strict=True
        )


def test_pairs_and_weekdays_are_shared_among_the_columns(either_size):
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 3000))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=3000), "D")
    y = rng.random(3000) < 0.05 + 0.6 * (a ^ b) + 0.3 * (days.day_of_week > 4)
    X = pd.DataFrame({"a": a, "b": np.array(["u", "v"])[b], "day": days.strftime("%Y-%m-%d")})
    model = AutoNB().fit(X, y)
    why = model.explain(X)
    found, odds = why.reasons(3), np.diff(model.predict_log_proba(X))[:, 0]
    assert_allclose(found.filter(like="size_").sum(axis=1), odds - np.diff(why.base))
    by_column = {
        found[f"column_{n}"][0]: (found[f"value_{n}"][0], found[f"size_{n}"][0]) for n in "123"
    }
    assert {name: value for name, (value, _) in by_column.items()} == X.iloc[0].to_dict()
    assert by_column["a"][1] == pytest.approx(by_column["b"][1], abs=0.3)


@pytest.mark.parametrize("model", [MultinomialNB(alpha=0), BernoulliNB(alpha=0)], ids=str)
def test_sparse_counts_and_infinite_evidence(model):
    X = sparse.csr_array([[2, 1, 0], [0, 1, 3]])
    found = model.fit(X, ["a", "b"]).explain(X).reasons(1, "a")
    assert found.size_1.tolist() == [np.inf, -np.inf]
    assert found.value_1.tolist() == [X[row, j] for row, j in enumerate(found.column_1)]


def test_many_rows_need_no_array_of_rows_by_terms():
    y = np.arange(200_000) % 2
    X = np.random.default_rng(0).normal(y[:, None], size=(200_000, 100))
    model = NaiveBayes().fit(X, y)
    model.explain(X[:9]).reasons()
    tracemalloc.start()
    found = model.explain(X).reasons(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 3
    assert found.value_1.tolist() == X[np.arange(len(X)), found.column_1].tolist()


def test_bad_requests_and_changed_rows(either_size):
    X, y = mixed_table()
    cells = X[["height", "rate"]].to_numpy().copy()
    model = NaiveBayes().fit(cells, y)
    why = model.explain(cells)
    assert model.explain(cells[:0]).reasons(2).shape == (0, 8)
    for arguments, message in [((0,), "k must be"), ((1, "z"), "'z' is not one of the classes")]:
        with pytest.raises(ValueError, match=message):
            why.reasons(*arguments)
    with pytest.raises(ValueError, match="row 0: inf"):
        model.explain(cells + np.array([np.inf, 0]))
    cells += 1
    with pytest.raises(ValueError, match="call explain again"):
        why.reasons()


@pytest.mark.parametrize("farthest", [3, 1e9])
def test_many_gaussian_classes_agree_with_the_evidence_of_each_term(farthest):
    rng, y = np.random.default_rng(0), np.arange(600) % 30
    X = rng.normal(rng.normal(size=(30, 5))[y])
    model = NaiveBayes(Gaussian()).fit(X, y)
    X[0, 0], X[1, 1:] = farthest, np.nan
    why = model.explain(X)
    odds, reasons = why.log_odds(), why.reasons(2)

    strongest = np.argsort(-np.abs(odds), axis=1)[:, :2]
    np.testing.assert_allclose(
        reasons[["size_1", "size_2"]], np.take_along_axis(odds, strongest, 1)
    )
    np.testing.assert_array_equal(
        reasons[["value_1", "value_2"]], np.take_along_axis(X, strongest, 1)
    )
