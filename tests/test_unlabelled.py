"""Learning from unlabelled rows: the rounds, the guard, and the model that results."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from scipy.special import softmax
from scipy.stats import norm
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline

from naive_bayes_nb import AutoNB, Gaussian, NaiveBayes, load


def topics(n_rows, seed):
    """Simulated documents of uneven lengths, on three topics."""
    chances = np.random.default_rng(0).dirichlet(np.full(1500, 3.0), 3)
    rng, y = np.random.default_rng(seed), np.arange(n_rows) % 3
    words = [rng.choice(1500, rng.integers(30, 120), p=chances[c]) for c in y]
    return [" ".join(f"w{word}" for word in row) for row in words], y


def clusters(n_rows, seed):
    """Simulated numbers that are independent within each of four classes."""
    means, y = np.random.default_rng(0).normal(0, 0.8, (4, 20)), np.arange(n_rows) % 4
    return np.random.default_rng(seed).normal(means[y]), y


(FEW, FEW_Y), (POOL, _), (TEST, TEST_Y) = topics(30, 1), topics(900, 2), topics(300, 3)


def test_the_rounds_are_those_of_the_textbook():
    (X, y), (more, _), weight = clusters(16, 1), clusters(100, 2), 0.3
    X, more = X[:, :3], more[:, :3]
    rows, shares = np.vstack([X, more]), np.zeros((100, 4))
    for _ in range(11):
        weights = np.vstack([np.eye(4)[y], weight * shares])
        means = np.array([np.average(rows, 0, w) for w in weights.T])
        spreads = np.sqrt(
            [np.average((rows - m) ** 2, 0, w) for m, w in zip(means, weights.T, strict=True)]
        )
        joint = norm.logpdf(more[:, None], means, spreads).sum(axis=2) + np.log(weights.sum(axis=0))
        shares = softmax(joint, axis=1)

    model = NaiveBayes(Gaussian()).fit(X, y, unlabelled=more, unlabelled_weight=weight)
    np.testing.assert_allclose(model.predict_proba(more), shares, atol=1e-3)
    np.testing.assert_allclose(model.class_count_, weights.sum(axis=0), rtol=1e-4)


@pytest.mark.parametrize("kind", [NaiveBayes, AutoNB])
def test_documents_help(kind):
    model = kind().fit(FEW, FEW_Y, unlabelled=POOL)
    assert model.unlabelled_["used"]
    assert model.score(TEST, TEST_Y) > kind().fit(FEW, FEW_Y).score(TEST, TEST_Y) + 0.1


def test_a_table_that_fits_the_model_helps():
    few, test = clusters(16, 1), clusters(500, 3)
    model = NaiveBayes().fit(*few, unlabelled=clusters(1000, 2)[0])
    assert model.score(*test) > NaiveBayes().fit(*few).score(*test) + 0.1


def test_rows_whose_clusters_are_not_the_classes_are_left_out():
    rng = np.random.default_rng(0)
    y, other = rng.integers(2, size=(2, 3000))
    X = rng.normal(np.column_stack([2 * y, *[2 * other] * 8]))
    alone = NaiveBayes(Gaussian()).fit(X[:40], y[:40])
    forced = NaiveBayes(Gaussian()).fit(X[:40], y[:40], unlabelled=X[40:], unlabelled_weight=1)
    guarded = NaiveBayes(Gaussian()).fit(X[:40], y[:40], unlabelled=X[40:])

    assert forced.score(X, y) < alone.score(X, y) - 0.15
    assert not guarded.unlabelled_["used"]
    assert np.array_equal(guarded.predict_proba(X), alone.predict_proba(X))
    wrong = alone.predict_proba_loo(X[:40], y[:40]).argmax(axis=1) != y[:40]
    assert guarded.unlabelled_["errors_without"] == wrong.sum()


def test_the_result_is_an_ordinary_model(tmp_path):
    model = NaiveBayes().fit(FEW, FEW_Y, unlabelled=POOL)
    expected = model.predict_proba(TEST)
    assert model.class_count_.sum() == pytest.approx(930, rel=1e-5)

    model.save(tmp_path / "model.nbz")
    np.testing.assert_allclose(load(tmp_path / "model.nbz").predict_proba(TEST), expected)
    assert pickle.loads(pickle.dumps(model)).unlabelled_ == model.unlabelled_
    assert len(model.explain(TEST).reasons()) == len(TEST)

    model.forget(FEW, FEW_Y)
    assert model.class_count_.sum() == pytest.approx(900, rel=1e-5)
    np.testing.assert_allclose(model.partial_fit(FEW, FEW_Y).predict_proba(TEST), expected)
    assert model.fit(FEW, FEW_Y).unlabelled_ is None


def test_neither_order_nor_container_matters():
    expected = NaiveBayes().fit(FEW, FEW_Y, unlabelled=POOL).predict_proba(TEST)
    backwards = NaiveBayes().fit(FEW[::-1], FEW_Y[::-1], unlabelled=pd.Series(POOL[::-1]))
    np.testing.assert_allclose(backwards.predict_proba(TEST), expected, atol=1e-8)

    with sklearn.config_context(enable_metadata_routing=True):
        last = NaiveBayes().set_fit_request(unlabelled=True)
        counter = CountVectorizer(vocabulary=sorted({*" ".join(FEW + POOL).split()}))
        pipeline = make_pipeline(counter, last, transform_input=["unlabelled"])
        pipeline.fit(FEW, FEW_Y, unlabelled=POOL)
    assert sparse.issparse(counter.transform(TEST))
    np.testing.assert_allclose(pipeline.predict_proba(TEST), expected, atol=1e-8)


def test_a_weight_of_two_is_the_row_twice():
    twice = NaiveBayes().fit(FEW * 2, np.tile(FEW_Y, 2), unlabelled=POOL * 2, unlabelled_weight=1)
    weighted = NaiveBayes().fit(FEW, FEW_Y, 2, unlabelled=POOL, unlabelled_weight=2)
    np.testing.assert_allclose(weighted.predict_proba(TEST), twice.predict_proba(TEST), atol=1e-8)


@pytest.mark.parametrize("alpha", [0, 1])
def test_cells_that_the_labelled_rows_lack(alpha):
    few = {"flag": [0, 1, 0, 1], "level": list("uuvv"), "size": [1.5, 2.5, 7.5, 8.5]}
    more = {
        "flag": [2, 1, None],
        "level": ["w", "w", None],
        "size": [2.0, 1.0, None],
        "id": [1, 2, 3],
    }
    model = NaiveBayes(alpha=alpha).fit(few, list("aabb"), unlabelled=more, unlabelled_weight=1)
    assert model.summary()["missing"].tolist() == pytest.approx([2, 1, 1], abs=1e-4)
    assert model.predict({"level": "w"}).tolist() == ["a"]


@pytest.mark.parametrize(
    "options", [{"unlabelled": []}, {"unlabelled": POOL, "unlabelled_weight": 0}]
)
def test_no_rows_change_nothing(options):
    model = NaiveBayes().fit(FEW, FEW_Y, **options)
    assert model.unlabelled_ == {"used": False}
    assert model.class_count_.tolist() == [10, 10, 10]


@pytest.mark.parametrize("kind", [NaiveBayes, AutoNB])
@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"unlabelled": {"z": [1.0]}}, "unlabelled: .*lacks the columns"),
        ({"unlabelled": {"x": [1.0, "tall"]}}, "unlabelled: column 'x', row 1"),
        ({"unlabelled": {"x": [1.0, np.inf]}}, "unlabelled: column 'x', row 1"),
        ({"unlabelled": dd.from_dict({"x": [1.0]}, 1)}, "unlabelled: .*Dask"),
        ({"unlabelled": {"x": [1.0]}, "unlabelled_weight": -1}, "unlabelled_weight must be"),
    ],
)
def test_bad_rows_are_refused_and_change_nothing(kind, options, problem):
    X, y = {"x": np.linspace(0, 5, 40)}, np.arange(40) // 20
    model = kind().fit(X, y)
    with pytest.raises(ValueError, match=problem):
        model.fit(X, 1 - y, **options)
    assert model.predict({"x": 5.0}).tolist() == [1]


def test_a_model_that_knows_nothing_gains_nothing_by_a_lopsided_prior():
    rng = np.random.default_rng(0)
    few, more = rng.normal(size=(20, 5)), rng.normal(1, size=(500, 5))
    model = AutoNB().fit(few, np.arange(20) % 2, unlabelled=more)
    assert model.unlabelled_ == {"used": False, "errors_without": 10, "errors_with": 10}
