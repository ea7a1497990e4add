"""Simulated tables that several test files use."""

import numpy as np
import pandas as pd

from naive_bayes_nb import Binned, Multinomial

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
