"""The five scikit-learn classes through skl2onnx, run in ONNX Runtime."""

import subprocess
import sys

import numpy as np
import pytest
import skl2onnx
from onnxruntime import InferenceSession
from sklearn import naive_bayes as theirs
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, load_iris
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import naive_bayes_nb as nb

NAMES = ["GaussianNB", "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"]
IRIS, SPECIES = load_iris(return_X_y=True)
CODES = (IRIS - IRIS.min(axis=0)).round().astype(np.float32)


def run(model, X, **options):
    options = options or {"options": {"zipmap": False}}
    session = InferenceSession(skl2onnx.to_onnx(model, X[:1], **options).SerializeToString())
    return session.run(None, {"X": X})


def check(model, X, atol=1e-4):
    labels, probabilities = run(model, X)
    np.testing.assert_allclose(probabilities, model.predict_proba(X), atol=atol)
    assert labels.tolist() == model.predict(X).tolist()


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("y", [SPECIES, np.array(["a", "b", "c"])[SPECIES], SPECIES == 0])
def test_each_class(name, y):
    check(getattr(nb, name)().fit(CODES, y), CODES)


@pytest.mark.parametrize("name", NAMES[:4])
@pytest.mark.parametrize("dtype", [np.float64, np.int64])
def test_other_input_types(name, dtype):
    check(getattr(nb, name)().fit(CODES, SPECIES), CODES.astype(dtype))


def test_the_outputs_and_options_are_those_of_scikit_learns_class():
    y = SPECIES + 10
    ours, oracle = nb.MultinomialNB().fit(CODES, y), theirs.MultinomialNB().fit(CODES, y)
    for options in [{}, {"nocl": True}, {"zipmap": "columns"}]:
        found, expected = (run(m, CODES, options={id(m): options}) for m in (ours, oracle))
        assert repr(found) == repr(expected)


def test_pipelines_and_ensembles():
    X = IRIS.astype(np.float32)
    check(make_pipeline(StandardScaler(), nb.GaussianNB()).fit(X, SPECIES), X)
    members = [("g", nb.GaussianNB()), ("m", nb.MultinomialNB())]
    check(VotingClassifier(members, voting="soft", flatten_transform=False).fit(X, SPECIES), X)
    check(CalibratedClassifierCV(nb.GaussianNB(), cv=2).fit(X, SPECIES), X)
    notes = np.array(["free prize", "lunch today", "free lunch prize"], object)
    model = make_pipeline(CountVectorizer(lowercase=False), nb.MultinomialNB())
    check(model.fit(notes, [1, 0, 1]), notes)


def test_constant_columns_are_no_evidence():
    X, y = load_digits(return_X_y=True)
    model, new = nb.GaussianNB().fit(X, y), X[:200].astype(np.float32)
    new[:, 0] = 1e6
    assert not model.var_[:, 0].any()
    check(model, new, atol=1e-3)
    check(nb.GaussianNB().fit(np.ones((3, 2)), [0, 1, 1]), np.float32([[1, 5]]))


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "CategoricalNB"])
def test_no_smoothing(name):
    X = np.float32([[1, 0, 1], [1, 0, 0], [0, 1, 1], [0, 1, 0], [0, 1, 1]])
    check(getattr(nb, name)(alpha=0).fit(X, [0, 0, 1, 1, 1]), X)


def test_gaps_and_new_codes_do_what_the_guide_says():
    gap, zero = np.float32([[np.nan, 1, 1, 1]]), np.float32([[0, 1, 1, 1]])
    for name in NAMES[:3]:
        assert np.isnan(run(getattr(nb, name)().fit(CODES, SPECIES), gap)[1]).all()
    model = nb.BernoulliNB().fit(CODES, SPECIES)
    np.testing.assert_allclose(run(model, gap)[1], model.predict_proba(zero), atol=1e-5)
    for row in gap, zero + 50:
        with pytest.raises(Exception, match="INVALID_ARGUMENT"):
            run(nb.CategoricalNB().fit(CODES, SPECIES), row)


@pytest.mark.parametrize(
    "imports",
    [
        "import skl2onnx; from naive_bayes_nb import GaussianNB",
        "from naive_bayes_nb import GaussianNB; assert 'skl2onnx' not in sys.modules; "
        "assert importlib.util.find_spec('skl2onnx'); import skl2onnx.common.data_types",
    ],
)
def test_either_package_may_be_imported_first(imports):
    program = f"import sys, importlib.util, numpy; {imports}; X = numpy.eye(4); "
    program += "skl2onnx.to_onnx(GaussianNB().fit(X, [0, 0, 1, 1]), X)"
    subprocess.run([sys.executable, "-c", program], check=True)
