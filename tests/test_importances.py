"""Importances are mutual information, and the telling levels are the planted ones."""

import numpy as np
import pandas as pd
import pytest
from samples import MIXED_FEATURES, mixed_table
from scipy import integrate, sparse, stats
from scipy.special import entr
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.metrics import mutual_info_score

from naive_bayes_nb import (
    Bernoulli,
    BernoulliNB,
    Categorical,
    ComplementNB,
    GaussianNB,
    MultinomialNB,
    NaiveBayes,
)


def test_unsmoothed_levels_give_the_mutual_information_of_the_data():
    X, y = mixed_table(30)
    X = X[["colour", "member"]].fillna({"colour": "red", "member": 0})
    expected = [mutual_info_score(X[name], y) for name in X]
    for features in [None, Categorical()]:
        model = NaiveBayes(features, alpha=0).fit(X, y)
        np.testing.assert_allclose(model.feature_importances_, expected)


@pytest.mark.parametrize(("gap", "spread"), [(1, 1), (0, 3), (1, 1e-3), (40, 1)])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-30, 0), (1e3, 1e9)])
def test_gaussian_information_matches_integration(gap, spread, scale, offset):
    x = np.array([-1, 1, -1, 1, gap - spread, gap + spread])
    model = GaussianNB().fit(np.c_[x * scale + offset, np.ones(6)], [0, 0, 0, 0, 1, 1])
    prior, curves = np.array([2 / 3, 1 / 3]), stats.norm([0, gap], [1, spread])
    points = [0, gap - 8 * spread, gap, gap + 8 * spread]
    mixed, _ = integrate.quad(lambda x: entr(prior @ curves.pdf(x)), -30, 60, points=points)
    expected = [mixed - prior @ curves.entropy(), 0]
    np.testing.assert_allclose(model.feature_importances_, expected, atol=1e-4)


@pytest.mark.parametrize("n", [1, 30, 1_000_000])
@pytest.mark.parametrize("kind", [MultinomialNB, ComplementNB])
def test_counts_give_the_information_of_a_binomial(n, kind):
    shares = np.array([[0.2, 0.3, 0.5], [0.2 + 0.2 / n**0.5, 0.3, 0.5 - 0.2 / n**0.5]])
    chances = stats.binom.pmf(np.arange(n + 1), n, shares.T[:, :, None])
    expected = entr(chances.mean(axis=1)).sum(axis=1) - entr(chances).sum(axis=2).mean(axis=1)
    model = kind(alpha=0).fit(shares * n, [0, 1])
    np.testing.assert_allclose(model.feature_importances_, expected, atol=1e-7)


def test_importances_follow_the_input_order_and_survive_tables():
    X, y = mixed_table()
    model = NaiveBayes({**MIXED_FEATURES, "colour": "drop"}).fit(X, y)
    found = pd.Series(model.feature_importances_, X.columns)
    backwards = NaiveBayes(model.features_).fit(X.iloc[:, ::-1], y)
    np.testing.assert_allclose(backwards.feature_importances_, found[::-1])
    assert found["colour"] == 0 and (found.drop("colour") > 0).all()
    priors = dict(zip(model.classes_, model.class_prior_, strict=True))
    given = NaiveBayes.from_tables(priors, model.tables(), model.features_)
    again = pd.Series(given.feature_importances_, given.feature_names_in_)
    alone = ["height", "member", "rate"]
    np.testing.assert_allclose(again[alone], found[alone])


@pytest.mark.parametrize("model", [NaiveBayes(), MultinomialNB(), BernoulliNB()], ids=str)
def test_selectors_find_the_planted_columns(model):
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    rates = np.ones((2, 12))
    rates[0, 3] = rates[1, 7] = 3
    X = rng.poisson(rates[y])
    for selector in [SelectFromModel(model), RFE(model, n_features_to_select=2)]:
        assert selector.fit(X, y).get_support(indices=True).tolist() == [3, 7]


@pytest.mark.parametrize("model", [MultinomialNB(), BernoulliNB()], ids=str)
def test_planted_words_among_100_000(model):
    rng, y = np.random.default_rng(0), np.arange(900) % 3
    words = np.c_[rng.integers(100_000, size=(900, 9)), 40_000 + 2000 * y]
    X = sparse.csr_array((np.ones(9000), (np.arange(9000) // 10, words.ravel())), (900, 100_000))
    planted = [40_000, 42_000, 44_000]
    assert sorted(model.fit(X, y).feature_importances_.argsort()[-3:]) == planted
    assert model.telling(1).column.tolist() == planted


def test_telling_levels_by_counting():
    X = pd.DataFrame({"colour": list("rrrgggbbrb"), "big": [1, 1, 1, 0, 0, 0, 1, 0, 0, 1]})
    X["size"] = np.arange(10.0)
    model = NaiveBayes({"big": Bernoulli()}, alpha=0).fit(X, list("xxxyyyzzzz"))
    marks = model.telling(None)
    assert marks[["class", "column", "value"]].to_numpy().tolist() == [
        ["x", "colour", "r"],
        ["x", "big", 1],
        ["y", "colour", "g"],
        ["y", "big", 0],
        ["z", "colour", "b"],
    ]
    np.testing.assert_allclose(np.exp(marks.evidence), [7, 7 / 2, np.inf, 7 / 2, np.inf])
    np.testing.assert_allclose(marks.frequency, [1, 1, 1, 1, 3 / 4])
    assert GaussianNB().fit(X[["size"]], list("xxxyyyzzzz")).telling().empty


def test_a_text_column_is_worth_what_a_document_tells():
    # A document is three draws, and "x" has the chance 3/4 in one class and 1/4 in the other.
    documents, y = (
        ["x x x", "x x y", "x x y", "x x y", "y y y", "y y x", "y y x", "y y x"],
        [0] * 4 + [1] * 4,
    )
    chances = stats.binom.pmf(np.arange(4), 3, [[0.75], [0.25]])
    expected = entr(chances.mean(axis=0)).sum() - entr(chances).sum(axis=1).mean()
    model = NaiveBayes(alpha=0).fit(documents, y)
    np.testing.assert_allclose(model.feature_importances_, [expected], atol=0.01)
    backwards = NaiveBayes(alpha=0).fit(documents[::-1], y[::-1])
    np.testing.assert_allclose(backwards.feature_importances_, model.feature_importances_)
    assert model.telling().value.tolist() == ["x", "y"]
    np.testing.assert_allclose(model.telling().frequency, 2.25)
