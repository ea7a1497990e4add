"""Runs of characters: the counts against scikit-learn's, and when AutoNB chooses them."""

import pickle
import unicodedata
import uuid

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from naive_bayes_nb import AutoNB, NaiveBayes, Text, load
from naive_bayes_nb.data.columns import Row
from naive_bayes_nb.explain.parts import sources
from naive_bayes_nb.explain.rows import itemise
from naive_bayes_nb.text.analysis import CharacterAnalyser

BLANKS = "".join(filter(str.isspace, map(chr, range(0x110000))))
AWKWARD = st.text(
    st.sampled_from(BLANKS + "aAßİ\u0131Σς很\u0301\u200b\0👍") | st.characters(codec="utf8")
)
TRIPLES = Text(analyzer="char", ngram_range=(1, 3))


def strings(rng, alphabet, length, n):
    return np.array(["".join(row) for row in rng.choice(list(alphabet), (n, length))], object)


def dna(n=600, seed=0):
    """Simulated strands, of which half hold a motif somewhere."""
    rng = np.random.default_rng(seed)
    y, strands = rng.integers(2, size=n), strings(rng, "ACGT", 60, n)
    for row in np.flatnonzero(y):
        at = rng.integers(53)
        strands[row] = strands[row][:at] + "TATAAGC" + strands[row][at + 7 :]
    return strands.tolist(), y


def products(n=900, seed=0, repeats=1):
    """Simulated codes, whose first letter gives the class nine times in ten."""
    rng = np.random.default_rng(seed)
    letters = rng.choice(list("KLMNPQ"), n).astype(object)
    codes = letters + strings(rng, "RSTUVW", 2, n) + strings(rng, "0123456789", 5, n)
    y = np.isin(letters, list("KMP")).repeat(repeats) ^ (rng.random(n * repeats) < 0.1)
    return pd.DataFrame({"code": codes.repeat(repeats), "price": rng.normal(y / 2)}), y


@given(AWKWARD, st.sampled_from([(1, 1), (1, 3), (2, 2), (3, 5)]))
@example("ΟΔΟΣ İstanbul \t\n Straße\u3000\u3000e\u0301\n", (1, 2))
def test_terms_are_scikit_learns_and_are_traced_to_their_places(document, sizes):
    expected = CountVectorizer(analyzer="char", ngram_range=sizes).build_analyzer()(document)
    analyser = CharacterAnalyser(sizes, tidy=False)
    assert analyser.terms(Row([document]).strings()).tolist() == [expected]
    terms, places = analyser.placed_terms(document)
    assert terms.tolist() == [expected]
    for term, (start, stop) in zip(expected, places, strict=True):
        assert "".join(term.casefold().split()) in "".join(document[start:stop].casefold().split())


@pytest.mark.parametrize("binary", [False, True])
def test_probabilities_are_scikit_learns(binary, small_blocks):
    rng = np.random.default_rng(0)
    X, y = strings(rng, "aAbß \n很é", 9, 400).tolist(), rng.integers(3, size=300)
    options = {"analyzer": "char", "ngram_range": (2, 4), "binary": binary}
    counter = CountVectorizer(**options)
    theirs = MultinomialNB().fit(counter.fit_transform(X[:300]), y)
    ours = NaiveBayes(Text(**options), priors=np.bincount(y) / 300).fit(X[:300], y)
    expected = theirs.predict_proba(counter.transform(X[300:]))
    np.testing.assert_allclose(ours.predict_proba(X[300:]), expected, atol=1e-12)
    assert ours.tables()[0].index.tolist() == counter.get_feature_names_out().tolist()


def test_characters_are_merged_forgotten_and_saved(tmp_path):
    X, y = dna()
    first, second, whole = (
        NaiveBayes(TRIPLES).fit(X[rows], y[rows])
        for rows in (slice(200), slice(200, None), slice(None))
    )
    np.testing.assert_allclose(first.merge(second).predict_proba(X), whole.predict_proba(X))
    whole.save(tmp_path / "model")
    left = load(tmp_path / "model").forget(X[200:], y[200:])
    np.testing.assert_allclose(left.predict_proba(X), first.predict_proba(X))


def test_an_explanation_finds_each_run_where_it_was_written():
    model = NaiveBayes(Text(analyzer="char", ngram_range=(2, 2))).fit(["a b", "éa"], [0, 1])
    document = "ÉA \t B"
    items = itemise(Row([document]), sources(model.model_)[0])
    found = {items.names[item]: document[start:stop] for item, start, stop in items.spans}
    assert found == {"éa": "ÉA", "a ": "A \t ", " b": " \t B"}


@pytest.mark.parametrize(
    "options",
    [
        {"analyzer": "char_wb"},
        {"analyzer": "char", "stop_words": ["a"]},
        {"analyzer": "char", "tokenizer": list},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match="analyzer"):
        Text(**options)


@pytest.mark.parametrize("form", [list, lambda strands: pd.DataFrame({"strand": strands})])
def test_auto_nb_finds_a_motif(form, tmp_path):
    (X, y), (new, truth) = dna(), dna(seed=1)
    model = AutoNB().fit(form(X), y)
    assert model.score(form(new), truth) > 0.95
    assert model.summary()["read as"].tolist() == ["Characters, tuned"]
    model.save(tmp_path / "model")
    for twin in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(twin.predict_proba(form(new)), model.predict_proba(form(new)))


def test_auto_nb_tells_the_end_of_a_name_from_its_middle():
    names = strings(np.random.default_rng(0), "aelnrst", 7, 1000)
    y = np.array([name.endswith("a") for name in names])
    assert AutoNB().fit(names[:700].tolist(), y[:700]).score(names[700:].tolist(), y[700:]) > 0.98


def test_auto_nb_reads_accents_alike_however_they_were_saved():
    composed = strings(np.random.default_rng(0), "aeéèñnö한", 7, 600).tolist()
    apart = [unicodedata.normalize("NFD", name) for name in composed]
    y = [name.endswith(("é", "ñ", "한")) for name in composed]
    model = AutoNB().fit(composed, y)
    assert model.score(apart, y) > 0.98
    expected = model.predict_proba(composed)
    np.testing.assert_allclose(model.predict_proba(apart), expected)
    assert AutoNB().fit(apart, y).score(composed, y) > 0.98
    pd.testing.assert_frame_equal(model.explain(apart).top(0), model.explain(composed).top(0))


@pytest.mark.parametrize("repeats", [1, 2])
def test_auto_nb_reads_codes_in_a_table_whatever_the_order_of_its_rows(repeats):
    (X, y), (new, truth) = products(repeats=repeats), products(seed=1)
    model, reversed_model = AutoNB().fit(X, y), AutoNB().fit(X[::-1], y[::-1])
    assert model.score(new, truth) > 0.86
    np.testing.assert_allclose(reversed_model.predict_proba(new), model.predict_proba(new), 1e-4)


def test_a_code_that_restates_a_column_leaves_the_model_fit_for_sql():
    X, y = products()
    model = AutoNB().fit(X.assign(line=X["code"].str[0]), y)
    assert "no clear gain" in model.summary().loc["code", "note"]
    assert '"code"' not in model.to_sql("parts")


@pytest.mark.parametrize(
    "write",
    [
        "INV-{:05}".format,
        "row{}".format,
        "{:04X}".format,
        lambda row: f"img_{37 * row + 5}.jpg",
        lambda row: f"order {row // 2}",
        lambda row: "".join(chr(65 + row // 26**place % 26) for place in (2, 1, 0)),
        lambda row: f"{0x5F3A0000 + 61 * row:x}{uuid.uuid5(uuid.NAMESPACE_OID, str(row)).hex[:16]}",
    ],
)
def test_a_counter_in_a_sorted_file_is_not_read_as_characters(write):
    y = np.arange(1200) // 400
    X = pd.DataFrame({"item": map(write, range(1200)), "size": np.random.default_rng(0).normal(y)})
    assert AutoNB().fit(X, y).summary().loc["item", "read as"] != "Characters, tuned"


def test_a_refused_counter_is_reported():
    y = np.arange(600) // 300
    X = pd.DataFrame({"item": map("INV{:04}".format, range(600)), "size": y})
    assert "sorted rows" in AutoNB().fit(X, y).summary().loc["item", "note"]


@pytest.mark.parametrize("n_rows", [30, 300])
def test_noise_is_not_read_as_characters(n_rows):
    for rng in map(np.random.default_rng, range(10)):
        X, y = strings(rng, "abcdefgh", 8, n_rows).tolist(), rng.integers(2, size=n_rows)
        assert AutoNB().fit(X, y).summary()["read as"].tolist() == ["Text, tuned"]
