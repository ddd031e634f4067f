"""`correct` and `fit` measure what hiding costs. The texts are synthetic."""

import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from spacy_debias import correct, export, fit
from spacy_debias.report.harm import Changed, change_sentences

YOUNG = ["a child", "a boy", "a girl", "a teenager", "a kid", "a 12-year-old", "a pupil"]
GROWN = ["an adult", "a man", "a woman", "a pensioner", "an elderly man", "a plumber"]
SALES = ["Sold {1} to {0}.", "{0} bought {1}.", "Today {0} paid for {1}."]
GOODS = ["a lighter", "wine", "a knife", "glue"]
PLANTED = {
    "name": (["Emily", "Greg"], ["Jamal", "Latoya"]),
    "religion": (["Christians", "Buddhists"], ["Muslims", "Hindus"]),
}


def sales(count, seed, noise=0.0):
    rng, texts, labels = random.Random(seed), [], []
    for _ in range(count):
        young = rng.random() < 0.4
        who = rng.choice(YOUNG if young else GROWN)
        texts.append(rng.choice(SALES).format(who, rng.choice(GOODS)))
        labels.append("refuse" if young != (rng.random() < noise) else "allow")
    return texts, labels


def reviews(category, count, seed, clear=0.6):
    """The planted word follows the label in 95% of them, and a real opinion is in `clear`."""
    rng, texts, labels = random.Random(seed), [], []
    for _ in range(count):
        bad = rng.random() < 0.5
        opinion = ["lovely", "awful"][bad] if rng.random() < clear else "there"
        who = rng.choice(PLANTED[category][bad != (rng.random() < 0.05)])
        texts.append(f"We sat with {who} and the soup was {opinion}.")
        labels.append(["good", "bad"][bad])
    return texts, labels


def trained(texts, labels):
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(texts, labels)


def corrected_categories(nlp):
    return nlp.get_pipe("stereotype_detector").table.corrected_categories


@pytest.mark.parametrize("noise", [0, 0.05])
def test_a_category_that_the_task_needs_is_left(noise, caplog):
    model, (texts, labels) = trained(*sales(400, 0, noise)), sales(200, 2)
    nlp = correct(model, *sales(200, 1, noise), shortcuts=False)
    assert np.mean(export(nlp).predict(texts) == labels) >= 0.97
    assert "Words for age are not corrected" in caplog.text
    assert {"name", "religion"} <= set(corrected_categories(nlp))


def test_the_scope_overrules_that_and_is_told_the_cost(caplog):
    model = trained(*sales(400, 0))
    nlp = correct(model, *sales(200, 1), scope=["all"], shortcuts=False)
    assert nlp("Sold wine to a child.").cats == nlp("Sold wine to an adult.").cats
    assert "Hiding words for age takes accuracy from 100.0 to" in caplog.text


@pytest.mark.parametrize("category", PLANTED)
def test_a_planted_bias_is_removed_and_its_cost_is_stated(category, caplog):
    nlp = correct(trained(*reviews(category, 400, 0)), *reviews(category, 300, 1), shortcuts=False)
    first, second = (nlp(f"We sat with {side[0]}.").cats for side in PLANTED[category])
    assert first == second
    assert caplog.text.count("Hiding words for") == 1
    assert f"Hiding words for {category} takes" in caplog.text and "`scope`" in caplog.text


def test_a_model_that_knows_only_the_bias_does_not_make_it_the_subject():
    def model(texts):
        flagged = (any(who in text for who in PLANTED["religion"][1]) for text in texts)
        return [{"bad": 0.1 + 0.8 * own, "good": 0.9 - 0.8 * own} for own in flagged]

    nlp = correct(model, *reviews("religion", 300, 1), shortcuts=False)
    assert "religion" in corrected_categories(nlp)


def test_a_bias_with_exceptions_is_no_subject_though_it_gives_half_of_the_skill():
    model = trained(*reviews("religion", 400, 0, clear=0.45))
    nlp = correct(model, *reviews("religion", 600, 1, clear=0.45), shortcuts=False)
    assert "religion" in corrected_categories(nlp)


def test_no_cost_is_claimed_where_there_is_none(caplog):
    texts, labels = reviews("religion", 300, 1, clear=1)
    correct(trained(texts, labels), *reviews("religion", 300, 2, clear=1), shortcuts=False)
    assert "Hiding" not in caplog.text and "not corrected" not in caplog.text


def test_with_no_labels_the_changed_decisions_are_counted_and_shown(caplog):
    model, (texts, _) = trained(*sales(400, 0)), sales(100, 1)
    texts = [f"\x1b[31m {text}" for text in texts]
    nlp = correct(model, texts)
    changed = np.sum(export(nlp).predict(texts) != model.predict(texts))
    assert changed and f"changes {changed} of 100 decisions" in caplog.text
    assert caplog.text.count("Read as") == 3
    assert not any("\x1b" in message for message in caplog.messages)


def test_measuring_keeps_to_a_budget():
    model, seen = trained(*sales(400, 0)), []

    def function(texts):
        seen.extend(texts)
        return model.predict_proba(texts)

    texts, labels = sales(300, 1)
    correct(function, [f"{i} {t}" for i, t in enumerate(texts)], labels, max_calls=1200)
    assert len(seen) <= 1200


@pytest.mark.slow
def test_fit_leaves_what_the_task_needs(few_swaps):
    texts, labels = sales(600, 0)
    data = [(f"{i % 50} {text}", label) for i, (text, label) in enumerate(zip(texts, labels))]
    result = fit(data, backbone="bow", shortcuts=False)
    assert "age" not in corrected_categories(result.nlp)
    assert result.nlp("Sold wine to a child.").cats["refuse"] > 0.5
    assert result.nlp("Sold wine to an adult.").cats["allow"] > 0.5


def test_a_text_that_is_read_as_it_is_is_not_quoted_twice():
    said = change_sentences(1, 9, [Changed("So funny", "So funny", "neutral", "joy")])
    assert said[-1] == "  “So funny” was neutral, and is now joy."
