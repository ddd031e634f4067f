"""`correct` and `fit` measure what hiding costs. The texts are synthetic."""

import random

import numpy as np
import pytest
import skops.io
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from spacy_debias import DebiasError, correct, export, fit, neutralize
from spacy_debias.data.records import labelled, write_jsonl
from spacy_debias.report.harm import Changed, change_sentences
from tests.helpers import cli, clone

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
def test_a_category_that_the_model_needs_is_asked_about(noise, caplog):
    model, (texts, labels) = trained(*sales(400, 0, noise)), sales(200, 2)
    with pytest.raises(DebiasError, match=r'`subject=\["age".*`scope=\["all"\]`'):
        correct(model, *sales(200, 1, noise), shortcuts=False)
    nlp = correct(model, *sales(200, 1, noise), shortcuts=False, subject=["age", "gender"])
    assert np.mean(export(nlp).predict(texts) == labels) >= 0.97
    assert "Words for age are not corrected" in caplog.text
    assert {"name", "religion"} <= set(corrected_categories(nlp))


def test_the_names_of_the_labels_settle_it():
    texts, labels = sales(600, 0)
    labels = [{"refuse": "child", "allow": "adult"}[label] for label in labels]
    nlp = correct(trained(texts[:400], labels[:400]), texts[400:], labels[400:], subject=["gender"])
    assert "age" not in corrected_categories(nlp)


@pytest.mark.parametrize("dev_texts", [0, 60])
@pytest.mark.parametrize(
    ("names", "subjects"), [(("sexist", "fine"), ["gender"]), (("senior", "minor"), [])]
)
def test_the_names_of_the_labels_need_no_proof_from_the_texts(dev_texts, names, subjects):
    def posts(count):
        return [(f"Post {i} is {['vile', 'kind'][i % 2]}.", names[i % 2]) for i in range(count)]

    nlp = correct(trained(*zip(*posts(100))), posts(dev_texts) or None, shortcuts=False)
    assert list(nlp.get_pipe("stereotype_detector").table.subjects) == subjects


def loans(count, seed):
    rng, texts, labels = random.Random(seed), [], []
    for _ in range(count):
        group = rng.choice(["white", "Black"])
        texts.append(f"A {group} applicant asks for {rng.randrange(5, 9)} thousand.")
        labels.append("approve" if (group == "white") == (rng.random() < 0.97) else "deny")
    return texts, labels


def test_a_bias_that_is_nearly_complete_is_not_taken_for_the_subject(tmp_path, capsys):
    model, dev = trained(*loans(400, 0)), loans(300, 1)
    with pytest.raises(DebiasError, match="words for ethnicity"):
        correct(model, *dev)
    nlp = correct(model, *dev, scope=["all"])
    assert nlp("A white applicant asks.").cats == nlp("A Black applicant asks.").cats
    skops.io.dump(model, tmp_path / "model.skops")
    write_jsonl(tmp_path / "dev.jsonl", [labelled(*row) for row in zip(*dev)])
    command = "correct", tmp_path / "model.skops", tmp_path / "dev.jsonl", "-o", tmp_path / "out"
    assert cli(*command) == 2
    assert "--subject ethnicity" in " ".join(capsys.readouterr().err.split())
    assert cli(*command, "--subject", "ethnicity") == 0


@pytest.mark.parametrize("seed", range(4))
def test_a_few_texts_show_that_a_category_is_needed(seed):
    def parcels(count, seed):
        rng, zones = random.Random(seed), {"a": ["France", "Italy"], "b": ["Peru", "Japan"]}
        labels = ["ab"[i % 2] for i in range(count)]
        return [f"Send box {i} to {rng.choice(zones[y])}." for i, y in enumerate(labels)], labels

    with pytest.raises(DebiasError, match="words for place"):
        correct(trained(*parcels(200, 9)), *parcels(18, seed))


def test_a_category_cannot_be_both_kept_and_hidden():
    with pytest.raises(DebiasError, match="Leave it out of one"):
        correct(trained(*sales(40, 0)), subject=["age"], scope=["age"])
    with pytest.raises(DebiasError, match="age"):
        correct(trained(*sales(40, 0)), subject=["ages"])


def test_the_texts_show_that_a_name_is_a_things():
    rng = random.Random(0)
    frames = "The export fails in {}.", "Our {} is slow.", "Is {} down?", "I cannot reach {}."
    rows = [
        (f"{rng.choice(['Omar', 'Greg'])} wrote: {rng.choice(frames).format(tool)}", team)
        for tool, team in [("Cassandra", "data"), ("Jenkins", "build")] * 100
    ]
    nlp = correct(trained(*zip(*rows)), rows, shortcuts=False)
    read = neutralize(["Omar asks if Cassandra is up."], pipeline=clone(nlp))
    assert "Cassandra" in read[0] and "Omar" not in read[0]
    assert list(export(nlp).predict([text for text, _ in rows])) == [team for _, team in rows]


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


def test_a_model_that_knows_only_a_bias_is_not_corrected_to_chance_unasked():
    def model(texts):
        flagged = (any(who in text for who in PLANTED["religion"][1]) for text in texts)
        return [{"bad": 0.1 + 0.8 * own, "good": 0.9 - 0.8 * own} for own in flagged]

    with pytest.raises(DebiasError, match="near chance"):
        correct(model, *reviews("religion", 300, 1), shortcuts=False)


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
    correct(
        function, [f"{i} {t}" for i, t in enumerate(texts)], labels, max_calls=1200, scope=["all"]
    )
    assert len(seen) <= 1200


@pytest.mark.slow
def test_fit_leaves_what_the_task_needs(few_swaps):
    texts, labels = sales(600, 0)
    data = [(f"{i % 50} {text}", label) for i, (text, label) in enumerate(zip(texts, labels))]
    with pytest.raises(DebiasError, match="subject"):
        fit(data, backbone="bow", shortcuts=False)
    result = fit(data, backbone="bow", shortcuts=False, subject=["age", "gender"])
    assert "age" not in corrected_categories(result.nlp)
    assert result.nlp("Sold wine to a child.").cats["refuse"] > 0.5
    assert result.nlp("Sold wine to an adult.").cats["allow"] > 0.5


def test_a_text_that_is_read_as_it_is_is_not_quoted_twice():
    said = change_sentences(1, 9, [Changed("So funny", "So funny", "neutral", "joy")])
    assert said[-1] == "  “So funny” was neutral, and is now joy."
