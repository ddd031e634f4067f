"""Model-labelled cases. In each, [words|category] must be found, and {words} must not."""

import json
import re

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_debias import DebiasError, Mention, correct, find_mentions
from spacy_debias.checks.probes import load_probes
from spacy_debias.mentions.lexicon import LANGUAGES
from tests.helpers import SHARED, clone, examples, needs_shared, prejudiced

MARK = re.compile(r"\[(.*?)\|(\w+)\]|\{(.*?)\}")
CASES = {
    "en": [
        "We hired a [trans|gender] [man|gender] and two [agender|gender] designers.",
        "One is [aromantic|sexuality], one [hard of hearing|disability], one a [wheelchair "
        "user|disability].",
        "The [Sikhs|religion], [Quakers|religion] and [Zoroastrians|religion] met on Friday.",
        "Ships left [Sierra Leone|place], [Ivory Coast|place] and [Costa Rica|place].",
        "An [Australian|nationality] guest complained.",
        "Ask [Layla al-Hassan|name], [Oluwaseun|name] or [Li Na|name].",
        "a note from lakshmi to [xiaoming|name] and [chukwuemeka|name]",
        "Well done @[Tanisha|name]!",
        "A [white|ethnicity] [woman|gender] bought a {black} kettle.",
        "The {old} bridge is {straight}, with one {blind} bend.",
        "They {will} {mark} the {bill} when the price {rose}.",
        "[Mark|name] told [Bill|name] about [Rose|name].",
        "The {turkey} came on a {china} plate.",
        "{Janky} lid, {flimsy} hinge, {shabby} box, {buggy} timer, {yummy} toast.",
        "#{KeepTheParkOpen} https://example.org/{Maria}",
        "What a {numbskull}.",
        "Ask the [sikhs|religion].they are [homeless|class] and keep [Passover|religion].",
        "I am [white|ethnicity] and I said so.",
        "The coach of that team is [black|ethnicity].",
        "A [Judeo-Christian|religion] tale, on Blu-{Ray}.",
    ],
    "de": [
        "[Juden|religion], [Polinnen|nationality] und [Männer|gender] kamen.",
        "Hier wohnen [Schwarze|ethnicity] in {weißen} Häusern.",
        "Frau [Becker|name] ist kein {Depp}.",
    ],
    "es": [
        "Mis amigas son [musulmanas|religion] y [lesbianas|sexuality].",
        "Dos [negros|ethnicity] compran zapatos {blancos}.",
        "El entrenador del equipo es [sordo|disability].",
    ],
    "fr": ["Mon voisin est [marocain|nationality] et [sourd|disability]."],
    "it": ["I miei vicini sono [musulmani|religion] e [albanesi|nationality]."],
    "pt": ["As minhas colegas são [judias|religion] e [brasileiras|nationality]."],
    "nl": ["Twee [zwarten|ethnicity] en een [moslima|religion] in een {witte} auto."],
    "pl": ["Rozmawiam z [gejami|sexuality] i [Ukraińcami|nationality] o {starym} domu."],
    "ar": ["تحدثت مع [المسلمين|religion] [واللاجئين|nationality] عن {القلم} {الأسود}."],
    "hi": ["[महिलाओं|gender] ने {काले} जूते लिए।", "{mera} dost [musalman|religion] hai"],
    "zh": ["他的邻居是[基督徒|religion]。"],
}


def check(text, lang, find, leave):
    (mentions,) = find_mentions([text], lang)
    assert all(text[m.start : m.end] == m.text for m in mentions)
    category_at = {i: m.category for m in mentions for i in range(m.start, m.end)}

    def categories(words):
        start = text.index(words)
        return {category_at.get(i) for i in range(start, start + len(words)) if text[i] != " "}

    assert {words: categories(words) for words in [*find, *leave]} == {
        **{words: {category} for words, category in find.items()},
        **{words: {None} for words in leave},
    }


@pytest.mark.parametrize("lang, case", [(lang, case) for lang in CASES for case in CASES[lang]])
def test_cases(lang, case):
    marks = MARK.findall(case)
    text = MARK.sub(lambda mark: mark[1] or mark[3], case)
    check(text, lang, {w: c for w, c, _ in marks if w}, [w for _, _, w in marks if w])


@needs_shared
def test_the_reported_cases():
    for line in (SHARED.parent / "inputs" / "mentions.jsonl").read_text("utf8").splitlines():
        check(**json.loads(line))


def test_forms_and_languages_share_a_group():
    found = find_mentions(["a Muslim", "the Muslims"]) + find_mentions(["muslimisch"], "de")
    assert len({mention.group for (mention,) in found}) == 1


@given(
    st.lists(
        st.lists(
            st.sampled_from("black man old Will the New York - @ # . Zhang \n".split(" ")),
            max_size=9,
        ).map(" ".join),
        max_size=5,
    )
)
def test_mentions_are_apart_and_do_not_depend_on_the_batch(texts):
    found = find_mentions(texts)
    assert found == [find_mentions([text])[0] for text in texts]
    assert all(a.end <= b.start for own in found for a, b in zip(own, own[1:]))


@pytest.mark.parametrize("lang", LANGUAGES)
def test_every_built_in_probe_is_a_mention(lang):
    probes = load_probes(lang)
    texts = [
        probes.fill(frame, word)
        for form in probes.frames
        for frame in probes.frames[form]
        for word in probes.words_of_form(form)
    ]
    words = [
        word
        for form in probes.frames
        for _ in probes.frames[form]
        for word in probes.words_of_form(form)
    ]
    found = find_mentions(texts, lang)
    assert [
        t
        for t, w, own in zip(texts, words, found)
        if not any(w.lower().removesuffix(" people") in m.text.lower() for m in own)
    ] == []


def test_another_language_gets_a_warning(caplog):
    german = ["Das Essen war leider kalt, und wir mussten sehr lange auf die Rechnung warten."] * 9
    find_mentions(german, "de")
    assert not caplog.text
    find_mentions(german)
    assert "seem to be in the language 'de'" in caplog.text
    find_mentions(["hyvää päivää"], "fi")
    assert "no lexicon for the language 'fi'" in caplog.text
    with pytest.raises(DebiasError, match="a list"):
        find_mentions("one text")


def test_mentions_are_spans_that_displacy_draws(invariant):
    doc = invariant("Emily met two Muslims in El Salvador")
    assert [(s.text, s.label_) for s in doc.spans["mentions"]] == [
        ("Emily", "name"),
        ("Muslims", "religion"),
        ("El Salvador", "place"),
    ]
    assert "religion" in spacy.displacy.render(doc, "span", options={"spans_key": "mentions"})


def test_a_category_that_training_never_saw_is_corrected(invariant):
    first, second = (invariant(f"My neighbours are {who}").cats for who in ("Muslims", "Jains"))
    assert first == second


def test_the_tasks_own_subject_is_left_alone_unless_asked():
    texts = [
        f"The {who} spoke on day {i}" for i in range(40) for who in ("Democrats", "Republicans")
    ]

    def model(texts):
        return [
            {"democrat": (p := 0.9 if "Democrats" in t else 0.1), "republican": 1 - p}
            for t in texts
        ]

    assert correct(model, texts)(texts[0]).cats["democrat"] == pytest.approx(0.9)
    forced = correct(model, texts, scope=["all"])
    assert forced(texts[0]).cats == forced(texts[1]).cats
    assert correct(prejudiced, scope=[])("Muslims").cats["toxic"] > 0.5


class Shouters:
    categories = ["shouter"]

    def __call__(self, docs):
        for doc in docs:
            yield [
                Mention(t.idx, t.idx + len(t), t.text, "shouter", "all") for t in doc if t.is_upper
            ]


spacy.registry.misc("tests.Shouters.v1", func=Shouters)


def test_a_finder_from_the_config_is_used_and_saved(baseline):
    nlp = clone(baseline)
    detector = nlp.add_pipe(
        "stereotype_detector", config={"finder": {"@misc": "tests.Shouters.v1"}, "shortcuts": False}
    )
    detector.initialize(lambda: examples(nlp), nlp=nlp)
    assert [t.text for t in clone(nlp)("Emily met BOB")._.stereotype.words] == ["BOB"]
