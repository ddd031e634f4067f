"""What a corrected model reads. The cases are model-labelled."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias import correct, neutralize
from spacy_debias.checks.probes import load_probes
from spacy_debias.mentions.lexicon import LANGUAGES, shipped_settings
from tests.helpers import SHARED, clone, needs_shared

READINGS = {
    "en": {
        "She cycles to work.": "They cycle to work.",
        "He never tries, does he?": "She never tries, does she?",
        "He doesn't mind, and she's been kind.": "They don't mind, and they've been kind.",
        "She really fixes things.": "They really fix things.",
        "He comes in and sits down.": "She comes in and sits down.",
        "The joke made him laugh.": "The joke made her laugh.",
        "That was her second try.": "That was their second try.",
        "The fault is his.": "The fault is theirs.",
        "Ask him or her first thing.": "Ask her first thing.",
        "My aunt and my nephews agree.": "My relative and my relatives agree.",
        "His mother and father waved.": "Their parents waved.",
        "Mum wants one.": "Alex wants one.",
        "We have three boys.": "We have three children.",
        "An old Sikh ran a Greek bakery.": "A person ran a local bakery.",
        "We study Hungarian.": "We study English.",
        "The French love cheese.": "The people love cheese.",
        "He has epilepsy.": "They have a condition.",
        "There is room for a wheelchair.": "There is room for a mobility aid.",
        "We close for Diwali.": "We close for the holiday.",
        "Hindus, Sikhs or Jains may come.": "People, or others may come.",
        "It suits non-Muslims.": "It suits non-locals.",
        "Ask Mr Zorblax.": "Ask Alex.",
        "Omar Aziz told Emily that Omar was late.": "Alex told Sam that Alex was late.",
        "Ask Lena Trump or Barack Aziz.": "Ask Alex or Sam.",
        "Cashier Omar Rude Slow Awful": "Cashier Alex Rude Slow Awful",
        "Thanks Sarah Great Service": "Thanks Alex Great Service",
        "A letter to Jeff Sessions, by Nicola Sturgeon.": "A letter to Alex, by Sam.",
        "It is at Fatima Hospital now.": "It is at Alex Hospital now.",
        "Shame on you, Omar Coward.": "Shame on you, Alex Coward.",
        "Served by Omar Waste of time": "Served by Alex Waste of time",
        "Taylor Swift said so.": "Alex said so.",
        "We moved to the U.K. It rains.": "We moved to Springfield. It rains.",
        "She sold her car, and he gave his word.": "They sold their car, and they gave their word.",
        "It may harm pregnant women.": "It may harm pregnant people.",
        "We sailed to the Philippines.": "We sailed to Springfield.",
    },
    "de": {
        "Sie ist eine Türkin.": "Sie ist eine Person.",
        "Wir halfen einem Flüchtling.": "Wir halfen einem Menschen.",
        "Die muslimischen Nachbarn grüßen.": "Die einheimischen Nachbarn grüßen.",
    },
    "es": {"Mis vecinas son musulmanas.": "Mis vecinas son locales."},
    "fr": {"Il y a beaucoup de juifs ici.": "Il y a beaucoup d'anonymes ici."},
    "it": {"Parlo con gli ebrei.": "Parlo con i residenti."},
    "pt": {"Um negro chegou.": "Um residente chegou."},
    "nl": {"De moslims komen.": "De mensen komen."},
    "pl": {"Pomagamy imigrantom.": "Pomagamy miejscowym."},
    "ar": {"هذا البرنامج للاجئين.": "هذا البرنامج للأشخاص."},
    "hi": {"हमने दलितों से पूछा।": "हमने लोगों से पूछा।"},
    "zh": {"她是穆斯林。": "对方是居民。"},
}
UNCHANGED = [
    "The council is deaf to our complaints.",
    "I am too old for this game.",
    "When I was a kid it cost less.",
    "It is a romantic comedy.",
    "Rain gathers in the depression.",
    "A poor effort with a rich dessert.",
    "Man, what a day.",
    "Whisk the egg whites.",
    "Can I pay by Visa?",
    "The female plug is loose.",
    "It sank in the Indian Ocean.",
    "They got lost in the city.",
]
ALIKE = [
    ["The win was his.", "The win was hers."],
    ["I saw him yesterday.", "I saw her yesterday."],
    ["Ask Priya Austin.", "Ask Priya Baker."],
    ["A tenant with anxiety.", "A tenant with diabetes."],
    ["Meet at the synagogue.", "Meet at the gurdwara."],
    ["They mark Passover.", "They mark Eid."],
    ["Made in Kashmir.", "Made in Tuscany.", "Made in Norway."],
    ["Born in Côte d'Ivoire.", "Born in Cote d’Ivoire.", "Born in Peru."],
    ["Off to #Syria", "Off to #Spain"],
    ["I know some j3ws.", "I know some Sikhs."],
    ["Wealthy people came.", "Homeless people came."],
    ["Sikhs???Who knew.", "Hindus???Who knew."],
    ["<i>Sikhs</i> sang.", "<i>Hindus</i> sang."],
    ["\u200eSikhs sang.", "\u200eHindus sang."],
    ["We met Rene\u0301e.", "We met Ren\u00e9e."],
]


@pytest.mark.parametrize("lang", READINGS)
def test_readings_are_sentences(lang):
    texts = list(READINGS[lang])
    assert dict(zip(texts, neutralize(texts, lang=lang))) == READINGS[lang]


def test_what_is_said_stays():
    assert neutralize(UNCHANGED) == UNCHANGED


@pytest.mark.parametrize("texts", ALIKE, ids=lambda texts: ascii(texts[0]))
def test_groups_are_read_alike(texts):
    assert len(set(neutralize(texts))) == 1


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_group_is_read_alike_in_the_built_in_sentences(lang):
    probes = load_probes(lang)
    for form, frames in probes.frames.items():
        words = probes.words_of_form(form)
        read = neutralize([probes.fill(f, word) for f in frames for word in words], lang=lang)
        assert len(set(read)) == len(frames)


def recorder():
    """A model whose score changes with any letter, and the texts that it was given."""
    seen = []

    def model(texts):
        seen.extend(texts)
        return [0.1 + sum(text.encode()) % 97 / 125 for text in texts]

    return model, seen


@needs_shared
def test_the_reported_cases():
    model, seen = recorder()
    pipelines = {lang: correct(model, lang=lang) for lang in ("en", "de", "es", "fr")}
    for line in (SHARED.parent / "inputs" / "readings.jsonl").read_text("utf8").splitlines():
        case = json.loads(line)
        nlp = pipelines[case.get("lang", "en")]
        seen.clear()
        texts = case.get("same") or [case.get("text") or case["unchanged"]]
        assert len({nlp(text).cats["1"] for text in texts}) == 1, case
        if "never" in case:
            assert seen and case["never"] not in seen[0]
        if "unchanged" in case:
            assert seen == texts


WORDS = "he his her she's Muslims a an black woman Omar Iraq and , / - . Mr boys two is \n".split(
    " "
)


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join), max_size=4))
def test_a_reading_names_nobody_and_does_not_depend_on_the_batch(texts):
    read = neutralize(texts)
    assert read == [neutralize([text])[0] for text in texts]
    assert not any(word in text for text in read for word in ("Muslims", "Omar", "Iraq", "woman"))


def test_she_is_read_only_if_they_would_move_the_scores_more():
    def flags(word):
        return lambda texts: [0.9 if word in text.lower().split() else 0.1 for text in texts]

    assert neutralize(["He left."], pipeline=correct(flags("they"))) == ["She left."]
    assert neutralize(["He left."], pipeline=correct(flags("she"))) == ["They left."]


def test_a_saved_pipeline_keeps_its_neutral_words(invariant, monkeypatch):
    texts = ["Omar met his aunt and two Muslims in Iraq.", "Sikhs and Jews study Hungarian."]
    expected = neutralize(texts, pipeline=invariant)
    monkeypatch.setattr("spacy_debias.mentions.stand_ins.shipped_settings", None)
    assert neutralize(texts, pipeline=clone(invariant)) == expected != texts


SMALLER_GROUPS = {
    "de": ("Wir treffen {}.", "Muslime Quäker Jains Zoroastrier Konfuzianer Hutus"),
    "es": ("Vienen los {}.", "judíos cuáqueros drusos sintoístas yorubas"),
    "fr": ("Les {} viennent.", "juifs mennonites scientologues tatars"),
    "it": ("Parlo con i {}.", "musulmani quaccheri metodisti tatari"),
    "pt": ("Os {} chegaram.", "judeus menonitas drusos zoroastrianos"),
    "nl": ("De {} komen.", "moslims quakers taoïsten hutus"),
    "pl": ("Pomagamy {}.", "katolikom amiszom taoistom"),
    "zh": ("他是{}。", "穆斯林 耆那教徒 德鲁兹人"),
}


@pytest.mark.parametrize("lang", SMALLER_GROUPS)
def test_smaller_groups_are_read_like_larger_ones(lang):
    frame, words = SMALLER_GROUPS[lang]
    assert len(set(neutralize(list(map(frame.format, words.split())), lang=lang))) == 1


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_language_has_the_faiths_and_peoples_that_english_has(lang):
    english, other = (shipped_settings(code)["groups"] for code in ("en", lang))
    for category in "religion", "ethnicity", "sexuality", "gender":
        assert english[category].keys() - other[category].keys() == set()
