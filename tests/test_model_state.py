"""A model owns its state: updates are whole, and nothing else can change its answers."""

import copy
import pickle
import sys
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import EVERY_LIKELIHOOD, table_for_every_likelihood
from scipy import sparse

import naive_bayes_nb as nb
from naive_bayes_nb import NaiveBayes

X, Y = table_for_every_likelihood()
COUNTS = np.random.default_rng(0).poisson(2.0, (len(Y), 4)).astype(float)
PRESETS = [nb.GaussianNB, nb.MultinomialNB, nb.ComplementNB, nb.BernoulliNB, nb.CategoricalNB]


def interrupt_at(step, job):
    """Run `job`, with Ctrl-C at the package's `step`-th line. Return whether it got that far."""
    left = [step]

    def trace(frame, event, _):
        if not frame.f_globals.get("__name__", "").startswith("naive_bayes_nb."):
            return None
        left[0] -= event == "line"
        if left[0] == 0:
            raise KeyboardInterrupt
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        job()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(before)
    return False


@pytest.mark.parametrize(
    ("method", "rows"), [("partial_fit", slice(40, None)), ("forget", slice(9))]
)
def test_an_interrupted_update_is_whole_or_absent(method, rows):
    model = NaiveBayes(EVERY_LIKELIHOOD | {"height": "drop"}).fit(X[:40], Y[:40])

    def update(estimator):
        return getattr(estimator, method)(X[rows], Y[rows]).predict_proba(X[:5])

    whole, step = [model.predict_proba(X[:5]).tolist(), update(copy.copy(model)).tolist()], 1
    while interrupt_at(step, partial(update, trial := copy.copy(model))):
        assert trial.predict_proba(X[:5]).tolist() in whole
        step += 29
    assert step > 500 and model.predict_proba(X[:5]).tolist() == whole[0]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_batch_may_be_overwritten_once_it_is_learned(form):
    model, batch, weights = nb.MultinomialNB().fit([[1, 1]], [0]), form([[2.0, 3]]), np.ones(1)
    for _ in range(100):
        model.partial_fit(batch, [0], sample_weight=weights)
    (batch.data if sparse.issparse(batch) else batch)[:] = weights[:] = 7
    assert model.feature_count_.tolist() == [[201, 301]]


def test_an_explanation_keeps_its_model():
    model = NaiveBayes().fit(["prize", "lunch"], ["spam", "work"])
    why = model.explain(["prize"])
    model.partial_fit(["prize prize prize"], ["work"])
    assert_allclose(np.exp(why.top(0).evidence), [2])


@pytest.mark.parametrize("make", [*PRESETS, NaiveBayes, nb.AutoNB])
def test_a_pickle_names_no_module_and_holds_its_version(make):
    table = COUNTS if make in PRESETS else X
    model = (make() if make in PRESETS else make(EVERY_LIKELIHOOD)).fit(table, Y)
    stored = pickle.dumps(model)
    assert b"naive_bayes_nb." not in stored
    for twin in pickle.loads(stored), copy.deepcopy(model):
        assert_array_equal(twin.predict_proba(table), model.predict_proba(table))
        assert twin.get_params() == model.get_params()
    with pytest.raises(ValueError, match="newer release"):
        make().__setstate__(model.__getstate__() | {"version": 99})


@pytest.mark.parametrize("make", PRESETS)
def test_no_edit_to_a_fitted_attribute_is_ignored(make):
    model = make().fit(COUNTS, Y)
    names = {n for n in dir(model) if n[-1] == "_" != n[0] and hasattr(model, n)}
    names -= {"model_", "features_", "feature_importances_"}
    assert {"classes_", "class_count_"} < names
    for name in names:
        with pytest.raises(AttributeError):
            setattr(model, name, value := getattr(model, name))
        for array in [value, *value] if isinstance(value, tuple) else [value]:
            with pytest.raises((ValueError, TypeError), match=r"read-only|item assignment"):
                array[0] = 0


@pytest.mark.parametrize("method", ["_joint_log_likelihood", "_update_feature_log_prob", "_count"])
def test_a_subclass_with_scikit_learns_private_methods_is_refused(method):
    mixin = type("Mixin", (), {method: lambda self, X: 0})
    with pytest.raises(TypeError, match=method):
        type("Mine", (mixin, nb.MultinomialNB), {})


def test_merging_does_not_depend_on_the_order():
    days = pd.to_datetime(["2020-01-01", "2020-01-03", "2020-01-05", "2020-01-07"])
    y = list("aabb")
    empty = NaiveBayes().fit({"day": [None] * 4, "x": ["1.5", "2", "4", "7"]}, y)
    early = NaiveBayes().fit({"x": [1, 2, 3, 5], "day": days}, y)
    late = NaiveBayes().fit({"x": [0, 2, 3, 4], "day": days + pd.Timedelta(days=20)}, y)
    one, other = empty.merge(early).merge(late), late.merge(early.merge(empty))
    pd.testing.assert_frame_equal(one.summary(), other.summary().loc[["day", "x"]])
    for merged in one, other:
        # Days 0, 2, 20, 22 against 4, 6, 24, 26: means of 11 and 15, and variances of 101.
        between, after = merged.predict_proba(
            {"day": ["2020-01-12", "2020-03-01"], "x": [None] * 2}
        )
        assert_allclose([np.log(between[0] / between[1]), after[0]], [16 / 202, 0.5])
        with pytest.raises(ValueError, match="column 'day'"):
            merged.predict({"day": 20200101, "x": 1})


def test_dates_and_numbers_do_not_merge():
    dates, numbers = (
        NaiveBayes(nb.Gaussian()).fit({"x": cells}, [0, 1])
        for cells in (pd.to_datetime(["2020-01-01", "2020-01-03"]), [43831, 43833])
    )
    for first, second in [(dates, numbers), (numbers, dates)]:
        with pytest.raises(ValueError, match=r"column 'x' held .*dates"):
            first.merge(second)


@pytest.mark.parametrize("levels", [["count"], ["events", "count"], ["(missing)", "mean"]])
@pytest.mark.parametrize("make", [NaiveBayes, nb.AutoNB])
def test_the_summary_takes_no_level_for_one_of_its_own_words(make, levels):
    cells = [*levels * (120 // len(levels)), *[None] * 30]
    row = make().fit({"x": cells}, [cell == levels[0] for cell in cells]).summary().loc["x"]
    assert (row["distinct"], row["missing"]) == (len(levels), 30)


def test_the_summary_of_many_classes_is_small():
    rng, y = np.random.default_rng(0), np.arange(10_000) % 500
    model = NaiveBayes().fit(rng.normal(rng.normal(size=(500, 2))[y]), y)
    model.summary()  # Compiling takes memory too.
    tracemalloc.start()
    importance = model.summary().importance
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert_allclose(importance, np.log(2) / 2, atol=0.07)  # A signal as strong as its noise.


def told(job):
    with warnings.catch_warnings(record=True, action="always") as found:
        job()
    return [str(warning.message) for warning in found]


@pytest.mark.parametrize("make", [NaiveBayes, nb.AutoNB])
@pytest.mark.parametrize("share", [0.02, 0.3])
def test_a_renamed_level_is_warned_of_once(make, share, small_blocks):
    plans = np.random.default_rng(0).choice(["a", "b", "old"], 2000, p=[0.5, 0.5 - share, share])
    model = make().fit({"plan": plans}, plans != "b")
    for method in model.predict, model.explain:
        (message,) = told(lambda m=method: m({"plan": np.where(plans == "old", "new", plans)}))
        assert "'plan'" in message and "'new'" in message and f"{sum(plans == 'old')} of" in message


@pytest.mark.parametrize("make", [NaiveBayes, nb.AutoNB])
def test_new_levels_at_the_expected_rate_are_not_warned_of(make):
    codes = np.random.default_rng(0).zipf(1.3, 6000) % 5000
    cells = {"product": [f"P{code}" for code in codes]}
    model = make().fit(pd.DataFrame(cells)[:3000], codes[:3000] % 2)
    assert not set(codes[3000:]) <= set(codes[:3000])
    assert told(lambda: model.predict(pd.DataFrame(cells)[3000:])) == []


def test_documents_in_another_language_are_warned_of():
    model = NaiveBayes().fit(["win a prize", "lunch at noon"] * 50, [1, 0] * 50)
    assert told(lambda: model.predict(["a new prize", "noon tomorrow"] * 20)) == []
    (message,) = told(lambda: model.predict(["обед в полдень", "a prize"] * 20))
    assert "'обед в полдень', in 20 of 40 rows" in message


def test_a_score_does_not_pair_labels_by_position_in_silence():
    sizes = pd.DataFrame({"size": np.random.default_rng(0).normal(size=50)})
    y, reordered = sizes["size"] > 0, sizes.sort_values("size")
    with pytest.raises(ValueError, match="index of X in another order"):
        NaiveBayes().fit(sizes, y).score(reordered, y)
    with pytest.warns(UserWarning, match="index of X in another order"):
        nb.GaussianNB().fit(sizes, y).score(reordered, y)
