"""Inputs large enough for the kernels of each type and layout, against scikit-learn's answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax
from scipy.stats import poisson
from sklearn import naive_bayes as theirs

import naive_bayes_nb as ours

rng = np.random.default_rng(0)
Y = rng.integers(27, size=6001)
X = rng.poisson(0.5 + np.outer(Y, rng.random(51)) / 20).astype(np.float64)
WEIGHTS = rng.random(len(Y)) + 0.01
LAYOUTS = {
    "rows": lambda X: X,
    "rows of float32": lambda X: X.astype(np.float32),
    "columns": np.asfortranarray,
    "columns of float32": lambda X: np.asfortranarray(X, np.float32),
    "every other row of columns": lambda X: np.asfortranarray(X.repeat(2, axis=0))[::2],
    "frame": lambda X: pd.DataFrame(np.asfortranarray(X)),
    "sparse": sparse.csr_array,
    "sparse float32": lambda X: sparse.csr_array(X, dtype=np.float32),
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@each_layout
@pytest.mark.parametrize("name", ["GaussianNB", "MultinomialNB", "BernoulliNB", "CategoricalNB"])
def test_same_probabilities(name, layout):
    options = {"var_smoothing": 0} if name == "GaussianNB" else {}
    expected = getattr(theirs, name)(**options).fit(X, Y, WEIGHTS).predict_proba(X)
    model = getattr(ours, name)().fit(layout(X), Y, WEIGHTS)
    assert_allclose(model.predict_proba(layout(X)), expected, rtol=0, atol=1e-11)


@each_layout
def test_gaps_add_nothing(layout):
    gaps = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)
    rates = pd.DataFrame(gaps).groupby(Y).mean().to_numpy()
    scores = np.nansum(poisson.logpmf(gaps[:500, None], rates), axis=2)
    model = ours.NaiveBayes(ours.Poisson(), alpha=0, priors="uniform").fit(layout(gaps), Y)
    assert_allclose(model.predict_proba(layout(gaps))[:500], softmax(scores, axis=1), atol=1e-11)


@each_layout
@pytest.mark.parametrize(("value", "problem"), [(-1, "is negative"), (np.inf, "is infinite")])
def test_a_bad_cell_is_found(layout, value, problem):
    bad, model = X.copy(), ours.MultinomialNB().fit(X, Y)
    bad[6000, 50] = value
    for call in (model.predict, lambda X: model.partial_fit(X, Y)):
        with pytest.raises(ValueError, match=f"column 50, row 6000: .* {problem}"):
            call(layout(bad))


@pytest.fixture
def tall_blocks(monkeypatch):
    """Several blocks to a thread, each tall enough to be counted before it is checked."""
    monkeypatch.setattr("naive_bayes_nb.core.kernels.BLOCK_CELLS", 2**15)


@each_layout
@pytest.mark.parametrize("model", [ours.GaussianNB, ours.MultinomialNB])
@pytest.mark.parametrize("value", [np.inf, -np.inf, 1.01e100])
def test_a_huge_cell_is_found_whatever_its_weight(tall_blocks, layout, model, value):
    bad, weights = X.copy(), WEIGHTS.copy()
    bad[2000, 50], weights[2000] = value, 1e-200
    with np.errstate(over="ignore"):
        bad = layout(bad)
    with pytest.raises(ValueError, match=r"column 50, row 2000: .* is infinite or too large"):
        model().fit(bad, Y, weights)


@each_layout
@pytest.mark.parametrize("gap_at", [[], [2000]])
def test_a_block_is_counted_once_with_or_without_a_gap(tall_blocks, layout, gap_at):
    cells = X.copy()
    cells[gap_at, 7] = np.nan
    by_class = pd.DataFrame(cells).groupby(Y)
    counts, curves = (m().fit(layout(cells), Y) for m in (ours.MultinomialNB, ours.GaussianNB))
    assert_allclose(counts.feature_count_, by_class.sum(), rtol=0)
    assert_allclose(curves.theta_, by_class.mean(), rtol=1e-12)
    assert_allclose(curves.var_, by_class.var(ddof=0), rtol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 7, 8])
def test_many_sparse_rows_of_few_classes(n_classes):
    cells, y = sparse.csr_array(X), Y % n_classes
    expected = theirs.MultinomialNB().fit(cells, y).predict_proba(cells)
    assert_allclose(ours.MultinomialNB().fit(cells, y).predict_proba(cells), expected, atol=1e-11)


@pytest.mark.parametrize("gap_at", [None, 0, 29_999])
def test_a_long_table_keeps_its_variance_far_from_zero(gap_at):
    noise, y = np.random.default_rng(1).integers(100, size=(30_000, 20)) / 64, np.arange(30_000) % 3
    if gap_at is not None:
        noise[gap_at, 7] = np.nan
    model = ours.GaussianNB().fit(1e12 + noise, y)
    assert_allclose(model.var_, pd.DataFrame(noise).groupby(y).var(ddof=0), rtol=1e-12)


def test_codes_that_grow_in_every_block(small_blocks):
    codes, y = np.c_[np.arange(100) * 1500, np.arange(100) % 7], np.arange(100) % 2
    model, reference = ours.CategoricalNB().fit(codes, y), theirs.CategoricalNB().fit(codes, y)
    assert model.n_categories_.tolist() == [148_501, 7]
    assert_allclose(model.predict_proba(codes), reference.predict_proba(codes))
