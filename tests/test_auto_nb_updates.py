"""`AutoNB` after `fit`: more rows, new levels, words and classes, forgetting and decay."""

import pickle
import sqlite3
from copy import copy
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import table_with_pairs_and_dates
from scipy import sparse
from sklearn.metrics import log_loss

from naive_bayes_nb import AutoNB, NaiveBayes, load

pytestmark = pytest.mark.filterwarnings("ignore::naive_bayes_nb.model.drift.UnseenWarning")
X, Y = table_with_pairs_and_dates(9000)
FIRST, LATER, TEST = slice(1500), slice(1500, 7000), slice(7000, None)
NEW = X[:300].assign(shop=["kiosk", "stall", "shop 1"] * 100)
NEW_Y = np.array(["bad", "good", "good"] * 100)
PROBES = pd.concat([X[TEST][:200], NEW[:9], NEW[:3].assign(shop="never seen")])


@pytest.fixture(scope="module")
def tuned():
    return AutoNB(verbose=False).fit(X[FIRST], Y[FIRST])


@pytest.fixture
def model(tuned):
    return copy(tuned)


def assert_same(one, other, rows=PROBES):
    assert one.classes_.tolist() == other.classes_.tolist()
    assert_allclose(one.predict_proba(rows), other.predict_proba(rows), atol=1e-10)


@pytest.mark.parametrize("size", [97, 10_000])
def test_batches_equal_one_count_under_the_same_features(model, tuned, size):
    rows, y = pd.concat([X[LATER], NEW]), np.append(Y[LATER], NEW_Y)
    for start in range(0, len(y), size):
        model.partial_fit(rows[start : start + size], y[start : start + size])
    whole = NaiveBayes(tuned.features_).fit(
        pd.concat([rows[::-1], X[FIRST]]), [*y[::-1], *Y[FIRST]]
    )
    assert model.features_ == tuned.features_
    assert_same(model, whole)
    before, after = (log_loss(Y[TEST], m.predict_proba(X[TEST])) for m in (tuned, model))
    assert after < before - 0.01


def test_a_new_level_becomes_evidence_and_is_shown(model):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    model.fit({"shop": np.where(rng.random(400) < 0.2 + 0.6 * y, "a", "b")}, y)
    model.partial_fit({"shop": ["c"] * 30 + ["d"] * 20}, [0] * 30 + [1] * 20)
    c, d, unseen = model.predict_proba({"shop": ["c", "d", "e"]})[:, 1]
    assert c < 0.3 and d > 0.7 and unseen == pytest.approx(model.class_prior_[1])
    counts = model.tables(counts=True)["shop"]
    assert counts.loc[["c", "d"]].to_numpy().tolist() == [[30, 0], [0, 20]]
    assert model.summary().loc["shop", "distinct"] == 4
    assert model.explain({"shop": "d"}).top(0)["favours"].tolist() == [1]


@pytest.mark.parametrize("labels", [NEW_Y, ["average", "good", "fair"] * 100])
def test_forgetting_undoes_a_batch(model, tuned, labels):
    weights = np.random.default_rng(0).random(300)
    model.partial_fit(NEW, labels, sample_weight=weights).forget(NEW, labels, weights)
    assert model.features_ == tuned.features_
    assert "kiosk" not in model.tables()["shop"].index
    assert_same(model, tuned)


@pytest.mark.parametrize("as_counts", [False, True])
def test_words_come_and_go_with_a_new_class(as_counts):
    rng = np.random.default_rng(0)
    y = np.append(rng.choice([0, 2], 300), [1] * 100)
    words = rng.integers(20, size=(400, 12)) + np.array([0, 25, 10])[y, None]
    documents = [" ".join(f"w{k}" for k in row) for row in words]
    if as_counts:
        documents = sparse.csr_array([np.bincount(row, minlength=45) for row in words])
    model = AutoNB(verbose=False).fit(documents[:300], y[:300])
    grown = copy(model).partial_fit(documents[300:380], y[300:380])
    assert (grown.predict(documents[380:]) == 1).all() and grown.score(documents, y) > 0.95
    assert_same(grown.forget(documents[300:380], y[300:380]), model, documents)


def test_tuned_numbers_follow_their_class(model, tuned):
    first = copy(model).partial_fit(NEW, ["awful"] * 300)
    last = model.partial_fit(NEW, ["superb"] * 300)
    assert_allclose(first.predict_proba(PROBES)[:, [1, 2, 0]], last.predict_proba(PROBES))
    assert first.features_["when"].offsets == (0, *tuned.features_["when"].offsets)


def test_exports_know_new_levels_and_classes(model):
    model.partial_fit(NEW, ["fair", "good", "bad"] * 100)
    answers = duckdb.connect().register("cases", PROBES).sql(model.to_sql("cases")).df()
    assert_allclose(answers.filter(like="probability_"), model.predict_proba(PROBES), atol=1e-9)


def test_a_tuned_class_outlasts_its_rows(model, tuned):
    bad = Y[FIRST] == "bad"
    model.forget(X[FIRST][bad], Y[FIRST][bad])
    assert_allclose(model.predict_proba(PROBES)[:, 0], 0)
    assert_same(model.partial_fit(X[FIRST][bad], Y[FIRST][bad]), tuned)


def corrected_model():
    """A model of simulated columns that matter in pairs, and its rows."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.choice(list("abcde"), (3000, 4)), columns=list("pqrs"))
    a, b, c, d = (rows[name].map(ord).to_numpy() - ord("a") for name in rows)
    y = (a * b + c * d > 6).astype(int)
    model = AutoNB(verbose=False).fit(rows, y)
    assert any(column.pairs and column.corrections for column in model.features_.values())
    return model, rows, y


def test_a_forgotten_level_is_as_one_never_seen():
    model, rows, y = corrected_model()
    gone = (rows["p"] == "e").to_numpy()
    model.forget(rows[gone], y[gone])
    unseen = model.predict_proba(rows[:50].assign(p="z"))
    assert_allclose(model.predict_proba(rows[:50].assign(p="e")), unseen)


def test_corrections_put_a_new_class_midway_between_the_old():
    model, rows, y = corrected_model()
    model.partial_fit(rows, [2] * len(y))
    bare = {name: replace(column, corrections=()) for name, column in model.features_.items()}
    without = NaiveBayes(bare).fit(pd.concat([rows, rows]), [*y, *[2] * len(y)])
    no, yes, new = (model.predict_log_proba(rows) - without.predict_log_proba(rows)).T
    assert np.ptp(yes - no) > 1
    assert_allclose(new, (no + yes) / 2, atol=1e-5)


def test_sqlite_runs_a_model_that_reads_no_column():
    model, database = AutoNB().fit({"x": list("abab")}, [0, 0, 1, 1]), sqlite3.connect(":memory:")
    assert model.features_ == {"x": "drop"}
    pd.DataFrame({"x": ["a"]}).to_sql("cases", database)
    assert database.execute(model.to_sql("cases", dialect="sqlite")).fetchall() == [(0, 0.5, 0.5)]


def test_later_dates_teach_only_the_calendar():
    days = pd.date_range("2020-01-01", periods=1400).to_frame(name="day")
    weekend = days.index.day_of_week > 4
    model = AutoNB(verbose=False).fit(days[:350], weekend[:350])
    model.partial_fit(days[350:], ~weekend[350:])
    learned, beyond = model.predict_proba({"day": pd.to_datetime(["2022-01-01", "2033-01-01"])})
    assert_allclose(learned, beyond)  # Both are Saturdays, which are now mostly False.
    assert learned[0] > 0.7


def test_the_first_batch_tunes(tuned):
    assert_same(AutoNB(verbose=False).partial_fit(X[FIRST], Y[FIRST]), tuned)
    with pytest.warns(UserWarning, match="first batch of 200 rows"):
        model = AutoNB(verbose=False).partial_fit(X[:200], Y[:200], classes=["fair"])
    assert model.classes_.tolist() == ["bad", "fair", "good"] and model.class_count_[1] == 0


def test_a_model_that_counts_no_column_refuses_a_new_class():
    model = AutoNB(verbose=False).fit(X[:100], ["good"] * 100)
    with pytest.raises(ValueError, match="Fit on rows of every class"):
        model.partial_fit(X[:100], Y[:100])


def test_errors_change_nothing(model, tuned):
    with pytest.raises(ValueError, match="column 'v', row 299"):
        model.partial_fit(NEW.assign(v=[0.0] * 299 + [np.inf]), ["fair"] * 300)
    with pytest.raises(ValueError, match="not all learned"):
        model.forget(NEW, NEW_Y)
    with pytest.raises(ValueError, match=r"no probability for the classes \['fair'\]"):
        model.set_params(priors={"bad": 0.5, "good": 0.5}).partial_fit(NEW, ["fair"] * 300)
    assert_same(model, tuned)


def test_saved_models_go_on_learning(model, tmp_path):
    model.partial_fit(NEW[:100], ["fair"] * 100).save(tmp_path / "model.nbz")
    twins = load(tmp_path / "model.nbz"), pickle.loads(pickle.dumps(model))
    model.partial_fit(NEW.assign(shop="van"), NEW_Y).forget(NEW[:100], ["fair"] * 100)
    for twin in twins:
        twin.partial_fit(NEW.assign(shop="van"), NEW_Y).forget(NEW[:100], ["fair"] * 100)
        assert_same(twin, model)


def test_a_giant_group_stays_discounted_in_the_prior(tmp_path):
    rng = np.random.default_rng(0)
    groups = np.append(np.repeat(np.arange(200), 3), [201] * 600)
    y = groups % 2
    rows = {"x": rng.normal(y)}
    AutoNB(verbose=False).fit(rows, y, groups=groups).save(tmp_path / "model.nbz")
    model, fitted = load(tmp_path / "model.nbz"), load(tmp_path / "model.nbz")
    assert_allclose(model.class_count_, [300, 900])
    assert_allclose(model.class_prior_, 0.5, atol=0.03)
    later = {"x": rng.normal(5, size=300)}
    model.partial_fit(later, [2] * 300)
    assert_allclose(model.class_prior_, 1 / 3, atol=0.03)
    assert_same(model.forget(later, [2] * 300), fitted, rows)


def test_decay_equals_lighter_rows(model, tuned):
    model.decay(0.25).partial_fit(NEW, NEW_Y)
    rows, y = pd.concat([X[FIRST], NEW]), [*Y[FIRST], *NEW_Y]
    assert_same(model, NaiveBayes(tuned.features_).fit(rows, y, [0.25] * 1500 + [1] * 300))
