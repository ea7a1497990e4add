"""AutoNB on simulated data whose best possible answers are known."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from samples import mixed_table
from scipy import sparse
from scipy.special import expit, softmax
from scipy.stats import norm
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from naive_bayes_nb import (
    AutoNB,
    Bernoulli,
    Binned,
    Categorical,
    Gaussian,
    KernelDensity,
    Multinomial,
    NaiveBayes,
    Text,
    load,
    plot_distribution,
    plot_importances,
    plot_nomogram,
    plot_waterfall,
)
from naive_bayes_nb.auto.corrections import Corrections
from naive_bayes_nb.auto.progress import showing_progress
from naive_bayes_nb.auto.recipes import FIRST, Scale
from naive_bayes_nb.auto.tuned import Tuned
from naive_bayes_nb.auto.tuning_rows import Labelled, TuningRows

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
    monkeypatch.setattr("naive_bayes_nb.auto.sample.MAX_ROWS", 1000)
    cells, y, truth = logistic(20_000, lambda a, b: a - b)
    order = y.argsort()
    y[order[7]] = 2
    model = AutoNB().fit(cells[order], y[order])
    assert sum(model.features_[0].sizes) == 1000
    assert_allclose(model.tables(counts=True)[0].sum(), np.bincount(y))
    assert regret(model, cells, truth) < 0.02


def test_a_wide_table_keeps_its_best_columns(monkeypatch):
    monkeypatch.setattr("naive_bayes_nb.auto.ranking.MAX_COLUMNS", 10)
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
    assert "fold 3 of 3" in capsys.readouterr().err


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


def days(rng, n_rows, n_days, start="2024-01-01"):
    """Times spread evenly over some days."""
    seconds = rng.integers(n_days * 86400, size=n_rows)
    return pd.Timestamp(start) + pd.to_timedelta(seconds, "s")


@pytest.mark.parametrize("n_days", [90, 365, 730])
def test_a_trend_is_not_carried_beyond_the_training_range(n_days):
    rng = np.random.default_rng(0)
    opened = days(rng, 6000, n_days).normalize()
    unripe = opened > opened.max() - pd.Timedelta(days=n_days // 8)
    y = rng.random(6000) < np.where(unripe, 0.01, 0.2)
    model = AutoNB().fit({"opened": opened}, y)
    outside = pd.date_range("2027", periods=365).append(pd.date_range("2020", periods=365))
    assert_allclose(model.predict_proba({"opened": outside})[:, 1], y.mean(), atol=0.035)
    assert model.predict_proba({"opened": opened[unripe]})[:, 1].mean() < 0.05


CALENDAR_RULES = {
    "weekday": lambda when: when.day_of_week >= 5,
    "month": lambda when: when.month.isin([7, 12]),
    "hour": lambda when: (when.hour < 5) | (when.hour == 23),
    "weekend nights": lambda when: (when.day_of_week >= 5) ^ (when.hour < 12),
}


@pytest.mark.parametrize("rule", CALENDAR_RULES.values(), ids=CALENDAR_RULES)
def test_the_calendar_holds_in_later_years(rule, tmp_path):
    rng = np.random.default_rng(0)
    past, future = days(rng, 5000, 1000), days(rng, 2000, 365, "2030-01-01")
    y = rng.random(5000) < np.where(rule(past), 0.9, 0.1)
    AutoNB().fit({"when": past}, y).save(tmp_path / "model")
    model, rows = load(tmp_path / "model"), {"when": future}
    belief = model.predict_proba(rows)
    assert np.abs(belief[:, 1] - np.where(rule(future), 0.9, 0.1)).mean() < 0.08
    why = model.explain(rows)
    assert_allclose(softmax(why.base + why.values.sum(axis=1), axis=1), belief)
    assert model.summary().loc["when", "importance"] > 0.1


def test_a_date_outside_the_range_is_not_a_missing_date():
    rng = np.random.default_rng(0)
    closed, kind = pd.Series(days(rng, 6000, 300).normalize()), rng.integers(2, size=6000)
    missing, late = rng.random(6000) < 0.3, closed > pd.Timestamp("2024-06-01")
    y = rng.random(6000) < np.where(missing, 0.5 + 0.45 * kind, np.where(late ^ kind, 0.5, 0.05))
    model = AutoNB().fit({"closed": closed.mask(missing), "kind": kind}, y)
    rows = {"closed": pd.to_datetime([None, "2031-03-05"]), "kind": [1, 1]}
    blank, later = model.predict_proba(rows)[:, 1]
    why = model.explain(rows)
    evidence = pd.DataFrame(np.asarray(why.log_odds(of=True)), columns=list(map(str, why.names)))
    of_date = evidence[["closed", "('closed', 'kind')"]].abs()
    assert blank > 0.9 > later and of_date.iloc[0].min() > 0.5 and of_date.iloc[1].max() < 0.1


def test_the_range_of_dates_is_that_of_all_rows_not_of_the_sample(monkeypatch):
    monkeypatch.setattr("naive_bayes_nb.auto.sample.MAX_ROWS", 1000)
    when = days(np.random.default_rng(0), 20_000, 300)
    model = AutoNB().fit({"when": when}, when > pd.Timestamp("2024-06-01"))
    assert model.predict({"when": when[[when.argmin(), when.argmax()]]}).tolist() == [False, True]


def customers(sizes, seed, steady=True, digits=3, blur=0.0):
    """Rows of simulated customers, their labels, and whose each row is."""
    rng, who = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    facts, spend = rng.normal(size=(len(sizes), 6)), rng.normal(size=len(who))
    if steady:
        y = (rng.random(len(sizes)) < expit(facts[:, 0] - 1))[who]
    else:
        y = rng.random(len(who)) < expit((facts[:, 0] + rng.normal(0, 2, len(sizes)))[who] + spend)
    cells = facts.round(digits)[who] + blur * rng.normal(size=(len(who), 6))
    return pd.DataFrame(cells).add_prefix("fact_").assign(spend=spend), y, who + 10**6 * seed


def excess_over_one_row_each(model, X, y, who, new, truth):
    """The model's log loss on new customers, as a multiple of that from each one's first row."""
    first = np.unique(who, return_index=True)[1]
    fair = AutoNB().fit(X.iloc[first], y[first])
    return log_loss(truth, model.predict_proba(new)) / log_loss(truth, fair.predict_proba(new))


SIZES = {
    "even": np.full(400, 12),
    "small": np.full(1500, 3),
    "uneven": np.minimum(np.random.default_rng(0).zipf(1.6, 400), 200),
}


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
@pytest.mark.parametrize("options", [{}, {"steady": False}, {"digits": 1}], ids=str)
def test_facts_that_repeat_together_are_not_memorised(sizes, options):
    (X, y, who), (new, truth, _) = (
        customers(sizes, 1, **options),
        customers([1] * 3000, 2, **options),
    )
    model = AutoNB().fit(X, y)
    assert excess_over_one_row_each(model, X, y, who, new, truth) < 1.1
    assert model.summary()["note"].str.contains("groups of rows").any()
    assert_allclose(model.class_count_, np.bincount(y))


@pytest.mark.parametrize("steady", [True, False])
@pytest.mark.parametrize(("name", "spell"), [("customer_id", "C{}".format), ("acct_num", int)])
@pytest.mark.parametrize("dropped", [False, True])
def test_a_repeating_identifier_shows_groups(steady, name, spell, dropped):
    X, y, who = customers(SIZES["even"], 1, steady, blur=0.02)
    new, truth, others = customers([1] * 3000, 2, steady, blur=0.02)
    X[name], new[name] = list(map(spell, who)), list(map(spell, others))
    model = AutoNB({name: "drop"} if dropped else None).fit(X, y)
    assert excess_over_one_row_each(model, X, y, who, new, truth) < 1.1
    assert "400 groups" in model.summary().loc[name, "note"]


def test_given_groups_serve_where_none_can_be_noticed():
    (X, y, who), (new, truth, _) = (
        customers(s, k, blur=0.02) for k, s in enumerate([[12] * 400, [1] * 3000])
    )
    assert excess_over_one_row_each(AutoNB().fit(X, y), X, y, who, new, truth) > 1.5
    model = AutoNB().fit(X, y, groups=who)
    assert excess_over_one_row_each(model, X, y, who, new, truth) < 1.1
    order, weights = np.random.default_rng(0).permutation(4800), np.repeat([0, 1], 4800)
    rows, renamed = np.tile(order, 2), [f"c{-k}" for k in [*range(4800), *who[order]]]
    again = AutoNB().fit(X.iloc[rows].reset_index(drop=True), y[rows], weights, renamed)
    assert_allclose(again.predict_proba(new), model.predict_proba(new))


def test_a_subjects_own_words_are_not_memorised():
    def notes(n_subjects, size, seed):
        rng, who = np.random.default_rng(seed), np.arange(n_subjects).repeat(size)
        habits, y = rng.integers(3000, size=(n_subjects, 5)), rng.integers(2, size=n_subjects)[who]
        words = np.column_stack([habits[who], rng.integers(200, size=(len(who), 6))])
        texts = [" ".join(f"w{k}" for k in row) for row in words]
        return pd.DataFrame({"note": texts, "x": rng.normal(y), "author_id": who + 1000 * seed}), y

    (X, y), (new, truth) = notes(300, 10, 0), notes(2000, 1, 1)
    best = log_loss(truth, expit(new["x"] - 0.5))
    assert log_loss(truth, AutoNB({"note": Text()}).fit(X, y).predict_proba(new)) < 1.05 * best
    alone = AutoNB().fit(X["note"], y, groups=X["author_id"])
    assert log_loss(truth, alone.predict_proba(new["note"])) < 1.05 * np.log(2)


@pytest.mark.parametrize("n_shops", [30, 300])
def test_known_shops_keep_their_evidence(n_shops):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"shop_id": rng.integers(n_shops, size=18_000), "x": rng.normal(size=18_000)})
    truth = expit(X["x"] + rng.normal(size=n_shops)[X["shop_id"]])
    model = AutoNB().fit(X[:9000], rng.random(9000) < truth[:9000])
    assert regret(model, X[9000:], truth[9000:]) < 0.025


def test_ordinary_columns_that_repeat_show_no_groups():
    rng = np.random.default_rng(0)
    minutes, day = rng.integers(600, size=4000), rng.integers(300, size=4000)
    columns = {
        "minutes": minutes,
        "charge": minutes * 0.17,
        "votes_no": rng.integers(200, size=4000),
    }
    X = pd.DataFrame(columns).assign(
        rain=rng.normal(size=300)[day], day=np.datetime64("2024-01-01") + day
    )
    y = rng.random(4000) < expit((minutes - 300) / 100 + (X["votes_no"] - 100) / 30 + 2 * X["rain"])
    assert not AutoNB().fit(X, y).summary()["note"].str.contains("groups").any()


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([1, 2], "one value for each of 600 rows"),
        ("colour", "one value for each of 600 rows"),
        (np.arange(600) % 2, "at least 3"),
        (pd.Series(range(600))[::-1], "index"),
    ],
)
def test_bad_groups_are_refused(groups, message):
    with pytest.raises(ValueError, match=message):
        AutoNB().fit(X, Y, groups=groups)


def test_column_order_and_level_names_change_nothing():
    rng = np.random.default_rng(0)
    documents, y = reviews(600)
    frame = pd.DataFrame(rng.normal(y[:, None] + rng.normal(size=(600, 1)), 1, (600, 55)))
    frame = frame.add_prefix("x").assign(first=documents, second=reviews(600, seed=1)[0])
    frame["shelf"] = np.argsort(np.argsort(y + rng.normal(size=600))) // 25
    frames = [
        frame.assign(shelf=[f"{sign * k % 97}th" for k in frame["shelf"]]) for sign in (1, -1)
    ]
    first, second = (
        AutoNB().fit(f, y).predict_proba(f) for f in (frames[0], frames[1].iloc[:, ::-1])
    )
    assert_allclose(first, second, atol=1e-12)


def test_column_order_changes_nothing_in_arrays_and_blocks():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=500)
    flags = rng.random((500, 8)) < 0.3 + 0.3 * y[:, None]
    counts = np.column_stack([rng.poisson(1 + np.outer(y, rng.random(20))), rng.normal(y)])
    for cells, features in [(flags, None), (counts, {tuple(range(20)): Multinomial()})]:
        other = cells[:, [*range(cells.shape[1] - 2, -1, -1), -1]]
        first, second = (AutoNB(features).fit(c, y).predict_proba(c) for c in (cells, other))
        assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize(
    ("likelihood", "n_cuts"),
    [(Bernoulli(threshold=0.5), 1), (Binned([0.2, 0.7], "left"), 2), (Binned(4), 3)],
)
def test_named_cuts_are_kept(likelihood, n_cuts):
    rng = np.random.default_rng(0)
    dose = rng.random(2000).round(2)
    rows, y = {"dose": np.sort(dose)}, rng.random(2000) < dose
    plain, tuned = (
        kind({"dose": likelihood}).fit({"dose": dose}, y) for kind in (NaiveBayes, AutoNB)
    )
    steps = [np.abs(np.diff(m.predict_proba(rows)[:, 1])) > 1e-9 for m in (plain, tuned)]
    assert_array_equal(*steps)
    assert steps[1].sum() == n_cuts


def test_a_named_column_with_no_values_is_dropped():
    model = AutoNB({"empty": Binned(4)}).fit(X.assign(empty=np.nan), Y)
    assert model.features_["empty"] == "drop"
    assert_allclose(model.predict_proba(X), AutoNB().fit(X, Y).predict_proba(X))


def test_bins_that_were_only_inferred_are_not_kept():
    rng = np.random.default_rng(0)
    claims = rng.exponential(size=4000) * (rng.random(4000) < 0.5)
    y = rng.random(4000) < expit(claims - 1)
    coarse = NaiveBayes().fit({"claims": claims}, y).features_["claims"]
    assert len(AutoNB().fit({"claims": claims}, y).features_["claims"].grid.cuts) > 3 * len(
        coarse.cuts
    )


@pytest.mark.parametrize("likelihood", [KernelDensity(bandwidth=0.5), Gaussian(ddof=1)], ids=repr)
def test_options_that_no_grid_holds_are_used_as_named(likelihood):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=3000)
    x = rng.normal(y)
    frame = pd.DataFrame({"x": x, "copy": x, "other": rng.normal(y)})
    model, plain = AutoNB({"x": likelihood}).fit(frame, y), NaiveBayes(likelihood).fit(frame, y)
    assert model.features_["x"] == plain.features_["x"]
    assert regret(model, frame, expit(x + frame["other"] - 1)) < 0.01


def test_a_named_complement_keeps_to_the_other_classes_words():
    documents, y = reviews(600)
    weights = np.array(AutoNB(Text(complement=True)).fit(documents, y).features_[0].bag.weights)
    assert weights[1::2].any() and not weights[::2].any()


def test_a_column_that_only_serves_a_pair_has_no_evidence_of_its_own():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(4000, 6))
    y = rng.random(4000) < expit(2 * np.sign(cells[:, 0] * cells[:, 1]) + cells[:, 2] - 2)
    evidence = AutoNB().fit(cells, y).explain(cells).log_odds(of=True)
    constant = np.ptp(evidence, axis=0) < 1e-9
    assert constant.any() and not np.asarray(evidence)[:, constant].any()


def test_the_summary_counts_values_and_real_levels():
    rng = np.random.default_rng(0)
    answer = rng.choice(["(missing)", "(rare)", "yes", None], 2000)
    size = rng.integers(500, size=2000) / 10
    y = rng.random(2000) < expit(3 * (answer == "(missing)") - 3 * pd.isna(answer) + size / 25 - 1)
    model = AutoNB().fit({"answer": answer, "size": size}, y)
    assert model.summary()["distinct"].tolist() == [3, len(set(size))]
    assert model.summary()["missing"].tolist() == [pd.isna(answer).sum(), 0]
    real, blank = model.predict_proba({"answer": ["(missing)", None], "size": [25, 25]})[:, 1]
    assert real > 0.9 and blank < 0.1


def test_each_class_keeps_its_shape():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1000)
    model = AutoNB().fit({"x": rng.normal(2 * y).round(2)}, y)
    column, table = model.features_["x"], model.tables()["x"]
    densities = table.to_numpy() / column.widths[:, None]
    assert_allclose(densities, norm.pdf(np.array(column.centres)[:, None], [0, 2]), atol=0.09)


def test_overlapping_fits_leave_blas_as_it_was():
    with threadpool_limits(2, user_api="blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda n: AutoNB(verbose=False).fit(X[:n], Y[:n]), [100, 600, 300]))
        assert threadpool_info() == before


def test_the_bar_appears_in_the_middle_of_a_long_stage():
    drawn = threading.Event()

    class Screen(io.StringIO):
        def write(self, text):
            if "reading the columns" in text:
                drawn.set()
            return super().write(text)

    with redirect_stderr(Screen()), showing_progress(patience=0.1):
        assert drawn.wait(timeout=60)


def test_many_weak_columns_on_few_rows_are_weighed_about_equally():
    regrets = []
    for rng in map(np.random.default_rng, range(3)):
        y = rng.integers(2, size=3150)
        cells = rng.normal(0.35 * y[:, None], size=(3150, 40))
        truth = expit(0.35 * (cells - 0.175).sum(axis=1))
        regrets.append(regret(AutoNB().fit(cells[:150], y[:150]), cells[150:], truth[150:]))
    assert np.mean(regrets) < 0.15


@pytest.mark.parametrize(
    "spell",
    [lambda who: who * 7919 % 10**9, lambda who: np.datetime64("2020-01-01T00:00") + who * 97],
    ids=["account number", "time of joining"],
)
def test_a_number_that_fixes_the_label_shows_groups_whatever_its_name(spell):
    X, y, who = customers(SIZES["even"], 1, blur=0.02)
    new, truth, others = customers([1] * 3000, 2, blur=0.02)
    X["key"], new["key"] = spell(who), spell(others)
    model = AutoNB().fit(X, y)
    assert excess_over_one_row_each(model, X, y, who, new, truth) < 1.1
    assert "400 groups" in model.summary().loc["key", "note"]


def test_numbers_that_fix_the_label_keep_their_evidence():
    rng = np.random.default_rng(0)
    code, label_of = rng.integers(200, size=4000), rng.integers(2, size=200)
    known = AutoNB().fit({"product": code}, label_of[code])
    assert_array_equal(known.predict({"product": np.arange(200)}), label_of)
    measured = AutoNB().fit({"age": 2 * code}, code > 100)
    assert measured.predict({"age": [51, 351]}).tolist() == [False, True]


@pytest.mark.parametrize("n_rows", [300, 4000])
def test_one_giant_group_does_not_set_the_priors(n_rows):
    X, y, who = customers([n_rows] + [5] * 400, 1)
    y[who == who[0]] = True
    assert_allclose(AutoNB().fit(X, y).class_prior_[1], y[n_rows:].mean(), atol=0.04)
    assert_allclose(AutoNB(priors="uniform").fit(X, y).class_prior_, 0.5)


def test_a_class_of_large_groups_keeps_its_share():
    X, _, who = customers([40] * 30 + [3] * 400, 1)
    y = who < who[0] + 30
    assert_allclose(AutoNB().fit(X, y, groups=who).class_prior_, 0.5)


def test_most_columns_of_noise_are_dropped():
    cells, y, _ = logistic(1000, lambda a, b: 2 * a - b, n_columns=40)
    features = AutoNB(pairs=False).fit(cells, y).features_
    dropped = {name for name, likelihood in features.items() if likelihood == "drop"}
    assert len(dropped) > 19 and not dropped & {0, 1}


def examination(n_rows, seed):
    """Overlapping marks of eight judges, and a grade set by the points that they are worth."""
    rng = np.random.default_rng(seed)
    marks = rng.binomial(3, rng.beta(3, 5, size=(n_rows, 1)), size=(n_rows, 8))
    points = np.random.default_rng(9).normal(size=(8, 4))[np.arange(8), marks].sum(axis=1)
    return marks, np.digitize(points, [-1, 2])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_corrections_learn_a_rule_that_counting_misses(n_classes, tmp_path):
    (marks, y), (new, truth) = examination(3000, 0), examination(3000, 1)
    y, truth = np.minimum(y, n_classes - 1), np.minimum(truth, n_classes - 1)
    model = AutoNB().fit(marks, y)
    uncorrected = {j: replace(column, corrections=()) for j, column in model.features_.items()}
    counted = NaiveBayes(uncorrected, alpha=model.model_.alpha).fit(marks, y)
    with_them, without = (log_loss(truth, m.predict_proba(new)) for m in (model, counted))
    assert with_them < 0.8 * without

    model.save(tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").predict_proba(new), model.predict_proba(new))
    why = model.explain(new)
    assert_allclose(softmax(why.base + why.values.sum(axis=1), axis=1), model.predict_proba(new))
    assert_allclose(model.predict_proba(np.full((1, 8), np.nan))[0], model.class_prior_)


def test_corrections_follow_the_chapters_rule():
    rng = np.random.default_rng(0)
    levels, y = rng.integers(3, size=(200, 2), dtype="u4"), rng.integers(3, size=200, dtype="u4")
    scores = rng.normal(scale=0.3, size=(3, 200)).astype("f4")
    rows = TuningRows(Labelled(y, 3), [Scale(np.ones(3))] * 2, FIRST + levels, scores[:0], scores)
    found = Corrections.learned([(0,), (0, 1)], rows, scores).by_part(rows)

    single, pair = np.zeros((3, 3)), np.zeros((3, 3, 3))
    for step, rate in enumerate(np.linspace(7 / 44, 0, 800)):
        (a, b), row = levels[step % 200], step % 200
        residuals = np.eye(3)[y[row]] - softmax(scores[:, row] + single[:, a] + pair[:, a, b])
        nudges = 2 * rate * residuals * (abs(residuals) > 0.01)  # Each table has two grids.
        single[:, a] += nudges
        pair[:, a, b] += nudges
    assert_allclose(found[0,][:, FIRST:], single, atol=1e-4)
    assert_allclose(found[0, 1][:, FIRST:, FIRST:], pair, atol=1e-4)


@pytest.mark.parametrize("numbers", [np.zeros(3), np.full(4, np.nan)])
def test_unsound_corrections_are_refused(numbers):
    corrections = ((numbers.astype("<f4").tobytes(),),) * 2
    column = Tuned(0, Categorical("ab"), (1, 1), (), corrections=corrections)
    with pytest.raises(ValueError, match="finite corrections of the shape"):
        NaiveBayes(column).fit([["a"], ["b"]], [0, 1])


def test_corrections_do_not_flatter_left_out_rows():
    (marks, y), (new, truth) = examination(600, 0), examination(6000, 1)
    model = AutoNB().fit(marks, y)
    assert any(column.corrections for column in model.features_.values())
    unseen = log_loss(truth, model.predict_proba(new))
    assert log_loss(y, model.predict_proba(marks)) < 0.7 * unseen
    assert log_loss(y, model.predict_proba_loo(marks, y)) > 0.9 * unseen
