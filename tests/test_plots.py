"""Plots and HTML show the model's numbers, and users' text stays text."""

import doctest
import inspect
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn
from samples import MIXED_FEATURES, mixed_table
from scipy import sparse, stats
from scipy.special import expit

from naive_bayes_nb import (
    AutoNB,
    GaussianNB,
    KernelDensity,
    Likelihood,
    Linear,
    MultinomialNB,
    NaiveBayes,
    Totals,
    plot_boundary,
    plot_distribution,
    plot_importances,
    plot_nomogram,
    plot_waterfall,
)
from naive_bayes_nb.plots.look import fonts

pytestmark = pytest.mark.filterwarnings("error")
NASTY = r'<img src=x onerror="go()"> $\bad{$ &'


@pytest.fixture(autouse=True)
def no_window():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def awkward(name, n_classes):
    rng = np.random.default_rng(0)
    y = np.arange(400) % n_classes
    levels = np.array([f"{i} {name}" for i in range(4)])[(y + rng.integers(2, size=400)) % 4]
    X = pd.DataFrame({f"_{name}": rng.normal(y), name: levels, "constant": 1.5})
    return X, np.array([f"_{name} {c}" for c in y])


def every_plot(model, X, y):
    yield plot_waterfall(model.explain(X))
    yield plot_importances(model)
    yield plot_nomogram(model)
    yield plot_boundary(model, X, y)
    yield from (plot_distribution(model, column) for column in model.features_)


@pytest.mark.parametrize(("name", "n_classes"), [(r"$\bad{$ " * 12, 20), ("身高与体重", 2)])
def test_awkward_names_are_drawn_whole_and_apart(name, n_classes):
    if not name.isascii() and fonts() == plt.rcParams["font.family"]:
        pytest.skip("no Chinese font is installed")
    X, y = awkward(name, n_classes)
    for ax in every_plot(NaiveBayes().fit(X, y), X, y):
        ax.figure.canvas.draw()  # A bad formula raises; a missing glyph or crushed layout warns.
        boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
        assert all(box.x0 >= 0 for box in boxes)
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_plots_draw_on_the_given_axes_and_leave_the_settings_alone():
    X, y = mixed_table()
    model, settings = NaiveBayes(MIXED_FEATURES, alpha=0).fit(X, y), dict(plt.rcParams)
    figure, axes = plt.subplots(6)
    assert plot_waterfall(model.explain(X), ax=axes[0]) is axes[0]
    assert plot_importances(model, ax=axes[1]) is axes[1]
    assert plot_nomogram(model, ax=axes[2]) is axes[2]
    assert plot_distribution(model, "likes", ax=axes[3]) is axes[3]
    assert plot_boundary(model, X, y, ["likes", "member"], ax=axes[4]) is axes[4]
    assert plot_boundary(model, X[["rate", "colour"]], None, ["rate", "colour"], axes[5]) is axes[5]
    assert plt.get_fignums() == [figure.number] and dict(plt.rcParams) == settings


def test_the_waterfall_ends_at_the_posterior_however_few_steps_are_named():
    X, y = mixed_table()
    model = NaiveBayes(MIXED_FEATURES).fit(X, y)
    ax = plot_waterfall(model.explain(X), 5, k=2, of="c", against="a")
    first, _, last = ax.patches
    prior, belief = model.class_prior_, model.predict_proba(X)[5]
    assert first.get_x() == pytest.approx(np.log(prior[2] / prior[0]))
    assert last.get_x() + last.get_width() == pytest.approx(np.log(belief[2] / belief[0]))


def test_infinite_evidence_is_drawn_and_named():
    X = sparse.csr_array([[2, 1, 0], [0, 1, 3]])
    model = MultinomialNB(alpha=0).fit(X, ["a", "b"])
    ax = plot_waterfall(model.explain(X))
    assert "+∞" in [text.get_text() for text in ax.texts] and np.isfinite(ax.get_xlim()).all()
    assert {"<", ">"} < {line.get_marker() for line in plot_nomogram(model).lines}


def test_bars_are_the_shares_of_each_class():
    X, y = mixed_table()
    ax = plot_distribution(NaiveBayes(alpha=0).fit(X, y), "colour")
    shares = pd.crosstab(y, X.colour, normalize="index")
    assert [label.get_text() for label in ax.get_yticklabels()] == list(shares)
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], shares.to_numpy().ravel())


def test_a_nomogram_can_be_read_and_no_labels_collide():
    X, y = mixed_table()
    model = NaiveBayes().fit(X[["height", "colour"]], y == "c")
    ax = plot_nomogram(model)
    ax.figure.canvas.draw()
    at = {text.get_text(): text.xy[0] for text in ax.texts}
    expected = model.predict_proba({"height": 4, "colour": "red"})[0, 1]
    assert expit(at["4"] + at["red"] - at["50%"]) == pytest.approx(expected)
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_equal_variances_put_the_boundary_halfway():
    X = np.array([[-0.5, 0, 9], [1.5, 1.5, 8], [3.5, 1.5, 0], [5.5, 0, 1]])
    ax = plot_boundary(GaussianNB().fit(X, [0, 0, 1, 1]), X, columns=[0, 1])
    np.testing.assert_allclose(np.array(ax.collections[0].get_segments())[..., 0], 2.5, atol=0.03)


def test_bad_requests():
    X, y = mixed_table()
    model = NaiveBayes({"rate": "drop"}).fit(X, y)
    for draw, message in [
        (lambda: plot_distribution(model, "weight"), "no column 'weight'"),
        (lambda: plot_distribution(model, "rate"), "does not use the column 'rate'"),
        (lambda: plot_boundary(model, X, y, ["height", "height"]), "must name two"),
        (lambda: plot_boundary(model, X, y[1:]), "199 labels"),
        (lambda: plot_nomogram(model, "a", "a"), "two different classes"),
        (lambda: plot_importances(NaiveBayes()), "not fitted"),
    ]:
        with pytest.raises(ValueError, match=message):
            draw()
    assert not plt.get_fignums()


class Page(HTMLParser):
    """What a browser would find in some HTML: its tags, its text, and what is tinted."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.tinted, self.title = set(), "", [], None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.title = dict(attributes).get("title")

    def handle_data(self, data):
        self.text += data
        if self.title:
            self.tinted.append((data, float(self.title)))
        self.title = None


def test_html_escapes_classes_columns_and_levels():
    X, y = awkward(NASTY, 2)
    model = NaiveBayes().fit(X, y)
    for html in [model._repr_mimebundle_()["text/html"], model.explain(X)._repr_html_()]:
        page = Page(html)
        assert "img" not in page.tags and page.text.count(NASTY) >= 4


def test_a_model_shows_its_classes_priors_and_columns():
    model = GaussianNB()
    assert "prior</th>" not in model._repr_html_()
    model.fit(np.random.default_rng(0).normal(size=(4, 1000)), ["x", "y", "y", "y"])
    text = Page(model._repr_html_()).text
    assert "x25.0%y75.0%" in text and "column 29Gaussianand 970 more" in text
    with sklearn.config_context(display="text"):
        assert list(model._repr_mimebundle_()) == ["text/plain"]
        assert not hasattr(model, "_repr_html_")


def test_a_document_is_tinted_word_by_word_and_stays_text():
    model = NaiveBayes().fit(["prize prize 奖", "meeting prize today"], ["spam", "work"])
    document = f"PRIZE {NASTY}\nprize 😀 meeting"
    page = Page(model.explain([document]).html(0, of="spam"))
    prize, meeting = round(np.log(3 / 2), 2), round(np.log(1 / 2), 2)
    assert page.tinted[:3] == [("PRIZE", prize), ("prize", prize), ("meeting", meeting)]
    assert document in page.text and "img" not in page.tags
    assert "this is the prior" in model.explain([None, "unheard"])._repr_html_()


def test_dates_and_decimal_commas_are_drawn_as_they_were_read():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    days = pd.Timestamp("2020-03-01") + pd.to_timedelta(rng.integers(60, size=200) + 40 * y, "D")
    prices = [f"{price:.2f}".replace(".", ",") for price in rng.normal(50 + y)]
    X = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "price": prices})
    model = NaiveBayes().fit(X, y)
    boundary = plot_boundary(model, X, y)
    assert 45 < boundary.get_ylim()[0] < boundary.get_ylim()[1] < 56
    for ax in [boundary, plot_distribution(model, "day")]:
        assert all(label.get_text().startswith("2020-") for label in ax.get_xticklabels())
    assert any(text.get_text().startswith("2020-") for text in plot_nomogram(model).texts)


def test_a_tuned_model_with_a_pair_is_explained_and_drawn():
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 2000))
    X, y = pd.DataFrame({"a": a, "b": np.array(["u", "v"])[b]}), a ^ b ^ (rng.random(2000) < 0.1)
    model = AutoNB().fit(X, y)
    why = model.explain(X)
    assert set(why.top(0).column[0]) == {"a", "b"}
    odds = np.diff(why.base) + why.log_odds(of=1).sum(axis=1)
    np.testing.assert_allclose(expit(odds), model.predict_proba(X)[:, 1])
    # A label that is flipped one time in ten keeps log 2 - H(0.1) = 0.368 nats, half for each.
    np.testing.assert_allclose(model.feature_importances_, 0.184, atol=0.03)
    for ax in every_plot(model, X, y):
        ax.figure.canvas.draw()


@dataclass(frozen=True)
class Waiting(Likelihood):
    """An exponential distribution, written as a user would write it."""

    statistic = Totals

    def estimate(self, totals, alpha):
        rate = totals.rows / totals.sums
        return Linear(slope=-rate, intercept=np.log(rate))


def test_a_likelihood_of_ones_own_is_drawn_in_every_plot():
    X = pd.DataFrame({"wait": [1, 3, 5.5, 10.5], "ride": [6, 12, 2.5, 3.5]})
    y = [0, 0, 1, 1]  # The means are 2 and 9 in one class, and 8 and 3 in the other.
    model = NaiveBayes(Waiting()).fit(X, y)
    waterfall, _, nomogram, boundary, wait, ride = every_plot(model, X, y)
    for ax, means in [(wait, (2, 8)), (ride, (9, 3))]:
        for line, mean in zip(ax.lines, means, strict=True):
            x, density = line.get_data()
            np.testing.assert_allclose(density, stats.expon.pdf(x, scale=mean), rtol=0.02)

    def log_odds(wait, ride):
        scores = stats.expon.logpdf(wait, scale=[[2], [8]]) + stats.expon.logpdf(
            ride, scale=[[9], [3]]
        )
        return scores[0] - scores[1]

    assert sum(bar.get_width() for bar in waterfall.patches) == pytest.approx(log_odds(1, 6)[0])
    corners = np.concatenate(boundary.collections[0].get_segments())
    np.testing.assert_allclose(log_odds(*corners.T), 0, atol=0.02)
    assert {"wait", "ride"} < {label.get_text() for label in nomogram.get_yticklabels()}


@pytest.mark.parametrize("step", [0.001, 1, 2.5])
@pytest.mark.parametrize("n_rows", [400, 5000])
def test_a_tuned_column_shows_each_classs_shape(n_rows, step):
    rng, y = np.random.default_rng(0), np.arange(n_rows) % 2
    x = np.round(rng.normal(100 + 30 * y, 15) / step) * step
    ax = plot_distribution(AutoNB().fit({"x": x}, y), "x")
    for line, mean in zip(ax.lines, (100, 130), strict=True):
        at, density = line.get_data()
        # A curve with one peak climbs to it once, and comes down once.
        assert np.abs(np.diff(density)).sum() < 2.3 * density.max()
        np.testing.assert_allclose(density, stats.norm.pdf(at, mean, 15), atol=0.007)


def test_a_smooth_curve_keeps_all_its_peaks():
    x = np.random.default_rng(0).normal(np.arange(4000) // 2 % 4 * 8)
    ax = plot_distribution(NaiveBayes(KernelDensity()).fit({"x": x}, np.arange(4000) % 2), "x")
    rising = np.diff(ax.lines[0].get_ydata()) > 0
    assert ax.get_ylabel() == "density" and np.count_nonzero(rising[:-1] & ~rising[1:]) == 4


def test_a_weekday_has_a_ruler_of_its_own():
    days = pd.date_range("2024-01-01", periods=1400)
    y = (days.day_of_week >= 5) ^ (np.random.default_rng(0).random(1400) < 0.1)
    X = pd.DataFrame({"day": days, "size": np.arange(1400) % 3 + y})
    _, _, nomogram, *_ = every_plot(AutoNB().fit(X, y), X, y)
    assert "day (weekday)" in [label.get_text() for label in nomogram.get_yticklabels()]


@pytest.mark.parametrize(
    "plot", [plot_boundary, plot_distribution, plot_importances, plot_nomogram, plot_waterfall]
)
def test_help_names_every_argument_and_its_example_runs(plot):
    assert all(name in plot.__doc__ for name in inspect.signature(plot).parameters)
    (example,) = doctest.DocTestFinder().find(plot, globs={})
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed
