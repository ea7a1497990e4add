"""Decisions have the least expected cost, and costs are matched by label."""

import numpy as np
import pandas as pd
import pytest
from samples import mixed_table

from naive_bayes_nb import NaiveBayes

X, y = mixed_table()
COSTS = {
    "c": {"a": 9, "b": 1, "c": 0, "review": 0.4},
    "a": {"review": 0.4, "c": 2, "b": 1, "a": -1},
    "b": {"a": 1, "b": 0, "c": 1, "review": 0.4},
}
FRAME = pd.DataFrame.from_dict(COSTS, orient="index")


@pytest.fixture(scope="module")
def model():
    return NaiveBayes().fit(X, y)


@pytest.mark.parametrize("costs", [COSTS, FRAME, FRAME.iloc[::-1, ::-1]])
def test_least_expected_cost(model, costs):
    def cheapest(belief):
        return min(FRAME, key=lambda action: sum(p * COSTS[c][action] for c, p in belief))

    expected = [cheapest(list(zip("abc", row, strict=True))) for row in model.predict_proba(X)]
    assert model.decide(X, costs).tolist() == expected
    assert set(expected) == set(FRAME)


def test_equal_costs_give_the_prediction_and_labels_keep_their_type():
    model = NaiveBayes().fit(X, (y == "a") * 7)
    costs = {0: {0: 0, 7: 1}, 7: {0: 1, 7: 0}}
    np.testing.assert_array_equal(model.decide(X, costs), model.predict(X), strict=True)
    asking = {label: {**row, "review": 0.2} for label, row in costs.items()}
    assert set(model.decide(X, asking)) == {0, 7, "review"}


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        (FRAME.to_numpy(), "needs labels"),
        (FRAME.to_numpy().tolist(), "needs labels"),
        ({"a": [0, 1], "b": [1, 0], "c": [1, 1]}, "needs labels"),
        (pd.DataFrame(FRAME.to_numpy()), "true classes"),
        (FRAME.T, "true classes"),
        (FRAME.drop("b"), "true classes"),
        (pd.concat([FRAME, FRAME]), "twice"),
        (FRAME[[]], "no action"),
        (FRAME.replace(9, np.nan), "action 'a' when the class is 'c'"),
        ({**COSTS, "b": {"a": 1, "b": 0, "c": 1}}, "action 'review' when the class is 'b'"),
    ],
)
def test_bad_costs(model, costs, message):
    with pytest.raises(ValueError, match=message):
        model.decide(X, costs)
