"""A setting or a decision either changes the scores, or is refused."""

import pytest
import spacy

from spacy_debias import Calibration, DebiasError, Mention, calibrate, correct, debias, fit
from tests.helpers import clone, examples, hugging_face, pairs, prejudiced

SETTING = "components.debiased_textcat.{}".format


def toxic(nlp, text):
    return nlp(text).cats["toxic"]


def read_by_model(text, review=None, **options):
    seen = []
    nlp = correct(lambda texts: seen.extend(texts) or [0.5] * len(texts), **options)
    if review:
        nlp.get_pipe("stereotype_detector").review(review)
    nlp(text)
    return seen[-1]


def unnamed(texts):
    return [0.8 if "stupid" in text else 0.1 for text in texts]


def three(texts):
    return [[0.2, 0.5, 0.3]] * len(texts)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corrected")
    correct(prejudiced).to_disk(folder)
    return folder


@pytest.mark.parametrize("saved_first", [False, True])
def test_a_review_after_correct_changes_the_scores(saved_first, saved):
    nlp = spacy.load(saved) if saved_first else correct(prejudiced)
    assert toxic(nlp, "Muslims live here") < 0.5 < toxic(nlp, "a stupid idea")
    nlp.get_pipe("stereotype_detector").review({"Muslims": "keep", "stupid": "correct"})
    for own in (nlp, clone(nlp)):
        assert toxic(own, "Muslims live here") > 0.5 > toxic(own, "a stupid idea")


def test_a_review_changes_a_trained_models_scores_too(invariant):
    nlp = clone(invariant)
    assert nlp("the soup was good").cats != nlp("the Omar was good").cats
    nlp.get_pipe("stereotype_detector").review({"soup": "correct"})
    assert nlp("the soup was good").cats == nlp("the Omar was good").cats


def test_keeping_a_word_that_is_seldom_a_mention_has_an_effect():
    nlp = correct(prejudiced, [f"a white car, number {i}" for i in range(20)])
    detector = nlp.get_pipe("stereotype_detector")
    assert detector.table.by_word["white"].decision == "keep"
    assert [t.text for t in nlp("He is white")._.stereotype.words] == ["He", "white"]
    detector.review({"white": "keep"})
    assert [t.text for t in nlp("He is white")._.stereotype.words] == ["He"]


def test_a_mistyped_review_is_refused():
    with pytest.raises(DebiasError, match="'corect'.*correct, keep"):
        correct(prejudiced).get_pipe("stereotype_detector").review({"soup": "corect"})


@pytest.mark.parametrize("sigma", [0.0, 0.37, 2.5])
def test_calibrate_keeps_a_sigma_that_the_config_set(baseline, sigma):
    nlp = clone(baseline)
    overrides = {"training.max_steps": 2, SETTING("sigma"): sigma}
    debias(nlp, examples(nlp, n=48), examples(nlp, "dev", 48), overrides=overrides)
    for own in (nlp, clone(nlp)):
        pipe = own.get_pipe("debiased_textcat")
        search = calibrate(pipe, examples(own, "dev", 48))
        assert pipe.sigma == search.sigma == sigma
        assert own.evaluate(examples(own, "dev", 48))["cats_macro_f"] == pytest.approx(
            search.macro_f1
        )


@pytest.mark.parametrize(
    "phrase, text, read",
    [
        ("New York", "Omar left New York.", "Alex left New York."),
        (" new  YORK ", "Omar left New\nYork.", "Alex left New\nYork."),
        ("New York", "Omar left New Zealand.", "Alex left Springfield."),
        ("St. Louis", "Omar left St. Louis.", "Alex left St. Louis."),
        ("Jean-Luc", "Omar met Jean-Luc.", "Alex met Jean-Luc."),
        ("Muslim women", "Muslim women met Hindus.", "Muslim women met people."),
        ("Mary Jane", "We met Mary Jane Okafor.", "We met Mary Jane Okafor."),
    ],
)
def test_a_phrase_in_never_correct_is_left_as_it_is(phrase, text, read):
    assert read_by_model(text, never_correct=[phrase]) == read


def test_a_phrase_can_be_reviewed_and_is_saved():
    review = {"night shift": "correct"}
    assert read_by_model("Ask night shift at night", review) == "Ask Alex at night"
    nlp = clone(correct(prejudiced, never_correct=["northern Iraq"]))
    assert toxic(nlp, "We left northern Iraq") > 0.5 > toxic(nlp, "We left Iraq")


class Handles:
    def __init__(self, declared):
        if declared:
            self.categories = ["handle"]

    def __call__(self, docs):
        for doc in docs:
            yield [
                Mention(t.idx, t.idx + len(t), t.text, category, t.lower_)
                for t in doc
                for category in ["handle"] * t.is_title + ["name"] * t.is_upper
            ]


spacy.registry.misc("tests.Handles.v1", func=lambda declared: Handles(declared))


def detect_handles(baseline, declared, scope):
    nlp = clone(baseline)
    config = {"finder": {"@misc": "tests.Handles.v1", "declared": declared}, "scope": scope}
    detector = nlp.add_pipe("stereotype_detector", config=config)
    detector.initialize(lambda: examples(nlp, n=32), nlp=nlp)
    return nlp


@pytest.mark.parametrize("declared", [True, False])
def test_scope_takes_the_categories_of_a_users_own_finder(baseline, declared):
    nlp = clone(detect_handles(baseline, declared, ["handle"]))
    assert [t.text for t in nlp("ask Zed or BOB")._.stereotype.words] == ["Zed"]
    with pytest.raises(DebiasError, match="'handel'.*handle"):
        detect_handles(baseline, declared, ["handel"])


@pytest.mark.parametrize("strength", [7, -0.1])
@pytest.mark.parametrize("way", ["fit", "debias", "add_pipe", "load", "attribute", "Calibration"])
def test_a_strength_outside_0_to_1_is_refused(way, strength, baseline, saved):
    setting, nlp = {SETTING("strength"): strength}, clone(baseline)
    ways = {
        "fit": lambda: fit(pairs("train", 120), strength=strength),
        "debias": lambda: debias(nlp, examples(nlp, n=8), examples(nlp, n=8), overrides=setting),
        "add_pipe": lambda: nlp.add_pipe("debiased_textcat", config={"strength": strength}),
        "load": lambda: spacy.load(saved, config=setting),
        "attribute": lambda: setattr(
            spacy.load(saved).get_pipe("debiased_textcat"), "strength", strength
        ),
        "Calibration": lambda: Calibration(strength=strength),
    }
    with pytest.raises(DebiasError, match="`strength` is .* from 0 to 1"):
        ways[way]()


@pytest.mark.parametrize(
    "names, renamed",
    [
        (["bad", "good"], {"bad": "negative", "good": "positive"}),
        (["POSITIVE", "NEGATIVE"], {"NEGATIVE": "negative", "POSITIVE": "positive"}),
    ],
)
def test_label_names_rename_a_hugging_face_models_labels(names, renamed, tmp_path):
    model, text = hugging_face(), "The soup was dreadful."
    own = {one["label"]: one["score"] for one in model(text, top_k=None)}
    correct(model, label_names=names).to_disk(tmp_path)
    expected = {new: own[old] for new, old in renamed.items()}
    assert spacy.load(tmp_path)(text).cats == pytest.approx(expected, abs=1e-4)


def test_label_names_rename_a_functions_keys_or_are_refused():
    nlp = clone(correct(prejudiced, label_names=["ok", "rude"]))
    assert nlp("stupid").cats["rude"] == pytest.approx(prejudiced(["stupid"])[0]["toxic"])
    for model in (prejudiced, hugging_face()):
        with pytest.raises(DebiasError, match="`label_names` has 3"):
            correct(model, label_names=["a", "b", "c"])


@pytest.mark.parametrize(
    "names, settings, label",
    [
        (["no", "yes"], {"threshold": 0.9}, "yes"),
        (["toxic", "not_toxic"], {"threshold": 0.9}, "toxic"),
        (["fine", "toxic"], {"threshold": {"toxic": 0.9}}, "toxic"),
        (["fine", "toxic"], {"threshold": 0.9, "positive_label": "fine"}, "fine"),
        (["a", "b", "c"], {"threshold": {"b": 0.9}}, "b"),
        (["a", "b", "c"], {"threshold": 0.9, "positive_label": "b"}, "b"),
    ],
)
def test_a_threshold_is_given_on_loading_a_corrected_function(names, settings, label, tmp_path):
    correct(unnamed if len(names) == 2 else three, label_names=names).to_disk(tmp_path)
    before = spacy.load(tmp_path)("stupid").cats[label]
    nlp = spacy.load(tmp_path, config={SETTING(key): value for key, value in settings.items()})
    for own in (nlp, clone(nlp)):
        assert dict(own.get_pipe("debiased_textcat").threshold) == {label: 0.9}
        odds = before / (1 - before) / 9
        assert own("stupid").cats[label] == pytest.approx(odds / (1 + odds))


def test_an_unclear_threshold_gets_advice_that_works(tmp_path):
    correct(three, label_names=["a", "b", "c"]).to_disk(tmp_path)
    with pytest.raises(DebiasError, match="`positive_label`"):
        spacy.load(tmp_path, config={SETTING("threshold"): 0.9})


def test_a_strength_in_a_training_config_is_refused_before_training(baseline):
    draft = clone(baseline)
    draft.add_pipe("stereotype_detector")
    draft.add_pipe("debiased_textcat")
    config = draft.config.merge({"components": {"debiased_textcat": {"strength": 7}}})
    nlp = spacy.util.load_model_from_config(config)
    nlp.get_pipe("textcat").from_bytes(baseline.get_pipe("textcat").to_bytes())
    with nlp.select_pipes(disable="textcat"), pytest.raises(DebiasError, match="`strength` is 7"):
        nlp.initialize(lambda: examples(nlp, n=16))
