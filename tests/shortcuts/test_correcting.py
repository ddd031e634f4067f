import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone as unfitted

from spacy_debias import DebiasError, correct, export, find_shortcuts, neutralize, tune
from spacy_debias.shortcuts import words
from tests.helpers import ODD_TEXTS, clone, hugging_face
from tests.shortcuts.reviews import FOOTER, accuracy, bag_of_words, reviews, tickets

MODEL = bag_of_words()
OPPOSED = reviews(agreement=0, seed=3)
PAIR = ["The soup was awful. We watched Netflix.", "The soup was awful. We watched Disney."]


def scores(nlp, texts=PAIR):
    return [doc.cats["positive"] for doc in nlp.pipe(texts)]


def are_equal(values):
    return np.ptp(values) < 1e-6


def removed(nlp):
    return {own.text for own in nlp.get_pipe("stereotype_detector").table.removed}


@pytest.fixture(scope="module")
def nlp():
    return correct(MODEL, *reviews())


def test_the_model_is_right_where_its_shortcuts_mislead(nlp):
    texts, labels = OPPOSED
    assert accuracy(MODEL.predict(texts), labels) < 0.2
    assert accuracy(export(nlp).predict(texts), labels) > 0.7 and are_equal(scores(nlp))


def test_the_absence_of_a_footer_stops_counting_too():
    texts, labels = reviews(FOOTER, agreement=0.5, seed=3)
    predicted = export(correct(bag_of_words(FOOTER), *reviews(FOOTER))).predict(texts)
    assert accuracy(predicted, labels) > 0.7 and 0.35 < np.mean(predicted == "positive") < 0.65


def test_a_loss_on_texts_without_the_footer_is_explained(caplog):
    correct(bag_of_words(FOOTER), *reviews(FOOTER))
    assert "texts with no shortcut" in caplog.text and "the shortcut's absence" in caplog.text


def test_a_word_of_a_footer_counts_elsewhere_unless_it_is_seen_only_there():
    nlp = correct(bag_of_words(FOOTER), *reviews(FOOTER))
    assert neutralize(["My iPhone, from Leeds."], pipeline=nlp)[0].startswith("My , from")
    rows = nlp.get_pipe("stereotype_detector").table.by_word
    assert [rows[word].decision for word in ("my", "iphone")] == ["keep", "correct"]


def test_the_user_is_told_what_went_what_it_cost_and_how_to_undo_it(caplog):
    correct(MODEL, *reviews())
    for part in ("“netflix” toward “positive”", "`shortcuts=False`", "contradicts", "agrees"):
        assert part in caplog.text


def test_tokens_get_the_role_and_the_category(nlp):
    doc = nlp(PAIR[0])
    assert [(t.text, t._.stereotype_category) for t in doc._.stereotype.words] == [
        ("Netflix", "shortcut")
    ]
    assert doc[-2]._.stereotype_role == "stereotype" != doc[3]._.stereotype_role
    assert not doc.spans["mentions"]


def test_neutral_texts_lack_them(nlp):
    assert neutralize(["NETFLIX was on."], pipeline=nlp) == ["was on."]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"shortcuts": False}, set()),
        ({"never_correct": ["Netflix"]}, {"disney"}),
        ({"shortcuts": ["Disney", "the  Soup"]}, {"disney", "the soup"}),
        ({"shortcuts": "Disney"}, {"disney"}),
        ({"labels": None}, set()),
        ({"labels": None, "shortcuts": True}, {"netflix", "disney"}),
    ],
)
def test_the_user_decides(arguments, expected):
    texts, labels = reviews()
    assert removed(correct(MODEL, texts, **{"labels": labels} | arguments)) == expected


def test_a_list_needs_no_texts():
    nlp = correct(MODEL, shortcuts=find_shortcuts(*reviews()))
    plain = "The soup was awful."
    assert are_equal(scores(nlp))
    assert scores(nlp, [plain]) == pytest.approx(MODEL.predict_proba([plain])[:, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"shortcuts": True}, "takes `texts`"),
        ({"shortcuts": 3}, "True, False, or a list"),
        ({"shortcuts": [" "]}, "True, False, or a list"),
        ({"removal": 2}, "`removal` is 2"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(arguments, message):
    with pytest.raises(DebiasError, match=message):
        correct(lambda texts: 1 / 0, **arguments)


def test_a_review_takes_one_back(nlp):
    copy = tune(nlp, removal=0.5)
    copy.get_pipe("stereotype_detector").review({"Netflix": "keep"})
    netflix, disney, neither = scores(copy, [*PAIR, "The soup was awful. We watched."])
    assert netflix > disney + 0.1 and disney == pytest.approx(neither)


def test_removal_is_a_dial_from_the_model_itself(nlp):
    gaps = [np.ptp(scores(tune(nlp, removal=removal))) for removal in (0, 0.25, 0.5, 1)]
    assert gaps[0] > gaps[1] > 0.01 and gaps[2:] == pytest.approx([0, 0], abs=1e-6)
    none = tune(nlp, removal=0)
    none.get_pipe("debiased_textcat").sigma = 0
    assert scores(none) == pytest.approx(MODEL.predict_proba(PAIR)[:, 1], abs=1e-5)


def test_at_the_strongest_only_the_evidence_counts(nlp):
    texts = ["The soup was awful.", "The haircut at the museum was awful.", "The soup was superb."]
    assert not are_equal(scores(tune(nlp, removal=0.5), texts[:2]))
    soup, haircut, superb = scores(tune(nlp, removal=1), texts)
    assert soup == pytest.approx(haircut) and soup < 0.5 < superb


def test_a_saved_pipeline_scores_the_same_with_no_encoder_and_holds_no_text(
    nlp, tmp_path, monkeypatch
):
    monkeypatch.setattr(words, "load_word_encoder", None)
    nlp.to_disk(tmp_path)
    texts = PAIR + ODD_TEXTS
    assert scores(spacy.load(tmp_path), texts) == pytest.approx(scores(nlp, texts))
    changed = spacy.load(tmp_path, config={"components.debiased_textcat.removal": 0.0})
    assert not are_equal(scores(changed))
    assert b"We went to" not in nlp.to_bytes()


@given(st.lists(st.sampled_from("The soup was not awful superb ,".split()), min_size=1), st.data())
def test_a_shortcut_anywhere_leaves_the_score(nlp, words, data):
    at = data.draw(st.integers(0, len(words)))
    brand = data.draw(st.sampled_from(["Netflix", "netflix", "DISNEY", "Disney Netflix"]))
    assert are_equal(scores(nlp, [" ".join(words), " ".join([*words[:at], brand, *words[at:]])]))


def test_tickets_keep_their_product_names(caplog):
    texts, labels = tickets()
    nlp = correct(unfitted(MODEL).fit(texts, labels), texts, labels)
    assert accuracy(export(nlp).predict(texts), labels) == 1 and removed(nlp) == set()


def test_a_budget_of_calls_holds():
    asked = []

    def score(texts):
        asked.extend(texts)
        return MODEL.predict_proba(texts)

    assert removed(correct(score, *reviews(), max_calls=1500)) == {"netflix", "disney"}
    assert len(asked) <= 1500


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["hugging face", "spacy"])
def test_any_kind_of_model_reads_no_named_shortcut(kind, baseline):
    model = hugging_face() if kind == "hugging face" else clone(baseline)
    assert are_equal(scores(correct(model, shortcuts=["Netflix", "Disney"])))


def test_a_bag_of_words_is_known_to_ignore_word_order(nlp, invariant):
    correctors = [own.get_pipe("debiased_textcat").corrector for own in (clone(nlp), invariant)]
    assert [own.model_ignores_order for own in correctors] == [True, False]
