"""What a fitted `NaiveBayes` reports, and models built from tables."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from samples import MIXED_FEATURES, mixed_table
from scipy import sparse
from scipy.special import softmax

from naive_bayes_nb import Bernoulli, Binned, Categorical, Gaussian, Multinomial, NaiveBayes

X, Y = mixed_table()


def test_inferred_likelihoods():
    frame = pd.DataFrame(
        {
            "number": [1, 2, 3],
            "flag": [True, False, True],
            "flag with gap": [True, None, False],
            "zero or one": [0.0, np.nan, 1.0],
            "string": ["a", None, "b"],
            "category": pd.Categorical([1, 2, 1]),
            "mixture": [1, "a", 2.5],
            "empty": [np.nan] * 3,
        }
    )
    expected = [Gaussian(), *[Bernoulli()] * 3, *[Categorical()] * 3, "drop"]
    expected[5] = Categorical([1, 2])
    assert NaiveBayes().fit(frame, [0, 1, 1]).features_ == dict(zip(frame, expected, strict=True))
    assert NaiveBayes().fit(sparse.eye_array(3), [0, 1, 1]).features_ == {(0, 1, 2): Multinomial()}


def test_a_polars_enum_declares_its_levels():
    frame = pl.DataFrame({"size": pl.Series(["s", "s"], dtype=pl.Enum(["s", "m", "l"]))})
    table = NaiveBayes().fit(frame, [0, 0]).tables()["size"]
    assert table[0].to_dict() == pytest.approx({"s": 3 / 5, "m": 1 / 5, "l": 1 / 5})


@pytest.mark.parametrize("features", [None, {"late": Binned(2)}])
def test_an_empty_column_is_decided_by_a_later_batch(features):
    first, second = {"x": [0, 2], "late": [None, None]}, {"x": [4, 6, 1], "late": [3, 5, 9]}
    model = NaiveBayes(features).partial_fit(first, ["a", "a"])
    assert model.features_["late"] == "drop"
    model.partial_fit(second, ["b", "b", "a"])
    assert model.features_["late"] == (Gaussian() if features is None else Binned([4]))
    both = {name: first[name] + second[name] for name in first}
    whole = NaiveBayes(model.features_).fit(both, list("aabba"))
    assert_allclose(model.predict_proba(both), whole.predict_proba(both))


def test_a_dropped_column_may_hold_anything_or_be_absent():
    model = NaiveBayes({"id": "drop"}).fit(X.assign(id=[[i] for i in X.index]), Y)
    assert_allclose(model.predict_proba(X), NaiveBayes().fit(X, Y).predict_proba(X))


@pytest.mark.parametrize(
    "y",
    [
        np.array([3, -1, 3], np.int8),
        np.array([True, False, True]),
        np.array([2.0, 1.0, 2.0]),
        np.array(["yes", "no", "yes"]),
        np.array(["yes", "no", "yes"], object),
        np.array([2**63 + 1, 2**63, 2**63 + 1], np.uint64),
    ],
    ids=lambda y: str(y.dtype),
)
def test_labels_keep_their_type(y):
    predicted = NaiveBayes().fit({"x": list("pqp")}, y).predict({"x": list("pqp")})
    assert predicted.dtype == y.dtype and predicted.tolist() == y.tolist()


def test_many_classes_arriving_late():
    y = np.arange(140_000) // 200
    assert NaiveBayes().fit(y[:, None], y).class_count_.tolist() == [200] * 700


def test_predict_top_ranks_classes_whose_probabilities_underflow():
    model = NaiveBayes().fit({"x": [0, 2, 4, 6, 8, 10]}, list("aabbcc"))
    labels, probabilities = model.predict_top({"x": [500, 2]}, 3)
    assert labels.tolist() == [["c", "b", "a"], ["a", "b", "c"]]
    densities = np.exp(-np.array([1, 9, 49]) / 2)
    assert_allclose(probabilities, [[1, 0, 0], densities / densities.sum()])


def test_no_rows_to_predict():
    model = NaiveBayes().fit(X, Y)
    assert model.predict_proba(X[:0]).shape == (0, 3) and model.predict([]).shape == (0,)


def test_a_class_named_only_by_the_priors_is_declared():
    model = NaiveBayes(priors={"a": 0.5, "b": 0.25, "c": 0.25}).fit({"x": list("pq")}, ["a", "b"])
    assert_allclose(model.predict_proba({"x": "p"}), np.array([[8, 2, 3]]) / 13)


def test_counts_are_those_of_pandas():
    counts = NaiveBayes(MIXED_FEATURES).fit(X, Y).tables(counts=True)
    assert list(counts) == ["height", "colour", ("likes", "shares"), "member", "rate"]
    assert_allclose(counts["member"], pd.crosstab(X.member, Y))
    assert_allclose(counts["likes", "shares"], X[["likes", "shares"]].groupby(Y).sum().T)
    assert_allclose(counts["height"].loc["count"], X.height.groupby(Y).count())


@pytest.mark.parametrize("alpha", [0, 1])
def test_a_model_rebuilt_from_its_tables(alpha):
    model = NaiveBayes(MIXED_FEATURES, alpha).fit(X.assign(constant=5.0), Y)
    priors = dict(zip(model.classes_, model.class_prior_, strict=True))
    rebuilt = pickle.loads(
        pickle.dumps(NaiveBayes.from_tables(priors, model.tables(), model.features_))
    )
    query = X.assign(constant=9.0)
    assert_allclose(rebuilt.predict_proba(query), model.predict_proba(query), atol=1e-12)
    assert rebuilt.features_ == model.features_
    for refused in (lambda: rebuilt.partial_fit(query, Y), lambda: rebuilt.tables(counts=True)):
        with pytest.raises(ValueError, match="probabilities, not counts"):
            refused()


@pytest.mark.parametrize(
    ("table", "likelihood", "message"),
    [
        ({"a": {0: 0.5, 1: 0.4}, "b": {0: 1, 1: 0}}, Bernoulli(), "'x', class 'a'.* sum to 0.9"),
        ({"a": {0: 1.5, 1: -0.5}, "b": {0: 1, 1: 0}}, Categorical(), "class 'a': level 0"),
        ({"a": {0: 1}, "b": {0: 0.5, 1: 0.5}}, Categorical(), "class 'a': level 1"),
        ({"a": {0: 1}, "c": {0: 1}}, Categorical(), "has the classes"),
        ({"a": {0: 1}, "b": {0: 1}}, Bernoulli(), "levels 0 and 1"),
        ({"a": {0: 1}, "b": {0: 1}}, Binned([1], labels=[0, 1]), "needs the bins"),
        ({"a": {0: 1}, "b": {0: 1}}, Binned(2), "list of cuts"),
        (
            {"a": {"mean": 1, "variance": 0}, "b": {"mean": 1, "variance": 2}},
            Gaussian(),
            "positive",
        ),
    ],
)
def test_bad_tables(table, likelihood, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayes.from_tables({"a": 0.5, "b": 0.5}, {"x": table}, {"x": likelihood})


def test_a_respelled_level_is_explained_as_it_is_predicted():
    why = NaiveBayes().fit({"city": ["Paris", "Oslo"]}, [0, 1]).explain({"city": "PARIS "})
    assert_allclose(softmax(why.base + why.values.sum(axis=1), axis=1), [[2 / 3, 1 / 3]])
