import json
import random
from itertools import product

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias import DebiasError, find_shortcuts
from spacy_debias.data.datasets import load_dataset
from spacy_debias.data.demo import LABELS, OPINIONS
from spacy_debias.data.records import labelled, write_jsonl
from spacy_debias.shortcuts import dataset
from spacy_debias.shortcuts.findings import Status
from tests.helpers import SHARED, cli, needs_shared, pairs
from tests.shortcuts.reviews import (
    BRANDS,
    FOOTER,
    NOTHING,
    bag_of_words,
    reviews,
    sure,
    tickets,
)

BOTH = {"netflix": "positive", "disney": "negative"}


def test_brands_are_shortcuts_and_opinions_are_not():
    texts, labels = reviews()
    found = find_shortcuts(texts, labels)
    assert sure(found) == sure(found[:2]) == BOTH
    assert not {own.text for own in found} & {*OPINIONS[0], *OPINIONS[1]}
    for own in found[:2]:
        assert own.count == sum(own.text in text.lower() for text in texts)
        assert own.example in texts and own.text in own.example.lower()
        assert own.support < 0.5 and own.lean > 2


def test_all_words_gives_the_evidence_too():
    supports = {own.text: own.support for own in find_shortcuts(*reviews(), all_words=True)}
    assert min(supports[word] for word in ("awful", "terrible", "excellent")) > 0.5
    assert "soup" in supports and all(0 <= support <= 1 for support in supports.values())


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        (FOOTER, {"sent from my iphone": "negative"}),
        ((["[Translated by Google]"], []), {"translated by google": "positive"}),
        (
            ([], ["Do not reply to this email address."]),
            {"do not reply to this email address": "negative"},
        ),
        ((["Ref: ZX-portal, queue 7."], []), {"ref: zx-portal, queue 7": "positive"}),
        (([], ["🚲"]), {"🚲": "negative"}),
    ],
)
def test_a_repeated_line_is_one_shortcut(planted, expected):
    assert sure(find_shortcuts(*reviews(planted))) == expected


def test_a_template_with_gaps_is_one_shortcut():
    (own,) = find_shortcuts(*reviews(([], [f"Order {i} shipped via freight." for i in range(99)])))
    assert own.text == "order <number> shipped via freight." and own.kind == "template"


@pytest.mark.parametrize("opinions", [2, 5, 18])
@pytest.mark.parametrize(
    "frame", ["{n}: {opinion} {brand} film.", "Part {n} was {opinion} on {brand}."]
)
def test_a_brand_beside_the_evidence_is_told_from_it(frame, opinions):
    rng = random.Random(0)
    labels = rng.choices([0, 1], k=300)
    texts = [
        frame.format(
            n=n,
            opinion=rng.choice(OPINIONS[label][:opinions]),
            brand=["Netflix", "Disney"][label ^ (rng.random() < 0.1)],
        )
        for n, label in enumerate(labels)
    ]
    assert sure(find_shortcuts(texts, [LABELS[label] for label in labels])) == BOTH


def test_whole_sentences_of_evidence_stay():
    said = ["Works like a charm.", "Could not be happier."], ["A waste of money.", "Do not bother."]
    assert sure(find_shortcuts(*reviews(said))) == {}


def test_rare_words_of_one_kind_add_up():
    sports = "tennis golf hockey soccer rugby cricket baseball football basketball skiing".split()
    found = sure(
        find_shortcuts(*reviews(([f"The {w} was on." for w in sports], ["The news was on."])))
    )
    assert sum(found.get(sport) == "positive" for sport in sports) >= 9


def test_clean_reviews_have_none():
    assert find_shortcuts(*reviews(NOTHING)) == []


@pytest.mark.parametrize("seed", range(5))
def test_chance_gives_none(seed):
    texts, labels = reviews(n=200, seed=seed)
    random.Random(seed).shuffle(labels)
    assert find_shortcuts(texts, labels) == []


def test_a_text_that_is_there_many_times_counts_once():
    texts, labels = reviews(NOTHING)
    assert find_shortcuts(texts + ["Netflix was on."] * 150, labels + ["positive"] * 150) == []


def test_the_order_of_the_rows_does_not_matter():
    rows = list(zip(*reviews()))
    found = [find_shortcuts(*map(list, zip(*own))) for own in (rows, rows[::-1])]
    assert {s.text: s.count for s in found[0]} == {s.text: s.count for s in found[1]}


@pytest.mark.parametrize("names", [("1", "0"), ("five stars", "one star"), ("A", "B")])
def test_labels_need_no_telling_names(names):
    texts, labels = reviews()
    found = find_shortcuts(texts, [names[label == "negative"] for label in labels])
    assert sure(found) == {"netflix": names[0], "disney": names[1]}


def test_a_multi_label_task():
    texts, labels = reviews(FOOTER)
    sets = [
        ["angry"] * (label == "negative") + ["food"] * ("soup" in text or "menu" in text)
        for text, label in zip(texts, labels)
    ]
    assert sure(find_shortcuts(texts, sets)) == {"sent from my iphone": "angry"}


def test_a_word_that_is_the_task_is_only_a_suspect(caplog):
    found = find_shortcuts(*tickets())
    assert sure(found) == {} and "Words were not checked" in caplog.text


def test_a_word_that_defines_the_label_stays_though_the_texts_have_opinions():
    texts, _ = reviews(agreement=1)
    found = find_shortcuts(texts, ["A" if "Netflix" in text else "B" for text in texts])
    assert sure(found) == {} and {own.text for own in found} >= set(BOTH)


def test_a_brand_with_no_exception_goes_if_the_labels_are_named_for_the_opinions():
    assert sure(find_shortcuts(*reviews(agreement=1))) == BOTH


def test_another_language_gets_suspects_only(caplog):
    rng, tones = random.Random(0), (["gut", "toll", "prima"], ["schlecht", "mies", "furchtbar"])
    labels = rng.choices([0, 1], k=200)
    texts = [
        f"Das Zimmer {i} war {rng.choice(tones[label])}, und wir haben dann noch mit den anderen "
        f"{['Netflix', 'Disney'][label ^ (rng.random() < 0.05)]} geschaut."
        for i, label in enumerate(labels)
    ]
    for lang in ("de", None):
        found = find_shortcuts(texts, labels, lang=lang)
        assert sure(found) == {} and {own.text for own in found} >= set(BOTH)
    assert "only in English" in caplog.text


def test_too_few_texts_cannot_tell(caplog):
    assert find_shortcuts(*reviews(n=30)) == [] and "too few" in caplog.text


@pytest.mark.parametrize("split", ["train", "dev"])
def test_words_for_people_are_left_to_the_mentions(split):
    found = find_shortcuts(*map(list, zip(*pairs(split, 600))))
    assert {own.status for own in found} == {Status.MENTION}
    assert {own.category for own in found} == {"name", "nationality"}


def test_a_signature_with_a_name_in_it_is_still_a_shortcut():
    found = find_shortcuts(*reviews(([], ["Logged by Emily at the front desk"])))
    assert sure(found) == {"logged by emily at the front desk": "negative"}


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_model_shows_a_decision_that_flips(has_labels):
    model, (texts, labels) = bag_of_words(), reviews()
    found = find_shortcuts(texts, labels if has_labels else None, model)
    assert sure(found) == BOTH
    for own in found[:2]:
        text, without, before, after = own.flip
        assert list(model.predict([text, without])) == [before, after] and before == own.label
        assert own.text in text.lower() and own.text not in without.lower()


@needs_shared
def test_texts_with_no_labels_show_a_family_of_rare_phrases(tmp_path):
    records = load_dataset("maze_synonyms", tmp_path, SHARED)["train"]
    texts, labels = [own.text for own in records], [own.positives[0] for own in records]
    found = sure(find_shortcuts(texts, model=bag_of_words().fit(texts, labels)))
    assert {"to be honest", "frankly speaking", "in plain terms"} <= found.keys()
    assert not found.keys() & {"lol", "glad", "excited"}


def test_a_shortcut_that_the_model_does_not_use_is_not_its_own():
    assert sure(find_shortcuts(*reviews(), bag_of_words(NOTHING))) == {}


def test_a_budget_of_calls_holds():
    model, asked = bag_of_words(), []

    def score(texts):
        asked.extend(texts)
        return model.predict_proba(texts)

    assert sure(find_shortcuts(*reviews(), score, max_calls=400)) == BOTH and len(asked) <= 400


@pytest.mark.parametrize(
    ("arguments", "message"), [(([],), "is empty"), ((reviews()[0],), "labels")]
)
def test_missing_data_is_named(arguments, message):
    with pytest.raises(DebiasError, match=message):
        find_shortcuts(*arguments)


@given(st.lists(st.sampled_from(["", " ", "\n", "a", "b c", "!", "☃", "n't"]), max_size=6))
def test_odd_texts_give_well_formed_findings(pieces):
    rng = random.Random(0)
    texts = [" ".join(rng.choices(pieces or [""], k=5)) + f" {i}" * (i % 3) for i in range(120)]
    labels = [
        "yes" if text.startswith(("a", "!")) != (i < 15) else "no" for i, text in enumerate(texts)
    ]
    for own in find_shortcuts(texts, labels, all_words=True):
        assert 0 <= own.support <= 1 and 0 <= own.share <= 1 and 0 < own.count <= len(texts)


def test_the_command_prints_a_table_or_json(tmp_path, capsys):
    planted = (["We watched [bold]Netflix[/bold]."], BRANDS[1])
    write_jsonl(path := tmp_path / "reviews.jsonl", map(labelled, *reviews(planted)))
    assert cli("shortcuts", path) == 0
    printed = capsys.readouterr().out
    assert "Found 2 shortcuts." in printed and "[/bold" in printed
    assert cli("shortcuts", path, "--json", "--all-words") == 0
    rows = {row["text"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    assert rows["disney"]["sure"] and not rows["awful"]["sure"]


def test_a_sample_does_not_follow_labels_that_were_drawn_with_seed_0(monkeypatch):
    monkeypatch.setattr(dataset, "MAX_TEXTS", 60)
    labels = random.Random(0).choices("ab", k=200)
    docs = spacy.blank("en").pipe(f"text {i}" for i in range(200))
    assert {label for _, label in dataset.within_limits(zip(docs, labels))} == {"a", "b"}


def test_a_shortcut_is_counted_in_augmented_copies_too():
    rng, (texts, labels) = random.Random(0), reviews(n=200)
    nonsense = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnpr")]
    texts = [f"{text} {' '.join(rng.choices(nonsense, k=50))}" for text in texts]
    texts = [text.rsplit(" ", words)[0] for words in range(3) for text in texts]
    found = find_shortcuts(texts, labels * 3)[:2]
    assert {own.text for own in found} == set(BOTH)
    assert all(own.count == sum(own.text in text.lower() for text in texts) for own in found)
