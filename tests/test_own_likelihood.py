"""A likelihood of the user's own is its formula, and every feature works on it."""

import pickle
from dataclasses import dataclass

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import integrate, sparse, stats
from scipy.special import entr, softmax

import naive_bayes_nb as nb
from naive_bayes_nb import (
    Counts,
    Likelihood,
    Linear,
    Lookup,
    Moments,
    NaiveBayes,
    Quadratic,
    Totals,
)


@dataclass(frozen=True)
class Exponential(Likelihood):
    """A waiting time: log P(x | class) = log(rate) - rate * x."""

    statistic = Totals

    def estimate(self, totals: Totals, alpha: float) -> Linear:
        rate = totals.rows / totals.sums
        return Linear(slope=-rate, intercept=np.log(rate))


RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=300)
WAITS = pd.DataFrame(RNG.exponential(np.c_[1 + Y, 9 - 4 * Y, 0 * Y + 2]), columns=list("uvw"))
WAITS = WAITS.mask(RNG.random(WAITS.shape) < 0.1)
MEANS, PRIOR = WAITS.groupby(Y).mean().to_numpy(), np.bincount(Y) / 300
LOGS = np.nan_to_num(stats.expon.logpdf(WAITS.to_numpy()[:, None], scale=MEANS))
EXPECTED = softmax(np.log(PRIOR) + LOGS.sum(axis=2), axis=1)


def fitted(rows=slice(None)):
    return NaiveBayes(Exponential()).fit(WAITS[rows], Y[rows])


def saved_and_loaded(path):
    fitted().save(path / "model.nbz")
    return nb.load(path / "model.nbz")


def from_its_tables(_):
    return NaiveBayes.from_tables(dict(enumerate(PRIOR)), fitted().tables(), Exponential())


WAYS = {
    "fit": lambda _: fitted(),
    "batches": lambda _: fitted(slice(7)).partial_fit(WAITS[7:], Y[7:]),
    "merge": lambda _: fitted(slice(99)).merge(fitted(slice(99, None))),
    "forget": lambda _: fitted().partial_fit(WAITS * 3, Y).forget(WAITS * 3, Y),
    "dask": lambda _: NaiveBayes(Exponential()).fit(dd.from_pandas(WAITS, npartitions=3), Y),
    "file": saved_and_loaded,
    "pickle": lambda _: pickle.loads(pickle.dumps(fitted())),
    "tables": from_its_tables,
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_a_model_gives_scipys_densities(way, tmp_path):
    model = WAYS[way](tmp_path)
    assert_allclose(model.predict_proba(WAITS), EXPECTED)
    assert model.features_ == dict.fromkeys("uvw", Exponential())


def test_sparse_cells():
    matrix = sparse.csr_array(WAITS.to_numpy())
    assert_allclose(NaiveBayes(Exponential()).fit(matrix, Y).predict_proba(matrix), EXPECTED)


def test_explanations_importances_and_summary():
    model = fitted()
    assert_allclose(model.explain(WAITS).log_odds(0, 1), LOGS[:, 0] - LOGS[:, 1], atol=1e-12)
    for means, importance in zip(MEANS.T, model.feature_importances_, strict=True):
        curves = stats.expon(scale=means)
        mixed, _ = integrate.quad(lambda x, c=curves: entr(PRIOR @ c.pdf(x)), 0, 300, limit=200)
        assert importance == pytest.approx(mixed - PRIOR @ curves.entropy(), abs=1e-3)
    summary = model.summary()
    assert set(summary["read as"]) == {"Exponential"}
    assert summary.missing.tolist() == WAITS.isna().sum().tolist()
    assert model.telling().empty and "Exponential" in model._repr_html_()


def test_plots():
    model = fitted()
    for plot, *arguments in [
        (nb.plot_distribution, model, "v"),
        (nb.plot_nomogram, model),
        (nb.plot_importances, model),
        (nb.plot_boundary, model, WAITS, Y),
        (nb.plot_waterfall, model.explain(WAITS)),
    ]:
        assert plot(*arguments, ax=Figure().subplots()).has_data()


@pytest.mark.filterwarnings("error")
def test_what_the_formula_leaves_undefined_is_never_nan():
    waits = {"some": [1, 3, None, None], "zeros": [0, 0, 0, 0], "other": [1, 1, 2, 2]}
    model = NaiveBayes(Exponential()).partial_fit(waits, list("aabb"), classes=["c"])
    odds = stats.expon.pdf(1, scale=[1, 2])
    assert_allclose(
        model.predict_proba({"some": 9, "zeros": 5, "other": 1}), [[*odds / odds.sum(), 0]]
    )


def test_a_file_finds_only_classes_that_are_defined(tmp_path):
    kind = type("Elsewhere", (Exponential,), {})
    NaiveBayes(kind()).fit(WAITS, Y).save(tmp_path / "model.nbz")
    kind.__name__ = "Renamed"
    with pytest.raises(ValueError, match="'Elsewhere'; define or import that class first"):
        nb.load(tmp_path / "model.nbz")


@dataclass(frozen=True)
class SharedSpread(Likelihood):
    statistic = Moments

    def estimate(self, moments, alpha):
        return Quadratic(moments.mean, moments.squares.sum(axis=0) / moments.rows.sum(axis=0))


@dataclass(frozen=True)
class Unsmoothed(Likelihood):
    statistic = Counts

    def estimate(self, counts, alpha):
        return Lookup(np.log(counts.table / counts.table.sum(axis=1, keepdims=True)))


def test_the_other_statistics_and_forms_on_several_columns():
    numbers = NaiveBayes(SharedSpread()).fit([[0, 1], [2, 1], [3, 0], [9, 4]], list("aabb"))
    logs = stats.norm.logpdf([2, 3], [[1, 1], [6, 2]], np.sqrt([5, 2])).sum(axis=1)
    assert_allclose(numbers.predict_proba([[2, 3]]), [softmax(logs)])
    levels = NaiveBayes(Unsmoothed()).fit({"p": list("rrrg"), "q": list("xyzx")}, list("aabb"))
    assert_allclose(levels.predict_proba({"p": "r", "q": "x"}), [[2 / 3, 1 / 3]])


def test_a_formula_of_the_wrong_shape_is_refused():
    @dataclass(frozen=True)
    class FirstColumnOnly(Exponential):
        def estimate(self, totals, alpha):
            return Linear(-totals.rows[:, :1] / totals.sums[:, :1])

    with pytest.raises(ValueError, match=r"FirstColumnOnly.estimate must return .* \(3, 3\)"):
        NaiveBayes(FirstColumnOnly()).fit(WAITS, Y)
