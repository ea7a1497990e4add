"""Tables as people have them must give the model of their clean copies."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from naive_bayes_nb import Binned, Categorical, Gaussian, NaiveBayes, Text, Written, load

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
Y = np.arange(60) % 2
AMOUNTS = (RNG.normal(300 + 900 * Y, 900)).round(2)
TIMES = pd.Timestamp("2023-01-01") + pd.to_timedelta(RNG.integers(300, size=60) + 90 * Y, "D")
TIMES_OF_DAY = TIMES + pd.to_timedelta(RNG.integers(1440, size=60), "min")
CODES = [f"{i * 7919 % 1000}-X{i}" for i in range(60)]
FORMS = [
    pd.DataFrame,
    pa.table,
    pl.DataFrame,
    lambda columns: pd.DataFrame(columns, dtype=object),
    lambda columns: pd.DataFrame(columns).convert_dtypes(),
    lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
]


def fit(cells, name="x"):
    return NaiveBayes().fit({name: cells, "other": AMOUNTS[: len(cells)]}, Y[: len(cells)])


def assert_same_model(messy, clean):
    """Each model must give the clean answers, from either copy and from a single row."""
    expected = NaiveBayes().fit({"x": clean}, Y).predict_proba({"x": clean})
    model = NaiveBayes().fit({"x": messy}, Y)
    for cells in (messy, clean, pa.array(messy)):
        np.testing.assert_allclose(model.predict_proba({"x": cells}), expected, atol=1e-9)
    np.testing.assert_allclose(model.predict_proba({"x": messy[1]}), expected[1:2], atol=1e-9)
    return model


@pytest.mark.parametrize(
    "write",
    [
        str,
        " {} ".format,
        "{:,.2f}".format,
        "{:e}".format,
        "${:,.2f}".format,
        lambda x: f"{x * 100:.0f}%",
        lambda x: f"{x:,.2f}".replace(",", "'").replace("-", "\N{MINUS SIGN}"),
        lambda x: f"{x:.2f}".replace(".", ","),
        lambda x: f"{x:,.2f} €".replace(",", "\N{NO-BREAK SPACE}").replace(".", ","),
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")),
    ],
)
@pytest.mark.parametrize("mark", [" ", "?", "#DIV/0!", None])
def test_numbers_stored_as_text(write, mark):
    assert_same_model([mark, *map(write, AMOUNTS[1:].tolist())], np.r_[np.nan, AMOUNTS[1:]])


@pytest.mark.parametrize("words", [("0", "1"), ("FALSE", "true")])
def test_yes_or_no_stored_as_text(words):
    assert_same_model([words[int(x > 500)] for x in AMOUNTS], AMOUNTS > 500)


@pytest.mark.parametrize(
    "layout",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y"),
        *("%Y年%m月%d日", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %I:%M %p"),
        "%a, %d %b %Y %H:%M:%S +0000",
    ],
)
def test_dates_stored_as_text(layout):
    times = TIMES_OF_DAY if "%M" in layout else TIMES
    assert_same_model(["n/a", *times[1:].strftime(layout)], times.where(np.arange(60) > 0))


def test_dates_may_leave_out_seconds_and_midnight():
    cells = ["25/12/2023", "26/12/2023 10:30", "03/04/2024 10:30:15"] * 20
    times = ["2023-12-25T00:00:00", "2023-12-26T10:30:00", "2024-04-03T10:30:15"] * 20
    assert_same_model(cells, np.array(times, "M8[s]"))


def test_day_and_month_are_never_guessed():
    firsts = [f"01/{month:02}/2020" for month in range(1, 13)] * 200
    labels = np.arange(2401) % 2
    with pytest.raises(ValueError, match=r"column 'x', row 1: '01/02/2020' is ambiguous.*Written"):
        NaiveBayes().fit({"x": firsts}, labels[1:])
    model = NaiveBayes().fit({"x": [*firsts, "13/12/2020"]}, labels)
    assert model.features_ == {"x": Gaussian(extrapolate=False)}
    with pytest.raises(ValueError, match="'01/02/2020' is ambiguous"):
        model.predict({"x": "01/02/2020"})
    model = NaiveBayes(Written(Gaussian(), "%d/%m/%Y")).fit({"x": firsts}, labels[1:])
    with pytest.raises(ValueError, match="'12/13/2020' is not written like %d/%m/%Y"):
        model.predict({"x": "12/13/2020"})


@pytest.mark.parametrize(("cell", "value"), [("1,250", 1250), ("1.250", 1.25)])
def test_an_ambiguous_separator_is_refused_until_it_is_pinned(cell, value):
    with pytest.raises(ValueError, match=f"column 'x', row 0: '{cell}' is ambiguous"):
        fit([cell, "980"] * 2)
    model = NaiveBayes(Written(Gaussian(), "1,234.5")).fit({"x": [cell, "980"] * 2}, Y[:4])
    assert model.tables()["x"].loc["mean"].tolist() == [value, 980]


def test_one_dirty_cell_is_named():
    with pytest.raises(ValueError, match="column 'x', row 59: 'about 12' is not a number"):
        fit([*map(str, AMOUNTS[1:]), "about 12"])


@pytest.mark.parametrize(
    "cells",
    [
        ["02134", "10001", "94103"] * 20,
        ["0", "1", "2"] * 19 + ["3+"] * 3,
        ["1", "-"] * 30,
        ["none", "unknown"] * 30,
        ["10-19", "20-29"] * 30,
        ["1.2.3", "1.10.0"] * 30,
        ["1.2.10", "1.3.11"] * 30,
        ["1\ud83d", "2"] * 30,
        ["555-867-5309", "555-123-4567"] * 30,
        CODES[:30] * 2,
    ],
)
def test_codes_stay_categories(cells):
    assert fit(cells).features_["x"] == Categorical()


@pytest.mark.parametrize("form", FORMS)
def test_identifiers_are_dropped_in_every_kind_of_frame(form):
    shuffled = RNG.permutation(1000)[:60].tolist()
    identifiers = {
        "customer": CODES,
        "n": list(range(60)),
        "filtered": [n for n in range(90) if n % 4 != 1][:60],
        "line": list(map(str, range(1, 61))),
        "OrderID": shuffled,
        "user_id": list(map(str, shuffled)),
    }
    kept = {"paid": shuffled, "shop_id": shuffled[:30] * 2, "price": list(map(str, AMOUNTS))}
    model = NaiveBayes().fit(form(identifiers | kept), Y)
    assert model.features_ == dict.fromkeys(identifiers, "drop") | dict.fromkeys(kept, Gaussian())
    expected = NaiveBayes().fit(pd.DataFrame(kept).astype(float), Y).predict_proba(kept)
    np.testing.assert_allclose(model.predict_proba(form(kept)), expected)


def test_a_categorical_dtype_gives_the_model_of_its_strings():
    strings = pd.DataFrame(
        {
            "customer": CODES,
            "price": list(map(str, AMOUNTS)),
            "day": TIMES.strftime("%d/%m/%Y"),
            "note": [f"paid in full on day {i}" for i in range(60)],
            "city": ["Oslo", "Lima", "Lima"] * 20,
        }
    )
    model = NaiveBayes().fit(strings.astype("category"), Y)
    assert model.features_["note"] == Text()
    expected = NaiveBayes().fit(strings, Y).predict_proba(strings)
    np.testing.assert_allclose(model.predict_proba(strings.astype("category")), expected)
    assert isinstance(fit(pd.Categorical(["1", "2", "3"] * 20)).features_["x"], Categorical)


def test_spellings_and_words_merge_forget_and_save(tmp_path):
    prices = [f"{x:.2f}".replace(".", ",") for x in AMOUNTS]
    notes = [f"paid {i % 7} of {i}" for i in range(60)]
    X = pd.DataFrame({"price": prices, "note": notes, "reply": notes[::-1]})
    features = {
        "price": Written(Binned([0, 900]), "1.234,5"),
        "note": Text(),
        "reply": Text((1, 2)),
    }
    whole, first = NaiveBayes(features).fit(X, Y), NaiveBayes(features).fit(X[:25], Y[:25])
    merged = first.merge(NaiveBayes(features).fit(X.iloc[25:, ::-1], Y[25:]))
    merged.save(tmp_path / "model.nbz")
    loaded = load(tmp_path / "model.nbz")
    np.testing.assert_array_equal(loaded.predict_proba(X), merged.predict_proba(X))
    np.testing.assert_allclose(loaded.predict_proba(X), whole.predict_proba(X))
    loaded.forget(X[25:], Y[25:])
    for name, table in first.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], table)


@pytest.mark.parametrize(
    ("level", "written"),
    [
        ("New York", " new  YORK"),
        ("café", "cafe\u0301"),
        (1, "1"),
        ("1", 1.0),
        ("1", "1.0"),
        (0.1, "0.10"),
        ("007", 7),
        (True, "TRUE"),
        ("true", True),
    ],
)
def test_a_level_written_otherwise_is_that_level(level, written):
    model = NaiveBayes(Categorical()).fit({"x": [level, "other"]}, [0, 1])
    np.testing.assert_allclose(model.predict_proba({"x": written}), [[2 / 3, 1 / 3]])
    np.testing.assert_allclose(model.predict_proba({"x": [written] * 2})[:, 0], 2 / 3)


def test_levels_that_differ_in_case_stay_apart():
    model = NaiveBayes().fit({"x": ["Aa", "aa", "007", "007"]}, [0, 1, 0, 0])
    belief = model.predict_proba({"x": ["Aa", "aa", "AA", "07"]})[:, 0]
    np.testing.assert_allclose(belief, [4 / 5, 1 / 2, 3 / 4, 3 / 4])


def test_a_column_with_no_known_value_warns_but_an_empty_one_does_not():
    model = NaiveBayes().fit({"a": ["p", "q"], "sex": ["male", "female"]}, [0, 1])
    with pytest.warns(UserWarning, match=r"skipped the columns \['sex'\]"):
        belief = model.predict_proba({"a": ["p", "new"], "sex": ["M", None]})
    np.testing.assert_array_equal(
        belief, model.predict_proba({"a": ["p", None], "sex": [None] * 2})
    )


def test_the_summary_says_what_was_done():
    X = {
        "customer": CODES,
        "price": ["?", *map(str, AMOUNTS[1:])],
        "sex": ["male", "Male", "female", None] * 15,
        "mine": AMOUNTS,
        "blank": [None] * 60,
    }
    summary = NaiveBayes({"mine": "drop"}).fit(X, Y).summary()
    assert summary["read as"].tolist() == ["drop", "Gaussian", "Categorical", "drop", "drop"]
    assert summary.why.tolist() == [
        "identifier: every row differs",
        "numbers stored as text",
        "categories",
        "as given",
        "no values yet",
    ]
    assert summary.missing[["price", "sex"]].tolist() == [1, 15]
    assert summary.distinct["sex"] == 3
    assert "'Male' / 'male'" in summary.note["sex"]


def test_only_columns_that_give_the_label_away_are_called_leaks():
    y = np.arange(3000) % 3
    leaks = {"word": np.array(["a", "b", "c"])[y], "code": y, "noisy": RNG.normal(y, 0.1)}
    innocent = {
        "useful": RNG.normal(y, 0.5),
        "nearly unique": [f"u{i}" for i in [0, *range(2999)]],
        "mostly zero": (RNG.random(3000) < 0.05) * 1000.0**y,
    }
    notes = NaiveBayes().fit(leaks | innocent, y).summary().note
    assert notes.index[notes.str.contains("leak")].tolist() == list(leaks)
