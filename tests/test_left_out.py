"""`predict_proba_loo` against real refits without each row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

import naive_bayes_nb as nb

N = 40
rng = np.random.default_rng(0)
Y = np.arange(N) % 3
COUNTS = rng.poisson(0.6 + (np.arange(8) % 3 == Y[:, None]), (N, 8)).astype(float)
COUNTS[:, 7], COUNTS[5, 7], COUNTS[6] = 0, 9, 0  # A column of one row, and an empty row.
DOCUMENTS = [
    " ".join([*np.repeat([f"word{j}" for j in range(8)], row.astype(int)), f"own{i // 3 * 2 + i}"])
    for i, row in enumerate(COUNTS)
]
TABLE = pd.DataFrame(
    {
        "number": rng.normal(Y),
        "outlier": np.where(np.arange(N) == 3, 1e9, rng.normal(Y)),
        "spike": 0.3 * (np.arange(N) == 4) + 0.1 * (Y == 2),
        "flag": rng.random(N) < 0.2 + Y / 4,
        "level": ["only", *rng.choice(list("abc"), N - 1)],
        "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(N) + 20 * Y, "D"),
        "text": DOCUMENTS,
    }
)
GAPPY = TABLE.mask(rng.random(TABLE.shape) < 0.1)
WEIGHTS = [None, rng.choice([0, 0.3, 1, 2.5], N)]


@dataclass(frozen=True)
class OneSpread(nb.Likelihood):
    """A formula whose columns are not estimated apart."""

    statistic = nb.Moments

    def estimate(self, moments, alpha):
        return nb.Quadratic(moments.mean, np.full(moments.shape, moments.squares.mean()))


def rows_of(X, rows):
    if isinstance(X, list):
        return [X[i] for i in rows]
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def check_against_refits(model, blank, X, y, weights):
    expected = np.zeros((len(y), len(model.classes_)))
    for i in range(len(y)):
        rest = np.delete(np.arange(len(y)), i)
        refit = clone(blank).fit(
            rows_of(X, rest), y[rest], weights if weights is None else weights[rest]
        )
        expected[i, np.isin(model.classes_, refit.classes_)] = refit.predict_proba(rows_of(X, [i]))
    np.testing.assert_allclose(model.predict_proba_loo(X, y, weights), expected, atol=1e-8)


CASES = [
    (nb.NaiveBayes(), TABLE),
    (nb.NaiveBayes(priors="smoothed", alpha=0.5), GAPPY),
    (nb.NaiveBayes({"outlier": nb.Gaussian(), "spike": nb.Gaussian(ddof=1)}), GAPPY),
    (nb.NaiveBayes({"level": nb.Categorical(["only", "z"], towards="overall")}), GAPPY),
    (nb.NaiveBayes({"number": nb.KernelDensity(), "outlier": nb.Binned(4)}), GAPPY),
    (nb.NaiveBayes(nb.Text((1, 2), binary=True, complement=True)), DOCUMENTS),
    (nb.NaiveBayes(nb.Poisson()), COUNTS),
    (nb.NaiveBayes(OneSpread()), COUNTS),
    (nb.NaiveBayes(nb.Multinomial()), np.where(COUNTS == 2, np.nan, COUNTS)),
    (nb.GaussianNB(), COUNTS),
    (nb.GaussianNB(var_smoothing=0.01, priors=[0.2, 0.3, 0.5]), COUNTS),
    (nb.MultinomialNB(alpha=np.arange(1, 9) / 4), sparse.csr_array(COUNTS)),
    (nb.MultinomialNB(fit_prior=False), COUNTS[:, :2] + 1),
    (nb.ComplementNB(), sparse.csr_array(COUNTS)),
    (nb.ComplementNB(norm=True), COUNTS),
    (nb.BernoulliNB(), sparse.csr_array(COUNTS)),
    (nb.CategoricalNB(), COUNTS),
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("weights", WEIGHTS, ids=["plain", "weighted"])
@pytest.mark.parametrize(("blank", "X"), CASES)
def test_each_row_is_predicted_as_by_a_refit(blank, X, weights):
    model = clone(blank).fit(X, Y, weights)
    if isinstance(blank, nb.NaiveBayes):
        blank = clone(blank).set_params(features=model.features_)
    check_against_refits(model, blank, X, Y, weights)


@pytest.mark.parametrize(
    "blank", [nb.NaiveBayes(nb.Gaussian(), priors="uniform"), nb.ComplementNB()]
)
def test_a_class_goes_with_its_only_row(blank):
    y = np.array([3, *Y[1:]])
    check_against_refits(clone(blank).fit(COUNTS, y), blank, COUNTS, y, None)


def uncorrected(model):
    """An unfitted classifier with all that `AutoNB` tuned, but for its tables' corrections."""
    features = {name: getattr(of, "uncorrected", of) for name, of in model.features_.items()}
    return nb.NaiveBayes(features, model.model_.alpha)


def interacting(n_rows, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=n_rows), "b": rng.choice(list("uvw"), n_rows)})
    return X, ((X.a > 0) ^ (X.b == "u") ^ (rng.random(n_rows) < 0.1)).to_numpy()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("X", "y"), [interacting(300, 0), (DOCUMENTS, Y), (sparse.csr_array(COUNTS), Y)]
)
@pytest.mark.parametrize("weight", [None, 2.0])
def test_auto_nb_counts_again_under_what_it_tuned(X, y, weight):
    model = nb.AutoNB(verbose=False).fit(X, y, weight)
    left_out = model.predict_proba_loo(X, y, weight)
    assert not np.allclose(left_out, model.predict_proba(X))
    for i in range(N):
        rest = np.delete(np.arange(len(y)), i)
        refit = uncorrected(model).fit(rows_of(X, rest), y[rest], weight)
        np.testing.assert_allclose(left_out[[i]], refit.predict_proba(rows_of(X, [i])), atol=1e-8)


def test_a_level_that_auto_nb_learned_later_goes_with_its_only_row():
    model = nb.AutoNB(verbose=False).fit(*interacting(300, 0))
    row = pd.DataFrame({"a": [0.5], "b": ["new"]})
    before = uncorrected(model).fit(*interacting(300, 0)).predict_proba(row)
    model.partial_fit(row, [True])
    np.testing.assert_allclose(model.predict_proba_loo(row, [True]), before)


def test_some_of_the_rows_will_do():
    model = nb.NaiveBayes().fit(X := TABLE.drop(columns=["outlier", "date"]), Y)
    np.testing.assert_allclose(
        model.predict_proba_loo(X[:9], Y[:9]), model.predict_proba_loo(X, Y)[:9], atol=1e-8
    )
    assert model.predict_proba_loo(X[:0], Y[:0]).shape == (0, 3)


def test_rows_that_cannot_have_been_learned_are_refused():
    model = nb.NaiveBayes().fit({"sky": ["sun", "sun", "rain"]}, ["dry", "dry", "wet"])
    with pytest.raises(ValueError, match="not all learned"):
        model.predict_proba_loo({"sky": ["rain"]}, ["dry"])
    with pytest.raises(ValueError, match="never learned"):
        model.predict_proba_loo({"sky": ["rain"]}, ["icy"])
    given = nb.NaiveBayes.from_tables({"dry": 0.5, "wet": 0.5}, model.tables())
    with pytest.raises(ValueError, match="not counts"):
        given.predict_proba_loo({"sky": ["rain"]}, ["wet"])
