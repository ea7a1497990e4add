"""The next table may be spelled or typed another way: the answer is the same, or it is refused."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from naive_bayes_nb import Gaussian, NaiveBayes, Written

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
Y = np.arange(200) % 2
AMOUNTS = RNG.normal(600 + 400 * Y, 400).round(2)
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(200, size=200) + 60 * Y, "D")
SHARES = RNG.integers(10, 60, 200) + 30 * Y
CONTAINERS = [dict, pd.DataFrame, pa.table, pl.DataFrame]


def commas(numbers):
    return [f"{x:,.2f}".translate(str.maketrans(",.", ".,")) for x in numbers]


@pytest.fixture(scope="module", params=["typed", "points", "commas"])
def model(request):
    amounts = {"typed": AMOUNTS, "points": AMOUNTS.astype(str), "commas": commas(AMOUNTS)}
    days = {"typed": DAYS, "points": DAYS.strftime("%m/%d/%Y"), "commas": DAYS.strftime("%d.%m.%Y")}
    amounts, days = amounts[request.param], days[request.param]
    return NaiveBayes().fit({"a": amounts, "b": amounts, "sent": days, "paid": days}, Y)


MARCH, CLEAN = datetime.date(2024, 3, 4), {"a": 1250, "b": 1.5}
CLEAN |= {"sent": MARCH, "paid": datetime.date(2024, 3, 25)}


@pytest.mark.parametrize(
    "written",
    [
        {"a": "1.250", "b": "1,5"},
        {"a": "1,250", "b": "1.5"},
        {"a": "1 250", "b": "1,50 €"},
        {"a": Decimal(1250), "b": "1,5"},
        {"sent": "04/03/2024", "paid": "25/03/2024"},
        {"sent": "03/04/2024", "paid": "3-25-24"},
        {"sent": "4 March 2024", "paid": "2024-03-25"},
    ],
    ids=str,
)
def test_each_table_shows_its_own_spelling_across_its_columns(model, written):
    row = CLEAN | written
    for X in (row, *(make({name: [cell] for name, cell in row.items()}) for make in CONTAINERS)):
        assert_allclose(model.predict_proba(X), model.predict_proba(CLEAN))


@pytest.mark.parametrize(
    ("written", "option"),
    [
        ({"a": "1.250"}, "--decimal"),
        ({"a": "1,250", "b": "2"}, "--decimal"),
        ({"sent": "04/03/2024"}, "--date-format"),
        ({"sent": "04/03/2024", "paid": "2024/03/25"}, "--date-format"),
    ],
    ids=str,
)
def test_what_stays_ambiguous_is_refused_whatever_training_wrote(model, written, option):
    column = next(iter(written))
    with pytest.raises(ValueError, match=rf"'{column}', row 0: .* ambiguous.*Written.*{option}"):
        model.predict(CLEAN | written)


def test_columns_that_contradict_each_other_settle_nothing():
    with pytest.raises(ValueError, match=r"column 'c', row 0: '1\.250' is ambiguous"):
        NaiveBayes().fit({"a": ["1.5", "2"], "b": ["1,5", "2"], "c": ["1.250", "2"]}, [0, 1])


def test_a_pinned_spelling_is_remembered_but_typed_cells_have_none():
    features = {"x": Written(Gaussian(), "1.234,5")}
    model = NaiveBayes(features).fit({"x": commas(AMOUNTS)}, Y)
    assert model.features_ == features
    expected = NaiveBayes().fit({"x": AMOUNTS}, Y).predict_proba({"x": [1250, 1.25]})
    assert_allclose(model.predict_proba({"x": ["1.250", 1.250]}), expected)
    assert_allclose(model.predict_proba({"x": "1.250"}), expected[:1])


@pytest.mark.parametrize("features", [None, Gaussian()])
def test_a_percent_sign_that_comes_or_goes(features):
    signed = [f"{share}%" for share in SHARES]
    with_sign, without = (NaiveBayes(features).fit({"x": x}, Y) for x in (signed, SHARES))
    expected = without.predict_proba({"x": SHARES})
    for cells in (signed, SHARES / 100):
        assert_allclose(with_sign.predict_proba({"x": cells}), expected)
    for cells in (SHARES, SHARES.astype(str), 1, "80", 12.5):
        with pytest.raises(ValueError, match=r"column 'x', row 0: .* lacks the percent sign"):
            with_sign.predict({"x": cells})
    with pytest.raises(ValueError, match="column 'x', row 1: '80%' has a percent sign"):
        without.predict({"x": ["70", "80%"]})


KINDS = {
    "numbers": [DAYS.strftime("%Y%m%d").astype(int), DAYS.strftime("%Y%m%d")],
    "dates": [DAYS, DAYS.strftime("%Y-%m-%d"), DAYS.strftime("%d/%m/%Y")],
    "durations": [DAYS - DAYS.min()],
}


@pytest.mark.parametrize("features", [None, Gaussian()])
@pytest.mark.parametrize("make", CONTAINERS)
@pytest.mark.parametrize("trained", KINDS)
def test_a_column_of_another_kind_is_refused(trained, make, features):
    def table(cells):
        return make({"when": cells.to_numpy()})

    for before in KINDS[trained]:
        model = NaiveBayes(features).fit(table(before), Y)
        for after in KINDS[trained]:
            assert_allclose(model.predict_proba(table(after)), model.predict_proba(table(before)))
        for after in (cells for kind in KINDS.keys() - {trained} for cells in KINDS[kind]):
            for call in (model.predict, lambda X, model=model: model.partial_fit(X, Y)):
                with pytest.raises(ValueError, match=f"'when', row 0: .* unlike the {trained}"):
                    call(table(after))


@pytest.mark.parametrize("date", ["2026-03-01", "25/03/2026", MARCH])
def test_a_date_among_numbers_is_refused_in_training_too(date):
    with pytest.raises(ValueError, match="column 'x', row 199"):
        NaiveBayes().fit({"x": [*AMOUNTS[1:].tolist(), date]}, Y)


@pytest.mark.parametrize(
    "write",
    [
        lambda n: f"${n + 5000:,}",
        lambda n: f"£{n + 5000:,}",
        lambda n: f"{n + 5000:,}" if n > 1000 else "950",
        lambda n: f"{n + 5000:,} €".replace(",", ".") if n > 1000 else "950 €",
    ],
)
def test_thousands_where_three_decimals_would_be_absurd(write):
    cells = [write(int(amount)) for amount in AMOUNTS]
    numbers = {"x": [int("".join(filter(str.isdigit, cell))) for cell in cells]}
    expected = NaiveBayes().fit(numbers, Y).predict_proba(numbers)
    assert_allclose(NaiveBayes().fit({"x": cells}, Y).predict_proba(numbers), expected)


@pytest.mark.parametrize(
    "cells", [["$3.499", "$3.519"], ["1,125", "950"], ["0", *(f"5.{n}" for n in range(101, 160))]]
)
def test_three_decimals_that_may_be_thousands_are_refused(cells):
    with pytest.raises(ValueError, match="ambiguous"):
        NaiveBayes().fit({"x": cells}, Y[: len(cells)])
