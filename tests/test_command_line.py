"""The commands, from a file on disk to a file on disk."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from naive_bayes_nb import AutoNB, NaiveBayes, load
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
        "import sys; from naive_bayes_nb.cli.commands import app;"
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
    ("option", "limit"), [("", 2**24), ("--plain", 2**24), ("--plain", 20_000)]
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
