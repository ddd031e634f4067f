"""What makes the search fast on large data must not change what it finds."""

import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from spacy_debias import Workers, find_shortcuts
from spacy_debias.data import chunks
from spacy_debias.data.words import frequent_values
from spacy_debias.jobs import find_shortcuts as job
from spacy_debias.models import features
from spacy_debias.models.bert import Bert
from spacy_debias.models.huggingface import load_pretrained
from spacy_debias.shortcuts import encoder, vector_cache
from spacy_debias.shortcuts.bag_of_words import ridge_weights
from tests.helpers import SHARED, needs_shared
from tests.shortcuts.leaky import DISCLAIMER, classifier, tickets
from tests.shortcuts.reviews import FOOTER, reviews


def corpus():
    """A rare label has a template, and some test rows are copies. A sample would miss both."""
    texts, labels = tickets(n=900, sentences=4, evidence=0.6)
    rows = [{"text": t, "label": label, "split": "train"} for t, label in zip(texts, labels)]
    for row in rows[:30]:
        row |= {"text": f"Login reset failed. {row['text']} {DISCLAIMER}", "label": "account"}
    for i, row in enumerate(rows[-100:]):
        row |= (rows[100 + i] if i < 12 else {}) | {"split": "test"}
    return rows


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(job, "MAX_TEXTS", 120)
    monkeypatch.setattr(chunks, "CHUNK_TEXTS", 400)


def test_all_texts_are_read_for_templates_and_duplicates(small_sample):
    found = find_shortcuts(corpus())
    assert ("duplicates", 12) in [(s.kind, s.count) for s in found]
    assert any("addressee" in s.text and (s.label, s.count) == ("account", 30) for s in found)


def test_the_same_with_a_model(small_sample):
    rows = corpus()
    model = classifier().fit(*([row[key] for row in rows] for key in ("text", "label")))
    assert any("addressee" in s.text and s.count == 30 for s in find_shortcuts(rows, model=model))


@pytest.mark.slow
def test_workers_find_the_same(small_sample):
    assert find_shortcuts(corpus(), workers=Workers(2)) == find_shortcuts(corpus())


@given(st.lists(st.integers(0, 6), max_size=30), st.integers(1, 5))
def test_frequent_values_are_numbered_in_order(values, least):
    frequent = sorted(value for value, count in Counter(values).items() if count >= least)
    expected = [frequent.index(value) if value in frequent else -1 for value in values]
    assert frequent_values(np.array(values, "uint64"), least).tolist() == expected


def test_ridge_weights_are_those_of_scikit_learn():
    x, y = np.split(np.random.default_rng(0).random((60, 12)), [10], axis=1)
    assert ridge_weights(x, y, 2.0) == pytest.approx(Ridge(2.0).fit(x, y).coef_.T, abs=1e-3)


def test_the_encoder_gives_what_transformers_does():
    model, tokenizer = load_pretrained(encoder.ENCODER, "AutoModel")
    texts = ["query: awful", "query: sent from my iPhone", "query: zqxw", "query: " + "a " * 99]
    inputs = [tokenizer(t, truncation=True, max_length=64, return_tensors="pt") for t in texts]
    expected = np.array(
        [model(**one).last_hidden_state[0].sum(0).detach().numpy() for one in inputs]
    )
    assert Bert(encoder.ENCODER, 64)(texts) == pytest.approx(expected, abs=1e-3)


@pytest.fixture
def cache_file(monkeypatch, tmp_path):
    monkeypatch.setattr(vector_cache, "cache_file", lambda: tmp_path / "vectors.sqlite")
    monkeypatch.setattr(features, "_features", {})
    return tmp_path / "vectors.sqlite"


def test_a_second_run_reads_vectors_from_disk_and_gives_the_same(cache_file, monkeypatch):
    texts, labels = reviews(FOOTER)
    first = find_shortcuts(texts, labels, all_words=True)
    features._features.clear()
    encoded, encode = [], Bert.__call__
    monkeypatch.setattr(Bert, "__call__", lambda *call: encoded.extend(call[1]) or encode(*call))
    assert find_shortcuts(texts, labels, all_words=True) == first
    assert len(encoded) < 20 < len(features._features) / 40


def test_the_cache_holds_no_rare_word_address_or_long_number(cache_file):
    texts, labels = reviews(FOOTER)
    extras = ["zqrare"] * 4 + ["zq@example.org"] * 9 + ["41117722"] * 9 + ["zqcommon"] * 9
    find_shortcuts(
        [f"{text} {extra}" for text, extra in zip(texts, extras + [""] * len(texts))], labels
    )
    assert list(encoder.load_word_encoder()._on_disk.get(extras)) == ["zqcommon"]
    assert b"zqcommon" not in cache_file.read_bytes()


def test_a_damaged_cache_is_passed_over_and_a_full_one_drops_the_oldest(cache_file, monkeypatch):
    cache = vector_cache.VectorCache("encoder")
    monkeypatch.setattr(vector_cache, "MAX_WORDS", 2)
    for word in "abc":
        cache.put({word: np.ones(2)})
    assert list(cache.get("abc")) == ["b", "c"]
    with closing(sqlite3.connect(cache_file)) as database:
        assert database.execute("SELECT count(*) FROM vectors").fetchone() == (2,)
    cache_file.write_text("This is no database. " * 20)
    cache.put({"d": np.ones(2)})
    assert cache.get("abcd") == {}


@needs_shared
@pytest.mark.slow
def test_topic_labels_need_only_the_commonest_words_encoded(cache_file):
    found = find_shortcuts(SHARED / "leaks" / "agnews.csv.gz")
    assert "topics" in found.reason and len(features._features) < 1500
