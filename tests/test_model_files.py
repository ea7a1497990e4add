"""Saving and loading: whole round trips, safe writing, and files that must be refused."""

import datetime as dt
import io
import json
import os
import signal
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import EVERY_LIKELIHOOD, table_for_every_likelihood
from scipy.special import expit

import naive_bayes_nb as package
from naive_bayes_nb import Categorical, NaiveBayes, Text, load
from naive_bayes_nb.estimators.forum import ACCOUNTS, printed_model

X, Y = table_for_every_likelihood()
COUNTS = np.random.default_rng(0).poisson(1, (len(Y), 4))
VERSIONS = [Path(__file__).parent / "models" / f"version_{number}" for number in (1, 2)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nbz"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.nbz"
    NaiveBayes(EVERY_LIKELIHOOD).fit(X, Y).save(path)
    return path


@pytest.mark.parametrize(
    ("model", "table"),
    [
        (NaiveBayes(EVERY_LIKELIHOOD, alpha=0.3, priors="smoothed", n_jobs=2), X),
        (NaiveBayes({"note": "drop"}, priors=dict.fromkeys("abcde", 0.2)), X),
        (package.GaussianNB(var_smoothing=1e-3, priors=np.full(4, 0.25)), COUNTS),
        (package.MultinomialNB(alpha=[1, 2, 3, 4]), COUNTS),
        (package.ComplementNB(norm=True), COUNTS),
        (package.BernoulliNB(binarize=1, fit_prior=False), COUNTS),
        (package.CategoricalNB(min_categories=9), COUNTS),
    ],
    ids=lambda value: type(value).__name__,
)
def test_round_trip_and_more_learning(model, table, path):
    model.fit(table[20:], Y[20:]).save(path)
    loaded = load(path)
    assert repr(loaded) == repr(model) and loaded.features_ == model.features_
    assert_array_equal(loaded.predict_joint_log_proba(table), model.predict_joint_log_proba(table))
    for either in (model, loaded):
        either.partial_fit(table[:20], Y[:20])
    assert_array_equal(loaded.predict_proba(table), model.predict_proba(table))


def test_given_tables(path):
    printed_model().save(path)
    assert_allclose(load(path).predict_proba(ACCOUNTS["X1"]), [[16 / 151, 135 / 151]])
    with pytest.raises(ValueError, match="cannot learn more"):
        load(path).partial_fit(ACCOUNTS["X1"], ["real"])


def test_undecided_columns_and_declared_classes_survive(path):
    model = NaiveBayes({"late": package.Binned(2)})
    model.partial_fit({"x": ["p"], "late": [None]}, ["a"], classes=["a", "b"]).save(path)
    rows = {"x": ["q", "q"], "late": [1, 3]}
    loaded = load(path).partial_fit(rows, ["b", "c"]).forget(rows, ["b", "c"])
    assert loaded.features_["late"] == package.Binned([2])
    assert loaded.classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    "values",
    [
        np.array([3, -1], np.int8),
        np.array([2.0, 1.0], np.float32),
        np.array([True, False]),
        np.array(["1", "NA"]),
        [2**70, 1],
        ["\U0001f600\n", "好"],
        [b"\xff", b""],
        [Decimal("1.10"), Decimal(2)],
        [dt.date(2030, 1, 1), dt.date(1999, 9, 9)],
        pd.to_datetime(["2030-01-01", "1999-09-09"], utc=True),
        pd.to_timedelta([1, 2], unit="h"),
        pd.period_range("2030-01", periods=2, freq="M"),
        pd.cut([1, 5], [0, 2, np.inf]),
    ],
    ids=lambda values: type(values[0]).__name__,
)
def test_types_of_labels_levels_and_names_survive(values, path):
    table = {("a", 1): values, 7: [1, "2"]}
    model = NaiveBayes(Categorical()).fit(table, values)
    model.save(path)
    loaded = load(path)
    assert repr(loaded.classes_) == repr(model.classes_)
    assert repr(loaded.tables()) == repr(model.tables())
    assert_allclose(loaded.predict_proba(table).max(axis=1), [4 / 5, 4 / 5])


def test_a_level_that_is_not_valid_unicode(path):
    NaiveBayes().fit({"x": ["\ud800", "p"]}, [0, 1]).save(path)
    assert_allclose(load(path).predict_proba({"x": "\ud800"}), [[2 / 3, 1 / 3]])


def test_every_likelihood_can_be_loaded():
    code = """
import importlib, pkgutil, naive_bayes_nb as package
from naive_bayes_nb import load
from naive_bayes_nb.storage.typed_json import known_likelihoods
known = known_likelihoods(ours=True)
for module in pkgutil.walk_packages(package.__path__, "naive_bayes_nb."):
    importlib.import_module(module.name)
assert {"Poisson", "Tuned"} < set(known) and known == known_likelihoods(ours=True)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


class Mine(NaiveBayes):
    pass


@pytest.mark.parametrize(
    ("model", "message"),
    [(NaiveBayes({"note": Text(tokenizer=str.split)}), "a function"), (Mine(), "Mine")],
)
def test_code_is_not_saved(model, message, path):
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y).save(path)
    assert path.read_bytes() == b"old"


def test_a_failed_save_leaves_the_old_file(saved, path, monkeypatch):
    def full_disk(*_):
        raise OSError("no space left")

    path.write_bytes(b"old")
    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="no space"):
        load(saved).save(path)
    assert path.read_bytes() == b"old" and list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_save_leaves_the_old_file(saved, path):
    path.write_bytes(b"old")
    code = (
        "import os, sys, numpy, naive_bayes_nb\n"
        "numpy.lib.format.write_array = lambda *_: os.kill(os.getpid(), 9)\n"
        "naive_bayes_nb.load(sys.argv[1]).save(sys.argv[2])"
    )
    assert subprocess.run([sys.executable, "-c", code, saved, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == b"old"


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_keeps_links_and_permissions(saved, path):
    path.touch(mode=0o600)
    link = path.with_name("link.nbz")
    link.symlink_to(path)
    load(saved).save(link)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    assert load(path).classes_.tolist() == list("abcd")


def test_a_cut_or_damaged_file_is_refused_or_unharmed(saved, path):
    whole, expected = saved.read_bytes(), load(saved).predict_proba(X)
    for position in range(0, len(whole), 37):
        path.write_bytes(whole[:position])
        with pytest.raises(ValueError, match="cannot load"):
            load(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 0x55]) + whole[position + 1 :])
        try:
            model = load(path)
        except ValueError:
            continue
        assert_array_equal(model.predict_proba(X), expected)  # The byte was a date or the like.


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"version": 2', b'"version": 3', "version 3.*newer release"),
        (b'"NaiveBayes"', b'"system"', "'system' is missing or unknown"),
        (b'"Gaussian"', b'"eval"', "'eval' is missing or unknown"),
        (b'["columns", [0]]', b'["columns", [99]]', "out of range"),
        (b'["columns", [0]]', b'["columns", [-1]]', "out of range"),
        (b'["columns", [0]]', b'["columns", [1]]', "used twice"),
        (b'["columns", [2, 5]]', b'["columns", [2]]', "do not match"),
        (b'["a", "b", "c", "d"]', b'["b", "a", "c", "d"]', "sorted"),
        (b'"green"', b'"red"', "repeated"),
        (b'["alpha", 1.0]', b'["alpha", -1.0]', "alpha"),
    ],
)
def test_an_inconsistent_description(saved, path, old, new, message):
    members = members_of(saved)
    assert old in members["model.json"]
    members["model.json"] = members["model.json"].replace(old, new)
    with pytest.raises(ValueError, match=message):
        load(rewrite(path, members))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda a: a[..., :-1],
        lambda a: a[:-1],
        lambda a: a * np.nan,
        lambda a: a.astype(np.float32),
        lambda a: a.astype(object),
    ],
)
def test_an_inconsistent_array(saved, path, spoil):
    members = members_of(saved)
    for name in members.keys() - {"model.json"}:
        np.save(spoilt := io.BytesIO(), spoil(np.load(io.BytesIO(members[name]))))
        with pytest.raises(ValueError, match="cannot load"):
            load(rewrite(path, members | {name: spoilt.getvalue()}))


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@settings(max_examples=200)
@given(
    st.integers(0, 2**32).map(Random), st.sampled_from([None, -1, 0, 3, 2**40, 0.5, "x", [], True])
)
def test_any_edit_is_refused_or_gives_a_sound_model(saved, random, value):
    members = members_of(saved)
    header = json.loads(members["model.json"])
    node, key = random.choice(list(places(header)))
    node[key] = value
    edited = rewrite(saved.with_name("edited.nbz"), members | {"model.json": json.dumps(header)})
    try:
        probabilities = load(edited).predict_proba(X)
    except ValueError:
        return
    assert_allclose(probabilities.sum(axis=1), 1)


def test_a_file_that_unpacks_past_the_limit(saved, path):
    rewrite(path, members_of(saved) | {"99.npy": bytes(10**7)})
    assert path.stat().st_size < 10**5
    with pytest.raises(ValueError, match="past the limit max_bytes=1,000,000"):
        load(path, max_bytes=10**6)


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def released(request):
    return request.param


# The files in models/ are never rewritten: every release must open them as they are.
# Each learned four rows labelled a, a, b, b. The answers are worked out by hand.
@pytest.mark.parametrize(
    ("name", "row", "chance_of_a"),
    [
        ("mixed", {"height": 2}, expit(4)),  # 0, 2, 4, 6
        ("mixed", {"colour": "r"}, 3 / 5),  # r, r, r, g
        ("mixed", {"member": 1}, 3 / 4),  # 1, 1, 0, 0
        ("mixed", {"rate": 0.05}, 3 / 4),  # 0, 0.05, 0.1, 0.3, cut after 0.05
        ("mixed", {"likes": 1}, 3 / 4),  # 1, 1, 0, 0, with shares 0, 0, 1, 1
        ("mixed", {"note": "prize"}, 3 / 4),  # prize, prize, lunch, lunch
        ("forum", ACCOUNTS["X1"], 16 / 151),  # The printed tables; the first class is "fake".
        ("GaussianNB", [[2]], expit(4)),  # 0, 2, 4, 6
        ("MultinomialNB", [[1, 0]], 5 / 6),  # This and the rest: (2, 0), (2, 0), (0, 2), (0, 2)
        ("ComplementNB", [[1, 0]], 5 / 6),
        ("BernoulliNB", [[1, 0]], 9 / 10),
        ("CategoricalNB", [[2, 1]], 3 / 4),
    ],
)
def test_released_files(released, name, row, chance_of_a):
    assert load(released / f"{name}.nbz").predict_proba(row)[0, 0] == pytest.approx(chance_of_a)


def test_a_released_model_goes_on_learning(released):
    model = load(released / "mixed.nbz").partial_fit({"colour": "g", "note": "new"}, ["a"])
    assert model.tables(counts=True)["colour"]["a"].to_dict() == {"g": 1, "r": 2}


def test_a_released_tuned_model_learns_and_forgets(released):
    recorded = json.loads((released / "answers.json").read_text("utf-8"))
    model = load(released / "tuned.nbz")
    rows = pd.DataFrame(recorded["rows"]).filter(model.feature_names_in_)
    y = model.classes_[[0] * len(rows)]
    assert model.partial_fit(rows, y).predict_proba(rows)[:, 0].sum() > sum(recorded["tuned"])
    assert_allclose(model.forget(rows, y).predict_proba(rows)[:, 0], recorded["tuned"])


@pytest.mark.parametrize("name", ["tuned", "more_likelihoods"])
def test_released_files_answer_as_they_did_before_saving(released, name):
    """These two learned simulated rows, and their answers were recorded as they were written."""
    recorded = json.loads((released / "answers.json").read_text("utf-8"))
    found = load(released / f"{name}.nbz").predict_proba(recorded["rows"])[:, 0]
    assert_allclose(found, recorded[name], rtol=1e-9)


@pytest.mark.parametrize("name", ["corrected_table", "corrected_words", "characters"])
def test_version_2_files_keep_their_corrections_and_characters(name):
    """All learned simulated rows; the table then gained a level and a class."""
    recorded = json.loads((VERSIONS[1] / "more_answers.json").read_text("utf-8"))[name]
    found = load(VERSIONS[1] / f"{name}.nbz").predict_proba(recorded["rows"])
    assert_allclose(found, recorded["probabilities"], rtol=1e-9)


def test_a_version_2_file_keeps_its_range_of_dates():
    # Days 1, 3, 5 and 7 of January, so the 3rd is as a height of 2 is above.
    found = load(VERSIONS[1] / "mixed.nbz").predict_proba(
        [{"day": "2030-01-03"}, {"day": "2031-01-01"}]
    )
    assert_allclose(found[:, 0], [expit(4), 1 / 2])
