"""The exported query against `predict_proba`, on real DuckDB, SQLite and PostgreSQL."""

import os
import sqlite3
import subprocess
import sys
from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
import psycopg
import pytest
import sqlglot
from samples import MIXED_FEATURES, mixed_table, table_with_pairs_and_dates
from sklearn.datasets import load_digits

import naive_bayes_nb as nb
from naive_bayes_nb import AutoNB, NaiveBayes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP", "m": "INTERVAL"}


def quoted(name):
    return '"' + str(name).replace('"', '""') + '"'


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def cell(self, value):
        if pd.isna(value):
            return None
        if isinstance(value, pd.Timestamp):
            return str(value) if self.dialect == "sqlite" else value.to_pydatetime()
        if isinstance(value, pd.Timedelta):
            return value.total_seconds() if self.dialect == "sqlite" else value.to_pytimedelta()
        return value

    def store(self, X, table="cases", types=None):
        types = {name: TYPES.get(X[name].dtype.kind, "TEXT") for name in X} | (types or {})
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.connection.execute(f"CREATE TEMP TABLE {quoted(table)} (id INTEGER, {columns})")
        rows = [[k, *map(self.cell, row)] for k, row in enumerate(X.astype(object).to_numpy())]
        marks = ", ".join(["%s" if self.dialect == "postgres" else "?"] * len(rows[0]))
        target = self.connection.cursor() if self.dialect == "postgres" else self.connection
        target.executemany(f"INSERT INTO {quoted(table)} VALUES ({marks})", rows)

    def answers(self, model, table="cases", keep=("id",)):
        cursor = self.connection.execute(model.to_sql(table, dialect=self.dialect, keep=keep))
        names = [column[0] for column in cursor.description]
        return pd.DataFrame(cursor.fetchall(), columns=names).sort_values("id", ignore_index=True)

    def check(self, model, X, types=None):
        self.store(pd.DataFrame(X), types=types)
        found, expected = self.answers(model), model.predict_proba(X)
        names = [f"probability_{label}" for label in model.classes_]
        assert list(found) == ["id", "prediction", *names]
        np.testing.assert_allclose(found[names].astype(float), expected, rtol=0, atol=1e-9)
        assert found.prediction.tolist() == model.predict(X).tolist()


@pytest.fixture(params=["duckdb", "sqlite", "postgres"])
def database(request):
    if request.param == "postgres":
        if not (server := os.environ.get("TEST_POSTGRES")):
            pytest.skip("no PostgreSQL server; to include it, run: bash .ci/with-postgres pytest")
        connection = psycopg.connect(server, autocommit=True)
    else:
        connection = {"duckdb": duckdb, "sqlite": sqlite3}[request.param].connect(":memory:")
    if request.param != "sqlite":
        connection.execute("SET TimeZone = 'Asia/Kolkata'")
    yield Database(request.param, connection)
    connection.close()


@dataclass(frozen=True)
class Waiting(nb.Likelihood):
    statistic = nb.Totals

    def estimate(self, totals, alpha):
        rate = totals.rows / totals.sums
        return nb.Linear(slope=-rate, intercept=np.log(rate))


@pytest.mark.parametrize(
    "model",
    [
        NaiveBayes(),
        NaiveBayes(MIXED_FEATURES, priors="uniform"),
        NaiveBayes({"height": nb.KernelDensity(), "likes": nb.Poisson(), "rate": Waiting()}),
        NaiveBayes({"height": nb.Bernoulli(0.5), "member": nb.Bernoulli(), "colour": "drop"}),
        NaiveBayes({("likes", "shares"): nb.Complement(), "rate": nb.Categorical()}),
        NaiveBayes({"height": nb.Gaussian(extrapolate=False)}),
        AutoNB(),
        AutoNB({("likes", "shares"): nb.Multinomial()}),
    ],
    ids=range(8),
)
def test_every_likelihood_with_gaps_and_new_values(database, model):
    new, _ = mixed_table(seed=1)
    new.loc[:3, "colour"] = ["pink", " RED ", "", "Gr een"]
    new.loc[4:7, ["height", "member"]] = [[-30, 2], [40, 0.5], [0.5, 1], [0, 0]]
    new.loc[8] = np.nan
    database.check(model.fit(*mixed_table(400)), new)


@pytest.mark.parametrize(
    "name", ["GaussianNB", "MultinomialNB", "ComplementNB", "BernoulliNB", "CategoricalNB"]
)
def test_the_scikit_learn_classes(database, name):
    X, y = load_digits(return_X_y=True)
    X, y = X[y < 4], y[y < 4]
    new = X[300:340].copy()
    new[0, :20], new[1, 20:30], new[2] = np.nan, 99, new[2] + 0.75
    database.check(getattr(nb, name)().fit(X[:300], y[:300]), new)


@pytest.fixture(scope="module")
def tuned():
    model = AutoNB().fit(*table_with_pairs_and_dates())
    keys = list(model.tables(scores=True))
    assert {"when (weekday)", "when (hour)", "when (month)"} <= set(keys)
    assert sum(isinstance(key, tuple) for key in keys) >= 2
    return model


def test_pairs_and_dates(database, tuned):
    seen, _ = table_with_pairs_and_dates()
    new, _ = table_with_pairs_and_dates(300, seed=1)
    ends = [seen.when.min(), seen.when.max()]
    beyond = [ends[0] - pd.Timedelta(1, "us"), ends[1] + pd.Timedelta(1, "us")]
    far = pd.to_datetime(["1969-12-31 23:59:59.9996", "2090-02-28 00:00:00.0"])
    new.loc[:5, "when"] = [*ends, *beyond, *far]
    new.loc[6:9, "shop"] = ["never seen", None, "SHOP 1", "shop 19"]
    database.check(tuned, new)
    database.check(NaiveBayes().fit(*table_with_pairs_and_dates()), new)


def test_unknown_is_not_missing(database):
    X = pd.DataFrame({"job": ["cook", "vet", None, None] * 50})
    model = AutoNB().fit(X, [0, 0, 1, 1] * 50)
    database.check(model, new := pd.DataFrame({"job": [None, "pilot"]}))
    missing, unknown = model.predict_proba(new)[:, 1]
    assert missing > 0.9 and unknown < 0.6


def test_days_zones_and_durations(database):
    y = np.arange(60) % 7 < 2
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60)})
    X["zoned"] = pd.date_range("2024-03-09", periods=60, freq="5h", tz="America/New_York")
    X["wait"] = pd.to_timedelta(np.arange(60) % 7 * 1.5, "h")
    for features in [None, nb.Binned(5), nb.Categorical()]:
        model = NaiveBayes(features).fit(X[:50], y[:50])
        database.check(model, X, {"day": "DATE", "zoned": "TIMESTAMPTZ"})


@pytest.mark.parametrize("closed", ["left", "right"])
def test_values_on_and_beside_a_cut(database, closed):
    rng = np.random.default_rng(0)
    cuts = np.sort([0.1, 0.3, 0.1 + 0.2, 0, 7, 1e-30, 1e22, *rng.normal(size=150) * 1e3])
    X = pd.DataFrame({"x": np.r_[cuts, np.nextafter(cuts, -np.inf), np.nextafter(cuts, np.inf)]})
    model = NaiveBayes(nb.Binned(cuts, closed=closed))
    model.fit(X, rng.integers(2, size=len(X)), sample_weight=rng.random(len(X)) * 9)
    database.check(model, X)


def test_columns_of_other_types(database):
    X = pd.DataFrame(
        {"small": np.float32([0.1, 0.2, 0.3, 0.7, 0.7]), "on": [True] * 3 + [False] * 2}
    )
    X["price"], X["code"] = [0.1, 0.2, 0.3, 0.3, 1.25], 2**60 + np.array([0, 0, 1, 1, 2])
    X["count"], y = [1, 2, 3, 3, 9], ["a", "b", "a", "b", "b"]
    types = {"small": "REAL", "price": "DECIMAL(8, 2)", "count": "SMALLINT"}
    if database.dialect == "sqlite":  # It has no 4-byte floats.
        X["small"] = X["small"].astype(float)
    for likelihood in [
        nb.Binned([0.1, 0.3, 2]),
        nb.Categorical(),
        nb.Gaussian(),
        nb.Bernoulli(0.1),
    ]:
        features = dict.fromkeys(X, likelihood) | {"code": nb.Categorical()}
        database.check(NaiveBayes(features).fit(X, y), X, types)


def test_nan_is_missing(database):
    model = NaiveBayes({"x": nb.Gaussian(), "z": nb.Binned([2])})
    model.fit(X := pd.DataFrame({"x": [1.0, 2, 4, 7, 9], "z": [1.0, 1, 3, 3, 3]}), list("aabbb"))
    database.store(X[:1])
    nan = "NULL" if database.dialect == "sqlite" else "CAST('NaN' AS DOUBLE PRECISION)"
    database.connection.execute(f"UPDATE cases SET x = {nan}, z = {nan}")
    assert database.answers(model).probability_a[0] == pytest.approx(model.class_prior_[0])


def test_case_spaces_and_accents_fold_as_in_python(database):
    levels = ["New York", "Male", "male", "Café", "Straße", "Москва", "ΟΔΟΣ", "7", "007", "True"]
    new = [
        " new  york",
        "NEWYORK\t\n",
        "New\xa0York\u3000",
        "\uff2eew York",
        "MALE",
        "male",
        "Male ",
    ]
    new += [
        "CAFÉ",
        "CAFE\u0301",
        "cafe",
        "STRASSE",
        "Москва".upper(),
        "οδος",
        "7.0",
        " 7",
        "07",
        " 007",
    ]
    new += ["TRUE", "1", "", " "]
    X = pd.DataFrame({"place": np.repeat(levels, np.arange(1, 11))})
    model = NaiveBayes(nb.Categorical()).fit(X, np.arange(len(X)) % 11 < 3)
    database.check(model, pd.DataFrame({"place": levels + new}))


def test_levels_learned_as_text_match_typed_columns(database):
    model = NaiveBayes(nb.Categorical())
    model.fit(
        {"n": ["1", "2", "2.5", "2"], "on": ["True", "False", "False", "False"]}, list("abbc")
    )
    database.check(model, pd.DataFrame({"n": [1, 2, 2.5, 3], "on": [True, False, True, False]}))


def test_scores_far_apart_and_values_far_out(database):
    X = pd.DataFrame({"x": [0.0, 1, 1, 2, 1e3, 1e3 + 1], "same": [5.0, 6] * 3})
    X["offset"] = 1e9 + np.array([0, 2, 1, 4, 2, 3]) / 1000
    model = NaiveBayes(nb.Gaussian()).fit(X, list("aabbcc"))
    new = pd.DataFrame({"x": [0.7, 20, 500.9, 1e12, -1e50, 1.1], "same": [5, 5, 6, 6, 5, 1e9]})
    database.check(model, new.assign(offset=X.offset))
    assert (database.answers(model).iloc[0, 2:] == 0).any()


def test_impossible_classes_and_refused_rows(database):
    X = pd.DataFrame({"sky": ["sun", "sun", "rain", "fog"], "wind": [1, 1, 0, 1]})
    X["n"] = [0.0, 0, 2, 1]
    features = {"wind": nb.Bernoulli(), "n": nb.Poisson()}
    model = NaiveBayes(features, alpha=0).fit(X, ["dry", "dry", "wet", "wet"])
    new = pd.DataFrame({"sky": ["sun", "rain", None, None, None], "wind": [1, 1, 0, 1, 1]})
    database.check(model, new.assign(n=[0.0, 0, 0, 0, 3]))
    bad = pd.DataFrame({"sky": ["sun", "fog", "fog"], "wind": [0, 1, 1], "n": [0, -1, np.inf]})
    for k in range(len(bad)):
        with pytest.raises(ValueError):
            model.predict(bad[k : k + 1])
    database.store(bad)
    assert database.answers(model).iloc[:, 1:].isna().all(axis=None)


def test_percentages_are_shares(database):
    model = NaiveBayes().fit({"rate": [f"{k}.5%" for k in range(40)]}, np.arange(40) > 15)
    database.check(model, pd.DataFrame({"rate": [0.02, 0.3]}))
    database.store(pd.DataFrame({"rate": [30.0]}))
    assert database.answers(model).prediction.isna().all()


def test_ties_one_class_and_a_prior_of_zero(database):
    X = pd.DataFrame({"x": ["p", "q", "q"]})
    database.check(NaiveBayes().fit(X, [1.0, 2.0, 3.0]), pd.DataFrame({"x": ["q", "r", None]}))
    database.check(NaiveBayes().fit(X, ["only"] * 3), X)
    database.check(NaiveBayes(priors={"a": 0, "b": 1}).fit(X, list("abb")), X)


def test_names_and_levels_stay_text(database):
    odd = ["it's", 'say "no"', "x'); DROP TABLE cases; --", "back\\", "\\'", "$1 ? :x", "/* a\nb"]
    X = pd.DataFrame({name: np.roll(odd, k) for k, name in enumerate([*odd, "best", "a.b"])})
    model = NaiveBayes(nb.Categorical()).fit(X, odd)
    database.check(model, X)
    database.store(X, table='my "odd".table')
    found = database.answers(model, ['my "odd".table'], keep=["id", *X])
    assert found[list(X)].to_numpy().tolist() == X.to_numpy().tolist()
    assert len(sqlglot.parse(model.to_sql("cases", database.dialect), database.dialect)) == 1


def test_many_columns_classes_and_levels(database):
    rng = np.random.default_rng(0)
    wide = rng.poisson(1, (6, 1100))
    database.check(
        nb.MultinomialNB(alpha=50).fit(wide, [0, 1] * 3),
        wide[:2],
        dict.fromkeys(range(1100), "INTEGER"),
    )
    X = pd.DataFrame({"x": rng.normal(size=600), "level": [f"l{k % 100}" for k in range(600)]})
    database.check(NaiveBayes().fit(X, np.arange(600) % 150), X[:5])
    X = pd.DataFrame({"level": [f"l{k}" for k in range(3000)]})
    model = NaiveBayes(nb.Categorical()).fit(X, np.arange(3000) % 2, rng.random(3000))
    database.check(model, X[::271])


def test_an_absent_column_is_an_error(database):
    database.store(pd.DataFrame({"other": ["p"]}))
    with pytest.raises((duckdb.Error, sqlite3.Error, psycopg.Error), match="sky"):
        database.answers(NaiveBayes().fit({"sky": ["p", "q"]}, [0, 1]))


def test_words_among_numbers_get_no_answer_in_sqlite():
    database = Database("sqlite", sqlite3.connect(":memory:"))
    database.store(pd.DataFrame({"x": ["1.5", "n/a", "1,5"]}))
    model = NaiveBayes(nb.Gaussian()).fit({"x": [1, 2, 5, 7]}, list("aabb"))
    assert database.answers(model).prediction.fillna("").tolist() == ["a", "", ""]
    database.connection.close()


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ({"x": ["p", "q"]}, ["a", "b"], {"dialect": "excel"}, "dialect must be one of"),
        ({"x": ["p", "q"]}, ["a", "b"], {"table": ""}, "table must be a name"),
        ({"x": ["p", "q"]}, ["a", "b"], {"keep": ["Prediction"]}, "two of the result's"),
        ({"x": ["p", "q"]}, ["a", "A"], {}, "two of the result's"),
        ({"x": ["p", "q"], "X": ["p", "q"]}, ["a", "b"], {}, "two of the model's"),
        ({"x": ["p", "q"]}, ["a", "é" * 26], {"dialect": "postgres"}, "longer than 63 bytes"),
        ({"x": ["p", "q\0"]}, ["a", "b"], {}, "null character"),
        ({"x": [b"p", b"q"]}, ["a", "b"], {}, "column 'x' has levels that SQL cannot compare"),
    ],
)
def test_refusals_name_the_cause(X, y, options, message):
    with pytest.raises(ValueError, match=message):
        NaiveBayes(nb.Categorical()).fit(X, y).to_sql(**{"table": "t"} | options)


def test_text_and_huge_models_are_refused():
    with pytest.raises(ValueError, match="column 'note' is text"):
        NaiveBayes(nb.Text()).fit({"note": ["free prize", "lunch"]}, [0, 1]).to_sql("t")
    for width, message in [(70_000, "280,000 numbers"), (1_700, "1,700 columns")]:
        with pytest.raises(ValueError, match=message):
            nb.MultinomialNB().fit(np.eye(2, width), [0, 1]).to_sql("t")


@pytest.mark.parametrize("dialect", ["mysql", "snowflake", "bigquery", "tsql", "spark"])
def test_other_dialects_at_least_parse(tuned, dialect):
    assert sqlglot.parse_one(tuned.to_sql("t", dialect), dialect).named_selects[0] == "prediction"


def test_without_sqlglot_the_error_names_the_extra():
    program = """import sys; sys.modules["sqlglot"] = None
from naive_bayes_nb import NaiveBayes
NaiveBayes().fit({"x": ["p", "q"]}, [0, 1]).to_sql("t")"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "naive-bayes-nb[sql]" in result.stderr
