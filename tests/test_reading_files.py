"""A table comes back from a file cell for cell, however it was saved, or the cause is named."""

import csv
import gzip
import io
import json

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from naive_bayes_nb.data import decoding
from naive_bayes_nb.data.delimited import Dialect, read_cells
from naive_bayes_nb.data.files import TableFile
from naive_bayes_nb.data.formats import Layout
from naive_bayes_nb.data.rows import Rows, as_text
from naive_bayes_nb.export.csv import csv_lines

HEADER = ["city", "code", "note", "label"]
ROWS = [
    ["Zürich", "007", "a café, by the lake", "NA"],
    ["São Paulo", "010", 'she said "olá"; twice', "None"],
    ["Köln", None, '£5 for a 5" nail', "null"],
    ["Besançon", "120", "two\nlines", "NA"],
] * 3


def saved(rows=(HEADER, *ROWS), **options):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **options}).writerows(rows)
    return text.getvalue()


def read(path, target="label", **layout):
    file = TableFile(path, [target], Layout(**layout))
    file.find(target)
    cells = Rows.join([rows for rows, _ in file.batches()]).cells
    columns = [as_text(column).to_pylist() for column in cells.columns]
    return list(map(list, zip(*columns, strict=True)))


@pytest.fixture
def write(tmp_path):
    def write(content, name="table [1].csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("separator", ",;\t")
def test_names_may_hold_separators_quotes_and_line_breaks(write, separator):
    header = [f"city{separator} or town", "post\ncode", 'the "note"', "label"]
    path = write(saved([header, *ROWS], delimiter=separator))
    assert TableFile(path, ["label"]).names == header
    assert read(path) == ROWS


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_plain_letters_in_utf_16_are_not_taken_for_ascii(write, encoding):
    rows = [["Bern", "yes"], ["Basel", "no"]] * 5
    assert read(write(saved([["city", "label"], *rows]).encode(encoding))) == rows


CLEAN = saved()
WAYS = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"]},
    **{f"separator {mark}": saved(delimiter=mark) for mark in ";\t|"},
    "windows": saved(lineterminator="\r\n"),
    "mac": saved(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "mixed line ends": CLEAN.replace("NA\n", "NA\r\n"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("null\n", "null\n\n  \n,,,\n"),
    "title": "Survey,,,\n,,,\n" + CLEAN,
    "title that is a name": "Label\n" + CLEAN,
    "comments": "# exported today\nsep=,\n" + CLEAN,
    "spaces": saved(delimiter="|", quoting=csv.QUOTE_ALL).replace("|", ", "),
    "backslashes": CLEAN.replace('""olá""', '\\"olá\\"').replace('5""', '5\\"'),
    "more spaces": saved(delimiter="|", quoting=csv.QUOTE_ALL).replace("|", ",   "),
    "title on two lines": '"Survey\nof cities"\n' + CLEAN,
    "capitals": CLEAN.replace("label", " LABEL "),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_cells(way, write):
    assert read(write(WAYS[way])) == ROWS


def test_other_formats_give_the_same_cells(write, tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"About": ["this survey"]}).to_excel(book, sheet_name="cover", index=False)
        frame.to_excel(book, sheet_name="data", index=False, startrow=3)
    lines = frame.to_json(orient="records", lines=True, force_ascii=False)
    write(gzip.compress(saved(delimiter="\t").encode("utf-16")), "t.tsv.gz")
    write(gzip.compress(lines.encode()), "t.jsonl.gz")
    write(lines.replace("\n", "\r\n\r\n").encode("utf-8-sig"), "t.jsonl")
    paths = list(tmp_path.iterdir())
    assert [read(path) for path in paths] == [ROWS] * 5


def test_chinese_in_gbk(write):
    rows = [["银行利润增长", "好"], ["公司被罚款，股价下跌", "坏"]]  # noqa: RUF001
    assert read(write(saved([["标题", "情绪"], *rows]).encode("gbk")), "情绪") == rows


def test_json_keys_may_come_late_and_change_type(write, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 8)
    objects = [{"label": 1}, {"label": "1", "a/b.c": [1]}, {"a/b.c": True}]
    path = write("\n".join(map(json.dumps, objects)), "t.jsonl")
    assert read(path) == [["1", None], ["1", "[1]"], [None, "true"]]


def test_utf8_and_quotes_may_first_appear_late(write, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 64)
    assert read(write("a,label\n" + "x,y\n" * 99 + '"é, è",z\n'))[-1] == ["é, è", "z"]


def test_stray_quotes_merge_no_rows(write):
    rows = [["ham", '"Back soon'], ["spam", "Win"], ["ham", 'She said "no" to it']]
    assert read(write("".join(f"{a}\t{b}\n" for a, b in rows)), "column1") == rows


def test_quotes_with_two_readings_are_left_to_the_user(write):
    path = write('label\ttext\nham\t"Hi\nspam\tWin\nham\tBye"\n')
    with pytest.raises(ValueError, match="--no-quotes"):
        read(path)
    assert [len(read(path, quotes=quotes)) for quotes in (True, False)] == [1, 3]


def test_one_column_of_text_keeps_its_punctuation(write):
    lines = ["Hello, you", "a; b; c", "plain", "x | y"]
    assert read(write("\n".join(["text", *lines])), "text") == [[line] for line in lines]


def test_one_column_may_begin_with_a_trailing_comma(write):
    lines = ["Dear Sir,", "Hello,", "plain"]
    assert read(write("\n".join(["text", *lines])), "text") == [[line] for line in lines]


def test_a_separator_after_each_row_but_the_header(write):
    assert read(write("a,label\n1,x,\n2,y,\n")) == [["1", "x", None], ["2", "y", None]]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "t.csv", "empty"),
        ("a,label\n1,x\n\n2\n3,y\n", "t.csv", "row 4 should have 2 cells"),
        ("a,label\n1,x\n2,y,z\n3,y\n", "t.csv", "row 3 should have 2 cells"),
        ("a,label\n1,x,z\n2,y,z\n3,y,z\n", "t.csv", "row 2 should have 2 cells"),
        ('a,label\n"1,2",x\n"3,y\n"4,5",z\n', "t.csv", "row 3 has a quotation mark"),
        ("a,a,label\n1,2,x\n", "t.csv", "more than one column is named 'a'"),
        ("1,x\n2,y\n", "t.csv", "column1 to column2"),
        ('{"label": 1}\n{"label": \n', "t.jsonl", "row 2 is not"),
        ('[{"label": 1}]', "t.json", "row 1 is not"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, name, cause, write):
    with pytest.raises(ValueError, match=cause):
        read(write(content, name))


@given(st.text('ab,"\n', max_size=30))
def test_whole_records_are_those_that_a_strict_reader_accepts(text):
    records, rest = Dialect(",", True).split(f"{text}\n".encode())
    lines = io.StringIO(f"{text}\n").readlines()
    reader, accepted = csv.reader(lines, strict=True), 0
    try:
        for _ in reader:
            accepted = reader.line_num
    except csv.Error:
        assert rest
    assert records.decode() == "".join(lines[:accepted])


CELLS = st.text('aé ,;"\r\n\t', min_size=1, max_size=6)


@given(st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=1), st.integers(1, 40))
def test_cells_survive_writing_and_reading_in_blocks_of_any_size(rows, size):
    data = csv_lines([pa.array(column) for column in zip(*rows, strict=True)]).to_pybytes()
    assert list(csv.reader(io.StringIO(data.decode(), newline=""))) == rows
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BLOCK", size)
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        blocks = iter(lambda: decoding.read_lines(text), b"")
        table = pa.concat_tables(read_cells(blocks, Dialect(",", True), 2, 1, True))
    assert [list(row.values()) for row in table.to_pylist()] == rows


def test_a_backslash_before_a_quote_may_first_appear_late(write, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 64)
    rows = read(write("a,label\n" + "x,y\n" * 99 + '"say \\"no\\", C:\\\\",C:\\dir\n'))
    assert len(rows) == 100 and rows[-1] == ['say "no", C:\\', "C:\\dir"]


def test_a_backslash_is_only_text_in_a_standard_file(write):
    rows = [["C:\\my, own\\", "x"], ['\\"quoted\\"', "y"]]
    assert read(write(saved([["path", "label"], *rows]))) == rows


@pytest.mark.parametrize("size", range(12, 40))
def test_a_sample_may_end_inside_a_cell(size, write, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", size)
    rows = [["one\ntwo\nthree"], ["four\nfive"]] * 4
    assert read(write(saved([["label"], *rows]))) == rows


@pytest.mark.parametrize("header", ["", "column1;column2\n"])
def test_decimal_commas_are_not_separators(header, write):
    assert read(write(header + "1,5;2,5\n" * 9), "column1") == [["1,5", "2,5"]] * 9


def test_rows_keep_their_numbers_past_blank_lines(write):
    file = TableFile(write('a,label\n\n  \n"1\n1",x\n,,,\n2,y\n'), ["label"])
    ((rows, _),) = file.batches()
    assert rows.numbers.tolist() == [4, 6] and file.notes == ["empty rows skipped: 3"]


@pytest.mark.parametrize("encoding", ["cp850", "cp1252", "mac-roman", "gb18030", "utf-16-le"])
def test_known_words_settle_the_encoding(encoding, write):
    path = write(("city,label\n" + "Köln,x\nLyon,y\n" * 20).encode(encoding))
    ((rows, _),) = TableFile(path, ["label"], known=["KÖLN", "Nîmes"]).batches()
    assert rows.column("city").to_pylist() == ["Köln", "Lyon"] * 20


def test_a_guessed_code_page_is_shown(write):
    path = write(CLEAN.encode("cp1252"))
    (note,) = TableFile(path, ["label"]).notes
    assert "'Zürich'" in note and "--encoding" in note
    assert not TableFile(path, ["label"], Layout("cp1252")).notes


@pytest.mark.parametrize("cell", ["x" * 1000, "é" * 500, '"' + "x\n" * 600 + '"'])
@pytest.mark.parametrize("before", [0, 50])
def test_a_row_past_the_limit_is_refused(cell, before, write, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 64)
    path = write("a,label\n" + "x,y\n" * before + f"{cell},y\n")
    assert len(read(path)) == before + 1
    monkeypatch.setattr(decoding, "LONGEST_ROW", 1000)
    with pytest.raises(ValueError, match="longer than"):
        read(path)


def test_typed_numbers_stay_apart_from_text(tmp_path):
    frame = pd.DataFrame({"mixed": [1.125, "1.125", None], "label": [1.5, 2, 3]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    for name in ["t.xlsx", "t.jsonl"]:
        ((rows, _),) = TableFile(tmp_path / name, ["label"]).batches()
        assert rows.column("mixed").tolist() == [1.125, "1.125", None]
        assert rows.column("label").to_pylist() == [1.5, 2, 3]
