"""Small inputs whose answers can be worked out on paper, and on which libraries often fail."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from scipy.stats import norm
from sklearn.datasets import load_breast_cancer

from naive_bayes_nb import (
    Bernoulli,
    Binned,
    Categorical,
    Gaussian,
    GaussianNB,
    Multinomial,
    NaiveBayes,
)

# Class a has mean 1, class b has mean 5, and both have variance 1, so P(a | 2) = expit(4).
G, AB = np.array([0.0, 2, 4, 6]), ["a", "a", "b", "b"]
NAN = np.nan


def chance_of_a(columns, row, labels=AB, weights=None, **settings):
    model = NaiveBayes(**settings).fit(list(zip(*columns, strict=True)), labels, weights)
    alone, in_batch = model.predict_proba([row]), model.predict_proba([row, row])
    assert_allclose(in_batch, alone.repeat(2, axis=0), rtol=1e-12)
    return alone[0, 0]


@pytest.mark.parametrize(
    ("second", "value"),
    [
        (G, None),
        (G, pd.NA),
        ([NAN, NAN, 1, 3], 2),
        ([NAN, NAN, 1, 3], -500),
        ([NAN, NAN, 1, 3], 1e15),
        ([5] * 4, 100005),
        ([0.1 + 0.2, 0.3, 0.3, 0.3], 0.4),
        ([-1e6, 1e6, -1e6, 1e6], 0),
        ([-1e6, 1e6, -1e6, 1e6], 1e30),
        (["only"] * 4, "only"),
        (["r", "r", "r", "g"], "never seen"),
        ([None] * 4, "anything"),
    ],
)
@pytest.mark.filterwarnings("ignore:skipped the columns")
def test_a_second_column_with_no_evidence_changes_nothing(second, value):
    assert chance_of_a([G, second], [2, value]) == pytest.approx(expit(4), rel=1e-9)


def test_numbers_beside_strings():
    assert chance_of_a([G, list("rrrg")], [3, "r"]) == pytest.approx(3 / 5)


@pytest.mark.parametrize(("unit", "offset"), [(1, 1e9), (1, -1e15), (1e-90, 0), (1e90, 0)])
def test_units_and_offsets(unit, offset):
    assert chance_of_a([G * unit + offset], [2 * unit + offset]) == pytest.approx(expit(4))


def test_weights_of_zero_and_tiny_weights():
    absent = chance_of_a([[*G, 1e7]], [2], [*AB, "b"], [1, 1, 1, 1, 0])
    assert absent == pytest.approx(expit(4))
    assert chance_of_a([G], [2], weights=[1e-10] * 4) == pytest.approx(expit(4))


def test_a_row_of_weight_zero_adds_no_class_level_or_error():
    X = pd.DataFrame({"x": [*G, np.inf], "flag": [0, 1, 1, 1, 7], "colour": list("rrrgz")})
    model = NaiveBayes().fit(X, [*AB, "c"], [1, 1, 1, 1, 0])
    assert model.classes_.tolist() == ["a", "b"]
    assert model.features_["flag"] == Bernoulli()
    assert model.tables()["colour"].index.tolist() == ["g", "r"]


@pytest.mark.parametrize(("x", "expected"), [(60, "b"), (1e17, "b"), (1e99, "b"), (-1e17, "a")])
def test_far_values_go_to_the_nearer_class(x, expected):
    model = NaiveBayes().fit(G[:, None], AB)
    assert model.predict([[x]]) == [expected]
    assert model.predict_proba([[x]]).sum() == 1


def test_joint_scores_of_far_values_are_whole():
    model = NaiveBayes().fit(G[:, None], AB)
    expected = np.log(0.5) + norm.logpdf([[1e6], [2]], loc=[1, 5])
    assert_allclose(model.predict_joint_log_proba([[1e6], [2]]), expected, rtol=1e-13)


def test_overflow_names_the_row():
    with pytest.raises(ValueError, match="row 1"):
        NaiveBayes().fit(G[:, None], AB).predict_proba([[2], [1e200]])


def test_a_square_that_overflows_still_finds_the_nearer_class():
    assert NaiveBayes().fit(G[:, None] * 1e-150, AB).predict_proba([[1e99]]).tolist() == [[0, 1]]


def test_a_constant_column_gives_the_prior():
    assert chance_of_a([[7] * 4], [7], list("abbb")) == pytest.approx(1 / 4)


def test_a_row_with_nothing_known_gets_the_prior():
    columns = [G, list("rrrg"), [0, 1, 1, 1]]
    assert chance_of_a(columns, [None] * 3, list("abbb")) == pytest.approx(1 / 4)


def test_a_class_that_is_constant_takes_the_column_variance_over_its_weight():
    x = [3, 3, 3, 4, 8]
    table = NaiveBayes().fit({"x": x}, list("aaabb")).tables()["x"]
    assert_allclose(table, [[3, 6], [np.var(x) / 3, 4]])


def test_a_class_never_observed_takes_the_pooled_distribution():
    table = NaiveBayes().fit({"x": [*G, NAN]}, [*AB, "c"]).tables()["x"]
    assert_allclose(table["c"], [3, 5])


def test_classes_far_apart_keep_their_variances():
    table = NaiveBayes().fit({"x": [0, 2, 1e9, 1e9 + 2]}, AB).tables()["x"]
    assert table.loc["variance"].tolist() == [1, 1]


def test_a_first_row_of_tiny_weight_does_not_spoil_the_variance():
    model = NaiveBayes().fit({"x": [1e7, *G]}, ["a", *AB], [1e-30, 1, 1, 1, 1])
    assert_allclose(model.tables()["x"], [[1, 5], [1, 1]], rtol=1e-8)


def test_ddof():
    assert chance_of_a([G], [2], features=Gaussian(ddof=1)) == pytest.approx(expit(2))


@pytest.mark.filterwarnings("ignore:skipped the columns")
def test_an_unseen_level_is_skipped():
    columns = [list("ppqq"), list("uuuv")]
    assert chance_of_a(columns, ["p", "w"], list("aaab")) == pytest.approx(27 / 32)


def test_levels_are_names_not_positions():
    found = chance_of_a([[0, 0, 0, 1000]], [0], list("aaab"), features=Categorical())
    assert found == pytest.approx(36 / 41)


def test_declared_but_empty_levels_bins_and_classes_count_in_the_smoothing():
    X = pd.DataFrame({"colour": pd.Categorical(list("rrrg"), categories=list("rgb")), "x": G})
    model = NaiveBayes({"x": Binned([3, 100])}, priors="smoothed")
    model.partial_fit(X, AB, classes=["a", "b", "c"])
    assert_allclose(model.class_prior_, [3 / 7, 3 / 7, 1 / 7])
    assert_allclose(model.tables()["colour"]["a"], [3 / 5, 1 / 5, 1 / 5])
    assert_allclose(model.tables()["x"]["b"], [1 / 5, 3 / 5, 1 / 5])
    assert_allclose(model.tables()["x"]["c"], [1 / 3] * 3)


@pytest.mark.parametrize("make", [NaiveBayes, GaussianNB])
def test_float32_is_summed_in_float64(make):
    pattern = np.tile(np.float32([1000.25, 1000.75]), 100_000)
    model = make().fit(np.concatenate([pattern, pattern + 1])[:, None], np.repeat([0, 1], 200_000))
    assert_allclose(model.tables()[0], [[1000.5, 1001.5], [1 / 16, 1 / 16]], rtol=1e-12)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_a_hundred_thousand_columns(wrap):
    model = NaiveBayes(Bernoulli()).fit(wrap(np.repeat([[0], [1]], 100_000, axis=1)), ["a", "b"])
    row = wrap((np.arange(100_000) <= 50_000)[None])
    assert model.predict_proba(row)[0, 1] == pytest.approx(4 / 5, abs=1e-7)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_counts_without_smoothing(wrap):
    model = NaiveBayes(Multinomial(), alpha=0).fit(wrap([[2, 0], [0, 2]]), ["a", "b"])
    assert model.predict_proba(wrap([[0, 1]])).tolist() == [[0, 1]]
    assert model.predict_joint_log_proba(wrap([[1, 1]])).tolist() == [[-np.inf, -np.inf]]
    with pytest.raises(ValueError, match=r"column 0, row 0: -3\.0 is negative"):
        model.predict_proba(wrap([[-3, 0]]))
    for predict in (model.predict, model.predict_proba, lambda X: model.predict_top(X, 1)):
        with pytest.raises(ValueError, match="row 1 is impossible"):
            predict(wrap([[0, 1], [1, 1]]))


def test_one_row_at_a_time():
    model = NaiveBayes(Gaussian())
    for x, label in zip([1, 1, 4, 6], AB, strict=True):
        model.partial_fit([[x]], [label])
    assert_allclose(model.tables()[0], [[1, 5], [4.5 / 2, 1]])


def test_a_new_class_moves_no_other_counts():
    model = NaiveBayes().fit({"x": list("rrg")}, list("bbd")).partial_fit({"x": ["g"]}, ["c"])
    expected = {"b": {"g": 0, "r": 2}, "c": {"g": 1, "r": 0}, "d": {"g": 1, "r": 0}}
    assert model.tables(counts=True)["x"].to_dict() == expected


def test_fitting_holds_no_rows_by_classes_array():
    X, y = sparse.random_array((10_000, 10), density=0.3, format="csr"), np.arange(10_000) % 1000
    NaiveBayes().fit(X, y)  # Compiling takes memory too.
    tracemalloc.start()
    NaiveBayes().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("make", [NaiveBayes, GaussianNB])
def test_one_column_in_other_units(make):
    X, y = load_breast_cancer(return_X_y=True)
    rescaled = X * np.where(np.arange(30) == 3, 1e4, 1)
    expected = make().fit(X, y).predict_proba(X)
    assert_allclose(make().fit(rescaled, y).predict_proba(rescaled), expected, atol=1e-12)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_a_new_value_in_a_column_of_zeros_and_ones_is_skipped(wrap):
    model = NaiveBayes().fit([[0, 1], [0, 1], [1, 0], [1, 0]], AB)
    found = model.predict_proba(wrap([[4, 1], [0, 1], [NAN, 0.5]]))[:, 0]
    assert_allclose(found, [3 / 4, 9 / 10, 1 / 2])
    with pytest.warns(UserWarning, match=r"skipped the columns \[0\]"):
        assert_allclose(model.explain([[4, 1], [7, 1]]).values[:, 0], 0, atol=1e-12)
