"""Explanations add up to the predictions, and say what the formulas say."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from samples import MIXED_FEATURES, mixed_table
from scipy import sparse, stats
from scipy.special import log_softmax
from sklearn import naive_bayes as oracle

from naive_bayes_nb import (
    Bernoulli,
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    Gaussian,
    GaussianNB,
    MultinomialNB,
    NaiveBayes,
)
from naive_bayes_nb.estimators.forum import ACCOUNTS, printed_model


def assert_adds_up(model, X, rows=range(3)):
    why, predicted = model.explain(X), model.predict_log_proba(X)
    total = log_softmax(why.base + why.values.sum(axis=1), axis=1)
    np.testing.assert_allclose(total, predicted, rtol=1e-9, atol=1e-9)
    for row in rows:
        best, second = np.argsort(-predicted[row], kind="stable")[:2]
        moved = predicted[row, best] - predicted[row, second] - (why.base[best] - why.base[second])
        np.testing.assert_allclose(why.log_odds()[row].sum(), moved, rtol=1e-9, atol=1e-9)
        np.testing.assert_allclose(why.top(row, None).evidence.sum(), moved, rtol=1e-9, atol=1e-9)
    return why


@pytest.mark.parametrize("alpha", [0, 1])
@pytest.mark.parametrize("n_rows", [25, 200])
def test_mixed_columns_with_missing_cells(alpha, n_rows, small_blocks):
    X, y = mixed_table(n_rows)
    model = NaiveBayes(MIXED_FEATURES, alpha=alpha, n_jobs=2).fit(X, y)
    why = assert_adds_up(model, X, range(25))
    assert why.names == list(model.features_)
    assert np.isinf(why.values).any() == (alpha == 0)
    for name in ["height", "colour", "member", "rate"]:
        assert not why.values[X[name].isna(), why.names.index(name)].any()


def test_a_term_is_what_its_column_alone_would_do_to_the_prior():
    X, y = mixed_table()
    why = NaiveBayes(MIXED_FEATURES).fit(X, y).explain(X)
    for term, name in enumerate(why.names):
        alone = X[list(name) if isinstance(name, tuple) else [name]]
        model = NaiveBayes(MIXED_FEATURES.get(name)).fit(alone, y)
        expected = model.predict_log_proba(alone) - np.log(model.class_prior_)
        np.testing.assert_allclose(why.values[:, term], expected, atol=1e-12)


@pytest.mark.parametrize(
    "model",
    [GaussianNB(), MultinomialNB(), ComplementNB(), BernoulliNB(), CategoricalNB()],
    ids=str,
)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_presets(model, form):
    rng = np.random.default_rng(0)
    y = rng.choice(3, 90, p=[0.2, 0.3, 0.5])
    X = form(rng.poisson(0.5 + y[:, None] * np.arange(5) / 4))
    why = assert_adds_up(model.fit(X, y), X)
    whole = form is sparse.csr_array or isinstance(model, MultinomialNB)
    assert why.names == ([(0, 1, 2, 3, 4)] if whole else [0, 1, 2, 3, 4])
    assert set(why.top(0).column) <= set(range(5))


@pytest.mark.parametrize("far", [1e6, 1e17, -1e90])
def test_a_far_value_does_not_drown_the_other_columns(far):
    X = pd.DataFrame({"x": [0, 2, 0, 2, 1, 1.5], "kind": list("uuuvuv")})
    model = NaiveBayes().fit(X, list("aabbcc"))
    why = assert_adds_up(model, [{"x": far, "kind": "u"}, {"x": 1, "kind": "v"}], [0, 1])
    np.testing.assert_allclose(why.log_odds("a", "b")[0], [0, np.log((3 / 4) / (2 / 4))])


def test_gaussian_evidence_is_a_log_ratio_of_densities():
    model = NaiveBayes(Gaussian()).fit([[0, 7], [2, 7], [4, 7], [8, 7]], list("aabb"))
    expected = stats.norm.logpdf(3, 1, 1) - stats.norm.logpdf(3, 6, 2)
    np.testing.assert_allclose(model.explain([[3, 9]]).log_odds("a"), [[expected, 0]])


def test_given_tables():
    why = assert_adds_up(printed_model(), list(ACCOUNTS.values()), [0, 1])
    top = why.top(0)
    assert top.drop(columns="evidence").to_numpy().tolist() == [
        ["complete", 0, "fake"],
        ["post_rate", 0.07, "real"],
    ]
    np.testing.assert_allclose(np.exp(top.evidence), [0.3 / 0.8, 0.5 / 0.2])
    np.testing.assert_allclose(why.top(0, of="fake").evidence, -top.evidence)
    np.testing.assert_allclose(why.top(0, against="real").evidence, -top.evidence)
    assert why.top(-1).equals(why.top(1))


def test_a_class_with_no_prior_and_a_lone_class():
    X = [[0.0], [1], [50], [51], [4], [6]]
    model = NaiveBayes(priors=[0.5, 0, 0.5]).fit(X, list("aabbcc"))
    assert_adds_up(model, [[50.0], [1e9], [3]])
    assert NaiveBayes().fit(X, ["a"] * 6).explain(X).top(0).evidence.tolist() == [0]


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "ComplementNB"])
def test_a_wide_sparse_matrix_is_one_term_that_opens_into_words(name):
    rng, shape = np.random.default_rng(0), (1000, 100_000)
    X = sparse.random_array(shape, density=2e-4, format="csr", rng=rng).ceil()
    y = np.arange(1000) % 3
    model, theirs = globals()[name]().fit(X, y), getattr(oracle, name)().fit(X, y)
    why = assert_adds_up(model, X, [])
    tracemalloc.start()
    model.explain(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert why.values.shape == (1000, 1, 3) and peak < 20e6  # A term for each column is 2.4 GB.
    top = why.top(0, k=5, of=0, against=1)
    columns = top.column.tolist()
    assert top.value.tolist() == [1] * 5 and set(columns) <= set(X[[0]].indices)
    logs = theirs.feature_log_prob_[:, columns]
    np.testing.assert_allclose(top.evidence, logs[0] - logs[1])


def test_a_word_that_rules_a_class_out():
    X = sparse.csr_array([[2, 1, 0], [0, 1, 3]])
    for model in [MultinomialNB(alpha=0), NaiveBayes(Bernoulli(0), alpha=0)]:
        top = assert_adds_up(model.fit(X, ["a", "b"]), X, [0, 1]).top(0)
        assert top.iloc[0].tolist() == [0, 2, np.inf, "a"]
        with pytest.raises(ValueError, match="row 1 is impossible under every class"):
            model.explain(np.array([[1, 1, 0], [1, 1, 1]]))


def test_bad_requests():
    X, y = mixed_table()
    model = NaiveBayes(MIXED_FEATURES).fit(X, y)
    why = model.explain(X)
    assert model.explain(X[:0]).values.shape == (0, 5, 3)
    with pytest.raises(IndexError, match="among 200 rows"):
        why.top(200)
    with pytest.raises(ValueError, match="'z' is not one of the classes"):
        why.top(0, of="z")
    with pytest.raises(ValueError, match="k must be"):
        why.top(0, k=-1)
    with pytest.raises(ValueError, match="column 'height', row 0: inf"):
        model.explain(X.assign(height=np.inf))


def test_rows_that_were_changed_afterwards_are_not_misreported():
    X = np.array([[2.0, 1], [1, 3]])
    why = MultinomialNB().fit(X, [0, 1]).explain(X)
    X[0, 0] = 9
    with pytest.raises(ValueError, match="call explain again"):
        why.top(0)
