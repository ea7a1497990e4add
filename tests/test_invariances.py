"""Changes to the input, or to how it is processed, that must change no probability."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import MIXED_FEATURES, mixed_table
from scipy import sparse

from naive_bayes_nb import Bernoulli, Binned, Categorical, Gaussian, Multinomial, NaiveBayes

X, Y = mixed_table()
SEEDS = st.integers(0, 10_000)
few = settings(max_examples=20)


def answers(X, y=Y, weights=None, query=None, features=MIXED_FEATURES, **options):
    model = NaiveBayes(features, **options).fit(X, y, weights)
    return model.predict_proba(X if query is None else query)


@few
@given(SEEDS, st.floats(1e-9, 1e9), st.floats(-1e6, 1e6))
def test_units_and_offsets(seed, unit, offset):
    X, y = mixed_table(seed=seed)
    moved = X.assign(height=(X.height + offset) * -unit, rate=(X.rate + offset) * unit)
    assert_allclose(answers(moved, y), answers(X, y), atol=1e-7)


@few
@given(st.permutations(list(X.columns)), st.permutations(range(len(X))))
def test_order_of_columns_and_rows(columns, rows):
    assert_allclose(answers(X.iloc[rows][columns], Y[rows], query=X), answers(X), atol=1e-12)


@few
@given(st.lists(st.text() | st.integers(), min_size=4, max_size=4, unique=True))
def test_names_of_levels(names):
    renamed = dict(zip(["red", "green", "blue", "grey"], names, strict=True))
    colour = pd.Series([renamed.get(c) for c in X.colour], dtype=object)
    features = {**MIXED_FEATURES, "colour": Categorical()}
    assert_allclose(answers(X.assign(colour=colour), features=features), answers(X), atol=1e-12)


@few
@given(SEEDS)
def test_weights_are_frequencies(seed):
    weights = np.random.default_rng(seed).integers(4, size=len(X))
    rows = np.repeat(np.arange(len(X)), weights)
    assert_allclose(answers(X, Y, weights), answers(X.iloc[rows], Y[rows], query=X), atol=1e-12)


@few
@given(st.lists(st.integers(1, len(X) - 1), max_size=6), st.booleans())
def test_batches_equal_one_fit(cuts, sorted_by_class):
    whole = NaiveBayes(MIXED_FEATURES).fit(X, Y)
    model = NaiveBayes(whole.features_)
    for rows in np.split(Y.argsort() if sorted_by_class else np.arange(len(X)), sorted(cuts)):
        model.partial_fit(X.iloc[rows], Y[rows])
    assert_allclose(model.predict_proba(X), whole.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("n_jobs", [1, 2, 5, -1])
def test_blocks_and_threads(n_jobs, request):
    expected = NaiveBayes(MIXED_FEATURES).fit(X, Y)
    probabilities = expected.predict_proba(X)
    request.getfixturevalue("small_blocks")
    assert_allclose(answers(X, n_jobs=n_jobs), probabilities, atol=1e-12)
    model = NaiveBayes(expected.features_, n_jobs=n_jobs).fit(X[Y == "b"], Y[Y == "b"])
    model.partial_fit(X[Y != "b"], Y[Y != "b"])
    assert_allclose(model.predict_proba(X), probabilities, atol=1e-12)


NAMED_FORMS = {
    "objects": lambda X: X.astype(object),
    "float32": lambda X: X.astype({name: "float32" for name in X.columns.drop("colour")}),
    "nullable": lambda X: X.convert_dtypes(),
    "arrow-backed": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "categorical": lambda X: X.astype({"colour": "category"}),
    "booleans": lambda X: X.astype({"member": "boolean"}),
    "polars": pl.from_pandas,
    "polars categorical": lambda X: pl.from_pandas(X).cast({"colour": pl.Categorical}),
    "arrow": pa.table,
    "arrow chunks": lambda X: pa.concat_tables([pa.table(X)[:70], pa.table(X)[70:]]),
    "records": lambda X: X.to_dict("records"),
    "records without gaps": lambda X: [row.dropna().to_dict() for _, row in X.iterrows()],
    "dict of lists": lambda X: X.to_dict("list"),
    "structured array": lambda X: X.to_records(index=False),
}


@pytest.mark.parametrize("form", NAMED_FORMS)
@pytest.mark.parametrize("blocks", ["one", "many"])
def test_containers_with_names(form, blocks, request):
    other, weights = NAMED_FORMS[form](X), np.arange(len(X)) % 3
    expected, tolerance = answers(X, Y, weights), 1e-6 if form == "float32" else 1e-12
    if blocks == "many":
        request.getfixturevalue("small_blocks")
    assert_allclose(answers(other, Y, weights, query=X), expected, atol=tolerance)
    assert_allclose(answers(X, Y, weights, query=other), expected, atol=tolerance)


def test_containers_without_names():
    features = {4: Binned(4), (2, 5): Multinomial()}
    for other in (X.to_numpy(), X.to_numpy().tolist(), list(X.itertuples(index=False))):
        assert_allclose(answers(other, features=features), answers(X), atol=1e-12)
        assert_allclose(answers(X, query=other), answers(X), atol=1e-12)


def test_one_row_equals_its_place_in_a_table():
    model = NaiveBayes(MIXED_FEATURES).fit(X, Y)
    expected = model.predict_proba(X)
    for i, record in enumerate(X.to_dict("records")[:40]):
        for row in (record, [record], [list(record.values())], X[i : i + 1]):
            assert_allclose(model.predict_proba(row), expected[[i]], atol=1e-12)


MATRIX_FORMS = [
    np.asfortranarray,
    sparse.csr_matrix,
    sparse.csc_array,
    sparse.coo_array,
    pd.DataFrame,
    lambda X: X.astype(np.uint8),
    lambda X: X.astype(np.float16),
    lambda X: X.astype(">f8"),
    lambda X: np.repeat(X, 2, axis=1)[:, ::2],
]


@pytest.mark.parametrize(
    "likelihood", [Gaussian(), Categorical(), Binned(3), Bernoulli(1), Multinomial()], ids=repr
)
def test_forms_of_matrix(likelihood, small_blocks):
    counts = np.random.default_rng(0).poisson(1, size=(len(Y), 7))
    expected = answers(counts, features=likelihood)
    for form in MATRIX_FORMS:
        assert_allclose(answers(form(counts), features=likelihood), expected, atol=1e-12)


def test_a_masked_cell_is_missing():
    cells = X[["height", "rate"]].to_numpy()
    masked = np.ma.array(np.nan_to_num(cells, nan=99), mask=np.isnan(cells))
    assert_allclose(answers(masked, features=None), answers(cells, features=None), atol=1e-12)


@pytest.mark.parametrize("likelihood", [Bernoulli(1), Bernoulli(-1), Multinomial()], ids=repr)
def test_a_sparse_cell_stored_in_pieces(likelihood):
    pieces = sparse.csr_array(([1, 1, 1, 1, 1], [0, 1, 0, 1, 1], [0, 3, 5, 5]), shape=(3, 2))
    expected = answers(np.array([[2, 1], [0, 2], [0, 0]]), [0, 1, 1], features=likelihood)
    assert_allclose(answers(pieces, [0, 1, 1], features=likelihood), expected)


@pytest.mark.parametrize("likelihood", [Binned([0.1]), Bernoulli(0.1), Categorical()], ids=repr)
def test_float32_is_compared_in_its_own_type(likelihood):
    wide = pd.DataFrame({"x": [0.1, 0.1, 0.1, 0.7], "other": [0.1, 0.7, 0.7, 0.7]})
    expected = answers(wide, list("aabb"), features=likelihood)
    narrow_rows = [list(row) for row in wide.to_numpy(np.float32)]
    for narrow in (wide.astype({"x": "float32"}), wide.astype("Float32"), narrow_rows):
        assert_allclose(answers(wide, list("aabb"), query=narrow, features=likelihood), expected)


def test_dates_are_time_in_any_unit():
    days = pd.Series(pd.to_datetime(X.height.round() * 86400, unit="s"))
    expected = answers(X[["height"]].round(), features=None)
    for column in (days.dt.as_unit("ms"), days.dt.tz_localize("UTC"), days.dt.date, days - days[0]):
        assert_allclose(answers({"when": column}, features=None), expected, atol=1e-9)
