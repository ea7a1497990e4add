"""Batches, merges and forgetting, for every likelihood, against one fit on the same rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import EVERY_LIKELIHOOD, table_for_every_likelihood
from scipy import sparse

from naive_bayes_nb import (
    BernoulliNB,
    Binned,
    Categorical,
    CategoricalNB,
    ComplementNB,
    Gaussian,
    GaussianNB,
    MultinomialNB,
    NaiveBayes,
)

X, Y = table_for_every_likelihood()
FEATURES = NaiveBayes(EVERY_LIKELIHOOD).fit(X, Y).features_
COUNTING = FEATURES | {"height": "drop"}
WEIGHTS = np.random.default_rng(0).choice([0.1, 0.7, 1, 3], len(X))
few = settings(max_examples=25)


@st.composite
def splits(draw, least=1):
    """All the rows in any order, cut into batches that are not empty."""
    rows = draw(st.permutations(range(len(X))))
    cuts = draw(st.sets(st.integers(1, len(X) - 1), min_size=least, max_size=5))
    return np.split(np.array(rows), sorted(cuts))


def batch(rows):
    return {"X": X.iloc[rows], "y": Y[rows], "sample_weight": WEIGHTS[rows]}


def fitted(rows, features=FEATURES, **options):
    return NaiveBayes(features, priors="smoothed", **options).fit(**batch(rows))


def assert_same(model, expected, X=X):
    assert model.classes_.tolist() == expected.classes_.tolist()
    tables = model.tables(counts=True)
    for name, table in expected.tables(counts=True).items():
        pd.testing.assert_frame_equal(tables[name], table, atol=1e-9, check_index_type=False)
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(X), atol=1e-9)


@few
@given(splits())
def test_any_batches_in_any_order(batches):
    model = NaiveBayes(FEATURES, priors="smoothed")
    for rows in batches:
        model.partial_fit(**batch(rows))
    assert_same(model, fitted(slice(None)))


@few
@given(splits(), st.randoms())
def test_any_merges_in_any_order(batches, random):
    models = []
    for rows in batches:
        columns = random.sample(list(X.columns), X.shape[1])
        models.append(
            NaiveBayes(FEATURES, priors="smoothed").fit(
                X.iloc[rows][columns], Y[rows], WEIGHTS[rows]
            )
        )
    while len(models) > 1:
        first, second = (models.pop(random.randrange(len(models))) for _ in range(2))
        models.append(first.merge(second))
    assert_same(models[0], fitted(slice(None)))


@few
@given(splits())
def test_forgetting_any_batches(batches):
    model = fitted(slice(None), COUNTING)
    for rows in batches[1:]:
        model.forget(**batch(rows))
    assert_same(model, fitted(batches[0], COUNTING))


def test_forgetting_on_threads_and_learning_again(small_blocks):
    model = fitted(slice(None), COUNTING, n_jobs=2).forget(**batch(slice(3, None)))
    assert_same(model, fitted(slice(3), COUNTING))
    assert_same(model.partial_fit(**batch(slice(3, None))), fitted(slice(None), COUNTING))


def test_forgetting_everything():
    model = fitted(slice(None), COUNTING).forget(**batch(slice(None)))
    with pytest.raises(ValueError, match="every row has been forgotten"):
        model.predict(X)
    assert_same(model.partial_fit(**batch(slice(9))), fitted(slice(9), COUNTING))


def test_declared_classes_and_levels_are_not_forgotten():
    model = NaiveBayes(Categorical(["p", "q"]))
    model.partial_fit({"x": list("pqr")}, list("abc"), classes=["a", "b"])
    model.forget({"x": list("qr")}, list("bc"))
    expected = {"a": {"p": 1, "q": 0}, "b": {"p": 0, "q": 0}}
    assert model.tables(counts=True)["x"].to_dict() == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sample_weight": [1000]}, "would go negative"),
        ({"y": ["stranger"]}, "never learned"),
        ({"X": X[:1].assign(colour="mauve")}, r"\['colour'\]: a count would go negative"),
        ({"X": X[:1].assign(note="zebra")}, r"\['note'\]: a count would go negative"),
        ({"X": X[:1].assign(likes=1e6)}, "'likes'.*would go negative"),
        ({"X": X[:1].assign(rate=np.inf)}, "column 'rate', row 0"),
    ],
)
def test_a_refused_forget_changes_nothing(change, message):
    model = fitted(slice(None), COUNTING)
    with pytest.raises(ValueError, match=message):
        model.forget(**batch(slice(1)) | change)
    assert_same(model, fitted(slice(None), COUNTING))


def test_a_zero_that_was_never_learned_cannot_be_forgotten():
    with pytest.raises(ValueError, match="would go negative"):
        NaiveBayes().fit({"x": [1, 1]}, ["a", "a"]).forget({"x": [0]}, ["a"])


def test_a_gaussian_cannot_forget():
    model = fitted(slice(None))
    with pytest.raises(ValueError, match=r"Gaussian columns \['height'\].*Binned"):
        model.forget(**batch(slice(1)))
    assert_same(model, fitted(slice(None)))


def test_merging_changes_neither_model_and_shares_nothing():
    first, second = fitted(slice(20)), fitted(slice(20, None))
    first.merge(second).partial_fit(X, Y, classes=["new"])
    assert_same(first, fitted(slice(20)))
    assert_same(second, fitted(slice(20, None)))


def test_merging_columns_that_were_empty_on_one_side():
    north = {"a": [0, 1, 1], "b": [None] * 3, "x": [None] * 3, "z": [1.5, 2, 7], "c": [None] * 3}
    south = {"a": [None] * 3, "b": [1, 0, 0], "x": [1, 3, 8], "z": [4, 4.5, 9], "c": [None] * 3}
    both, y = {name: north[name] + south[name] for name in north}, list("ppq")
    merged = NaiveBayes().fit(north, y).merge(NaiveBayes().fit(south, y))
    assert_same(merged, NaiveBayes().fit(both, y + y), both)
    assert merged.partial_fit({"c": "seen"}, ["p"]).features_["c"] == Categorical()


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (NaiveBayes(alpha=2), "alpha is 1.0 here and 2.0 there"),
        (NaiveBayes(priors="uniform"), "priors is None here and 'uniform' there"),
        (NaiveBayes({"x": Binned([3])}), r"'x': Gaussian\(.*\) here and 'x': Binned"),
        (NaiveBayes({"x": Gaussian(ddof=1)}), "ddof=0.* here .*ddof=1"),
        (NaiveBayes({"x": "drop"}), "'x': drop there"),
        (GaussianNB(), "a NaiveBayes with a GaussianNB"),
    ],
)
def test_merging_unlike_models(other, message):
    table, y = {"x": [0, 2, 4, 6]}, list("aabb")
    with pytest.raises(ValueError, match=message):
        NaiveBayes().fit(table, y).merge(other.fit(table, y))


def test_merging_other_columns_labels_or_given_tables():
    model = NaiveBayes().fit({"x": ["p"]}, ["a"])
    given_tables = NaiveBayes.from_tables({"a": 1}, {"x": {"a": {"p": 1}}})
    for other, message in [
        (
            NaiveBayes().fit({"x": ["p"], "z": ["q"]}, ["a"]),
            r"only one model has the columns \['z'\]",
        ),
        (NaiveBayes().fit({"x": ["p"]}, [1]), "one type"),
        (given_tables, "cannot learn more"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.merge(other)


@pytest.mark.parametrize("make", [MultinomialNB, ComplementNB, BernoulliNB, CategoricalNB])
def test_presets_merge_and_forget(make):
    counts = sparse.csr_array(np.random.default_rng(0).poisson(1, (len(Y), 5)))
    first, whole = make().fit(counts[:9], Y[:9]), make().fit(counts, Y)
    assert_same(first.merge(make().fit(counts[9:], Y[9:])), whole, counts)
    assert_same(whole.forget(counts[9:], Y[9:]), first, counts)


def test_a_batch_takes_the_smoothing_and_priors_as_they_stand():
    model = NaiveBayes(priors={"a": 0.5, "b": 0.5}).fit({"x": list("pq")}, ["a", "b"])
    with pytest.raises(ValueError, match="sum to 1"):
        model.set_params(priors={"a": 0.5, "b": 0.9}).partial_fit({"x": "p"}, ["a"])
    assert model.class_prior_.tolist() == [0.5, 0.5] and model.class_count_.tolist() == [1, 1]
    model.set_params(alpha=2, priors={"a": 0.5, "b": 0.3, "c": 0.2}).partial_fit({"x": "p"}, ["c"])
    joint = np.exp(model.predict_joint_log_proba({"x": "p"}))
    np.testing.assert_allclose(joint, [[0.5 * 3 / 5, 0.3 * 2 / 5, 0.2 * 3 / 5]])


def test_decay_equals_lighter_rows():
    model = NaiveBayes(FEATURES).fit(**batch(np.arange(40)))
    assert model.decay(0.5).decay(0.6) is model
    model.partial_fit(**batch(np.arange(40, len(X))))
    whole = NaiveBayes(FEATURES).fit(X, Y, WEIGHTS * np.where(np.arange(len(X)) < 40, 0.3, 1))
    np.testing.assert_allclose(model.predict_joint_log_proba(X), whole.predict_joint_log_proba(X))


@pytest.mark.parametrize(
    "kind", [BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB]
)
def test_the_scikit_learn_classes_decay(kind):
    counts = np.random.default_rng(0).poisson(1, (len(Y), 4))
    decayed, lighter = kind().fit(counts, Y).decay(0.1), kind().fit(counts, Y, [0.1] * len(Y))
    np.testing.assert_allclose(decayed.predict_proba(counts), lighter.predict_proba(counts))


def test_decayed_rows_are_forgotten_at_their_present_weight():
    model = NaiveBayes(COUNTING).fit(X, Y).decay(0.3)
    with pytest.raises(ValueError, match="not all learned"):
        model.forget(X[40:], Y[40:])
    model.forget(X[40:], Y[40:], 0.3)
    rest = NaiveBayes(COUNTING).fit(X[:40], Y[:40], 0.3)
    np.testing.assert_allclose(model.predict_proba(X[:40]), rest.predict_proba(X[:40]))


@pytest.mark.parametrize("factor", [0, -0.5, 1.5, np.nan, "0.5", None, [0.5]])
def test_a_decay_factor_is_a_share(factor):
    with pytest.raises(ValueError, match="above 0 and at most 1"):
        NaiveBayes(FEATURES).fit(X, Y).decay(factor)
