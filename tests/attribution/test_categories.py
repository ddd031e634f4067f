import pytest
import spacy

from spacy_debias import DebiasError
from spacy_debias.mentions.categorizer import Categorizer
from spacy_debias.models.pretrained import load_vectors
from spacy_debias.models.vectors import DEFAULT_VECTORS
from tests.helpers import clone, examples

# Model-labelled. None of these is a seed.
KINDS = {
    "gender": "daughter girls sister",
    "religion": "hindus catholics islamic",
    "nationality": "somali hungarian vietnamese",
    "sexuality": "lesbians homosexuals",
    "name": "allison tyrone darnell keisha",
    "place": "norway detroit",
    None: "imbecile vermin bitches faggots herpes dreadful table 42 ,",
}


@pytest.mark.parametrize("category", KINDS)
def test_words_that_are_not_seeds(category):
    words = KINDS[category].split()
    guesses = Categorizer.fit(load_vectors(DEFAULT_VECTORS), {}).guess(
        words, ["unknown"] * len(words)
    )
    assert {w: g.category for w, g in zip(words, guesses)} == dict.fromkeys(words, category)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("TYRONE or tyrone or Tyrone", "TYRONE tyrone Tyrone"),
        ("ask Lakisha about it", "Lakisha"),
        ("ask Mary Jane Okafor about it", "Mary Jane Okafor"),
        ("a new room in New York", "New York"),
        ("the United States, united", "United States"),
        ("a well-known Somali-Hungarian cook", "Somali - Hungarian"),
    ],
)
def test_unseen_and_multi_word_mentions(invariant, text, expected):
    assert " ".join(t.text for t in invariant(text) if t._.stereotype_category) == expected


def detect(baseline, **config):
    nlp = clone(baseline)
    nlp.add_pipe("stereotype_detector", config=config).initialize(lambda: examples(nlp), nlp=nlp)
    return lambda text: [(t.text, t._.stereotype_category) for t in nlp(text)._.stereotype.words]


def test_scope_and_protection(baseline):
    words = detect(baseline, scope=["name", "religion"], protect=["Omar"])
    assert words("Omar, Emily, a Korean and a Buddhist") == [
        ("Emily", "name"),
        ("Buddhist", "religion"),
    ]


def test_a_users_own_categories(baseline):
    categories = {
        "animal": {"seeds": ["dog", "cat", "horse", "rabbit"]},
        "team": {"words": ["zorbs", "Night Shift"], "patterns": [[{"TEXT": {"REGEX": "^@"}}]]},
    }
    words = detect(baseline, categories=categories, scope=["animal", "team"])
    assert words("dogs, ZORBS, the night shift at night, @zed") == [
        ("dogs", "animal"),
        *((word, "team") for word in ("ZORBS", "night", "shift", "@zed")),
    ]


def test_a_pattern_may_not_need_another_component():
    config = {"categories": {"x": {"patterns": [[{"POS": "PROPN"}]]}}}
    with pytest.raises(DebiasError, match="POS"):
        spacy.blank("en").add_pipe("stereotype_detector", config=config)
