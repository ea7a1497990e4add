"""Dask collections give the model and the answers of one machine, however they are cut."""

import subprocess
import sys
from itertools import pairwise

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import MIXED_FEATURES, mixed_table
from scipy import sparse
from sklearn import naive_bayes

import naive_bayes_nb as ours
from naive_bayes_nb import (
    AutoNB,
    Bernoulli,
    Binned,
    Categorical,
    Gaussian,
    KernelDensity,
    NaiveBayes,
    Poisson,
    Text,
)
from naive_bayes_nb.estimators import auto_nb


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def from_parts(parts):
    with dask.config.set({"dataframe.convert-string": False}):  # Keep the types as they are.
        return dd.from_delayed(list(map(dask.delayed, parts)), parts[0][:0], verify_meta=False)


def cut(frame, *edges):
    return from_parts([frame[a:b] for a, b in pairwise([0, *edges, len(frame)])])


def assert_same(model, expected, X):
    assert model.features_ == expected.features_
    assert model.classes_.tolist() == expected.classes_.tolist()
    np.testing.assert_allclose(model.class_count_, expected.class_count_, rtol=1e-12)
    scores = [each.predict_joint_log_proba(X) for each in (model, expected)]
    np.testing.assert_allclose(*scores, rtol=1e-9)


def notes(labels, seed=0):
    words = np.array(["the", "parcel", "came", "late", "and", "was", "broken", "fine", "thanks"])
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(words[ord(label) % 3 :], 8)) for label in labels]


@settings(max_examples=15)
@given(st.lists(st.integers(0, 200), max_size=11), st.sampled_from(["y", "member", "rate", "w"]))
def test_any_cuts_of_sorted_rows(edges, key):
    X, y = mixed_table()
    X = X.assign(note=notes(y), visits=X.likes, size=X.height)
    frame = X.assign(y=y, w=np.arange(200) % 4 / 2).sort_values(key, na_position="first")
    features = {**MIXED_FEATURES, "visits": Poisson(), "size": KernelDensity()}
    lazy = cut(frame, *sorted(edges))
    model = NaiveBayes(features).fit(lazy[list(X)], lazy.y, lazy.w)
    assert_same(model, NaiveBayes(features).fit(frame[list(X)], frame.y, frame.w), X)
    assert model.features_["note"] == Text()


def test_a_misleading_first_partition():
    X = pd.DataFrame(
        {
            "flag_at_first": [0, 1, 1, 0, 1, 7],
            "empty_at_first": [np.nan] * 3 + [0, 1, 1],
            "strings_later": pd.array([None] * 4 + ["a", "b"], "str"),
            "mixed": np.array([1.5, 2, 3, "x", 2, 3], object),
            "weightless": [0, 1, 9, 0, 1, 1],
            "never": np.nan,
            "no_bins": np.nan,
        }
    )
    y, weights, features = list("aabbab"), [1, 1, 0, 1, 1, 1], {"no_bins": Binned(2)}
    model = NaiveBayes(features).fit(cut(X, 3, 5), y, weights)
    expected = [Gaussian(), Bernoulli(), Categorical(), Categorical(), Bernoulli(), "drop", "drop"]
    assert list(model.features_.values()) == expected
    whole = NaiveBayes(features).fit(X, y, weights)
    assert_same(model, whole, X.drop(index=2))
    later = X.drop(index=[2, 3]).assign(never=np.arange(4.0), no_bins=np.arange(4.0))
    assert_same(model.partial_fit(cut(later, 2), y[2:]), whole.partial_fit(later, y[2:]), later)


@pytest.mark.parametrize("n", [60, 20_000])
def test_strings_and_identifiers_are_read_as_on_one_machine(n):
    row, rng = np.arange(n), np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "counter": row + 1,
            "counter as text": row.astype(str),
            "counts at first": np.minimum(row, n - 2),
            "restarts": row % (n // 2),
            "user_id": rng.permutation(n) * 7,
            "shop_id": np.where(row == n - 1, n - 2, row) * 7,
            "token": [f"t{i}x" for i in row],
            "one repeat": [f"t{min(i, n - 2)}x" for i in row],
            "grade": np.where(row == n - 3, "X", (row % 5).astype(str)),
            "flag as text": np.where(row == n - 3, "2", (row % 2).astype(str)),
            "price": [f"{i},5" for i in row],
            "day": pd.date_range("2020-01-01", periods=n).strftime("%d/%m/%Y"),
            "time": pd.date_range("2020-01-01", periods=n, freq="h", tz="UTC"),
            "size": pd.Categorical(row % 3, [2, 1, 0, 5]),
            "nullable": pd.array(np.where(row < 40, None, row % 3), "Int64"),
        }
    )
    features = {"cut": ours.Written(Binned(3), "1.234,5"), "age": Binned(3)} if n == 60 else {}
    X, y = X.assign(cut=X.price, age=X.time), rng.integers(2, size=n)
    model, whole = (NaiveBayes(features).fit(rows, y) for rows in (cut(X, 0, 1, 10, n // 2), X))
    assert_same(model, whole, X)
    dropped = [name for name, choice in model.features_.items() if choice == "drop"]
    assert dropped == ["counter", "counter as text", "user_id", "token"]
    pd.testing.assert_frame_equal(model.summary(), whole.summary())


@pytest.mark.parametrize("n", [600, 60_000])
def test_counters_bins_and_spellings_are_those_of_one_machine(n):
    row, rng = np.arange(n), np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "filtered counter": (1000 + row * 3 // 2),
            "CUSTID": rng.permutation(n) + 100_000,
            "claims": rng.poisson(3, n) * (rng.random(n) < 0.1),
            "income": np.sort(rng.lognormal(size=n)),
            "product": [f"P{code}" for code in rng.zipf(1.3, n) % 500],
            "memo": [f"CARD {'ABC'[i % 3]} {i}" for i in row],
            "amount": np.where(row % 2, "1.250", "980"),
            "rate": np.where(row == n - 1, "1,5", "2"),
            "sent": np.where(row == n - 1, "25/02/2024", np.where(row % 2, "01/02/2024", None)),
        }
    )
    y = rng.integers(2, size=n)
    model, whole = (NaiveBayes().fit(rows, y) for rows in (cut(X, 5, n // 3), X))
    assert_same(model, whole, X)
    assert model.features_["filtered counter"] == model.features_["CUSTID"] == "drop"
    assert model.features_["amount"] == Binned([(980 + 1250) / 2])


def test_a_counter_too_long_to_count_exactly_is_still_dropped():
    row = np.arange(300_000)
    X = pd.DataFrame({"n": row, "key": [f"k{i}" for i in row], "restarts": row % 100_000})
    features = NaiveBayes().fit(cut(X, 100_000, 200_000, 250_000), row % 2).features_
    assert features == {"n": "drop", "key": "drop", "restarts": Gaussian()}


def test_labels_are_checked_against_an_index_that_dask_sorted():
    X, y = mixed_table()
    shuffled = X.assign(y=y).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="index of X in another order"):
        NaiveBayes().fit(dd.from_pandas(shuffled[list(X)], npartitions=2), shuffled.y)
    model = NaiveBayes().fit(cut(shuffled[list(X)]), shuffled.y.to_numpy())
    assert_same(model, NaiveBayes().fit(X, y), X)


@pytest.mark.parametrize("n", [100, 20_000])
@pytest.mark.parametrize("odd", ["12..5", [1]])
def test_an_odd_cell_is_found(n, odd):
    X = pd.DataFrame({"price": [f"{i}.5" for i in range(n)]}, dtype=object)
    X.iat[n - 3, 0] = odd
    with pytest.raises(ValueError, match=rf"partition 1, column 'price', row {n - 13}\b"):
        NaiveBayes().fit(cut(X, 10), np.arange(n) % 2)


def test_prose_is_judged_on_the_whole_column():
    y = np.array(list("abc") * 100)
    X = pd.DataFrame({"note": ["none"] * 10 + notes(y[10:]), "reply": notes("abc") * 100})
    model = NaiveBayes().fit(cut(X, *range(3, 30, 3)), y)
    assert model.features_ == {"note": Text(), "reply": Categorical()}


@pytest.mark.parametrize("weighted", [False, True])
def test_quantile_cuts_of_long_sorted_columns(weighted):
    x = np.sort(np.random.default_rng(0).lognormal(size=100_000))
    rare = np.where(np.arange(len(x)) % 10_000 == 9_999, x, np.nan)
    X, y = pd.DataFrame({"x": x, "rare": rare}), np.arange(len(x)) % 2
    weights = x**2 if weighted else np.ones(len(x))
    fitted = NaiveBayes(Binned(5)).fit(cut(X, 50, 100, 200, 30_000), y, weights)
    shares = np.bincount(np.searchsorted(fitted.features_["x"].cuts, x), weights) / weights.sum()
    np.testing.assert_allclose(shares, 0.2, atol=0.012)  # Three standard errors.
    assert fitted.features_["rare"] == NaiveBayes(Binned(5)).fit(X, y, weights).features_["rare"]
    assert_same(fitted, NaiveBayes(fitted.features_).fit(X, y, weights), X)


@pytest.mark.parametrize("features", [None, Categorical(), Categorical(["z"])])
def test_unknown_categories_are_united(features, tmp_path):
    for n, (values, levels) in enumerate([("aab", "abu"), ("", "v"), ("ccb", "cb")]):
        column = pd.Categorical(list(values), list(levels))
        pd.DataFrame({"c": column, "y": np.arange(len(values)) % 2}).to_parquet(
            tmp_path / f"{n}.parquet"
        )
    lazy = dd.read_parquet(tmp_path)
    assert not lazy.c.cat.known
    model, whole = NaiveBayes(features).fit(lazy[["c"]], lazy.y), lazy.compute()
    assert_same(model, NaiveBayes(features).fit(whole[["c"]], whole.y), whole)
    assert ("u" in model.tables()["c"].index) == (features != Categorical(["z"]))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("GaussianNB", {"priors": [0.1, 0.2, 0.3, 0.4], "var_smoothing": 1e-3}),
        ("MultinomialNB", {"alpha": np.linspace(0.1, 1, 6), "class_prior": [0.4, 0.3, 0.2, 0.1]}),
        ("ComplementNB", {"norm": True}),
        ("BernoulliNB", {"binarize": 2.0, "fit_prior": False}),
        ("CategoricalNB", {"min_categories": 4}),
    ],
)
def test_presets_match_scikit_learn(name, options):
    rng, y = np.random.default_rng(0), np.arange(120) // 30
    X, weights = rng.poisson(1 + y[:, None], (120, 6)), rng.integers(3, size=120)
    lazy = da.from_array(X, ((0, 20, 0, 70, 30), 4))
    model = getattr(ours, name)(**options).fit(lazy, da.from_array(y, 50), weights)
    expected = getattr(naive_bayes, name)(**options).fit(X.repeat(weights, 0), y.repeat(weights))
    seen = X[weights > 0]
    answer = model.predict_proba(da.from_array(seen, (25, 4)))
    assert answer.shape == (len(seen), 4)
    np.testing.assert_allclose(answer.compute(), expected.predict_proba(seen), atol=1e-10)


def test_sparse_blocks_documents_and_unknown_lengths():
    counts, y = np.random.default_rng(0).poisson(0.5, (60, 9)), np.array(list("abc") * 20)
    blocks = da.from_array(counts, (25, 9)).map_blocks(sparse.csr_matrix)
    model = NaiveBayes().fit(blocks, y)
    assert_same(model, NaiveBayes().fit(sparse.csr_matrix(counts), y), counts)
    assert model.predict(blocks).compute().tolist() == model.predict(counts).tolist()

    lazy = cut(pd.DataFrame({"note": notes(y), "y": y}), 0, 20)
    model = NaiveBayes().fit(lazy.note, lazy.y)
    assert_same(model, NaiveBayes().fit(notes(y), y), notes(y, 1))
    assert model.predict(lazy.note).compute().tolist() == model.predict(notes(y)).tolist()

    lazy = dd.from_pandas(pd.DataFrame({"a": counts[:, 0], "y": y}), npartitions=3)
    model = NaiveBayes().fit(lazy[["a"]].values, lazy.y)
    assert_same(model, NaiveBayes().fit(counts[:, :1], y), counts[:, :1])
    np.testing.assert_array_equal(model.predict(lazy[["a"]].values), model.predict(counts[:, :1]))


def test_priors_declared_classes_and_later_batches(tmp_path):
    X, y = mixed_table()
    priors = {"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.4}
    model, whole = (NaiveBayes(MIXED_FEATURES, 0.5, priors) for _ in range(2))
    model.partial_fit(cut(X[:90], 2), y[:90], classes=["d"], sample_weight=2)
    whole.partial_fit(X[:90], y[:90], classes=["d"], sample_weight=2)
    model.partial_fit(cut(X[90:].iloc[:, ::-1], 40), y[90:]).partial_fit(cut(X[:0]), y[:0])
    model.save(tmp_path / "model.nbz")
    assert_same(ours.load(tmp_path / "model.nbz"), whole.partial_fit(X[90:], y[90:]), X)


def test_rows_keep_their_labels_when_the_order_is_not_repeatable():
    frame = pd.DataFrame({"x": list("ab") * 50, "y": list("ab") * 50})
    lazy = cut(frame, 40).map_partitions(lambda part: part.sample(frac=1))
    counts = NaiveBayes().fit(lazy[["x"]], lazy.y).tables(counts=True)["x"]
    assert counts.to_numpy().tolist() == [[50, 0], [0, 50]]


def test_partitions_are_read_once_if_nothing_is_open():
    X, y = mixed_table()
    reads, features = [], NaiveBayes(MIXED_FEATURES).fit(X, y).features_
    frame = X.assign(y=y)
    lazy = dd.from_map(lambda n: reads.append(n) or frame[n::4], range(4), meta=frame[:0])
    model = NaiveBayes(features).fit(lazy[list(X)], lazy.y)
    assert sorted(reads) == [0, 1, 2, 3]
    model.predict(lazy), model.predict_proba(lazy), model.predict_top(lazy, 2)
    assert len(reads) == 4


@pytest.mark.parametrize("kind", [NaiveBayes, AutoNB])
def test_lazy_answers_keep_the_index(kind):
    X, y = mixed_table()
    X.index = X.index * 3 + 1000
    model, lazy = kind().fit(X, y), cut(X, 0, 70, 70)
    for method in ("predict_proba", "predict_log_proba", "predict_joint_log_proba"):
        expected = pd.DataFrame(getattr(model, method)(X), X.index, list("abc"))
        pd.testing.assert_frame_equal(getattr(model, method)(lazy).compute(), expected)
    for part, expected in zip(model.predict_top(lazy, 2), model.predict_top(X, 2), strict=True):
        assert part.compute().to_numpy().tolist() == expected.tolist()
    costs = {"a": {"go": 0, "stop": 1}, "b": {"go": 3, "stop": 0}, "c": {"go": 1, "stop": 1}}
    assert model.decide(lazy, costs).compute().tolist() == model.decide(X, costs).tolist()
    assert lazy.assign(p=model.predict(lazy)).compute().p.tolist() == model.predict(X).tolist()
    assert model.score(lazy, cut(pd.Series(y), 50)) == model.score(X, y)


@pytest.mark.parametrize("labels", [str, object])
def test_predictions_go_back_to_parquet(labels, tmp_path):
    X, y = mixed_table()
    y = y.astype(labels)
    dd.from_pandas(X.assign(y=y, id=range(200)), npartitions=6).to_parquet(tmp_path / "in")
    lazy, model = dd.read_parquet(tmp_path / "in"), NaiveBayes().fit(X[["height"]], y)
    lazy[["id"]].assign(guess=model.predict(lazy[["height"]])).to_parquet(tmp_path / "out")
    guesses = pd.read_parquet(tmp_path / "out").sort_values("id").guess
    assert guesses.tolist() == model.predict(X).tolist()
    assert model.predict(lazy).dtype == model.predict(lazy).compute().dtype


def test_an_array_from_parquet_with_a_series_of_labels(tmp_path):
    X, y = mixed_table()
    dd.from_pandas(X.assign(y=y), npartitions=6).to_parquet(tmp_path)
    lazy, rows = dd.read_parquet(tmp_path), X[["height"]].to_numpy()
    model = NaiveBayes().fit(lazy[["height"]].values, lazy.y)
    assert_same(model, NaiveBayes().fit(rows, y), rows)
    assert model.predict(lazy[["height"]].values).compute().tolist() == model.predict(rows).tolist()


def test_a_lazy_answer_is_that_of_the_model_when_asked():
    X, y = mixed_table()
    model = NaiveBayes().fit(X, y)
    lazy, expected = model.predict_proba(cut(X, 50)), model.predict_proba(X)
    model.partial_fit(X, y[::-1])
    np.testing.assert_array_equal(lazy.compute(), expected)


@pytest.mark.parametrize("features", [None, {"x": Binned(3)}, {"x": Gaussian()}])
@pytest.mark.parametrize(
    ("column", "value", "place"),
    [("x", np.inf, "column 'x'"), ("y", np.nan, "y"), ("w", -1, "sample_weight")],
)
def test_errors_name_the_partition_column_and_row(features, column, value, place, tmp_path):
    frame = pd.DataFrame({"x": np.arange(40.0), "y": np.arange(40.0) % 2, "w": 1.0})
    model = NaiveBayes(features).fit(frame[["x"]], frame.y)
    before = model.predict_proba(frame)
    frame.loc[27, column] = value
    unused = {f"unused {j}": 0.0 for j in range(12)}  # These tempt Dask to join partitions.
    dd.from_pandas(frame.assign(**unused), npartitions=4).to_parquet(tmp_path)
    lazy = dd.read_parquet(tmp_path)
    for train in (model.fit, model.partial_fit):
        with pytest.raises(ValueError, match=rf"partition 2, {place}, row 7 \(index 27\)"):
            train(lazy[["x"]], lazy.y, sample_weight=lazy.w)
    np.testing.assert_array_equal(model.predict_proba(frame[:27]), before[:27])


@pytest.mark.parametrize("grouped", [False, True])
def test_auto_nb_on_few_rows_is_that_of_one_machine(grouped):
    X, y = mixed_table(600)
    weights, groups = np.arange(600) % 3, np.arange(600) // 4 if grouped else None
    lazy = AutoNB().fit(cut(X, 0, 50, 400), y, weights, groups)
    whole = AutoNB().fit(X, y, weights, groups)
    assert lazy.features_ == whole.features_
    np.testing.assert_allclose(lazy.predict_proba(X), whole.predict_proba(X))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_auto_nb_takes_arrays(container):
    y = np.arange(300) % 2
    X = np.random.default_rng(0).poisson(1 + np.outer(y, np.arange(4)))
    lazy = da.from_array(X, chunks=(70, 4)).map_blocks(container)
    expected = AutoNB().fit(container(X), y).predict_proba(container(X))
    np.testing.assert_allclose(AutoNB().fit(lazy, y).predict_proba(container(X)), expected)


def test_auto_nb_tunes_on_a_fair_sample_and_counts_every_row(monkeypatch):
    monkeypatch.setattr(auto_nb, "MAX_ROWS", 1000)
    X, y = mixed_table(20_000)
    order = y.argsort(kind="stable")
    X, y = X.iloc[order].reset_index(drop=True), y[order]
    X.loc[19_999, "colour"], y[-2:] = "violet", "z"
    model = AutoNB().fit(cut(X, 300, 9000, 15_000), y)
    assert 800 < sum(model.features_["height"].sizes) < 1000  # A tenth of the cells are missing.
    assert model.score(X, y) > AutoNB().fit(X, y).score(X, y) - 0.01
    later = X[:500].assign(colour="pink")
    model.partial_fit(cut(later, 100), ["new"] * 100 + ["a"] * 400)
    whole = NaiveBayes(AutoNB().fit(cut(X, 300, 9000, 15_000), y).features_).fit(X, y)
    whole.partial_fit(later, ["new"] * 100 + ["a"] * 400)
    np.testing.assert_allclose(model.predict_proba(X[-600:]), whole.predict_proba(X[-600:]))


def test_refusals():
    X, y = mixed_table()
    lazy, model = cut(X, 50), NaiveBayes().fit(X, y)
    bad = cut(X.assign(height=np.where(X.index == 53, np.inf, 1)), 50)
    for call, message in [
        (lambda: AutoNB().fit(lazy, None), "y is None"),
        (lambda: AutoNB().fit(lazy, y, 0), "nothing to learn"),
        (lambda: AutoNB().fit(lazy, y, groups=[1, 2]), "X has 200 rows, but groups"),
        (lambda: AutoNB().fit(bad, y), "column 'height', row"),
        (lambda: model.explain(lazy), "need rows in memory"),
        (lambda: model.forget(lazy, y), "need rows in memory"),
        (lambda: model.fit(lazy, None), "y is None"),
        (lambda: model.fit(lazy, "label"), "y"),
        (lambda: model.fit(lazy, y[1:]), "X has 200 rows, but y"),
        (lambda: model.fit(lazy, cut(pd.Series(y), 60)), r"partition \d, X has \d+ rows, but y"),
        (lambda: model.fit(lazy, y, 0), "nothing to learn"),
        (lambda: model.fit(cut(X[:0], 0), y[:0]), "nothing to learn"),
        (lambda: model.fit(da.ones((200, 2, 2)), y), "X must be a Dask DataFrame"),
        (lambda: NaiveBayes({"hieght": Gaussian()}).fit(lazy, y), "hieght"),
        (lambda: NaiveBayes(priors={"a": 1.0}).fit(lazy, y), "no probability"),
        (lambda: model.predict(lazy[["height"]]), "lacks the columns"),
        (lambda: model.predict_top(lazy, 9), "k must be"),
        (lambda: model.predict(bad).compute(), r"partition 1, column 'height', row 3 \(index 53"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_dask_is_not_imported_for_other_input():
    script = """
import sys
from naive_bayes_nb import NaiveBayes
NaiveBayes().fit([[1.5], [2.5]], [0, 1]).predict([[2.0]])
assert "dask" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("column", "late", "n_reads"),
    [
        ("flag", 1, 1),
        ("flag", 2, 2),
        ("height", 1e6, 2),
        ("town", "a new town", 1),
        ("day", "25/02/2024", 1),
        ("price", "unknown", 1),
        ("price", "1,5", None),
    ],
)
def test_rows_are_read_again_only_if_the_first_partition_misleads(column, late, n_reads):
    rng, size, reads = np.random.default_rng(0), 5000, []
    X = pd.DataFrame(
        {
            "flag": rng.integers(2, size=3 * size),
            "height": rng.normal(170, 9, 3 * size),
            "town": rng.choice(["Ayr", "Ely"], 3 * size),
            "day": rng.choice(["13/01/2024", "02/03/2024"], 3 * size),
            "price": rng.uniform(1, 9, 3 * size).round(2).astype(str),
        }
    )
    X.loc[3 * size - 1, column], y = late, rng.integers(2, size=len(X))

    def read(start):
        reads.append(start)
        return X.assign(y=y)[start : start + size]

    lazy = dd.from_map(read, range(0, len(X), size), meta=X.assign(y=y)[:0])
    with dask.config.set(scheduler="sync"):
        if n_reads is None:
            with pytest.raises(ValueError, match="partition 2, column 'price'"):
                NaiveBayes().fit(lazy.drop(columns="y"), lazy.y)
            return
        model = NaiveBayes().fit(lazy.drop(columns="y"), lazy.y)
    expected = NaiveBayes().fit(X, y)
    assert reads.count(size) == n_reads
    assert model.features_ == expected.features_
    np.testing.assert_allclose(model.predict_proba(X), expected.predict_proba(X), rtol=1e-9)
