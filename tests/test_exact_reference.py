"""Random small tables against naive Bayes written plainly, in exact fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naive_bayes_nb import Bernoulli, Binned, Categorical, Gaussian, Multinomial, NaiveBayes

FEATURES = {
    0: Categorical(),
    1: Bernoulli(),
    2: Binned([1, 3], closed=["right", "left"]),
    (3, 4, 5): Multinomial(),
}


def cells(*values):
    return st.sampled_from([*values, None])


ROWS = st.tuples(cells("x", "y", 7), cells(0, 1), cells(0, 1, 2, 3), *[cells(0, 1, 2)] * 3)
EXAMPLES = st.lists(st.tuples(ROWS, st.sampled_from("abc"), st.integers(1, 3)), min_size=1)


def share(count, total, n_levels, alpha):
    whole = total + n_levels * alpha
    return Fraction(count + alpha) / whole if whole else Fraction(1, n_levels)


def band(x):
    return None if x is None else (x > 1) + (x >= 3)


def exact_joint(examples, query, label, alpha, smoothed_prior):
    rows = [row for row, c, weight in examples for _ in range(weight) if c == label]
    n_classes, total = len({c for _, c, _ in examples}), sum(weight for *_, weight in examples)
    product = share(len(rows), total, n_classes, alpha * smoothed_prior)
    seen = {row[0] for row, *_ in examples} - {None}
    for j, levels, read in [(0, seen, None), (1, {0, 1}, None), (2, {0, 1, 2}, band)]:
        *known, value = [read(row[j]) if read else row[j] for row in [*rows, query]]
        if value in levels:
            product *= share(known.count(value), len(known) - known.count(None), len(levels), alpha)
    totals = [sum(row[j] or 0 for row in rows) for j in (3, 4, 5)]
    for count, draws in zip(totals, query[3:], strict=True):
        product *= share(count, sum(totals), 3, alpha) ** (draws or 0)
    return product


@pytest.mark.filterwarnings("ignore:skipped the columns")
@given(EXAMPLES, ROWS, st.sampled_from([0, Fraction(1, 2), 1, 3]), st.booleans())
def test_counting_likelihoods(examples, query, alpha, smoothed_prior):
    model = NaiveBayes(FEATURES, float(alpha), "smoothed" if smoothed_prior else None)
    model.fit(*zip(*examples, strict=True))
    joint = [exact_joint(examples, query, c, alpha, smoothed_prior) for c in model.classes_]

    found = np.exp(model.predict_joint_log_proba([query])[0])
    np.testing.assert_allclose(found, np.array(joint, float), rtol=1e-12)
    if sum(joint):
        expected = [float(p / sum(joint)) for p in joint]
        np.testing.assert_allclose(model.predict_proba([query])[0], expected, rtol=1e-12)
    else:
        with pytest.raises(ValueError, match="row 0 is impossible"):
            model.predict_proba([query])


def moments(values):
    mean = Fraction(sum(values), len(values))
    return mean, sum((value - mean) ** 2 for value in values) / len(values)


@given(
    st.lists(
        st.tuples(cells(*range(-4, 5)), st.sampled_from("abc"), st.integers(1, 3)), min_size=1
    ),
    st.integers(-9, 9),
    st.sampled_from([0, 10**6]),
)
def test_gaussian(examples, query, offset):
    known = [(x + offset, c) for x, c, weight in examples for _ in range(weight) if x is not None]
    X = [[None if x is None else x + offset] for x, _, _ in examples]
    _, labels, weights = zip(*examples, strict=True)
    model = NaiveBayes(Gaussian(), priors="uniform").fit(X, labels, weights)

    pooled = moments([x for x, _ in known] or [0])
    expected = np.full(len(model.classes_), -math.log(len(model.classes_)))
    for i, label in enumerate(model.classes_ if pooled[1] else []):
        values = [x for x, c in known if c == label]
        mean, variance = moments(values) if values else pooled
        variance = variance or pooled[1] / len(values)
        expected[i] -= (
            math.log(2 * math.pi * variance) + (query + offset - mean) ** 2 / variance
        ) / 2
    found = model.predict_joint_log_proba([[query + offset]])[0]
    np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-8)
