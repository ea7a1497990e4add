"""The commands, from a file on disk to a file on disk."""

import io
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from naive_bayes_nb import AutoNB, NaiveBayes, load
from naive_bayes_nb.practice import delimited, training
from naive_bayes_nb.practice.cli import app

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
    monkeypatch.setattr(delimited, "BLOCK", 1500)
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
    "predict people.nbz people.csv -o out.xlsx": "not a .xlsx file",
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
    for name in ["out.csv", "broken.xlsx"]:
        (tmp_path / name).write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    (line,) = run(command, 1).output.splitlines()
    assert line.startswith("error: ") and FAILURES[command] in line
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_help_loads_no_heavy_library():
    code = (
        "import sys; from naive_bayes_nb.practice.cli import app;"
        "app(['train', '--help'], standalone_mode=False);"
        "assert not {'numpy', 'pyarrow', 'duckdb'} & set(sys.modules)"
    )
    assert b"--target" in subprocess.check_output([sys.executable, "-c", code])


def test_doubtful_labels_are_pointed_out(people):
    people.loc[:5, "label"], people.loc[N - 1, "label"] = "none", "Total"
    people.to_csv("people.csv", index=False)
    lines = run("train people.csv --target label --plain").stdout.splitlines()
    said = {line.split()[0]: line for line in lines[1:5]}
    assert "looks like 'None'" in said["none"] and "totals" in said["Total"]
    assert said["NA"].split() == ["NA", "394"]


@pytest.mark.parametrize("option", ["--plain", ""])
def test_dates_and_day_numbers_are_not_taken_for_each_other(people, option):
    days = pd.Timestamp("2021-01-01") + pd.to_timedelta(ROW, "D")
    people.assign(day=days).to_csv("dates.csv", index=False)
    people.assign(day=44197 + ROW).to_csv("serial.csv", index=False)
    for trained, other in [("dates", "serial"), ("serial", "dates")]:
        run(f"train {trained}.csv --target label {option}")
        assert "column 'day', row 2" in run(f"predict {trained}.nbz {other}.csv", 1).stderr


def test_a_counter_is_dropped_though_some_rows_have_no_label(people):
    people.loc[5::7, "label"] = ""
    people.assign(n=ROW).to_csv("people.csv", index=False)
    run("train people.csv --target label --plain")
    assert load("people.nbz").features_["n"] == "drop"
