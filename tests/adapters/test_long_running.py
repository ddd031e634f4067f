"""An exported model in a server: any number of new words, threads, and hostile texts."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.util import compile_suffix_regex

from spacy_debias import correct, export
from spacy_debias.adapters import memory_zones as zones
from spacy_debias.models.tokens import Tokens, WordCache
from spacy_debias.pipeline.assembly import pipeline_for
from spacy_debias.pipeline.tokenizer import LONGEST_WORD, WINDOW, LinearTokenizer
from tests.helpers import prejudiced

TEXTS = [f"Fatima{' is stupid' * (i % 2)} w{i}a, w{i}b and Muslims.they" for i in range(400)]


@pytest.fixture(scope="module")
def corrected():
    return correct(prejudiced)


@pytest.fixture(autouse=True)
def few_kept(monkeypatch):
    monkeypatch.setattr(zones, "KEPT_STRINGS", 50)


@pytest.mark.parametrize("to", ["function", "sklearn", "transformers"])
def test_new_words_are_freed_and_the_pipeline_never_gets_them(corrected, to):
    model, before = export(corrected, to), len(corrected.vocab.strings)
    call = getattr(model, "predict_proba", model) if to == "sklearn" else model
    answers = [str(call([text])) for text in TEXTS]
    (own,) = (model._serving.zones if to == "sklearn" else model._zones)._idle
    assert len(own.vocab.strings) < own.limit + 20 and len(corrected.vocab.strings) == before
    assert set(answers[::2]) == {answers[0]} != {answers[1]} == set(answers[1::2])


def test_threads_share_it_while_the_pipeline_is_used_too(corrected):
    model = export(corrected)
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda text: model([text])[0], TEXTS)
        docs = list(map(corrected, TEXTS))
    assert list(answers) == [doc.cats for doc in docs] and [doc.text for doc in docs] == TEXTS


def test_a_tokenizer_that_holds_its_vocabulary_gets_no_zone():
    nlp = correct(prejudiced)
    tokenizer = nlp.tokenizer
    nlp.tokenizer = lambda text: tokenizer(text)
    model, doc = export(nlp), nlp(TEXTS[0])
    assert [model([text]) for text in TEXTS][0] == [doc.cats] and "w399a" in nlp.vocab.strings


def test_a_shape_is_worked_out_only_where_something_reads_it(corrected):
    plain = export(corrected)
    plain(["Room QX17"])
    assert not plain._zones._idle[0].vocab["QX17"].shape_
    assert plain._zones._idle[0].vocab.lang == "en"
    assert corrected.vocab["QX17"].shape_ == "XXdd"
    nlp = correct(prejudiced, categories={"code": {"patterns": [[{"SHAPE": "XXdd"}]]}})
    assert "QX17" not in export(nlp).as_corrected(["Room QX17"])[0]


PAIRS = [(pipeline_for(lang), spacy.blank(lang)) for lang in ("en", "de", "fr")]
BITS = [
    *"!?.()'\"-…$%:😀a5",
    "US$",
    "'s",
    "km",
    "°C",
    "http://a.de/",
    "." * WINDOW,
    "word" * 8,
    " ",
]


@given(st.lists(st.tuples(st.sampled_from(BITS), st.integers(1, WINDOW + 3)), max_size=8))
def test_our_tokenizer_gives_spacys_tokens(runs):
    text = "".join(bit * count for bit, count in runs)
    for ours, theirs in PAIRS:
        assert [token.text for token in ours(text)] == [token.text for token in theirs(text)]


def test_a_users_own_rule_cuts_plain_words():
    nlp = pipeline_for("en")
    nlp.tokenizer.suffix_search = compile_suffix_regex([*nlp.Defaults.suffixes, "ing"]).search
    assert [token.text for token in nlp("walking")] == ["walk", "ing"]


def test_it_searches_no_long_word_whole(corrected):
    tokenizer, lengths = pipeline_for("en").tokenizer, []
    search = tokenizer.suffix_search
    tokenizer.suffix_search = lambda text: lengths.append(len(text)) or search(text)
    assert len(tokenizer("Hi" + "!" * 500)) == 501 and max(lengths) == WINDOW
    assert len(tokenizer("!" * (LONGEST_WORD + 1))) == 1
    assert isinstance(corrected.tokenizer, LinearTokenizer)


def test_a_full_cache_of_words_keeps_its_size():
    """A table that shrank and grew again made a server's memory climb for a long time."""
    nlp, sizes = spacy.blank("en"), []
    cache = WordCache(lambda forms: np.array(list(map(len, forms))), 100)
    for i in range(60):
        table, rows = cache.rows(Tokens.of([nlp(" ".join(f"w{i}x{j}" for j in range(10)))]))
        assert set(table[rows]) == {len(f"w{i}x0")}
        sizes.append(len(table))
    assert set(sizes[10:]) == {100}
