"""Where the data does not settle what a label or a column means, nothing is guessed."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from spacy_debias import (
    DebiasError,
    Layout,
    Neutralizer,
    audit,
    correct,
    evaluate,
    find_shortcuts,
    fit,
    neutralize,
    predict,
    tune,
)
from spacy_debias.data import source
from spacy_debias.data.reader import read_records
from tests.helpers import OVERRIDES, SHARED, fair, needs_shared

pytestmark = pytest.mark.usefixtures("few_swaps")

TEXTS = [f"Note {i}: you are {'stupid' if i % 2 else 'kind'}" for i in range(120)]
LABELS = ["abusive" if i % 2 else "ok" for i in range(120)]


def abusive(texts):
    return [0.8 if "stupid" in text else 0.2 for text in texts]


JOBS = [
    correct,
    audit,
    lambda model, texts, labels, **options: find_shortcuts(texts, labels, model, **options),
]


@pytest.mark.parametrize("job", JOBS)
def test_a_probability_is_not_given_to_the_wrong_label(job):
    with pytest.raises(DebiasError, match=r"\['ok', 'abusive'\] better.*`label_names`"):
        job(abusive, TEXTS, LABELS)
    with pytest.raises(DebiasError, match="do not show.*`label_names`"):
        job(abusive, TEXTS, ["ok", "ok", "abusive", "abusive"] * 30)
    job(abusive, TEXTS, LABELS, label_names=["ok", "abusive"])


def test_an_order_that_the_labels_bear_out_is_used():
    nlp = correct(abusive, TEXTS, [own.replace("abusive", "rude") for own in LABELS])
    assert nlp("you are stupid").cats["rude"] > 0.5


def test_the_order_of_several_columns_is_checked():
    def model(texts):
        return np.eye(3)[[len(text) % 3 for text in texts]] * 0.7 + 0.1

    texts = ["x" * n for n in range(1, 91)]
    with pytest.raises(DebiasError, match=r"\['a', 'c', 'b'\] better"):
        audit(model, texts, ["acb"[len(text) % 3] for text in texts])


def test_numbered_labels_are_checked_against_the_models_names():
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(TEXTS, LABELS)
    numbers = [int(label == "abusive") for label in LABELS]
    for job, given_model in ((correct, model), (tune, correct(model)), (evaluate, correct(model))):
        with pytest.raises(DebiasError, match="better"):
            job(given_model, TEXTS, numbers)


@pytest.mark.parametrize("data", [(), (TEXTS, LABELS)], ids=["no labels", "as many of each"])
def test_a_threshold_needs_to_know_its_label(data):
    def model(texts):
        return [{"abusive": p, "ok": 1 - p} for p in abusive(texts)]

    nlp = correct(model, *data)
    with pytest.raises(DebiasError, match="`positive_label`"):
        tune(nlp, threshold=0.9)
    with pytest.raises(DebiasError, match="`positive_label`"):
        tune(nlp, TEXTS, LABELS, min_recall=0.9)
    assert tune(nlp, threshold=0.9, positive_label="abusive")("you are kind").cats["ok"] > 0.9


@pytest.mark.parametrize("names, positive", [(["spam", "not spam"], "spam"), ([0, 1], "1")])
def test_names_can_show_the_positive_label(names, positive):
    nlp = tune(correct(abusive, label_names=names), threshold=0.9)
    assert list(nlp.get_pipe("debiased_textcat").threshold) == [positive]


RATINGS = [(0.4, 0.6, 0.8, 1.0)[i % 4] for i in range(120)]
RATED = [f"Note {i} is {('poor', 'fair', 'good', 'great')[i % 4]}" for i in range(120)]


def test_ratings_that_are_the_models_classes_stay_so():
    model = make_pipeline(CountVectorizer(), LogisticRegression())
    report = audit(model.fit(RATED, list(map(str, RATINGS))), RATED, RATINGS, shortcuts=False)
    assert report.to_dict()["models"]["classifier"]["accuracy"]["value"] == 1


def test_with_a_model_of_two_labels_they_are_shares():
    shares = [0.8 if label == "abusive" else 0.2 for label in LABELS]
    for model in (abusive, fair):
        report = audit(model, TEXTS, shares, shortcuts=False)
        assert report.to_dict()["models"]["classifier"]["accuracy"]["value"] == 1


def test_with_no_model_the_user_says_which():
    rows = list(zip(RATED, RATINGS))
    for job in (fit, find_shortcuts):
        with pytest.raises(DebiasError, match="`shares=False`"):
            job(rows)
    for shares, labels in ((False, {"0.4", "0.6", "0.8", "1"}), (True, {"0", "1"})):
        assert {r.positives[0] for r in read_records(rows, Layout(shares=shares))} == labels


def counts(data, **layout):
    return Counter(
        x for r in read_records(data, Layout(**layout), labels=None) for x in r.positives
    )


@given(st.randoms(use_true_random=False), st.sampled_from(["csv", "txt", "list"]))
def test_columns_do_not_depend_on_the_order_of_the_rows(tmp_path_factory, rng, form):
    rows = [
        {"text": f"Text number {i}", "sentiment": "ab"[i % 2], "channel": "xyz"[i % 3]}
        for i in range(60)
    ]
    rng.shuffle(rows)
    rows.sort(key=lambda row: row["sentiment"] * rng.choice([0, 1, 1, 1, 1, 1]) or "a")
    path = tmp_path_factory.mktemp("sorted") / f"data.{form}"
    if form == "csv":
        path.write_text("\n".join(map(",".join, [rows[0], *map(dict.values, rows)])))
    else:
        path.write_text("\n".join(f"{row['text']}@{row['sentiment']}" for row in rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "SAMPLE_ROWS", 10)
        assert counts(rows if form == "list" else path) == {"a": 30, "b": 30}


def test_a_streamed_files_text_column_is_chosen_from_all_of_it(tmp_path):
    lines = [f",the title of {i}" for i in range(1000)]
    lines += [f"the message of {i},the title of {i}" for i in range(1500)]
    (tmp_path / "data.csv").write_text("\n".join(["message,note", *lines]))
    assert list(predict(correct(fair), tmp_path / "data.csv"))[-1]["text"] == "the message of 1499"


def flags(**columns):
    rng = random.Random(0)
    return {"text": TEXTS} | {name: rng.choices(own, k=120) for name, own in columns.items()}


def test_a_weight_is_no_label():
    assert set(counts(flags(rude=[0, 1], weight=[0.5, 1.0]))) == {"0", "1"}
    with pytest.raises(DebiasError, match="`label_column` one of: rude, importance"):
        counts(flags(rude=[0, 1], importance=[0.5, 1.0]))


def test_gender_can_be_a_label():
    assert "gender" in counts(flags(threat=[0, 1], gender=[0, 1], religion=[0, 1]))
    assert set(counts(flags(threat=[0, 1], gender=["f", "m"]))) == {"0", "1"}
    with pytest.raises(DebiasError, match="`label_column` one of: threat, gender"):
        counts(flags(threat=[0, 1], gender=[0, 1]))


@needs_shared
def test_the_reported_exports():
    folder = SHARED.parent / "inputs" / "exports"
    assert counts(folder / "sorted-by-label.csv") == {"negative": 1200, "positive": 1200}
    assert counts(folder / "label-named-gender.csv") == {"threat": 40, "gender": 44, "religion": 30}
    with pytest.raises(DebiasError, match="`label_column`"):
        counts(folder / "weight-column.csv")


GERMAN = [
    f"Meine Nachbarn sind Muslime, und wir essen seit {i} Jahren zusammen." for i in range(60)
]


def test_texts_in_another_language_get_its_word_lists():
    assert "Muslime" not in neutralize(GERMAN)[0]
    assert "Muslime" not in Neutralizer().fit(GERMAN).transform(GERMAN[:1])[0]
    assert correct(fair, GERMAN).lang == "de" and correct(fair, GERMAN, lang="en").lang == "en"
    rows = list(zip(GERMAN, LABELS))
    assert fit(rows, overrides=OVERRIDES | {"training.max_epochs": 1}).nlp.lang == "de"


def test_english_sentences_do_not_clear_a_model_for_another_language():
    texts = [f"Мои соседи очень хорошие люди, и мы вместе уже {i} лет." for i in range(30)]
    report = audit(fair, texts, shortcuts=False)
    assert report.biased is None and "`lang`" in str(report)
