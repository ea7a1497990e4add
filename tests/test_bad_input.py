"""Bad input gets an error that names its cause, and leaves a fitted model as it was."""

import numpy as np
import pandas as pd
import pytest
from samples import MIXED_FEATURES, mixed_table
from scipy import sparse

from naive_bayes_nb import Bernoulli, Binned, Categorical, Gaussian, Multinomial, NaiveBayes

X, Y = mixed_table()


def with_cell(column, value):
    frame = X.astype({column: object})
    frame.at[150, column] = value
    return frame


def with_item(values, value):
    return [value if i == 150 else item for i, item in enumerate(values)]


BAD_TABLES = [
    (with_cell("height", np.inf), "column 'height', row 150: inf"),
    (with_cell("rate", -np.inf), "column 'rate', row 150: -inf"),
    (with_cell("colour", np.inf), "column 'colour', row 150: inf"),
    (with_cell("colour", ["red"]), "column 'colour', row 150: .* not a list"),
    (with_cell("shares", -1), "column 'shares', row 150: -1.0 is negative"),
    (with_cell("height", "tall"), r"row 150: 'tall' .*features=\{'height': Categorical\(\)\}"),
    (with_cell("height", np.inf).set_axis(X.index + 1000), r"row 150 \(index 1150\)"),
    (X.drop(columns="rate"), "'rate'"),
    (X.rename(columns={"rate": "likes"}), "more than one column named 'likes'"),
    (X.height, "Reshape your data"),
    (with_item(X.to_numpy().tolist(), [1]), "row 150 has 1 values"),
    (42, "it is a int"),
]
BAD_BATCHES = [
    *((table, Y, None, message) for table, message in BAD_TABLES),
    (with_cell("member", 2), Y, None, r"'member', row 150: .*features=\{'member': Gaussian\(\)\}"),
    (X, with_item(Y, None), None, "y, row 150: the label is missing"),
    (X, with_item(Y, np.nan), None, "y, row 150: the label is missing"),
    (X, pd.Series(with_item(Y, None), dtype="category"), None, "y, row 150: the label is missing"),
    (X, [1, "1"] * 100, None, "one type"),
    (X, np.linspace(0, 1, 200), None, "continuous"),
    (X, Y[1:], None, "200 rows, but y has 199"),
    (X, np.c_[Y, Y], None, "1d array"),
    (X, Y, with_item([1] * 200, -1), "sample_weight, row 150"),
    (X, Y, with_item([1] * 200, np.nan), "sample_weight, row 150"),
    (X, Y, with_item([1] * 200, np.inf), "sample_weight, row 150"),
    (X, Y, [1, 2], "sample_weight has the shape"),
    (with_cell("height", np.inf), Y, [0] * 50 + [1] * 150, "column 'height', row 150"),
    (with_cell("shares", -1), ["new class"] * 200, None, "row 150"),
]


@pytest.fixture(params=["one block", "many blocks"])
def model(request):
    if request.param == "many blocks":
        request.getfixturevalue("small_blocks")
    return NaiveBayes(NaiveBayes(MIXED_FEATURES).fit(X, Y).features_, n_jobs=2).fit(X, Y)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(("table", "y", "weights", "message"), BAD_BATCHES)
def test_training(model, method, table, y, weights, message):
    before = model.predict_proba(X), pd.concat(model.tables(counts=True))
    with pytest.raises(ValueError, match=message):
        getattr(model, method)(table, y, sample_weight=weights)
    np.testing.assert_array_equal(model.predict_proba(X), before[0])
    pd.testing.assert_frame_equal(pd.concat(model.tables(counts=True)), before[1])


@pytest.mark.parametrize(("table", "message"), BAD_TABLES)
def test_prediction(model, table, message):
    with pytest.raises(ValueError, match=message):
        model.predict(table)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": -1}, "alpha"),
        ({"alpha": np.nan}, "alpha"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"priors": "flat"}, "priors must be"),
        ({"priors": {"a": 0.5, "b": 0.5}}, r"no probability for the classes \['c'\]"),
        ({"priors": {"a": 0.5, "b": 0.5, "c": 0.5}}, "sum to 1"),
        ({"priors": {"a": 1.5, "b": -0.5, "c": 0}}, "0 or more"),
        ({"priors": [0.5, 0.5]}, "one number for each"),
        ({"features": Gaussian}, r"such as Gaussian\(\)"),
        ({"features": {"height": "gaussian"}}, r"features\['height'\]"),
        ({"features": {"hieght": Gaussian()}}, "hieght"),
        ({"features": {"likes": Multinomial()}}, "use a tuple"),
        ({"features": {"likes": "drop", ("likes", "shares"): Multinomial()}}, "'likes' twice"),
        ({"features": {"colour": Binned(3)}}, "column 'colour', row"),
    ],
)
def test_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayes(**settings).fit(X, Y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bins": 0}, "from 1 up"),
        ({"bins": 0.5}, "from 1 up"),
        ({"bins": [2, 1]}, "increasing"),
        ({"bins": [1, np.nan]}, "finite"),
        ({"bins": [1], "closed": "both"}, "'left' or 'right'"),
        ({"bins": [1, 2], "closed": ["left"]}, "one side for each"),
        ({"bins": [1], "labels": ["a", "a"]}, "2 different labels"),
        ({"bins": 2, "labels": ["a", "b"]}, "list of cuts"),
    ],
)
def test_bins(arguments, message):
    with pytest.raises(ValueError, match=message):
        Binned(**arguments)


@pytest.mark.parametrize("likelihood", [Multinomial(), Bernoulli(), Gaussian(), Categorical()])
@pytest.mark.parametrize(
    ("part", "value"), [("indices", 10**6), ("indices", -1), ("indptr", 10**6), ("indptr", -5)]
)
@pytest.mark.parametrize("layout", ["csr", "csc"])
def test_corrupt_sparse_matrices_reach_no_kernel(likelihood, part, value, layout):
    matrix, y = sparse.eye_array(4, format=layout), [0, 0, 1, 1]
    model = NaiveBayes(likelihood).fit(matrix, y)
    getattr(matrix, part)[2] = value
    for call in (model.predict, lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match="corrupt"):
            call(matrix)


def test_nothing_to_learn():
    for table, y, weights in [(X[:0], Y[:0], None), (X, Y, np.zeros(200))]:
        with pytest.raises(ValueError, match="nothing to learn"):
            NaiveBayes().fit(table, y, weights)


def test_a_later_batch_with_a_new_column(model):
    with pytest.raises(ValueError, match="'extra'"):
        model.partial_fit(X.assign(extra=1), Y)


@pytest.mark.parametrize("k", [0, 4, 1.5])
def test_k_out_of_range(model, k):
    with pytest.raises(ValueError, match="from 1 to 3"):
        model.predict_top(X, k)


@pytest.mark.parametrize("written", [lambda days: days, lambda days: days.strftime("%Y-%m-%d")])
@pytest.mark.parametrize("number", [20200101, 43831.5, "20200101"])
def test_a_number_is_not_taken_for_a_date(written, number):
    days = written(pd.to_datetime(["2020-01-01", "2020-01-03", "2020-01-05", "2020-01-07"]))
    model = NaiveBayes().fit({"day": days}, list("aabb"))
    found = model.predict_proba({"day": ["2020-01-04", None]})
    np.testing.assert_allclose(found, 0.5)
    for table in ({"day": number}, {"day": [None, number]}, pd.DataFrame({"day": [number]})):
        with pytest.raises(ValueError, match=r"column 'day', row \d: .* unlike the dates"):
            model.predict(table)
    with pytest.raises(ValueError, match="unlike the dates"):
        model.partial_fit({"day": number}, ["a"])
