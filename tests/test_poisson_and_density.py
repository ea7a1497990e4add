"""Poisson and KernelDensity inside NaiveBayes, against SciPy and against themselves."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special, stats

from naive_bayes_nb import KernelDensity, NaiveBayes, Poisson, load

rng = np.random.default_rng(0)
Y = rng.integers(3, size=300)
COUNTS = rng.poisson(np.outer(1 + Y, [0.5, 2, 4])).astype(float)
HOLED = np.where(rng.random(COUNTS.shape) < 0.2, np.nan, COUNTS)
BOTH = pytest.mark.parametrize("likelihood", [Poisson(), KernelDensity()], ids=repr)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_poisson_is_scipys_with_missing_cells_skipped(form):
    rates = pd.DataFrame(HOLED).groupby(Y).mean().to_numpy()
    logs = np.nansum(stats.poisson.logpmf(HOLED[:, None], rates), axis=2)
    model = NaiveBayes(Poisson(), alpha=0).fit(form(HOLED), Y)
    assert_allclose(model.predict_joint_log_proba(form(HOLED)), logs + np.log(np.bincount(Y) / 300))


def test_poisson_smoothing_and_idle_columns():
    model = NaiveBayes(Poisson()).fit([[0, 0], [0, 0], [2, 0], [6, 0], [None, 0]], list("aabbc"))
    assert_allclose(model.tables()[0].loc["rate"], [1 / 2.5, 9 / 2.5, 2])
    assert_allclose(model.predict_proba([[1, 50]]), model.predict_proba([[1, None]]))


def test_poisson_refuses_a_negative_count():
    with pytest.raises(ValueError, match=r"column 'n', row 1: -1\.0 is negative"):
        NaiveBayes(Poisson()).fit({"n": [1, -1]}, [0, 1])


def test_density_is_close_to_the_exact_sum_of_bells():
    x, points = rng.normal(Y, 1), np.linspace(-1, 3, 9)
    exact = np.array([stats.norm.pdf(points[:, None], x[c == Y], 0.5).sum(1) for c in range(3)]).T
    model = NaiveBayes(KernelDensity(0.5), alpha=0).fit(x[:, None], Y)
    assert_allclose(model.predict_proba(points[:, None]), exact / exact.sum(1)[:, None], atol=0.01)


def test_density_survives_a_wild_value_and_other_units():
    x = rng.normal(4 * Y, 1)[:, None]
    x[0] = 1e12
    model = NaiveBayes(KernelDensity()).fit(x, Y)
    assert model.score(x, Y) > 0.95
    moved = NaiveBayes(KernelDensity()).fit(x * 1000 + 5e6, Y)
    assert_allclose(moved.predict_proba(x * 1000 + 5e6), model.predict_proba(x))


def test_density_of_a_constant_column_is_no_evidence():
    model = NaiveBayes(KernelDensity()).fit([[7]] * 4, list("abbb"))
    assert_allclose(model.predict_proba([[7], [100]]), [[0.25, 0.75]] * 2)


@pytest.mark.parametrize("options", [{"bandwidth": 0}, {"span": (2, 1)}, {"span": (0, np.inf)}])
def test_density_refuses_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        KernelDensity(**options)


@BOTH
def test_batches_weights_and_tables_give_the_same_model(likelihood):
    weights = np.arange(300) % 3
    whole = NaiveBayes(likelihood).fit(HOLED.repeat(weights, axis=0), Y.repeat(weights))
    batched = NaiveBayes(whole.features_)
    for rows in np.array_split(np.arange(300), 7):
        batched.partial_fit(HOLED[rows], Y[rows], sample_weight=weights[rows])
    priors = dict(enumerate(whole.class_prior_))
    given = NaiveBayes.from_tables(priors, whole.tables(), whole.features_)
    for model in (batched, given, NaiveBayes(likelihood).fit(HOLED, Y, weights)):
        assert_allclose(model.predict_proba(HOLED), whole.predict_proba(HOLED))


@BOTH
def test_forgetting_saving_and_explaining(likelihood, tmp_path):
    whole = NaiveBayes(likelihood).fit(HOLED, Y)
    expected = NaiveBayes(whole.features_).fit(HOLED[100:], Y[100:]).predict_proba(HOLED)
    whole.forget(HOLED[:100], Y[:100])
    whole.save(tmp_path / "model")
    why = load(tmp_path / "model").explain(HOLED)
    assert_allclose(special.softmax(why.base + why.values.sum(axis=1), axis=1), expected)


def test_poisson_importance_is_the_mutual_information():
    model = NaiveBayes(Poisson(), alpha=0).fit([[1], [5]], [0, 1])
    chances = stats.poisson.pmf(np.arange(60)[:, None], [1, 5])
    information = stats.entropy(chances.mean(axis=1)) - stats.entropy(chances).mean()
    assert_allclose(model.feature_importances_, information, rtol=1e-5)
