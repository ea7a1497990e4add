"""Features that are right alone must be right together."""

import io
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from naive_bayes_nb import (
    AutoNB,
    Binned,
    Categorical,
    KernelDensity,
    NaiveBayes,
    Poisson,
    Text,
    Written,
    load,
    plot_boundary,
    plot_distribution,
)

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
Y = np.arange(120) % 2
AMOUNTS = RNG.normal(500 + 100 * Y, 80).round(2)
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(900, size=120) + 300 * Y, "D")
TABLE = pd.DataFrame(
    {
        "customer": [f"u{i}x" for i in range(120)],
        "price": [f"{amount}".replace(".", ",") for amount in AMOUNTS],
        "joined": DAYS.strftime("%d/%m/%Y"),
        "city": np.array(["Paris", "Rome", "Oslo"])[Y + RNG.integers(2, size=120)],
        "visits": RNG.poisson(1 + Y),
        "note": [" ".join(RNG.choice(list("abcdefg")[c:], 6)) for c in Y],
    }
)
SHOUTED = TABLE.assign(city=TABLE.city.str.upper() + " ")
COUNTED = {
    "price": Written(KernelDensity(), "1.234,5"),
    "joined": Written(Binned(3), "%d/%m/%Y"),
    "visits": Poisson(),
}


def beliefs(cells):
    return NaiveBayes().fit({"x": cells}, Y).predict_proba({"x": cells})


@pytest.fixture(scope="module", params=[NaiveBayes(), NaiveBayes(COUNTED), AutoNB()])
def model(request):
    return request.param.fit(TABLE, Y)


def test_explanations_add_up_with_look_alike_levels(model):
    why = model.explain(SHOUTED)
    assert_allclose(softmax(why.base + why.values.sum(axis=1), 1), model.predict_proba(TABLE))


def test_copies_remember_spellings_and_look_alikes(model, tmp_path):
    model.save(tmp_path / "model.nbz")
    for copy in load(tmp_path / "model.nbz"), pickle.loads(pickle.dumps(model)):
        assert_allclose(copy.predict_proba(SHOUTED), model.predict_proba(TABLE))


def test_a_row_of_a_frame_is_a_row(model):
    assert_allclose(model.predict_proba(TABLE.iloc[3][::-1]), model.predict_proba(TABLE)[3:4])


def test_a_boundary_reads_spellings_and_look_alikes(model):
    import matplotlib.pyplot as plt

    ax = plot_boundary(model, SHOUTED, Y, ("price", "city"))
    plt.close(ax.figure)
    assert ax.get_xlim()[0] <= AMOUNTS.min() < AMOUNTS.max() <= ax.get_xlim()[1]
    assert {label.get_text() for label in ax.get_yticklabels()} == {"Oslo", "Paris", "Rome"}


def test_chunks_of_a_file_share_numbers_and_their_numerals(tmp_path):
    file = "rooms,y\n1,a\n2.5,b\n1,a\n3+,b\n2.5,b\n1,b\n"
    first, second, third = pd.read_csv(io.StringIO(file), chunksize=2)
    streamed = NaiveBayes(Categorical())
    for chunk in first, second, third:
        streamed.partial_fit(chunk[["rooms"]], chunk.y)
    parts = [NaiveBayes(Categorical()).fit(c[["rooms"]], c.y) for c in (second, first, third)]
    merged = parts[0].merge(parts[1]).merge(parts[2])
    at_once = NaiveBayes().fit({"rooms": [1, 2.5, "1", "3+", "2.5", 1]}, list("ababbb"))
    merged.save(tmp_path / "model.nbz")
    for fitted in streamed, merged, at_once, load(tmp_path / "model.nbz"):
        # P(a) P(1 | a) = 1/3 * 3/5, against 2/3 * 2/7.
        assert_allclose(fitted.predict_proba({"rooms": [1, "1"]})[:, 0], 21 / 41)
    streamed.forget({"rooms": ["1", "1", "1"]}, list("aab"))
    assert streamed.tables()["rooms"].index.tolist() == [2.5, "3+"]


@pytest.mark.parametrize(
    "layouts",
    [
        ["%d/%m/%Y", "%m/%d/%Y"],
        ["%d/%m/%Y", "%Y-%m-%d"],
        ["%d/%m/%Y", "%Y-%m-%d", "%b %d, %Y"],
        ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"],
    ],
)
def test_dates_in_mixed_spellings_are_refused(layouts):
    cells = [day.strftime(layouts[i % len(layouts)]) for i, day in enumerate(DAYS)]
    with pytest.raises(ValueError, match=r"column 'x', row \d+: .* is not written like"):
        beliefs(cells)


def test_numbers_in_mixed_spellings_are_refused():
    with pytest.raises(ValueError, match="is not written like"):
        beliefs(np.where(Y, TABLE.price, AMOUNTS.astype(str)))


@pytest.mark.parametrize("share", [0.2, 0.7])
def test_a_frequent_remark_among_numbers_is_pointed_out(share):
    with pytest.raises(ValueError, match="'not stated' is not a number"):
        beliefs(np.where(np.arange(120) < 120 * share, "not stated", AMOUNTS.astype(str)))


@pytest.mark.parametrize(
    "cells",
    [
        DAYS.to_period("D"),
        DAYS.strftime("%d%b%Y"),
        DAYS.strftime("%Y-%m-%d %H:%M:%S UTC"),
        DAYS.strftime("%d/%m/%Y %H:%M:%S +0100"),
        DAYS.strftime("%d/%m/%Y %H:%M GMT"),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_more_kinds_of_dates_are_time(cells):
    assert_allclose(beliefs(cells), beliefs(DAYS))


def test_a_named_likelihood_finds_its_columns_spelling():
    cuts = NaiveBayes({"price": Binned(4)}).fit(TABLE, Y).features_["price"].cuts
    assert_allclose(cuts, np.quantile(AMOUNTS, [0.25, 0.5, 0.75], method="midpoint"))


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\uff9e\u0334", "\U0001d185\u0f73"])
def test_a_pile_of_marks_counts_as_its_first_thirty(marks):
    pile, thirty = "x" + marks * 200_000, "x" + marks * 15
    model = NaiveBayes(Text()).fit([thirty, "plain"], [0, 1])
    documents = ["." * gap + "x" + (marks * 16)[:31] for gap in range(40)] + [pile]
    for document in documents:
        assert_allclose(model.predict_proba(pa.array(["no", document])[1:]), [[2 / 3, 1 / 3]])

    levels = NaiveBayes().fit({"x": ["p", "q"]}, [0, 1])
    assert_allclose(levels.predict_proba({"x": [pile, "p"]})[:, 0], [1 / 2, 2 / 3])
    with pytest.raises(ValueError, match="is not a number"):
        NaiveBayes().fit({"x": AMOUNTS}, Y).predict({"x": [pile, "1"]})


def test_a_declared_number_and_numeral_stay_apart(tmp_path):
    NaiveBayes(Categorical([1, "1"])).fit({"x": [1, "1"]}, [0, 1]).save(tmp_path / "model.nbz")
    assert_allclose(
        load(tmp_path / "model.nbz").predict_proba({"x": [1, "1"]})[:, 0], [2 / 3, 1 / 3]
    )


def test_tuned_columns_are_called_by_what_they_tune():
    model = AutoNB().fit(TABLE, Y)
    names = ["Binned, tuned", "Categorical, tuned", "Text, tuned"]
    assert model.summary().loc[["price", "city", "note"], "read as"].tolist() == names
    assert all(name in model._repr_html_() for name in names)


@pytest.mark.parametrize("unfitted", [NaiveBayes(), NaiveBayes(KernelDensity()), AutoNB()])
@pytest.mark.parametrize("cells", [DAYS, DAYS.tz_localize("UTC"), DAYS.date, pa.array(DAYS)])
def test_dates_of_any_type_are_drawn_as_dates(unfitted, cells):
    import matplotlib.pyplot as plt

    ax = plot_distribution(unfitted.fit({"x": cells}, Y), "x")
    plt.close(ax.figure)
    assert ax.xaxis.get_major_formatter()(18263 * 86400) == "2020-01-02"
