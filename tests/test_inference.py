"""What a column is taken for, on simulated columns of the kinds that people really have."""

import datetime
import tracemalloc
import uuid
import warnings

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from naive_bayes_nb import (
    AutoNB,
    Bernoulli,
    Binned,
    Categorical,
    Gaussian,
    GaussianNB,
    MultinomialNB,
    NaiveBayes,
    Text,
)

pytestmark = pytest.mark.filterwarnings("error")

N = 900
RNG = np.random.default_rng(0)
Y = np.repeat([0, 1, 2], N // 3)
ROW, NOISE = np.arange(N), RNG.normal(size=N)
SHOP = np.array([["GROCER", "BAKERY"], ["RAILWAY", "FERRY"], ["CINEMA", "THEATRE"]])[Y, ROW % 2]
DAYS = pd.Timestamp("2025-01-01") + pd.to_timedelta(RNG.integers(60, size=N), "D")


def reading(cells, name="x"):
    n = len(cells)
    X = {name: cells, "other": np.resize(NOISE, n)}
    return NaiveBayes().fit(X, np.arange(n) % 2).features_[name]


@pytest.mark.parametrize(
    "write",
    [
        lambda days: days,
        lambda days: days.date,
        lambda days: days.tz_localize("Asia/Tokyo"),
        lambda days: days.to_period("D"),
        lambda days: days.strftime("%d %b %Y"),
        lambda days: days.strftime("%Y%m%d").astype(int),
        lambda days: days.strftime("%Y%m").astype(int),
        lambda days: days.strftime("%Y%m%d%H%M%S").astype(int),
        lambda days: days.year - days.day % 2,
        lambda days: days.as_unit("s").astype(int),
        lambda days: days.as_unit("ms").astype(int),
        lambda days: pl.Series(days).cast(pl.Date),
    ],
)
def test_a_date_outside_training_is_no_evidence(write):
    rare = ROW % 30 == 0
    model = NaiveBayes().fit({"day": write(DAYS)}, rare)
    later = write(pd.to_datetime(["2028-02-02", "2022-02-02"]))
    assert_allclose(model.predict_proba({"day": later})[:, 1], 1 / 30)


@pytest.mark.parametrize("make", [NaiveBayes, AutoNB])
@pytest.mark.parametrize("never", ["9999-12-31", "0001-01-01", "1900-01-01", "1899-12-30"])
@pytest.mark.parametrize("write", [str, datetime.date.fromisoformat])
def test_a_placeholder_is_a_missing_date(make, never, write):
    days = (DAYS + pd.to_timedelta(30 * Y, "D")).strftime("%Y-%m-%d")
    days = [*days, "2031-05-05", "2001-01-01"]
    with_gaps = [write(day) if row % 7 else None for row, day in enumerate(days)]
    filled = [day or write(never) for day in with_gaps]
    expected = make().fit({"day": with_gaps[:N]}, Y).predict_proba({"day": with_gaps})
    assert_allclose(make().fit({"day": filled[:N]}, Y).predict_proba({"day": filled}), expected)


@pytest.mark.parametrize("make", [NaiveBayes, AutoNB])
def test_sql_skips_placeholders_too(make):
    days = (DAYS + pd.to_timedelta(30 * Y, "D")).as_unit("us")
    X = pd.DataFrame({"day": days.where(ROW % (2 + 4 * Y) > 0, pd.Timestamp("9999-12-31"))})
    model = make().fit(X, Y)
    with duckdb.connect() as database:
        database.register("loans", X)
        answers = database.sql(model.to_sql("loans")).df()
    assert_allclose(answers.iloc[:, -3:], model.predict_proba(X), atol=1e-9)


def test_a_named_gaussian_reads_every_date():
    model = NaiveBayes(Gaussian()).fit({"day": ["1900-01-01", "1900-01-03"]}, [0, 0])
    assert model.predict_joint_log_proba({"day": "1900-01-01"}) == pytest.approx(
        -0.5 - np.log(86400 * np.sqrt(2 * np.pi))
    )


IDENTIFIERS = {
    "like years": 1901 + ROW[:200],
    "CUSTID": 100_000 + ROW,
    "SK_ID_CURR": 100_000 + 3 * ROW,
    "acct_num": 4_000_000 + 1000 * ROW,
    "InvoiceNo": 500_000 + RNG.integers(1, 60, N).cumsum(),
    "Kundennummer": 7000 + RNG.integers(1, 9, N).cumsum(),
    "with gaps": np.where(ROW % 9, ROW, np.nan),
    "countdown": -ROW,
    "as text": [f"{n:,}" for n in 1_000_000 + ROW],
    "padded": [f"{n:06}" for n in ROW],
    "prefixed": [f"ORD-2024-{n:05}" for n in ROW],
    "hash": [RNG.bytes(16).hex() for _ in ROW],
    "uuid": [str(uuid.UUID(bytes=RNG.bytes(16), version=4)) for _ in ROW],
    "uuid objects": [uuid.UUID(bytes=RNG.bytes(16)) for _ in ROW],
    "link": [f"https://example.org/item/{n}" for n in ROW],
    3: ROW,
}


@pytest.mark.parametrize("name", IDENTIFIERS)
def test_identifiers_are_dropped_in_any_order(name):
    cells = pd.Series(IDENTIFIERS[name])
    assert reading(cells, name) == reading(cells.sample(frac=1, random_state=0), name) == "drop"


EVIDENCE = {
    "votes_no": RNG.choice(10**5, N, replace=False) + 10**5 * Y,
    "AMOUNT_PAID": RNG.choice(10**6, N, replace=False) + 10**6 * Y,
    "profit": [f"({-a:,.2f})" if a < 0 else f"{a:,.2f}" for a in 9000 * (Y - 1) + 900 * NOISE],
    "balance": [f"{abs(a):.2f}{'-' * int(a < 0)}" for a in 9000 * (Y - 1) + 900 * NOISE],
    "fee": [f"USD {a:.2f}" for a in 9000 * (Y + 1) + 900 * NOISE],
    "memo": [f"POS {n * 7919} {shop} REF{n}" for n, shop in enumerate(SHOP)],
    "url": [f"https://example.org/{shop.lower()}/{n}.html" for n, shop in enumerate(SHOP)],
    "path": [f"C:\\scans\\{shop}\\IMG_{n}.jpg" for n, shop in enumerate(SHOP)],
    "file": [f"{shop}_{n:04}.pdf" for n, shop in enumerate(SHOP)],
    "email": [f"u{n}@{shop.lower()}.com" for n, shop in enumerate(SHOP)],
    "title": [f"{shop.title()} Receipt {n // 2}" for n, shop in enumerate(SHOP)],
    "codes": [";".join(f"E{code}" for code in RNG.integers(40, size=6) + 40 * c) for c in Y],
    "basket": [" ".join(map(str, RNG.integers(40, size=6) + 40 * c)) for c in Y],
}


@pytest.mark.parametrize("name", EVIDENCE)
def test_columns_that_never_repeat_can_be_evidence(name):
    X, new = pd.DataFrame({name: EVIDENCE[name], "other": NOISE}), ROW % 4 == 0
    assert NaiveBayes().fit(X[~new], Y[~new]).score(X[new], Y[new]) > 0.9


TWICE = np.where(ROW % 50 == 7, ROW - 1, ROW)
REPEATING = {
    "order_id": 31 * TWICE**2,
    "ORDERNO": 10 * TWICE,
    "Auftrag": TWICE,
    "customer_id": ROW // 3,
}


@pytest.mark.parametrize("name", REPEATING)
@pytest.mark.parametrize("form", [int, str])
def test_an_identifier_that_repeats_cannot_leak_the_order_of_a_file(name, form):
    model = NaiveBayes().fit({name: (5000 + REPEATING[name]).astype(form), "other": NOISE}, Y)
    with warnings.catch_warnings(action="ignore"):  # A customer who is new may be remarked on.
        assert_allclose(model.predict_proba({name: form(10**8), "other": None}), 1 / 3)


def test_a_few_letters_among_numbered_codes_are_no_mistake():
    codes = [f"{20_000 + n % 300}{'A' * (n % 15 == 0)}" for n in range(N)]
    assert reading(codes, "StockCode") == Categorical(towards="overall")
    with pytest.raises(ValueError, match="'20000A' is not a number"):
        reading(codes, "salary")


def test_nothing_left_names_the_columns_and_why():
    X = {"order_id": ROW, "key": IDENTIFIERS["hash"], "blank": [None] * N, "mine": NOISE}
    reasons = r"'order_id' \(identifier.*'key' \(identifier.*'blank' \(no values.*'mine' \(as given"
    with pytest.raises(ValueError, match=reasons):
        NaiveBayes({"mine": "drop"}).fit(X, Y)


@pytest.mark.parametrize("usual", [0, -999, 3])
@pytest.mark.parametrize("form", [np.asarray, lambda cells: cells.astype(str)])
def test_a_usual_value_that_says_nothing_leaves_the_common_class(usual, form):
    rng = np.random.default_rng(1)
    cells = np.where(rng.random((4000, 12)) < 0.01, rng.poisson(3, (4000, 12)), usual)
    X, y = pd.DataFrame(form(cells)), rng.random(4000) < 0.05
    assert NaiveBayes().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.93


def test_a_spike_has_a_bin_of_its_own():
    hours = np.where(ROW % 2, 40, RNG.integers(20, 60, N))
    assert {39.5, 40.5} < set(reading(hours).cuts)


@pytest.mark.parametrize("cells", [NOISE, RNG.random(N), [7] * N, [0] * 15 + [5, 900]])
def test_bells_constants_and_small_tables_stay_gaussian(cells):
    assert reading(cells) == Gaussian()


@pytest.mark.parametrize("cells", [np.exp(2 * NOISE), np.where(ROW == 5, 99999, NOISE)])
def test_bins_follow_neither_units_nor_order_nor_how_rows_are_weighted(cells):
    weights, order = ROW % 3, RNG.permutation(N)
    model = NaiveBayes().fit({"x": cells}, Y, weights)
    assert isinstance(model.features_["x"], Binned)
    rows = order.repeat(weights[order])
    other = NaiveBayes().fit({"x": 1000 * cells[rows] - 7}, Y[rows])
    kept = cells[weights > 0]
    assert_allclose(other.predict_proba({"x": 1000 * kept - 7}), model.predict_proba({"x": kept}))


@pytest.mark.parametrize("form", [list, pd.Categorical])
@pytest.mark.filterwarnings("ignore:.*seen")
def test_a_long_tail_of_codes_leaves_a_rare_class_its_share(form):
    rng = np.random.default_rng(2)
    X = pd.DataFrame({"product": form([f"P{n}" for n in rng.zipf(1.3, 30_000) % 5000])})
    y = rng.random(30_000) < 0.02
    beliefs = NaiveBayes().fit(X[:20_000], y[:20_000]).predict_proba(X[20_000:])
    assert 0.015 < beliefs[:, 1].mean() < 0.027


LONG = np.arange(150_000)
RARE = LONG == 77_777
LONG_COLUMNS = {
    "flags": (LONG % 2, Bernoulli()),
    "one 2 among flags": (np.where(RARE, 2, LONG % 2), Binned([0.5, 1.5])),
    "one claim": (RARE * 500.0, Binned([250])),
    "one value": (np.where(RARE, 3.5, np.nan), Gaussian()),
    "counter": (LONG[::-1], "drop"),
    "counter with repeats": (LONG - (LONG % 100 == 7), Categorical(towards="overall")),
    "three rows a number": (LONG // 3, Gaussian()),
    "amounts": (np.random.default_rng(3).integers(8 * len(LONG), size=len(LONG)), Gaussian()),
    "keys": (np.char.add("k", LONG.astype(str)), "drop"),
    "one word among grades": (np.where(RARE, "X", (LONG % 5).astype(str)), Categorical()),
    "one code": (np.where(RARE, "007", (LONG % 5).astype(str)), Categorical()),
    "lines": (np.char.add(np.resize(SHOP, len(LONG)), np.char.add(" ", LONG.astype(str))), Text()),
}


@pytest.mark.parametrize("name", LONG_COLUMNS)
def test_one_cell_counts_in_a_table_that_is_sampled(name):
    cells, expected = LONG_COLUMNS[name]
    assert reading(pd.Series(cells)) == expected


def test_a_large_table_is_read_alike_in_any_order():
    rng = np.random.default_rng(4)
    y, bell, order = LONG % 2, rng.normal(LONG % 2), rng.permutation(len(LONG))
    X = pd.DataFrame({"bell": bell, "skewed": np.exp(bell), "slip": np.where(RARE, 99999, bell)})
    for frame in (X, X.assign(visits=rng.poisson(1 + y))):
        model = NaiveBayes().fit(frame, y)
        assert model.features_ == NaiveBayes().fit(frame.iloc[order], y[order]).features_
        assert isinstance(model.features_["slip"], Binned)


def test_amounts_that_repeat_only_across_partitions_are_kept():
    n_rows = 1_200_000
    X = pd.DataFrame({"pay": np.random.default_rng(5).integers(9 * n_rows, size=n_rows), "k": 1})
    model = NaiveBayes().fit(dd.from_pandas(X, npartitions=20), np.arange(n_rows) % 2)
    assert model.features_["pay"] == Gaussian()


@pytest.mark.parametrize("n_rows", [30, 100, 5000])
def test_a_matrix_is_read_as_its_columns_are(n_rows):
    rng = np.random.default_rng(6)
    bells, y = rng.normal(size=(n_rows, 40)), np.arange(n_rows) % 2
    spikes = np.where(rng.random(bells.shape) < np.linspace(0.2, 0.45, 40), 0 * bells, bells)
    tails, gaps = rng.standard_t(5, bells.shape), np.where(bells > 2, np.nan, bells)
    for cells in (np.c_[bells + 1e9, spikes, tails, gaps, bells.round(), bells > 0], bells > 0):
        by_column = NaiveBayes().fit(dict(enumerate(cells.T)), y)
        assert NaiveBayes().fit(cells, y).features_ == by_column.features_


def test_one_cell_settles_the_spelling_of_a_table_that_is_sampled():
    cells = pd.Series(np.where(RARE, "1,5", np.where(LONG % 2, "1.250", "3")))
    model = NaiveBayes({"x": Gaussian()}).fit({"x": cells}, LONG % 2)
    assert model.tables()["x"].loc["mean", 1] == pytest.approx(1250, abs=0.1)


def test_named_quantiles_stay_exact_in_a_large_table():
    assert NaiveBayes(Binned(3)).fit({"x": LONG}, LONG % 2).features_["x"].cuts == (
        49999.5,
        99999.5,
    )


@pytest.mark.parametrize("index", [ROW, ROW // 2, DAYS, pd.MultiIndex.from_arrays([Y, ROW])])
def test_labels_or_weights_in_another_order(index):
    X = pd.DataFrame({"size": NOISE}, index)
    y, shuffled = X["size"] > 0, X.sort_values("size")
    with pytest.raises(ValueError, match="y has the index of X in another order"):
        NaiveBayes().fit(shuffled, y)
    with pytest.raises(ValueError, match="sample_weight has the index"):
        NaiveBayes().fit(shuffled, y.to_numpy(), X["size"].abs())
    with pytest.warns(UserWarning, match="index"):
        GaussianNB().fit(shuffled, y)


@pytest.mark.parametrize("n_partitions", [3, 2])
def test_lazy_labels_in_another_order(n_partitions):
    X = pd.DataFrame({"size": NOISE})
    y = dd.from_pandas(X["size"] > 0, npartitions=n_partitions)
    shuffled = dd.from_pandas(X.sort_values("size"), npartitions=3, sort=False)
    with pytest.raises(ValueError, match="y has the index of X in another order"):
        NaiveBayes().fit(shuffled, y)


def test_a_dictionary_of_series_in_another_order():
    size = pd.Series(NOISE)
    with pytest.raises(ValueError, match="y has the index of X in another order"):
        NaiveBayes().fit({"size": size.sort_values()}, size > 0)
    with pytest.raises(ValueError, match=r"X\['other'\] has the index of X in another order"):
        NaiveBayes().fit({"size": size, "other": size.sort_values()}, Y)


def test_an_index_that_was_only_reset_is_paired_by_position():
    X = pd.DataFrame({"size": NOISE})[::2]
    y = (X["size"] > 0).reset_index(drop=True)
    assert NaiveBayes().fit(X, y).score(X, y) > 0.95


def test_scikit_learns_classes_read_integer_labels_by_position():
    cells = np.c_[NOISE + 9 * Y, NOISE, NOISE - 9 * Y]
    model = GaussianNB().fit(pd.DataFrame(cells, columns=[2, 1, 0]), Y)
    assert model.score(pd.DataFrame(cells), Y) == 1
    named = pd.DataFrame(cells, columns=list("abc"))
    with pytest.warns(UserWarning, match="fitted without feature names"):
        model.predict(named)
    for nameless in (cells, pd.DataFrame(cells)):
        with pytest.warns(UserWarning, match="does not have valid feature names"):
            assert GaussianNB().fit(named, Y).score(nameless, Y) == 1


def test_a_frames_row_is_one_row_for_a_model_of_one_column():
    frame = pd.DataFrame({"sender": ["a", "b"], "text": ["claim your prize", "see you at lunch"]})
    model = NaiveBayes().fit(frame[["text"]], ["spam", "ham"])
    assert model.predict(frame.iloc[0]).tolist() == ["spam"]


def test_a_dictionary_of_words_may_lack_some_and_bring_others():
    model = NaiveBayes().fit(
        [{"prize": True, "cash": True}, {"prize": False, "noon": True}], [1, 0]
    )
    assert_allclose(model.predict_proba({"prize": True, "zebra": True}), [[1 / 3, 2 / 3]])
    with pytest.raises(ValueError, match="lacks the columns"):
        NaiveBayes().fit({"age": NOISE, "height": NOISE}, Y).predict({"age": 1, "hieght": 2})


def test_a_null_in_a_dictionary_column_is_missing():
    model = NaiveBayes().fit({"dose": ["1.5", "2.5", "3.5", "4.5"]}, [0, 0, 1, 1])
    dose = pa.array([None, "1.5"]).dictionary_encode()
    assert_allclose(model.predict_proba(pa.table({"dose": dose}))[0], 0.5)


@pytest.mark.parametrize("make", [MultinomialNB, NaiveBayes])
def test_a_frame_of_sparse_columns_stays_sparse(make):
    codes = np.arange(20_000) % 500
    X, y = pd.get_dummies(codes, sparse=True, dtype=float), codes % 3
    expected = make().fit(X.sparse.to_dense(), y).predict_proba(X[:50].sparse.to_dense())
    make().fit(X[:50], y[:50])  # Compiling takes memory too.
    tracemalloc.start()
    model = make().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 500 * 8 / 3
    assert_allclose(model.predict_proba(X[:50]), expected)


@pytest.mark.parametrize("dtype", ["int64", "uint8", "float32", "float16"])
@pytest.mark.parametrize("n_rows", [30, 400])
def test_a_matrix_of_counts_is_read_as_its_columns_are(dtype, n_rows):
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.geomspace(0.1, 150, 70), (n_rows, 70)).astype(dtype)
    columns = {f"x{j}": column for j, column in enumerate(counts.T)}
    columns |= {"shop_id": rng.integers(200, size=n_rows).astype(dtype)}
    y = np.arange(n_rows) % 2
    as_matrix = NaiveBayes().fit(pd.DataFrame(columns), y)
    assert as_matrix.features_ == NaiveBayes().fit(columns, y).features_


@pytest.mark.parametrize("narrow", ["float32", "Float32", "float32[pyarrow]", "float64"])
@pytest.mark.parametrize("columns", [["dose", "code"], ["code", "ward", "day", "dose", "old"]])
def test_a_frame_of_one_row_keeps_its_types(narrow, columns):
    """As a float64, the first dose would lie above its cut, and the codes would be equal."""
    X = pd.DataFrame(
        {
            "dose": pd.array([0.1, 0.3, None, 0.2], narrow),
            "code": 2**60 + np.array([0, 1, 1, 0]),
            "ward": ["a", None, "b", "b"],
            "day": pd.to_datetime(["2024-01-01", "2024-03-01", None, "2024-02-01"], utc=True),
            "old": [True, False, False, True],
        }
    )
    model = NaiveBayes({"dose": Binned([0.1]), "code": Categorical()}).fit(X[columns], [0, 1, 1, 0])
    for frame in (X[columns], X):
        one_by_one = np.vstack([model.predict_proba(frame.iloc[[i]]) for i in range(len(X))])
        np.testing.assert_allclose(one_by_one, model.predict_proba(X), rtol=1e-12)
