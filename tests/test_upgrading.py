"""Pickles and files made by release 0.1, which is taken from the repository's history."""

import io
import os
import pickle
import subprocess
import sys
import tarfile
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose

from naive_bayes_nb import Text, load

ROOT, RELEASE = Path(__file__).parent.parent, "6cc5ea7"
UNDER_THE_OLD_RELEASE = """
import pickle, runpy, sys
import joblib
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from naive_bayes_nb import GaussianNB, MultinomialNB, NaiveBayes, Text

texts, y = ["a-b a-b", "a-b", "c c", "c"], list("aabb")
own = NaiveBayes(Text(tokenizer=str.split))
pickle.dump(own.fit(texts, y), open("own.pkl", "wb"))
two = NaiveBayes({"p": Text(tokenizer=str.split), "q": Text(tokenizer=list)})
pickle.dump(two.fit({"p": texts, "q": ["xx", "x", "zz", "z"]}, y), open("two.pkl", "wb"))
joblib.dump(GaussianNB().fit([[0], [2], [4], [6]], y), "bell.pkl", compress=3)
counts = CountVectorizer(token_pattern=r"\\S+")
joblib.dump(make_pipeline(counts, MultinomialNB()).fit(texts, y), "pipeline.pkl")
joblib.dump(GridSearchCV(own, {"features": [own.features]}, cv=2).fit(texts, y), "search.pkl")

script = sys.argv[1]
for new in "own.nbz", "two.nbz", "bell.nbz", "pipeline.new", "search.new":
    sys.argv = [script, new.split(".")[0] + ".pkl", new]
    runpy.run_path(script, run_name="__main__")
"""


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "archive", RELEASE, "naive_bayes_nb"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as release:
        release.extractall(folder, filter="data")
    script = ROOT / "tools" / "convert_pickle.py"
    env = {**os.environ, "PYTHONPATH": str(folder)}
    subprocess.run(
        [sys.executable, "-c", UNDER_THE_OLD_RELEASE, script], cwd=folder, env=env, check=True
    )
    return folder


def test_old_pickles_come_across(converted):
    # "a-b" is 3 of the 3 words of class a, and 0 of class b's: (3 + 1) / 5 against 1 / 5.
    own = load(converted / "own.nbz", tokenizer=str.split)
    assert own.features_ == {0: Text(tokenizer=str.split)}
    pipeline, search = (joblib.load(converted / f"{name}.new") for name in ("pipeline", "search"))
    for model in own, pipeline, search, pickle.loads(pickle.dumps(own)):
        assert_allclose(model.predict_proba(["a-b"]), [[4 / 5, 1 / 5]])
    assert search.best_params_ == {"features": Text(tokenizer=str.split)}
    assert_allclose(own.partial_fit(["a-b"], ["b"]).tables(counts=True)[0].loc["a-b"], [3, 1])
    assert_allclose(load(converted / "bell.nbz").predict_proba([[2]])[0, 0], 1 / (1 + np.exp(-4)))

    two = load(converted / "two.nbz", tokenizer={"str.split": str.split, "list": list})
    assert_allclose(two.predict_proba({"p": "a-b", "q": "x"}), [[16 / 17, 1 / 17]])
    for name, tokenizer in [("own", None), ("two", str.split), ("two", {"list": list})]:
        with pytest.raises(ValueError, match=r"needs your function .*tokenizer="):
            load(converted / f"{name}.nbz", tokenizer=tokenizer)
