"""AutoNB's joint correction of words: what it gains, and that it outlasts changes to the counts."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss

from naive_bayes_nb import AutoNB, Text, load

PHRASE = " ".join(f"part{j}" for j in range(10))


def messages(n=2000, seed=0):
    """Simulated messages with a good witness, a poor one of ten words, and noise; and P(y)."""
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.5
    good, poor = (rng.random(n) < np.where(y, p, 1 - p) for p in (0.85, 0.7))
    noise = [" ".join(f"w{j}" for j in row) for row in rng.integers(600, size=(n, 20))]
    parts = np.where(good, "prize", "lunch"), np.where(poor, PHRASE, PHRASE[::-1]), noise
    odds = (85 / 15) ** (2.0 * good - 1) * (7 / 3) ** (2.0 * poor - 1)
    return list(map(" ".join, zip(*parts, strict=True))), y.astype(int), odds / (1 + odds)


(X, Y, _), (NEW, TRUTH, CHANCES) = messages(), messages(seed=1)
BEST_LOSS = log_loss(TRUTH, CHANCES)


@pytest.fixture
def model():
    return AutoNB(Text()).fit(X, Y)


def test_a_repeated_witness_costs_less(model, monkeypatch):
    counter = CountVectorizer().fit(X)
    by_columns = AutoNB().fit(counter.transform(X), Y).predict_proba(counter.transform(NEW))
    monkeypatch.setattr("naive_bayes_nb.auto.word_tuning.correct", lambda *_: None)
    uncorrected = log_loss(TRUTH, AutoNB(Text()).fit(X, Y).predict_proba(NEW))
    for chances in (model.predict_proba(NEW), by_columns):
        assert log_loss(TRUTH, chances) - BEST_LOSS < 2 / 3 * (uncorrected - BEST_LOSS)


def test_corrections_follow_their_words_through_a_file_and_a_new_class(model, tmp_path):
    expected, extra = model.predict_proba(NEW), (["an unheard prize", "lunch"], [-1, 1])
    model.partial_fit(*extra).save(tmp_path / "model")
    back = load(tmp_path / "model").forget(*extra)
    np.testing.assert_allclose(back.predict_proba(NEW), expected, atol=1e-9)


def test_corrections_belong_to_words_and_not_to_their_order_of_arrival(model):
    expected = model.predict_proba(NEW)
    model.partial_fit(["x", "y"], [0, 1]).forget(X, Y).partial_fit(X[::-1], Y[::-1])
    np.testing.assert_allclose(model.forget(["x", "y"], [0, 1]).predict_proba(NEW), expected)


def test_a_forgotten_word_keeps_no_correction(model):
    rows = np.flatnonzero(["prize" in message for message in X])
    model.forget([X[row] for row in rows], Y[rows])
    np.testing.assert_allclose(*model.predict_proba(["w1 prize", "w1"]))


def test_a_left_out_row_is_not_remembered_by_the_corrections(model):
    assert log_loss(Y, model.predict_proba_loo(X, Y)) > log_loss(TRUTH, model.predict_proba(NEW))


@pytest.mark.parametrize("spoil", [lambda own: own[:-4], lambda own: b"\xff" * len(own)])
def test_spoiled_corrections_are_refused(model, spoil):
    bag = model.model_.specs[0].likelihood.bag
    with pytest.raises(ValueError, match="finite corrections"):
        replace(bag, corrections=tuple((spoil(own),) for (own,) in bag.corrections))
