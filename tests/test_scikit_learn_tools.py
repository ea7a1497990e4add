"""Every classifier keeps scikit-learn's conventions, and works inside its tools."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import naive_bayes as theirs
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer
from sklearn.utils.estimator_checks import parametrize_with_checks

import naive_bayes_nb as ours

X, Y = load_iris(return_X_y=True)
X = np.clip(X.round() - [4, 2, 1, 0], 0, 2) + np.random.default_rng(0).integers(2, size=X.shape)
PAIRS = [
    (ours.NaiveBayes(ours.Multinomial()), theirs.MultinomialNB()),
    (ours.GaussianNB(var_smoothing=1e-9), theirs.GaussianNB()),
    (ours.MultinomialNB(), theirs.MultinomialNB()),
    (ours.ComplementNB(), theirs.ComplementNB()),
    (ours.BernoulliNB(), theirs.BernoulliNB()),
    (ours.CategoricalNB(min_categories=4), theirs.CategoricalNB(min_categories=4)),
]


@parametrize_with_checks([type(model)() for model, _ in PAIRS])
def test_check_estimator(estimator, check):
    check(estimator)


def search(model):
    setting = "alpha" if "alpha" in model.get_params() else "var_smoothing"
    return GridSearchCV(model, {setting: [0.01, 1]}, scoring="neg_log_loss", cv=3, n_jobs=2)


TOOLS = {
    "pipeline": lambda model: make_pipeline(Binarizer(threshold=1), model),
    "search": search,
    "calibration": lambda model: CalibratedClassifierCV(model, cv=3),
    "one against the rest": OneVsRestClassifier,
}


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: type(pair[0]).__name__)
def test_tools_give_the_same_result(tool, pair):
    model, reference = (TOOLS[tool](clone(member)).fit(X, Y) for member in pair)
    model = pickle.loads(pickle.dumps(model))
    assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-7)
