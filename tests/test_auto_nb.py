"""AutoNB on simulated data whose best possible answers are known."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from samples import mixed_table
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from naive_bayes_nb import (
    AutoNB,
    Binned,
    Categorical,
    NaiveBayes,
    Text,
    load,
    plot_distribution,
    plot_importances,
    plot_nomogram,
    plot_waterfall,
)

X, Y = mixed_table(600)


@parametrize_with_checks([AutoNB()])
def test_check_estimator(estimator, check):
    check(estimator)


def logistic(n_rows, log_odds, n_columns=4, seed=0):
    """Normal columns, labels, and each row's true probability."""
    rng = np.random.default_rng(seed)
    cells = rng.normal(size=(n_rows, n_columns))
    truth = expit(log_odds(*cells.T[:2]))
    return cells, (rng.random(n_rows) < truth).astype(int), truth


def regret(model, cells, truth):
    """How much more log loss the model has than the true probabilities."""
    belief = model.predict_proba(cells)[:, 1]
    return np.mean(
        truth * np.log(truth / belief) + (1 - truth) * np.log((1 - truth) / (1 - belief))
    )


def reviews(n_rows, seed=0):
    """Documents in which only the order of two words tells the class."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    filler = [" ".join(f"w{k}" for k in row) for row in rng.integers(300, size=(n_rows, 12))]
    endings = np.array(["good not bad", "bad not good"])[y ^ (rng.random(n_rows) < 0.1)]
    return [f"{start} {end}" for start, end in zip(filler, endings, strict=True)], y


def test_copies_of_a_column_are_not_counted_again():
    cells, y, truth = logistic(6000, lambda a, b: a - b)
    cells = cells[:, [0, 0, 0, 0, 0, 1, 2]]
    assert regret(AutoNB().fit(cells[:3000], y[:3000]), cells[3000:], truth[3000:]) < 0.01
    assert regret(NaiveBayes().fit(cells[:3000], y[:3000]), cells[3000:], truth[3000:]) > 0.2


def test_pairs_find_an_interaction_unless_forbidden():
    cells, y, truth = logistic(6000, lambda a, b: 3 * np.tanh(a) * np.tanh(b), n_columns=20)
    paired, naive = (AutoNB(pairs=p).fit(cells[:3000], y[:3000]) for p in (True, False))
    assert regret(paired, cells[3000:], truth[3000:]) < 0.02
    assert regret(naive, cells[3000:], truth[3000:]) > 0.1
    assert not any(getattr(column, "pairs", ()) for column in naive.features_.values())


@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_about_a_coin(seed):
    cells, y, _ = logistic(2150, lambda a, b: 0 * a, n_columns=100, seed=seed)
    model = AutoNB().fit(cells[:150], y[:150])
    assert log_loss(y[150:], model.predict_proba(cells[150:])) <= 0.72


@pytest.mark.parametrize("scale", [1e-9, 1, 1e5])
def test_heavy_weights_do_not_make_it_memorise(scale):
    cells, y, truth = logistic(2300, lambda a, b: a, n_columns=8)
    model = AutoNB().fit(cells[:300], y[:300], np.full(300, 10 * scale))
    assert regret(model, cells[300:], truth[300:]) < 0.04


def test_counts_of_successes_and_failures_as_weights():
    cells, _, truth = logistic(400, lambda a, b: 2 * a)
    weights = np.append(20 * (1 - truth), 20 * truth)
    model = AutoNB().fit(np.tile(cells, (2, 1)), np.repeat([0, 1], 400), weights)
    assert regret(model, cells, truth) < 0.02


def test_row_order_and_threads_change_nothing(small_blocks):
    order = np.random.default_rng(0).permutation(600)
    first, second = AutoNB(n_jobs=1).fit(X, Y), AutoNB(n_jobs=2).fit(X.iloc[order], Y[order])
    assert_array_equal(first.predict_proba(X), second.predict_proba(X))


def test_a_large_table_is_tuned_on_a_sample_and_counted_whole(monkeypatch):
    monkeypatch.setattr("naive_bayes_nb.tuning.auto_nb.MAX_ROWS", 1000)
    cells, y, truth = logistic(20_000, lambda a, b: a - b)
    order = y.argsort()
    y[order[7]] = 2
    model = AutoNB().fit(cells[order], y[order])
    assert sum(model.features_[0].sizes) == 1000
    assert_allclose(model.tables(counts=True)[0].sum(), np.bincount(y))
    assert regret(model, cells, truth) < 0.02


def test_a_wide_table_keeps_its_best_columns(monkeypatch):
    monkeypatch.setattr("naive_bayes_nb.tuning.tuning.MAX_COLUMNS", 10)
    cells, y, _ = logistic(300, lambda a, b: 3 * a + 3 * b, n_columns=200)
    features = AutoNB().fit(cells[:, ::-1], y).features_
    kept = {name for name, likelihood in features.items() if likelihood != "drop"}
    assert {198, 199} <= kept and len(kept) <= 10


def test_missing_is_evidence_but_a_new_level_is_not_missing():
    frame = pd.DataFrame({"answer": [None, "yes", None, "no"] * 25})
    model = AutoNB().fit(frame, [1, 0, 1, 0] * 25)
    missing, new = model.predict_proba({"answer": [None, "maybe"]})[:, 1]
    assert missing > 0.95
    assert_allclose(new, 0.5)


def test_features_and_priors_are_respected():
    features = {"height": Binned([0, 1]), "likes": Categorical(), "colour": "drop"}
    model = AutoNB(features).fit(X, Y)
    assert model.features_["height"].grid == Binned([0, 1])
    assert isinstance(model.features_["likes"].grid, Categorical)
    assert model.features_["colour"] == "drop"
    shifted = model.predict_proba(X) / model.class_prior_ * [0.1, 0.1, 0.8]
    given = AutoNB(features, priors=[0.1, 0.1, 0.8]).fit(X, Y)
    assert_allclose(given.predict_proba(X), shifted / shifted.sum(axis=1, keepdims=True))


def test_the_tuning_can_be_given_to_naive_bayes():
    model = AutoNB().fit(X, Y)
    again = NaiveBayes(model.features_, alpha=model.model_.alpha).fit(X[X.columns[::-1]], Y)
    assert_allclose(again.predict_proba(X), model.predict_proba(X))


def test_documents_get_pairs_of_words_and_honest_probabilities():
    (documents, y), (new, new_y) = reviews(1000), reviews(1000, seed=1)
    best = -(0.9 * np.log(0.9) + 0.1 * np.log(0.1))
    model = AutoNB().fit(documents, y)
    assert log_loss(new_y, model.predict_proba(new)) < best + 0.05
    assert_allclose(model.predict_proba(["", "unheard of"]), [model.class_prior_] * 2)
    assert AutoNB(Text()).fit(documents, y).score(new, new_y) < 0.6


def test_documents_and_numbers_add_up():
    documents, y = reviews(3000)
    frame = pd.DataFrame({"text": documents, "x": np.random.default_rng(5).normal(2 * y)})
    losses = [
        log_loss(y[1500:], AutoNB().fit(part[:1500], y[:1500]).predict_proba(part[1500:]))
        for part in (frame, frame[["text"]], frame[["x"]])
    ]
    assert losses[0] < min(losses[1:]) - 0.1


def test_two_documents_are_enough():
    model = AutoNB().fit(["这家店很好吃", "服务太差了"], ["good", "bad"])
    assert model.predict(["很好吃"]).tolist() == ["good"]


def test_a_sparse_cell_stored_twice_is_its_sum():
    counts = np.random.default_rng(0).poisson(np.outer(Y == "a", [1, 0, 2]) + 1.0)
    matrix = sparse.csr_array(counts)
    halves = sparse.csr_array(
        (matrix.data.repeat(2) / 2, matrix.indices.repeat(2), matrix.indptr * 2)
    )
    model = AutoNB().fit(matrix, Y)
    assert_allclose(model.predict_proba(halves), model.predict_proba(counts))


def test_errors_name_the_cell_and_leave_the_model():
    model, bad = AutoNB().fit(X, Y), X.copy()
    before, bad.loc[5, "rate"] = model.predict_proba(X), np.inf
    for call in (
        lambda: model.predict(bad),
        lambda: model.fit(bad, Y),
        lambda: model.fit(bad, Y, np.arange(600) % 3),
    ):
        with pytest.raises(ValueError, match="column 'rate', row 5: inf"):
            call()
    assert_array_equal(model.predict_proba(X), before)


def test_progress_is_shown_only_when_asked_or_slow(capsys):
    AutoNB(verbose=False).fit(X, Y)
    assert capsys.readouterr().err == ""
    AutoNB(verbose=True).fit(X, Y)
    assert "fold 5 of 5" in capsys.readouterr().err


def test_columns_as_people_write_them():
    cells, y, _ = logistic(600, lambda a, b: 2 * a + 2 * np.sign(b))
    clean = pd.DataFrame(
        {"price": cells[:, 0].round(2), "city": np.where(cells[:, 1] > 0, "Paris", "Rome")}
    )
    written = clean.assign(price=[f"{x:.2f}".replace(".", ",") for x in clean["price"]])
    model = AutoNB().fit(written, y)
    shouted = written.assign(city=written["city"].str.upper())
    assert_allclose(model.predict_proba(shouted), AutoNB().fit(clean, y).predict_proba(clean))
    with pytest.warns(UserWarning, match="city"):
        model.predict(written.assign(city="Oslo"))


@pytest.fixture(scope="module", params=["table", "documents", "sparse", "constant"])
def fitted(request):
    documents, y = reviews(1500)
    rng = np.random.default_rng(3)
    a, b = rng.normal(size=(2, 1500))
    table = {
        "text": documents,
        "a": np.where(rng.random(1500) < 0.1, np.nan, a),
        "b": np.where((a > 0) ^ y ^ (b > 1), "p", "q"),
        "c": (b + y).round(),
    }
    inputs = {
        "table": pd.DataFrame(table),
        "documents": documents,
        "sparse": sparse.csr_array(rng.poisson(np.outer(y, [1, 0, 2]) + 0.5)),
        "constant": np.ones((1500, 2)),
    }
    return AutoNB().fit(inputs[request.param], y), inputs[request.param]


def test_explanations_add_up(fitted):
    model, rows = fitted
    why = model.explain(rows)
    assert_allclose(softmax(why.base + why.values.sum(axis=1), axis=1), model.predict_proba(rows))
    assert_allclose(abs(why.top(0, k=100)["evidence"].sum()), abs(why.log_odds()[0].sum()))
    assert_array_equal(model.decide(rows, {0: {0: 0, 1: 1}, 1: {0: 1, 1: 0}}), model.predict(rows))
    if isinstance(rows, pd.DataFrame):
        assert ("a", "b") in why.names


def test_a_saved_model_is_the_same(fitted, tmp_path):
    model, rows = fitted
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert type(loaded) is AutoNB and loaded.features_ == model.features_
    assert_array_equal(loaded.predict_proba(rows), model.predict_proba(rows))


def test_summaries_and_plots_show_the_used_columns(fitted):
    model, rows = fitted
    used = [name for name, likelihood in model.features_.items() if likelihood != "drop"]
    assert list(model.tables()) == used
    assert (model.summary()["importance"] > 0).sum() == len(used)
    for table in model.tables().values():
        assert_allclose(table.sum(), 1)
    if isinstance(rows, pd.DataFrame):
        plots = [(plot_distribution, model, name) for name in used]
        plots += [(plot_importances, model), (plot_nomogram, model)]
        for plot, *arguments in [*plots, (plot_waterfall, model.explain(rows), 0)]:
            assert plot(*arguments, ax=Figure().subplots()).has_data()
