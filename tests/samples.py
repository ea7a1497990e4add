"""Simulated tables that several test files use."""

import numpy as np
import pandas as pd

from naive_bayes_nb import Binned, Complement, Multinomial, Text

MIXED_FEATURES = {"rate": Binned(4), ("likes", "shares"): Multinomial()}


def mixed_table(n_rows=200, seed=0):
    """A frame with a column for each likelihood, a tenth of it missing, and its labels."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    frame = pd.DataFrame(
        {
            "height": rng.normal(y, 1 + y / 2).round(2),
            "colour": np.array(["red", "green", "blue", "grey"])[rng.binomial(3, 0.2 + y / 4)],
            "likes": rng.poisson(1 + y).astype(float),
            "member": (rng.random(n_rows) < 0.2 + y / 4).astype(float),
            "rate": rng.exponential(1 + y).round(1),
            "shares": rng.poisson(3 - y).astype(float),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.1), np.array(["a", "b", "c"])[y]


EVERY_LIKELIHOOD = MIXED_FEATURES | {
    ("up", "down"): Complement(),
    "note": Text(ngram_range=(1, 2)),
    "title": Text(binary=True),
}


def table_for_every_likelihood(n_rows=60):
    """A mixed table with more kinds of column, and with a rare class, level and word."""
    frame, y = mixed_table(n_rows)
    rng, words = np.random.default_rng(1), ["free", "prize", "lunch", "today", "好吃", "café"]
    for name in ("note", "title"):
        frame[name] = [" ".join(rng.choice(words, rng.integers(4))) for _ in y]
    frame[["up", "down"]] = rng.poisson(2, (n_rows, 2))
    frame.loc[n_rows - 1, ["colour", "note"]], y[-1] = ["violet", "unheard of"], "d"
    return frame, y


def table_with_pairs_and_dates(n_rows=6000, seed=0):
    """A frame whose two classes depend on pairs of columns and on the calendar, and its labels."""
    rng = np.random.default_rng(seed)
    microseconds = rng.integers(3 * 365 * 86400 * 10**6, size=n_rows)
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(microseconds, "us")
    (u, v), shop = rng.normal(size=(2, n_rows)).round(2), rng.geometric(0.15, n_rows)
    log_odds = 2 * np.sign(u * v) + 2 * np.sign(u) * (shop % 2 - 0.5) + when.year.to_numpy() - 2021
    log_odds += 2 * (when.weekday > 4) + 2 * (when.hour < 8) - 2 * (when.month < 5) - 0.5
    frame = pd.DataFrame({"u": u, "v": v, "shop": [f"shop {k}" for k in shop], "when": when})
    y = np.where(rng.logistic(size=n_rows) < log_odds, "good", "bad")
    return frame.mask(rng.random(frame.shape) < 0.03), y
