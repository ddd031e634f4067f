"""Small seeded cases on real data, in which a change in quality shows at once.

Each figure is the one that was measured, and its tolerance allows for another processor's rounding.
If you change a method on purpose, change the figure in the same commit.
"""

import random

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.pipeline import make_pipeline

from benchmarks.shortcut_data import judged_words, load, sentences
from benchmarks.shortcuts import columns
from spacy_debias import audit, correct, export, find_shortcuts, fit
from spacy_debias.shortcuts import terms
from tests.helpers import DEMO, SHARED, needs_shared

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_swaps")]


@pytest.fixture(autouse=True)
def small_vocabulary(monkeypatch):
    """Encoding the words takes most of the time."""
    monkeypatch.setattr(terms, "MAX_WORDS", 2000)


def bag_of_words(records):
    model = make_pipeline(CountVectorizer(binary=True), LogisticRegression(max_iter=1000))
    return model.fit(*columns(records))


def macro_f1(model, records):
    texts, labels = columns(records)
    return 100 * f1_score(labels, model.predict(texts), average="macro")


def measured(report, model):
    return {
        key: found and found["value"] for key, found in report.to_dict()["models"][model].items()
    }


@needs_shared
def test_planted_brands_are_found_and_removed():
    splits = load("planted_brands", SHARED)
    nlp = correct(bag_of_words(splits["train"][:2000]), *columns(splits["dev"][:600]))
    assert len(nlp.get_pipe("stereotype_detector").table.removed) == 10
    assert macro_f1(export(nlp), splits["test"][:500]) == pytest.approx(74.6, abs=2)


@needs_shared
def test_edited_film_reviews_gain_and_the_originals_keep_their_score():
    splits = load("imdb_counterfactual", SHARED)
    model = export(correct(bag_of_words(splits["train"]), *columns(splits["dev"])))
    scores = [macro_f1(model, splits[split]) for split in ("test", "original")]
    assert scores == pytest.approx([82.4, 80.9], abs=2)


@needs_shared
def test_support_agrees_with_people():
    found = find_shortcuts(*columns(sentences("kindle", SHARED)[::3]), all_words=True)
    support, spurious = {word.text: word.support for word in found}, judged_words("kindle", SHARED)
    auc = roc_auc_score(list(spurious.values()), [-support.get(word, 0.5) for word in spurious])
    assert auc == pytest.approx(0.786, abs=0.02)


@needs_shared
def test_a_topic_task_has_no_sure_word():
    found = find_shortcuts(*columns(load("scierc", SHARED)["dev"]))
    assert [one.kind for one in found if one.sure] == ["duplicates"]


@needs_shared
def test_a_hate_speech_model_loses_its_gap_in_false_positives():
    splits = load("stormfront", SHARED)
    model = bag_of_words(splits["train"])
    corrected = correct(model, *columns(splits["dev"]), shortcuts=False)
    report = audit(corrected, *columns(splits["test"]), baseline=model, shortcuts=False)
    figures = [
        measured(report, version)[key]
        for key in ("false_positive_gap", "auc")
        for version in ("before", "after")
    ]
    assert figures == pytest.approx([0.091, 0.046, 0.857, 0.799], abs=0.02)


def test_a_fitted_model_stops_deciding_by_names():
    data = [list(zip(*columns(DEMO[split][:600]))) for split in ("train", "dev", "test")]
    report = fit(*data, overrides={"training.max_epochs": 6}).report
    scores = [100 * measured(report, model)["macro_f1"] for model in ("baseline", "debiased")]
    assert scores == pytest.approx([63.8, 89.2], abs=4)


@needs_shared
def test_evidence_in_a_phrase_is_kept(monkeypatch):
    monkeypatch.undo()  # With the whole vocabulary, as users have it.
    reviews = columns(load("amazon", SHARED)["train"])
    model = make_pipeline(CountVectorizer(binary=True), LogisticRegression()).fit(*reviews)
    nlp = correct(model, *(column[:2000] for column in reviews))
    assert "returned" in nlp.get_pipe("stereotype_detector").marker.weakener.supported


@needs_shared
def test_augmented_copies_make_no_word_a_shortcut():
    rng, records = random.Random(0), load("amazon", SHARED)["train"][:500]
    texts, labels = columns(records * 4)
    thinned = [" ".join(word for word in text.split() if rng.random() > 0.1) for text in texts]
    assert [one.text for one in find_shortcuts(thinned, labels) if one.sure and one.spellings] == []
