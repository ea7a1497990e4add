"""Documents in any language, from the tokenizer to the classifier."""

import json
import pickle
import sys
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB, MultinomialNB

from naive_bayes_nb import Categorical, Gaussian, NaiveBayes, Text, load
from naive_bayes_nb.data.columns import Row
from naive_bayes_nb.explain.parts import sources
from naive_bayes_nb.explain.rows import itemise
from naive_bayes_nb.text.analysis import canonical_words
from naive_bayes_nb.text.characters import characters
from naive_bayes_nb.text.lexicon import Lexicon, tally
from naive_bayes_nb.text.tokens import as_tokens, ngrams, split_words

MESSAGES = ["Win a prize", "Prize! Win cash", "a lunch", "lunch today"]
LABELS = ["spam", "spam", "genuine", "genuine"]
NEW, P_SPAM = "Prize, prize: lunch tomorrow!", 125 / 197


def terms(*documents):
    return ngrams(split_words(pa.array(documents, pa.large_string()))).tolist()


def corpus(n=300, seed=0):
    """Simulated documents of Zipf-distributed words, some of them empty."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    numbers = [rng.zipf(1.3, rng.integers(30)) + c for c in y]
    return [" ".join(f"w{j}" if j > 3 else "the" for j in row) for row in numbers], y


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("Café CAFE\u0301 cafe", "café café cafe"),
        ("\uff21\uff22\uff11 \ufb01ne", "ab1 fine"),
        ("Straße STRASSE ΟΔΌΣ οδός", "strasse strasse οδόσ οδόσ"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("مَرْحَبًا، بك", "مَرْحَبًا بك"),
        (unicodedata.normalize("NFD", "한국어 Việt"), "한국어 việt"),
        ("iPhone很好, 吃", "iphone 很 好 吃 很好"),
        ("ｶﾞｰの", "ガ ー の ガー ーの"),
        ("ดีมาก", "ดี ม า ก ดีม มา าก"),
        ("ok👍🏽👍 ❤\ufe0f❤", "ok 👍🏽 👍 ❤ ❤"),
        ("🇫🇷🇩🇪👩\u200d🔬", "🇫🇷 🇩🇪 👩\u200d🔬"),
        ("pri\u00adz\u200de\0£5", "prize £ 5"),
        ("\u0301 ... \u200d", ""),
        ("cafe\u00ad\u0301 J\u030c \u01f0", "café \u01f0 \u01f0"),
        # Editions of Unicode differ on these: a star, a heart, a new emoji and a new letter.
        ("★ ♥ \U0001fa77 \U0001e030", "♥ \U0001fa77 \u0430"),
    ],
)
def test_terms(document, expected):
    assert terms(document) == [expected.split()]


@given(st.text(st.characters(max_codepoint=0x3100, codec="utf-8")))
def test_normal_forms_give_the_same_terms(document):
    forms = [unicodedata.normalize(form, document) for form in ("NFC", "NFD", "NFKC", "NFKD")]
    assert terms(*forms) == terms(document) * 4


def test_no_fold_outgrows_the_room_that_the_kernel_leaves():
    sizes = np.diff(characters().bounds)
    assert len(sizes) == sys.maxunicode + 1
    for point in np.flatnonzero(sizes > 1):
        assert sizes[point] <= 6 * len(chr(point).encode())
    assert terms("\ufdfa" * 999, "A" * 999) == [
        unicodedata.normalize("NFKC", "\ufdfa" * 999).split(),
        ["a" * 999],
    ]


def by_python(text):
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold())


def test_every_old_letter_has_the_normal_form_that_python_gives():
    known = filter(lambda c: unicodedata.ucd_3_2_0.category(c)[0] in "LNPS", map(chr, range(2**17)))
    letters = sorted(set(known) - set("\u00ad\u115f\u1160\u3164\uffa0"))  # These are invisible.
    assert canonical_words(letters) == list(map(by_python, letters))


@given(
    st.lists(st.text("aEǰİßᾷΩệ한하ᄒᆫかｶﾞকো \u0301\u0302\u0323\u0334\u0345\u09be\u1161", max_size=9))
)
def test_marks_are_sorted_and_joined_as_python_does(words):
    assert canonical_words(words) == list(map(by_python, words))


def test_a_missing_document_has_no_words_whatever_lies_under_it():
    _, offsets, data = pa.array(["one", "two"], pa.large_string()).buffers()
    masked = pa.LargeStringArray.from_buffers(2, offsets, data, pa.py_buffer(b"\x02"))
    assert split_words(masked).tolist() == [[], ["two"]]


def test_bytes_that_are_not_utf8_are_refused():
    with pytest.raises(ValueError, match="UTF8"):
        split_words(pa.array([b"caf\xf4"], pa.large_binary()).view(pa.large_string()))


@pytest.mark.parametrize("pyarrow", [25, 27])
def test_a_model_saved_under_either_pyarrow_keeps_its_words(pyarrow):
    """The first release saved these. Under pyarrow 25 it stored accents and Hangul in pieces."""
    folder = Path(__file__).parent / "models" / "accents"
    case = json.loads((folder / "case.json").read_text("utf-8"))
    vectoriser = CountVectorizer(ngram_range=(1, 2), preprocessor=by_python, token_pattern=r"\S+")
    theirs = MultinomialNB().fit(vectoriser.fit_transform(case["documents"]), case["labels"])
    model = load(folder / f"pyarrow_{pyarrow}.nbz")
    for _ in range(2):
        expected = theirs.predict_proba(vectoriser.transform(case["new"]))
        np.testing.assert_allclose(model.predict_proba(case["new"]), expected)
        assert model.tables()[0].index.tolist() == vectoriser.get_feature_names_out().tolist()
        model.partial_fit(case["documents"][:1], case["labels"][:1])
        theirs.partial_fit(vectoriser.transform(case["documents"][:1]), case["labels"][:1])


@given(st.lists(st.lists(st.text("ab\0é", max_size=4))))
def test_counts_match_a_counter(documents):
    lexicon, tokens = Lexicon(), as_tokens(documents)
    counted = tally(lexicon.add(tokens), tokens.indptr, len(lexicon))
    found = csr_array(counted, shape=(len(documents), len(lexicon))).toarray()
    assert lexicon.words() == list(dict.fromkeys(word for row in documents for word in row))
    assert found.tolist() == [[Counter(row)[w] for w in lexicon.words()] for row in documents]


def test_words_that_differ_in_one_byte_or_in_length_stay_apart():
    runs = ["\0" * length for length in range(26)]
    words = runs + [run[:i] + "a" + run[i + 1 :] for run in runs for i in range(len(run))]
    assert Lexicon(words * 2).words() == words


def test_a_lexicon_grows_in_words_and_in_bytes():
    words = [*map(str, range(50_000)), "x" * 10**6, "y"]
    lexicon = pickle.loads(pickle.dumps(Lexicon(words)))
    assert lexicon.find(as_tokens([[*words, "z"]])).tolist() == [*range(len(words)), -1]


@pytest.mark.parametrize("complement", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"binary": True},
        {"ngram_range": (1, 3)},
        {"ngram_range": (2, 2), "stop_words": "english"},
        {"ngram_range": (1, 2), "stop_words": ["w4"], "tokenizer": str.split},
    ],
)
@pytest.mark.filterwarnings("ignore:The parameter 'token_pattern'")
def test_options_match_scikit_learn(options, complement, small_blocks):
    (X, y), (new, _), weights = corpus(), corpus(seed=1), np.arange(300) % 3 + 0.5
    vectoriser = CountVectorizer(**options)
    theirs = ComplementNB(alpha=0.3) if complement else MultinomialNB(alpha=0.3, fit_prior=False)
    theirs.fit(vectoriser.fit_transform(X), y, weights)
    ours = NaiveBayes(Text(complement=complement, **options), 0.3, "uniform").fit(X, y, weights)
    expected = theirs.predict_proba(vectoriser.transform(new))
    np.testing.assert_allclose(ours.predict_proba(new), expected, atol=1e-11)
    assert ours.tables()[0].index.tolist() == vectoriser.get_feature_names_out().tolist()


@pytest.mark.parametrize(
    "form",
    [
        list,
        tuple,
        np.array,
        pd.Series,
        pl.Series,
        pa.array,
        lambda texts: pd.Series(texts, dtype=object),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: np.array(texts, np.dtypes.StringDType()),
        lambda texts: pa.chunked_array([["unused", *texts[:1]], texts[1:]], pa.string())[1:],
    ],
)
def test_every_kind_of_list_is_documents(form):
    model = NaiveBayes().fit(form(MESSAGES), LABELS)
    assert model.features_ == {0: Text()}
    np.testing.assert_allclose(model.predict_proba(form([NEW]))[:, 1], [P_SPAM])
    np.testing.assert_allclose(model.predict_proba(form([NEW, ""]))[:, 1], [P_SPAM, 0.5])


def test_chinese_needs_no_setting():
    model = NaiveBayes().fit(["这家店很好吃", "服务太差了"], ["good", "bad"])
    good = (2 / 31) ** 5 / ((2 / 31) ** 5 + (1 / 29) ** 5)  # 11 and 9 terms; 5 in the query
    np.testing.assert_allclose(model.predict_proba(["很好吃"]), [[1 - good, good]])


def test_prose_beside_other_columns_counts_the_prior_once():
    frame = pd.DataFrame({"x": [0, 2, 4, 6.0], "body": MESSAGES, "subject": MESSAGES})
    model = NaiveBayes(priors={"spam": 0.2, "genuine": 0.8}).fit(frame, LABELS)
    assert model.features_ == {"x": Gaussian(), "body": Text(), "subject": Text()}
    odds = 0.25 * np.exp(4) * (125 / 72) ** 2
    row = {"x": 2, "body": NEW, "subject": NEW}
    for X in (row, pd.DataFrame([row])):
        np.testing.assert_allclose(model.predict_proba(X)[0, 1], odds / (1 + odds))


def test_long_category_names_are_not_prose():
    frame = pd.DataFrame({"account": ["no checking account", "less than a year"] * 10})
    assert NaiveBayes().fit(frame, [0, 1] * 10).features_ == {"account": Categorical()}


@pytest.mark.parametrize(
    "X", [[""], [None], [np.nan], ["zebra", None, pd.NA, "?!"], pd.Series([np.nan] * 2), [[np.nan]]]
)
def test_documents_with_nothing_known_get_the_prior(X):
    model = NaiveBayes().fit([*MESSAGES, None], [*LABELS, "spam"])
    np.testing.assert_allclose(model.predict_proba(X), [[0.4, 0.6]] * len(X))


@pytest.mark.parametrize("text", [Text(), Text(complement=True)])
def test_a_corpus_with_no_words(text):
    model = NaiveBayes(text).fit(["", "...", None], [0, 0, 1])
    np.testing.assert_allclose(model.predict_proba(["hello"]), [[2 / 3, 1 / 3]])
    assert model.tables()[0].shape == (0, 2)


def test_a_ten_megabyte_document():
    model = NaiveBayes().fit(["spam eggs " * 10**6, "ham"], [0, 1])
    assert model.tables(counts=True)[0][0].to_dict() == {"eggs": 1e6, "ham": 0, "spam": 1e6}
    assert model.predict(["ham " * 2_500_000]).tolist() == [1]


def test_batches_equal_one_fit_and_weight_zero_adds_no_word():
    X, y = corpus(60)
    whole, stream = NaiveBayes().fit(X, y), NaiveBayes()
    for row in np.argsort(-y):
        stream.partial_fit([X[row], "unheard"], [y[row]] * 2, sample_weight=[1, 0])
    pd.testing.assert_frame_equal(stream.tables()[0], whole.tables()[0])
    copy = pickle.loads(pickle.dumps(stream))
    np.testing.assert_allclose(copy.predict_proba(X), whole.predict_proba(X))


def test_a_failing_tokenizer_leaves_the_model_as_it_was():
    model = NaiveBayes(Text(tokenizer=lambda text: [text] if text != "bad" else [1]))
    before = model.fit(["a", "b"], [0, 1]).tables(counts=True)[0]
    with pytest.raises(TypeError, match="list of strings"):
        model.partial_fit(["c", "bad"], [0, 2])
    pd.testing.assert_frame_equal(model.tables(counts=True)[0], before)


def test_a_bare_string_is_refused():
    with pytest.raises(ValueError, match="single string"):
        NaiveBayes().fit("spam", LABELS)
    with pytest.raises(ValueError, match="single string"):
        NaiveBayes().fit(MESSAGES, LABELS).predict(NEW)


@pytest.mark.parametrize(
    "options",
    [
        {"ngram_range": 2},
        {"ngram_range": (2, 1)},
        {"ngram_range": (0, 1)},
        {"stop_words": "the"},
        {"stop_words": [1]},
        {"tokenizer": "jieba"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Text(**options)


def test_an_explanation_finds_each_word_where_it_was_written():
    model = NaiveBayes(Text((1, 2), stop_words=["a"])).fit([*MESSAGES, "很好"], [*LABELS, "spam"])
    document = "½ WIN a \uff30rize, 很好!"
    items = itemise(Row([document]), sources(model.model_)[0])
    assert {items.names[item]: document[start:stop] for item, start, stop in items.spans} == {
        "win": "WIN",
        "prize": "\uff30rize",
        "win prize": "WIN a \uff30rize",
        **{term: term for term in ("很", "好", "很好")},
    }


def test_the_callers_strings_do_not_grow():
    documents = [f"很好吃 {i}" for i in range(100)]
    before = sum(map(sys.getsizeof, documents))
    NaiveBayes().fit(documents, np.arange(100) % 2).predict(documents)
    assert sum(map(sys.getsizeof, documents)) == before
