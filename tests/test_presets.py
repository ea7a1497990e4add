"""The five drop-in classes against scikit-learn's: the same numbers, without the faults."""

import inspect

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import naive_bayes as theirs
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score

import naive_bayes_nb as ours

rng = np.random.default_rng(0)
Y = rng.integers(4, size=300)
X = rng.poisson(1 + np.outer(Y, rng.random(6)))
WEIGHTS = rng.random(300) * (rng.random(300) > 0.1)
NAMES = ["GaussianNB", "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"]
SETTINGS = [
    ("GaussianNB", {"var_smoothing": 0}),
    ("GaussianNB", {"var_smoothing": 0, "priors": [0.1, 0.2, 0.3, 0.4]}),
    *(
        (name, options)
        for name in NAMES[1:]
        for options in (
            {},
            {"alpha": 0.01, "fit_prior": False},
            {"class_prior": [0.4, 0.3, 0.2, 0.1]},
        )
    ),
    ("MultinomialNB", {"alpha": np.arange(1, 7) / 2}),
    ("ComplementNB", {"alpha": np.arange(1, 7) / 2, "norm": True}),
    ("BernoulliNB", {"binarize": 2}),
    ("CategoricalNB", {"min_categories": 20}),
    ("CategoricalNB", {"min_categories": [1, 30, 2, 40, 3, 50]}),
]


def assert_same(model, reference, X):
    for method in ("predict_proba", "predict_log_proba", "predict_joint_log_proba"):
        assert_allclose(getattr(model, method)(X), getattr(reference, method)(X), rtol=0, atol=1e-9)
    assert model.predict(X).tolist() == reference.predict(X).tolist()
    for name in (name for name in vars(reference) if name.endswith("_")):
        found, expected = getattr(model, name), getattr(reference, name)
        pairs = zip(found, expected, strict=True) if type(expected) is list else [(found, expected)]
        for mine, other in pairs:
            assert_allclose(mine, other, atol=1e-12, err_msg=name)


@pytest.mark.parametrize("name", NAMES)
def test_same_arguments(name):
    mine, other = (inspect.signature(getattr(library, name)) for library in (ours, theirs))
    defaults = {key: parameter.default for key, parameter in other.parameters.items()}
    defaults |= {"var_smoothing": None} if name == "GaussianNB" else {}
    assert {key: parameter.default for key, parameter in mine.parameters.items()} == defaults


@pytest.mark.parametrize(("name", "options"), SETTINGS)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_same_numbers(name, options, weights):
    X_seen = X if weights is None else X * (weights > 0)[:, None]  # An absent row adds no code.
    reference = getattr(theirs, name)(**options).fit(X_seen, Y, weights)
    assert_same(getattr(ours, name)(**options).fit(X_seen, Y, weights), reference, X_seen)

    model = getattr(ours, name)(**options)
    for rows in np.array_split(Y.argsort(), 7):
        model.partial_fit(
            X_seen[rows], Y[rows], range(4), None if weights is None else weights[rows]
        )
    assert_same(model, reference, X_seen)


@pytest.mark.parametrize("share", [1e-9, 1e-3, 1])
def test_explicit_var_smoothing_means_the_same_in_one_fit_or_in_batches(share):
    digits, y = load_digits(return_X_y=True)
    reference = theirs.GaussianNB(var_smoothing=share).fit(digits, y)
    model = ours.GaussianNB(var_smoothing=share).fit(digits[:50], y[:50])
    model.partial_fit(digits[50:], y[50:])
    assert_allclose(model.var_, reference.var_, rtol=1e-10)
    assert model.epsilon_ == pytest.approx(reference.epsilon_)
    assert_allclose(model.predict_proba(digits), reference.predict_proba(digits), atol=1e-9)


def test_default_gaussian_copes_with_blank_pixels():
    digits, y = load_digits(return_X_y=True)
    mine, other = (cross_val_score(lib.GaussianNB(), digits, y).mean() for lib in (ours, theirs))
    assert mine > other + 0.03


@pytest.mark.parametrize("name", NAMES)
def test_sparse_equals_dense(name, small_blocks):
    options = {"var_smoothing": 0} if name == "GaussianNB" else {}
    expected = getattr(theirs, name)(**options).fit(X, Y).predict_proba(X)
    matrix = sparse.csr_array(X)
    assert_allclose(getattr(ours, name)().fit(matrix, Y).predict_proba(matrix), expected, atol=1e-9)


@pytest.mark.parametrize("name", ["GaussianNB", "BernoulliNB", "CategoricalNB"])
@pytest.mark.filterwarnings("ignore:skipped the columns")
def test_nan_is_skipped(name):
    gaps = X.astype(float)
    gaps[:, 0] = np.nan
    options = {"var_smoothing": 0} if name == "GaussianNB" else {}
    expected = getattr(theirs, name)(**options).fit(X[:, 1:], Y).predict_proba(X[:, 1:])
    assert_allclose(getattr(ours, name)().fit(X, Y).predict_proba(gaps), expected, atol=1e-9)
    assert_allclose(getattr(ours, name)().fit(gaps, Y).predict_proba(X), expected, atol=1e-9)


@pytest.mark.filterwarnings("ignore:skipped the columns")
def test_an_unseen_code_is_skipped():
    unseen = np.c_[np.full(300, 10**12), X[:, 1:]]
    expected = theirs.CategoricalNB().fit(X[:, 1:], Y).predict_proba(X[:, 1:])
    assert_allclose(ours.CategoricalNB().fit(X, Y).predict_proba(unseen), expected, atol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_an_undeclared_label_becomes_a_class(name):
    model = getattr(ours, name)().partial_fit(X[:3], [0, 2, 2], classes=[0, 2])
    model.partial_fit(X[:1], [1])
    assert model.classes_.tolist() == [0, 1, 2] and model.class_count_.tolist() == [1, 1, 2]


@pytest.mark.parametrize("name", NAMES)
def test_a_class_of_weight_zero_keeps_its_column(name):
    model = getattr(ours, name)().fit(X, Y, sample_weight=Y != 2)
    assert model.class_count_.tolist() == np.bincount(Y, Y != 2).tolist()


def test_force_alpha():
    with pytest.warns(UserWarning, match="alpha too small"):
        model = ours.MultinomialNB(alpha=0, force_alpha=False).fit([[1, 0], [0, 1]], [0, 1])
    assert model.feature_log_prob_[0, 1] == pytest.approx(np.log(1e-10))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("GaussianNB", {"var_smoothing": -1}, "var_smoothing"),
        ("GaussianNB", {"priors": [0.5] * 4}, "sum to 1"),
        ("MultinomialNB", {"alpha": [1, 2]}, "each of the 6 columns"),
        ("MultinomialNB", {"alpha": [1] * 5 + [-1]}, "0 or more"),
        ("MultinomialNB", {"class_prior": [1, 1]}, "one number for each"),
        ("BernoulliNB", {"binarize": None}, "not 0 or 1"),
        ("CategoricalNB", {"min_categories": 2.5}, "min_categories"),
        ("CategoricalNB", {"min_categories": [2, 3]}, "min_categories"),
    ],
)
def test_bad_settings(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(ours, name)(**options).fit(X, Y)


def test_a_complement_with_no_counts_is_refused():
    with pytest.raises(ValueError, match="larger alpha"):
        ours.ComplementNB(alpha=0).fit([[1, 0], [1, 1]], [0, 1])
