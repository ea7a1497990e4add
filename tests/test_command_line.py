"""The commands, from a file on disk to a file on disk."""

import base64
import errno
import io
import json
import os
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from typer.testing import CliRunner

from naive_bayes_nb import AutoNB, Binned, Categorical, GaussianNB, NaiveBayes, load
from naive_bayes_nb.cli import training
from naive_bayes_nb.cli.commands import app
from naive_bayes_nb.data import decoding

N = 600


@pytest.fixture
def people(tmp_path, monkeypatch):
    """A simulated table, sorted by class, in people.csv in the working folder."""
    monkeypatch.chdir(tmp_path)
    random, late = np.random.default_rng(0), np.arange(N) >= 400
    frame = pd.DataFrame(
        {
            "height": random.normal(160 + 15 * late, 6).round(1),
            "city": np.where(random.random(N) < 0.2 + 0.5 * late, "Köln", "Lyon, centre"),
            "member": (random.random(N) < 0.4).astype(int),
            "label": np.where(late, "None", "NA"),
        }
    )
    frame.to_csv("people.csv", index=False)
    return frame


@pytest.fixture
def streaming(monkeypatch):
    """Make a small file take many batches, and its sample only some of its rows."""
    monkeypatch.setattr(decoding, "BLOCK", 1500)
    monkeypatch.setattr(training, "SAMPLE_BYTES", 3000)


def run(command, status=0):
    result = CliRunner().invoke(app, command)
    assert result.exit_code == status, result.output
    return result


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def beliefs(output):
    return output.filter(like="probability_").astype(float)


@pytest.mark.parametrize(("option", "kind"), [("--plain", NaiveBayes), ("", AutoNB)])
def test_the_commands_give_the_librarys_model_of_all_rows(people, option, kind):
    run(f"train people.csv --target label {option}")
    output = table(run("predict people.nbz people.csv").stdout)
    X = people.drop(columns="label")
    expected = kind().fit(X, people["label"])
    assert list(output) == [*people, "prediction", "probability_NA", "probability_None"]
    assert output[list(people)].equals(people.astype(str))
    assert output["prediction"].tolist() == expected.predict(X).tolist()
    np.testing.assert_allclose(beliefs(output), expected.predict_proba(X), atol=1e-9)


def test_the_report_scores_held_out_rows_beside_the_baseline(people):
    people.loc[:29, "label"] = ""
    people.to_csv("people.csv", index=False)
    result = run("train people.csv --target label --plain --drop member")
    shares = np.array([370, 200]) / 570
    baseline = next(line for line in result.stdout.splitlines() if "majority" in line).split()
    assert baseline[2:] == [f"{shares[0]:.3f}", f"{-shares @ np.log(shares):.3f}"]
    assert "On 114 held-out rows" in result.stdout and "city = Köln" in result.stdout
    assert "want of a label: 30" in result.stderr and "member" not in result.stdout


def test_memorising_earns_no_held_out_accuracy(people):
    random = np.random.default_rng(1)
    noise = pd.DataFrame(random.choice([f"v{i}" for i in range(200)], (N, 30))).add_prefix("x")
    noise.assign(label=random.choice(["a", "b"], N)).to_csv("noise.csv", index=False)
    lines = run("train noise.csv --target label --plain").stdout.splitlines()
    assert float(next(line for line in lines if "this model" in line).split()[2]) < 0.65


ROW = np.arange(N)
SURPRISES = {
    "none": ROW % 7,
    "one late 2": np.where(ROW == 590, 2, ROW % 2),
    "one early 2": np.where(ROW == 3, 2, ROW % 2),
    "words after numbers": np.where(ROW < 200, (ROW % 3).astype(str), np.where(ROW % 2, "a", "b")),
    "empty at first": np.where(ROW < 500, "", (ROW % 9).astype(str)),
    "almost empty": np.select([ROW == 300, ROW == 501], ["4", "7"], ""),
    "unique at first": [f"customer-{row % 150}" for row in ROW],
    "unique throughout": [f"customer-{row}" for row in ROW],
    "a counter": ROW + 1,
    "leading zeros late": [f"{code:05}" for code in 10_020 - ROW // 20],
    "day first shows late": [f"{1 + row // 25:02}/{1 + row % 12:02}/2020" for row in ROW],
    "decimal commas late": [f"{row % 9}" + ",5" * (row > 500) for row in range(N)],
    "prose late": [
        "ok" if row < 150 else f"we saw the {row % 41} ships and {row % 37} boats sail by"
        for row in ROW
    ],
}


@pytest.mark.parametrize("surprise", SURPRISES)
def test_streaming_equals_one_fit_whatever_comes_late(people, streaming, surprise):
    people.assign(extra=SURPRISES[surprise]).to_csv("people.csv", index=False)
    run("train people.csv --target label --plain")
    output = table(run("predict people.nbz people.csv").stdout)
    X = pd.read_csv("people.csv", dtype=str).drop(columns="label")
    expected = NaiveBayes().fit(X, people["label"])
    assert load("people.nbz").features_ == expected.features_
    np.testing.assert_allclose(beliefs(output), expected.predict_proba(X), atol=1e-9)


@pytest.mark.parametrize("surprise", SURPRISES)
def test_a_streamed_auto_nb_counts_every_row(people, streaming, monkeypatch, surprise):
    monkeypatch.setattr(training, "SAMPLE_BYTES", 1500)
    people.loc[599, ["city", "label"]] = "Oslo", "rare"
    people.assign(extra=SURPRISES[surprise]).to_csv("people.csv", index=False)
    run("train people.csv --target label")
    model, X = load("people.nbz"), pd.read_csv("people.csv", dtype=str).drop(columns="label")
    assert sum(model.features_["height"].sizes) < 300
    assert model.class_count_.tolist() == [400, 199, 1] and model.score(X, people["label"]) > 0.85
    counts = model.tables(counts=True)
    assert counts["height"].sum().sum() == 600
    assert counts["city"].loc["Oslo"].tolist() == [0, 0, 1]


@pytest.mark.parametrize("option", ["", "--plain"])
def test_update_is_decay_and_partial_fit(people, streaming, option):
    run(f"train people.csv --target label {option}")
    X, y = people.drop(columns="label")[::3].assign(city="Oslo"), ["NA", "other"] * 100
    expected = load("people.nbz").decay(0.5).partial_fit(X, y)
    later = X.assign(label=["na ", "other"] * 100, unused=1).iloc[:, ::-1]
    later.to_csv("later.csv", index=False, sep=";", decimal=",")
    original = Path("people.nbz").read_bytes()
    said = run("update people.nbz later.csv --target label --decay 0.5 -o new.nbz").stdout
    assert re.search(r"Learned 200 rows.*NA +400 +300.*other +new +100.*city: 1.*Oslo", said, re.S)
    assert Path("people.nbz").read_bytes() == original
    np.testing.assert_allclose(load("new.nbz").predict_proba(X), expected.predict_proba(X))
    run("update people.nbz people.csv")
    assert load("people.nbz").class_count_.tolist() == [800, 400]


@pytest.mark.parametrize("kind", [AutoNB, NaiveBayes])
def test_update_matches_levels_as_predict_does(people, kind):
    X = people[["city"]].assign(zone=(ROW >= 350) + 1)
    kind({"zone": Categorical()}).fit(X, people["label"]).save("m.nbz")
    Path("later.csv").write_text("city,zone,label\nKO\u0308LN,2.0,NA\n,1,NA\n", "utf-8")
    before = load("m.nbz").tables(counts=True)
    assert "New levels" not in run("update m.nbz later.csv").stdout
    after = load("m.nbz").tables(counts=True)
    for name, level in [("city", "Köln"), ("zone", 2)]:
        assert after[name].loc[level, "NA"] == before[name].loc[level, "NA"] + 1


def test_update_keeps_the_type_of_the_classes(people):
    X = people.drop(columns="label")
    NaiveBayes().fit(X, ROW % 2).save("m.nbz")
    X.assign(y=np.resize(["0.0", "1", "2", ""], N)).to_csv("later.csv", index=False)
    assert "want of a label: 150" in run("update m.nbz later.csv").stderr
    assert load("m.nbz").classes_.tolist() == [0, 1, 2]
    assert load("m.nbz").class_count_.tolist() == [450, 450, 150]
    X.assign(y="yes").to_csv("later.csv", index=False)
    assert "same type" in run("update m.nbz later.csv --target y", 1).stderr
    X.assign(y=ROW).to_csv("later.csv", index=False)
    assert "too many new labels" in run("update m.nbz later.csv --target y", 1).stderr


def test_a_file_without_a_header_keeps_its_first_row(people):
    people[["label", "height", "city"]].to_csv("bare", index=False, header=False, sep="\t")
    people[["height", "city"]].to_csv("new", index=False, header=False, sep="\t")
    assert f"{N} rows" in run("train bare --target column1 --plain").stdout
    whole, new = (table(run(f"predict bare.nbz {name}").stdout) for name in ("bare", "new"))
    assert len(whole) == N and beliefs(whole).equals(beliefs(new))
    assert "--no-header" in run("train bare --target NA", 1).stderr


def test_formats_and_column_order_change_no_prediction(people):
    run("train people.csv --target label --plain")
    expected = beliefs(table(run("predict people.nbz people.csv").stdout))
    other = people.iloc[:, ::-1].rename(columns=str.upper)
    other.assign(tags=[["a"]] * N).to_parquet("t.parquet")
    other.to_excel("t.xlsx")
    other.to_json("t.jsonl", orient="records", lines=True)
    other.to_csv("t.csv.gz", sep=";", decimal=".", encoding="cp1252")
    for name in ["t.parquet", "t.xlsx", "t.jsonl", "t.csv.gz"]:
        assert beliefs(table(run(f"predict people.nbz {name}").stdout)).equals(expected)


def test_no_text_becomes_a_formula(people):
    people["label"] = people["label"].replace({"NA": "=A1", "None": "@B2"})
    people = people.rename(columns={"city": "=city"})
    people["+note"] = np.resize(["=1+1", "-2+3", "\t=x", "-4.5", "a;=b"], N)
    people.to_csv("people.csv", index=False)
    run("train people.csv --target label --plain")
    output = table(run("predict people.nbz people.csv --explain").stdout)
    cells = {*output, *output.to_numpy().ravel()}
    assert {cell for cell in cells if cell.strip().startswith(tuple("=+-@"))} == {"-4.5"}
    assert output["'+note"][:5].tolist() == ["'=1+1", "'-2+3", "'\t=x", "-4.5", "a;=b"]


@pytest.mark.parametrize("option", ["--plain", ""])
def test_explanations_name_words(people, option):
    word = np.where(people["label"] == "NA", "prize", "lunch")
    texts = [f"this is message {row} about the {w} today" for row, w in enumerate(word)]
    people[["label"]].assign(text=texts).to_csv("texts.csv", index=False)
    run(f"train texts.csv --target label {option}")
    output = table(run("predict texts.nbz texts.csv --explain").stdout)
    assert all(w in said.split("] +")[0] for w, said in zip(word, output["evidence"], strict=True))
    starts = np.where(
        word == "prize", r"text \[[a-z ]*prize[a-z ]*\] -", r"text \[[a-z ]*lunch[a-z ]*\] \+"
    )
    assert all(map(re.match, starts, output["evidence"]))


def test_an_earlier_output_is_an_input_like_any_other(people):
    run("train people.csv --target label --plain")
    run("predict people.nbz people.csv -o out.csv")
    output = table(run("predict people.nbz out.csv").stdout)
    assert output["prediction"].equals(output["prediction_"])


def test_a_header_alone_gives_a_header(people):
    run("train people.csv --target label --plain")
    people[:0].to_csv("none.csv", index=False)
    assert table(run("predict people.nbz none.csv").stdout).shape == (0, 7)


FAILURES = {
    "train absent.csv --target label": "absent.csv: No such file",
    "train people.csv --target nope": "'nope'",
    "train people.csv --target label --drop nope": "'nope'",
    "train people.csv --target label -o people.csv": "is an input",
    "train people.csv --target label -o link": "is an input",
    "train people.csv --target label -o out.csv": "not a .csv file",
    "train people.csv --target label -o no/model.nbz": "no/model.nbz",
    "train people.csv --target label --encoding ascii": "--encoding",
    "train one.csv --target label": "only the label 'NA'",
    "train late.csv --target label --plain -o people.nbz": "column 'height', row 592",
    "predict people.csv people.csv": "cannot load people.csv",
    "predict people.nbz people.csv -o people.nbz": "is an input",
    "predict people.nbz people.csv -o link": "is an input",
    "predict people.nbz people.csv -o out.json": "not a .json file",
    "predict people.nbz late.csv -o broken.xlsx": "late.csv: column 'height', row 592",
    "predict people.nbz late.csv -o out.parquet": "late.csv: column 'height', row 592",
    "predict people.nbz people.csv --threshold 50": "from 0 to 1",
    "predict people.nbz people.csv --threshold nan": "from 0 to 1",
    "predict people.nbz people.csv --threshold 0.5 --costs one.csv": "not both",
    "predict people.nbz people.csv --positive maybe": "'maybe' is not one of",
    "predict people.nbz people.csv --costs one.csv": "one.csv: costs need a column named",
    "predict people.nbz people.csv --costs absent.csv": "absent.csv: No such file",
    "predict people.nbz people.csv --sheet May": "--sheet is for workbooks",
    "train people.csv --target label -o people.nbz --positive maybe": "'maybe' is not one of",
    "train people.csv --target label --as city=town": "COLUMN=KIND",
    "train people.csv --target label --as label=text": "is the target",
    "train people.csv --target label --as city=number": "column 'city', row 2",
    "train people.csv --target label --as height=date": "holds numbers, not dates",
    "train people.csv --target label --split-by label": "names the target",
    "train people.csv --target label --split-by nope": "'nope'",
    "evaluate people.nbz late.csv --report out.html": "column 'height', row 592",
    "evaluate people.nbz people.csv --report out.csv": "not a .csv file",
    "evaluate people.nbz people.csv --report link": "is an input",
    "evaluate people.nbz people.csv --target city": "the model reads the column 'city'",
    "train late.csv --target label -o people.nbz": "column 'height', row 592",
    "update people.nbz late.csv": "late.csv: column 'height', row 592",
    "update people.nbz narrow.csv": "'city'",
    "update people.nbz cut.csv.gz": "cut.csv.gz",
    "update people.nbz people.csv --decay 0": "above 0 and at most 1",
    "update people.nbz people.csv --decay 90": "above 0 and at most 1",
    "update people.nbz people.csv -o link": "is an input",
    "update people.nbz people.csv -o out.csv": "not a .csv file",
    "update people.nbz people.csv --target city": "the model reads the column 'city'",
    "update people.csv people.nbz": "cannot load people.csv",
    "show people.csv": "cannot load people.csv",
    "export people.nbz --to sql -o people.nbz": "is an input",
    "export people.nbz --to sql --dialect nope -o out.sql": "nope",
    "predict people.nbz late.csv -o out.csv": "late.csv: column 'height', row 592",
    "predict people.nbz narrow.csv -o out.csv": "'city'",
    "predict people.nbz broken.xlsx -o out.csv": "broken.xlsx",
    "predict people.nbz cut.csv.gz -o out.csv": "cut.csv.gz",
}


@pytest.mark.parametrize("command", FAILURES)
def test_a_failure_is_one_line_and_changes_no_file(people, streaming, tmp_path, command):
    NaiveBayes().fit(people.drop(columns="label"), people["label"]).save("people.nbz")
    people.assign(height=people["height"].mask(ROW == 590, np.inf)).to_csv("late.csv", index=False)
    people[:9].to_csv("one.csv", index=False)
    people.drop(columns="city").to_csv("narrow.csv", index=False)
    people.to_csv("cut.csv.gz", index=False)
    os.truncate("cut.csv.gz", 1500)
    os.link("people.csv", "link")
    for name in ["out.csv", "broken.xlsx", "out.parquet", "out.html", "out.sql"]:
        (tmp_path / name).write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (line,) = run(command, 1).output.splitlines()
    assert line.startswith("error: ") and FAILURES[command] in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("command", ["train", "evaluate", "predict", "show", "export"])
def test_help_loads_no_heavy_library(command):
    code = (
        "import sys; from naive_bayes_nb.cli.commands import app;"
        f"app(['{command}', '--help'], standalone_mode=False);"
        "assert not {'numpy', 'pyarrow', 'duckdb'} & set(sys.modules)"
    )
    expected = {"predict": b"--costs", "show": b"classes", "export": b"--to"}.get(
        command, b"--target"
    )
    assert expected in subprocess.check_output([sys.executable, "-c", code])


def test_doubtful_labels_are_pointed_out(people):
    people.loc[:5, "label"], people.loc[N - 1, "label"] = "none", "Total"
    people.to_csv("people.csv", index=False)
    lines = run("train people.csv --target label --plain").stdout.splitlines()
    said = {line.split()[0]: line for line in lines[1:5]}
    assert "looks like 'None'" in said["none"] and "totals" in said["Total"]
    assert said["NA"].split() == ["NA", "394"]


@pytest.mark.parametrize("option", ["--plain", ""])
def test_dates_and_day_numbers_are_not_taken_for_each_other(people, option):
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(ROW // 2, "D")
    people.assign(day=days).to_csv("dates.csv", index=False)
    people.assign(day=44197 + ROW // 2).to_csv("serial.csv", index=False)
    for trained, other in [("dates", "serial"), ("serial", "dates")]:
        run(f"train {trained}.csv --target label {option}")
        assert "column 'day', row 2" in run(f"predict {trained}.nbz {other}.csv", 1).stderr


def test_a_counter_is_dropped_though_some_rows_have_no_label(people):
    people.loc[5::7, "label"] = ""
    people.assign(n=ROW).to_csv("people.csv", index=False)
    run("train people.csv --target label --plain")
    assert load("people.nbz").features_["n"] == "drop"


def train(content, options="", status=0):
    Path("train.csv").write_text(content, "utf-8")
    return run(f"train train.csv -o m.nbz {options or '--target label'}", status)


def predict(content, options="", status=0):
    """The predictions for the lines of a file; or, if it is to be refused, the message."""
    Path("new.csv").write_text(content, "utf-8")
    result = run(f"predict m.nbz new.csv {options}", status)
    return result.stderr if status else table(result.stdout)["prediction"].tolist()


@pytest.fixture
def parcels(people):
    """Simulated parcels, which are heavy above 2 kg, and their model in m.nbz."""
    kg = np.random.default_rng(0).uniform(1, 3, 300).round(2)
    frame = pd.DataFrame({"kg": kg, "label": np.where(kg > 2, "heavy", "light")})
    train(frame.to_csv(index=False, sep=";", decimal=","))
    return frame


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("kg;note\n1,25;x\n2,75;y\n", "", ["light", "heavy"]),
        ("kg;note\n1.25;x\n2.75;y\n", "", ["light", "heavy"]),
        ("kg,note\n1.125,x\n", "", ["light"]),
        ("kg;price\n1,125;2,5\n", "", ["light"]),
        ("kg;price\n1.125;2,5\n", "", ["heavy"]),
        ("kg;note\n1,125;x\n", "--decimal ,", ["light"]),
        ("kg;note\n1,125;x\n", "--decimal point", ["heavy"]),
    ],
)
def test_each_file_has_its_own_spelling(parcels, content, options, expected):
    assert predict(content, options) == expected


def test_an_ambiguous_number_names_its_option(parcels):
    said = predict("kg;note\n2;x\n1,125;x\n", status=1)
    assert "'kg', row 3" in said and "--decimal" in said


def test_the_last_row_may_settle_the_spelling_of_the_first(parcels, streaming):
    assert set(predict("kg;note\n" + "1,125;x\n" * 900 + "1,5;x\n")) == {"light"}
    assert set(predict("kg,price\n" + "1.125,2\n" * 900 + '3,"2,5"\n')) == {"heavy"}


def test_typed_numbers_have_no_spelling(parcels):
    frame = pd.DataFrame({"kg": [1.125, 2.875, "1,25", "n/a"], "price": "2,5"})
    for n_rows in (2, 4):
        frame[:n_rows].to_excel("new.xlsx", index=False)
        frame[:n_rows].to_json("new.jsonl", orient="records", lines=True)
        for name in ["new.xlsx", "new.jsonl"]:
            output = table(run(f"predict m.nbz {name}").stdout)
            assert output["prediction"][:3].tolist() == ["light", "heavy", "light"][:n_rows]
            assert output["kg"].tolist() == frame["kg"][:n_rows].astype(str).tolist()


def test_a_percent_sign_that_training_lacked_is_refused(parcels):
    assert "'kg', row 2" in predict("kg\n80%\n", status=1)


@pytest.mark.parametrize("option", ["--plain", ""])
def test_an_option_settles_ambiguous_dates(people, streaming, option):
    months = pd.to_datetime([f"2020-{1 + row // 50}-01" for row in ROW])
    dated = people[["label"]].assign(month=months)
    content = dated.to_csv(index=False, date_format="%d/%m/%Y")
    assert "--date-format" in train(content, f"--target label {option}", 1).stderr
    train(content, f"--target label {option} --date-format %d/%m/%Y")
    assert predict("month\n2020-02-01\n2020-11-01\n") == ["NA", "None"]
    assert predict("month\n11/01/2020\n", "--date-format %m/%d/%Y") == ["None"]
    assert "--date-format" in predict("month\n11/01/2020\n", status=1)


@pytest.mark.parametrize(
    ("trained", "options", "new", "understood"),
    [
        ("label size noise", "", "size noise", True),
        ("label size noise", "", "label size noise", True),
        ("label size noise", "", "blank size noise", True),
        ("label size noise", "", "size noise blank", True),
        ("label size noise", "", "size noise noise", False),
        ("label size noise", "", "size", False),
        ("label size noise blank", "", "label size noise", True),
        ("label size noise blank", "", "size noise blank", True),
        ("label size noise noise", "--drop column4", "size noise noise", True),
        ("label noise size noise", "--drop column2", "noise size noise", True),
        ("size noise label", "", "size noise blank", True),
        ("size noise label", "", "noise size noise", False),
        ("noise label size", "", "noise size", True),
    ],
)
def test_columns_without_a_header_never_shift(people, trained, options, new, understood):
    size = ROW % 100
    frame = pd.DataFrame({"size": size, "noise": ROW % 7 + 2, "blank": ""})
    frame["label"] = np.where(size > 50, "big", "small")
    target = f"--target column{trained.split().index('label') + 1}"
    train(frame[trained.split()].to_csv(index=False, header=False), f"{target} --plain {options}")
    content = frame[new.split()].iloc[[90, 10, 85]].to_csv(index=False, header=False)
    if understood:
        assert predict(content) == ["big", "small", "big"]
    else:
        assert "add a header" in predict(content, status=1)


def test_two_readings_of_a_file_without_a_header_are_refused(people):
    train("".join(f"{row % 2},{row % 3},{row % 5}\n" for row in ROW), "--target column1 --plain")
    assert "add a header" in predict("1,2,\n0,1,\n", status=1)


@pytest.mark.parametrize("name", [None, "visit"])
def test_a_stored_index_is_no_evidence(people, name):
    people.sample(frac=0.9, random_state=0).rename_axis(name).to_parquet("t.parquet")
    run("train t.parquet --target label --plain")
    assert list(load("t.nbz").features_) == ["height", "city", "member"]


@pytest.mark.skipif(sys.platform == "win32", reason="a name cannot hold a colon")
@pytest.mark.parametrize("ending", ["parquet", "xlsx"])
def test_a_file_name_is_never_an_address(people, ending):
    with open(f"export-2026-01-02T10:30.{ending}", "wb") as file:
        (people.to_excel if ending == "xlsx" else people.to_parquet)(file, index=False)
    assert f"{N} rows" in run(f"train {file.name} --target label --plain").stdout


def test_labels_outside_the_consoles_encoding_are_shown_by_their_codes(people):
    people.replace({"NA": "спам"}).to_csv("people.csv", index=False)
    result = CliRunner(charset="cp1252").invoke(app, "train people.csv --target label --plain")
    assert result.exit_code == 0 and "\\u0441" in result.stdout


@pytest.mark.parametrize("encoding", ["cp850", "cp1252", "mac-roman", "gb18030", "utf-16"])
@pytest.mark.parametrize("option", ["--plain", ""])
def test_an_encoding_changes_no_prediction(people, encoding, option):
    run(f"train people.csv --target label {option}")
    people.to_csv("copy.csv", index=False, encoding=encoding)
    assert run("predict people.nbz copy.csv").stdout == run("predict people.nbz people.csv").stdout


@pytest.mark.parametrize("command", ["train people.csv --target label", "predict m.nbz train.csv"])
@pytest.mark.parametrize(("call", "code"), [("fsync", errno.ENOSPC), ("replace", errno.EACCES)])
def test_an_error_about_the_output_names_it(parcels, monkeypatch, command, call, code):
    def fail(first, *_):
        raise OSError(code, os.strerror(code), *[os.fspath(first)] if call == "replace" else [])

    monkeypatch.setattr(os, call, fail)
    assert run(f"{command} -o result", 1).stderr == f"error: result: {os.strerror(code)}\n"


def test_a_renamed_level_gets_one_note(people, streaming):
    run("train people.csv --target label --plain")
    people.replace({"Köln": "Cologne"}).to_csv("new.csv", index=False)
    (note,) = run("predict people.nbz new.csv").stderr.splitlines()
    assert "'city'" in note and "Cologne" in note


@pytest.mark.parametrize(
    ("option", "limit"), [("", 2**24), ("", 20_000), ("--plain", 2**24), ("--plain", 20_000)]
)
def test_repeated_customers_earn_no_held_out_accuracy(people, monkeypatch, option, limit):
    monkeypatch.setattr(decoding, "BLOCK", 1500)
    monkeypatch.setattr(training, "SAMPLE_BYTES", limit)
    random = np.random.default_rng(0)
    customers = pd.DataFrame({"customer_id": [f"C{number}" for number in range(400)]})
    customers["label"] = random.choice(["a", "b"], 400)
    orders = customers.sample(4000, replace=True, random_state=0).assign(x=random.random(4000))
    report = train(orders.to_csv(index=False), f"--target label {option}").stdout
    assert "whole groups by customer_id" in report
    assert float(report.split("this model")[1].split()[0]) < 0.7


def test_an_accent_stored_apart_makes_no_new_class(people):
    people["label"] = np.resize(["caf\u00e9", "cafe\u0301", "tea"], N)
    train(people.to_csv(index=False))
    assert load("m.nbz").classes_.tolist() == ["caf\u00e9", "tea"]


def test_a_deciding_cell_may_be_held_out(people):
    for row in range(10):
        flags = pd.DataFrame(
            {"x": np.where(ROW[:10] == row, 2, ROW[:10] % 2), "label": "ab"[row % 2]}
        )
        flags.loc[:4, "label"] = "c"
        assert "On 2 held-out" in train(flags.to_csv(index=False), "--target label --plain").stdout


@pytest.mark.parametrize("is_sorted", [False, True])
def test_streamed_bins_suit_the_whole_file(people, monkeypatch, is_sorted):
    monkeypatch.setattr(decoding, "BLOCK", 2**18)
    monkeypatch.setattr(training, "SAMPLE_BYTES", 2**19)
    amounts = np.random.default_rng(0).lognormal(size=150_000).round(4)
    frame = pd.DataFrame({"amount": np.sort(amounts) if is_sorted else amounts})
    labels = np.where(frame["amount"] > 2, "high", "low")
    train(frame.assign(label=labels).to_csv(index=False), "--target label --plain")
    model = load("m.nbz")
    cuts = model.features_["amount"].cuts
    assert np.bincount(np.searchsorted(cuts, amounts)).max() < 2 * len(amounts) / len(cuts)
    expected = NaiveBayes(model.features_).fit(frame, labels).predict_proba(frame)
    np.testing.assert_allclose(model.predict_proba(frame), expected, atol=1e-9)


def test_the_demo_shows_its_arithmetic():
    output = run("demo").stdout
    assert "real: 0.9 * 0.5 * 0.3 = 0.135" in output and "accuracy" in output


@pytest.fixture
def model(people):
    """A model of the people, fitted in Python and saved as m.nbz."""
    fitted = NaiveBayes().fit(people.drop(columns="label"), people["label"])
    fitted.save("m.nbz")
    return fitted


def evaluate(frame, options=""):
    frame.to_csv("test.csv", index=False)
    result = run(f"evaluate m.nbz test.csv --json {options}")
    return json.loads(result.stdout, parse_constant=pytest.fail), result.stderr


@pytest.mark.parametrize(("option", "positive"), [("", "None"), ("--positive NA", "NA")])
def test_evaluate_gives_the_figures_of_two_classes(people, model, streaming, option, positive):
    found, _ = evaluate(people[100:], option)
    y, predicted = people["label"][100:], model.predict(people[100:])
    chances = model.predict_proba(people[100:])
    p, happened = chances[:, int(positive == "None")], (y == positive).to_numpy()
    assert (found["rows"], found["target"], found["positive"]) == (500, "label", positive)
    assert found["accuracy"] == (y == predicted).mean()
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, chances))
    wins = np.sign(p[happened, None] - p[~happened])
    assert found["auc"] == pytest.approx((wins.mean() + 1) / 2)
    loss = -(0.6 * np.log(2 / 3) + 0.4 * np.log(1 / 3))
    assert found["baseline"] == {"class": "NA", "accuracy": 0.6, "log_loss": pytest.approx(loss)}
    assert found["confusion"] == pd.crosstab(y, predicted).to_dict("index")
    for label, rates in found["classes"].items():
        assert rates["precision"] == (y[predicted == label] == label).mean()
        assert rates["recall"] == (predicted[y == label] == label).mean()
    assert len(found["thresholds"]) == 6
    for row in found["thresholds"]:
        flagged = p >= row["threshold"]
        expected = flagged.sum(), happened[flagged].mean(), flagged[happened].mean()
        assert (row["flagged"], row["precision"], row["recall"]) == expected
    bands = pd.DataFrame(found["calibration"])
    curve = calibration_curve(happened, p, n_bins=10)
    np.testing.assert_allclose(bands[["observed", "predicted"]].T, curve)
    assert bands["rows"].sum() == 500


@pytest.mark.parametrize("n_classes", [3, 20])
def test_evaluate_gives_the_figures_of_more_classes(people, n_classes):
    y = pd.qcut(people["height"] + ROW % 9, n_classes, labels=False)
    fitted = NaiveBayes().fit(people[["height"]], y)
    fitted.save("m.nbz")
    found, _ = evaluate(people[["height"]].assign(y=y), "--report page.html")
    chances = fitted.predict_proba(people)
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(y, chances, multi_class="ovr"))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, chances))
    assert found["positive"] is None and found["thresholds"] == []
    assert ("Commonest confusions" in run("evaluate m.nbz test.csv").stdout) == (n_classes == 20)
    assert "use --costs" in run("predict m.nbz test.csv --threshold 0.5", 1).stderr


def test_unseen_labels_are_wrong_and_missing_ones_are_left_out(people, model):
    right = model.predict(people) == people["label"]
    people.loc[:29, "label"] = np.resize(["", "?", "Other"], 30)
    found, notes = evaluate(people)
    assert found["rows"] == 580 and found["accuracy"] == right[30:].sum() / 580
    assert found["classes"]["Other"] == {"rows": 10, "precision": None, "recall": 0}
    assert "want of a label: 20" in notes and "10, such as ['Other']" in notes


def test_one_class_has_no_auc(people, model):
    found, notes = evaluate(people[:50], "--report page.html")
    assert found["auc"] is None and found["classes"]["None"]["recall"] is None and not notes
    assert found["accuracy"] == (model.predict(people[:50]) == "NA").mean()


@pytest.mark.parametrize(
    ("label", "options", "said"),
    [
        ("", "--target label", "no labelled"),
        ("x", "--target label", "none of"),
        ("x", "", "--target"),
    ],
)
def test_a_file_with_no_known_label_is_refused(people, model, label, options, said):
    people.assign(label=label).to_csv("test.csv", index=False)
    assert said in run(f"evaluate m.nbz test.csv {options}", 1).stderr


@pytest.mark.parametrize("fitted_as", [int, float, bool])
@pytest.mark.parametrize("written_as", [int, float, bool])
def test_labels_match_classes_of_any_type(people, fitted_as, written_as):
    X, y = people[["height"]], people["label"] == "NA"
    fitted = NaiveBayes().fit(X, y.astype(fitted_as))
    fitted.save("m.nbz")
    found, _ = evaluate(X.assign(n=ROW, y=y.astype(written_as)), "--positive 0")
    assert found["accuracy"] == (fitted.predict(X) == y).mean()
    assert found["positive"] == str(fitted_as(0))


def test_a_model_never_marks_its_own_predictions(people, model):
    people.drop(columns="label").to_csv("new.csv", index=False)
    for name in ["people", "new"]:
        run(f"predict m.nbz {name}.csv --explain -o {name}-out.csv")
    assert run("evaluate m.nbz people-out.csv").stdout == run("evaluate m.nbz people.csv").stdout
    assert "--target" in run("evaluate m.nbz new-out.csv", 1).stderr
    people.assign(guess="NA").to_csv("two.csv", index=False)
    assert "['label', 'guess']" in run("evaluate m.nbz two.csv", 1).stderr


def test_a_model_of_an_array_is_shown_and_judged(people):
    X = people[["height", "member"]]
    fitted = GaussianNB().fit(X.to_numpy(), people["label"])
    fitted.save("m.nbz")
    X.assign(y=people["label"]).to_csv("bare.csv", index=False, header=False)
    found = json.loads(run("evaluate m.nbz bare.csv --json").stdout)
    assert found["accuracy"] == fitted.score(X.to_numpy(), people["label"])
    assert re.search(r"column1 +Gaussian", run("show m.nbz").stdout)
    assert table(run("predict m.nbz bare.csv --explain").stdout)["evidence"][0][:9] == "column1 ["


def test_names_stay_text_in_the_page_and_the_terminal(people):
    odd = "z<script>$\\x$\x1b[2J"
    train(people.replace({"None": odd}).rename(columns={"label": "<i>"}).to_csv(), "--target <i>")
    said = run("evaluate m.nbz train.csv --report page.html").stdout + run("show m.nbz").stdout
    page = Path("page.html").read_text("utf-8")
    assert "\x1b" not in said and "<script" not in page and "<i>" not in page and "http" not in page
    drawings = [base64.b64decode(data).decode() for data in re.findall('base64,([^"]+)', page)]
    assert len(drawings) == 3 and "&lt;script&gt;$\\x$ [2J" in drawings[0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_predictions_cannot_control_a_terminal(people, model, monkeypatch):
    people[:1].assign(note="a\x1b[2Jb").to_csv("new.csv", index=False)
    screen, keyboard = os.openpty()
    with open(keyboard, "w") as terminal, open(screen, "rb", 0) as shown:
        monkeypatch.setattr(sys, "stdout", terminal)
        app(["predict", "m.nbz", "new.csv"], standalone_mode=False)
        assert b"a\\x1b[2Jb" in shown.readline() + shown.readline()


@pytest.mark.parametrize("options", ["", "--drop month"])
@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%Y%m"])
@pytest.mark.parametrize("limit", [3000, 2**24])
def test_split_by_a_date_tests_on_the_latest_rows(
    people, streaming, monkeypatch, options, spelling, limit
):
    monkeypatch.setattr(training, "SAMPLE_BYTES", limit)
    month = pd.to_datetime([f"{2020 + row % 10 // 5}-{1 + row % 5}-{25 - row % 10}" for row in ROW])
    people["month"], late = month.strftime(spelling), ROW % 10 >= 8
    content, options = people.to_csv(index=False), f"--target label --plain {options}"
    train(people[~late].to_csv(index=False), options)
    people[late].to_csv("late.csv", index=False)
    _, expected = run("evaluate m.nbz late.csv").stdout.split("\n", 1)
    said = train(content, f"{options} --split-by MONTH").stdout
    assert f"120 held-out rows, the latest by month, from {people['month'][8]}:\n{expected}" in said
    assert load("m.nbz").class_count_.tolist() == [400, 200]


@pytest.mark.parametrize("option", ["", "--plain"])
@pytest.mark.parametrize("n_shops", [2, 4, 30])
def test_split_by_another_column_tests_on_whole_groups(people, streaming, option, n_shops):
    shops = pd.DataFrame({"shop": [f"s{row % n_shops}" for row in ROW]})
    shops["label"] = shops["shop"]  # So a shop that is split would be recognised.
    said = train(shops.to_csv(index=False), f"--target label --split-by shop {option}").stdout
    assert f"On {N // min(n_shops, 5)} held-out rows, in whole groups by shop" in said
    assert float(said.split("this model")[1].split()[0]) == 0


def test_rows_of_no_group_are_not_held_out(people):
    content = people.assign(shop=np.resize(["a", "b", ""], N)).to_csv(index=False)
    assert "On 200 held-out rows" in train(content, "--target label --split-by shop").stdout


@pytest.mark.parametrize("value", ["", "a", "2020-01-31"])
def test_a_column_of_one_value_splits_nothing(people, value):
    content = people.assign(x=value).to_csv(index=False)
    assert "two values" in train(content, "--target label --split-by x", 1).stderr


def test_as_overrules_a_reading(people):
    people["a=b"] = ROW % 7
    train(people.to_csv(index=False), "--target label --plain --as a=b=category --as HEIGHT=bins")
    X = people.drop(columns="label")
    expected = NaiveBayes({"a=b": Categorical(), "height": Binned()}).fit(X, people["label"])
    np.testing.assert_allclose(load("m.nbz").predict_proba(X), expected.predict_proba(X))
    assert re.search(r"a=b +Categorical .* as given", run("show m.nbz").stdout)


@pytest.mark.parametrize(("option", "positive"), [("", "None"), ("--positive NA", "NA")])
def test_thresholds_and_reasons_point_to_one_class(people, model, option, positive):
    people.rename(columns=str.upper).to_csv("new.csv", index=False)
    result = run(f"predict m.nbz new.csv --threshold 0.1 --explain {option}")
    output = table(result.stdout)
    flagged = output[f"probability_{positive}"].astype(float) >= 0.1
    assert flagged.equals(output["prediction"] == positive) and repr(positive) in result.stderr
    assert set(output["evidence_for"]) == {positive}
    size = abs(np.log(model.tables()["city"].loc["Köln"]).diff().iloc[1])
    said = f"CITY [Köln] {'+' if positive == 'None' else '-'}{size:.2f}"
    assert output["evidence"].str.contains(said, regex=False).equals(people["city"] == "Köln")


COSTS = "true class,wait,call\nNA,0,1.5\nNone,1000,0\n"


@pytest.mark.parametrize(
    "content", [COSTS, "Costs\n\ncall;True Class;wait;\n0;none;1.000;\n1,5;NA;0;\n;;;\n"]
)
def test_costs_choose_the_cheapest_action(people, model, content):
    Path("costs.csv").write_text(content)
    output = table(run("predict m.nbz people.csv --costs costs.csv").stdout)
    calls = model.predict_proba(people)[:, 1] > 1.5 / 1001.5
    assert output["prediction"].tolist() == np.where(calls, "call", "wait").tolist()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("1.5", "dear", "column 'call', row 2"),
        ("1.5", "", "'call' when the class is 'NA'"),
        ("None", "NA", "twice"),
        ("None", "Some", "'Some' is not one"),
        ("None,1000,0\n", "", "but they are"),
        ("true class", "", "'true class'"),
        (COSTS, "true class\nNA\nNone\n", "no action"),
    ],
)
def test_bad_costs_are_refused(model, old, new, said):
    Path("costs.csv").write_text(COSTS.replace(old, new))
    error = run("predict m.nbz people.csv --costs costs.csv", 1).stderr
    assert error.startswith("error: costs.csv") and said in error


def test_every_command_takes_a_sheet(people):
    with pd.ExcelWriter("book.xlsx") as book:
        people.to_excel(book, sheet_name="All", index=False)
        people[::10].to_excel(book, sheet_name="Few", index=False)
    assert "Trained on 60 rows" in run("train book.xlsx --target label --plain --sheet few").stdout
    assert "On 60 rows" in run("evaluate book.nbz book.xlsx --sheet Few").stdout
    assert len(table(run("predict book.nbz book.xlsx --sheet Few").stdout)) == 60
    assert "['All', 'Few']" in run("predict book.nbz book.xlsx --sheet May", 1).stderr


@pytest.mark.parametrize("source", ["csv", "xlsx", "parquet"])
def test_workbooks_and_parquet_keep_text_as_text(people, model, streaming, source):
    people["note"] = np.resize(["007", "+1+1", "{@A1}", "<b>&", "http://a.example"], N)
    getattr(people, f"to_{source.replace('xlsx', 'excel')}")(f"new.{source}", index=False)
    for name in ["out.xlsx", "out.parquet"]:
        run(f"predict m.nbz new.{source} --explain -o {name}")
    header, *rows = openpyxl.load_workbook("out.xlsx").active.values
    for output in pd.DataFrame(rows, columns=header), pd.read_parquet("out.parquet"):
        assert output["note"].tolist() == people["note"].tolist()
        assert output["prediction"].tolist() == model.predict(people).tolist()
        np.testing.assert_allclose(output.filter(like="probability_"), model.predict_proba(people))
    assert rows[0][0] == (str if source == "csv" else float)(people["height"][0])


def test_a_header_alone_gives_an_empty_parquet_file(people, model):
    people[:0].to_csv("none.csv", index=False)
    run("predict m.nbz none.csv -o out.parquet")
    assert pd.read_parquet("out.parquet").shape == (0, 7)


@pytest.mark.parametrize(("option", "name"), [("", "m"), ("--table folk", "folk")])
def test_exported_sql_gives_the_models_answers(people, model, option, name):
    query = run(f"export m.nbz --to sql --dialect sqlite --keep label {option}").stdout
    people.to_sql(name, database := sqlite3.connect(":memory:"))
    output = pd.read_sql(query, database)
    database.close()
    assert output["label"].tolist() == people["label"].tolist()
    np.testing.assert_allclose(beliefs(output), model.predict_proba(people), atol=1e-9)


def test_a_no_break_space_makes_no_new_level_or_class(people):
    people["label"] = people["label"].replace({"NA": "not yet"})
    clean = train(people.to_csv(index=False)).stdout
    people[::3] = people[::3].replace(
        {"not yet": "not\xa0yet", "Lyon, centre": "Lyon,\u202fcentre"}
    )
    assert train(people.to_csv(index=False)).stdout == clean
    people.astype({"city": "category", "label": "category"}).to_parquet("t.parquet")
    run("train t.parquet --target label --plain")
    assert load("t.nbz").tables()["city"].shape == (2, 2)


@pytest.mark.parametrize("late", ["2", "2,5", "2.125", "x"])
def test_one_late_cell_counts_in_a_column_that_is_sampled(people, monkeypatch, late):
    monkeypatch.setattr(decoding, "BLOCK", 2**17)
    monkeypatch.setattr(training, "SAMPLE_BYTES", 2**19)
    row = np.arange(150_000)
    frame = pd.DataFrame({"size": (row % 4 + 2).astype(str), "label": np.where(row % 3, "a", "b")})
    frame.loc[149_000, "size"] = late
    content = frame.to_csv(index=False, sep=";")
    if late == "2.125":
        assert "--decimal" in train(content, "--target label --plain", 1).stderr
        return
    train(content, "--target label --plain")
    expected = NaiveBayes().fit(frame[["size"]], frame["label"]).predict_proba(frame[:4])
    np.testing.assert_allclose(load("m.nbz").predict_proba(frame[:4]), expected, atol=1e-9)


@pytest.mark.parametrize("decimal", [".", ","])
@pytest.mark.parametrize(
    "odd", [None, ["01", "2"], ["1", "-"], ["2", "3+"], ["5%", "7%"], ["1.250"]]
)
def test_a_wide_file_is_read_as_its_columns_are(tmp_path, monkeypatch, decimal, odd):
    monkeypatch.chdir(tmp_path)
    random, y = np.random.default_rng(0), np.arange(40) % 2
    numbers = random.normal(y[:, None], size=(40, 120)).round(2)
    numbers[random.random(numbers.shape) < 0.02] = np.nan
    frame = pd.DataFrame(numbers).add_prefix("x").assign(count=random.poisson(3, 40), label=y)
    frame = frame.assign(odd=np.resize(odd or ["left", "right"], 40))
    frame.to_csv("wide.csv", index=False, sep=";", decimal=decimal, na_rep="NA")
    run("train wide.csv --target label --plain")
    written = pd.read_csv("wide.csv", sep=";", dtype=str, keep_default_na=False)
    X = written.drop(columns="label")
    model, expected = load("wide.nbz"), NaiveBayes().fit(X, written.label)
    assert model.features_ == expected.features_
    np.testing.assert_allclose(
        model.predict_joint_log_proba(X), expected.predict_joint_log_proba(X)
    )
