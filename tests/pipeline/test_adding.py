"""The two components, added to a trained pipeline by hand."""

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_debias import correct
from tests.helpers import clone, examples
from tests.shortcuts.reviews import FOOTER, bag_of_words


def test_they_give_a_working_model_that_can_then_be_trained(baseline):
    nlp, train = clone(baseline), examples(baseline, "train", 200)
    nlp.add_pipe("stereotype_detector")
    pipe = nlp.add_pipe("debiased_textcat", config={"warm_start": False})
    pipe.initialize(lambda: train, nlp=nlp)
    texts = [
        "Omar said the soup was lovely.",
        "Emily said the soup was lovely.",
        "The soup was dreadful.",
    ]
    for version in nlp, clone(nlp):
        omar, emily, soup = (doc.cats["positive"] for doc in version.pipe(texts))
        assert omar == emily > soup
        assert soup == pytest.approx(baseline(texts[2]).cats["positive"], abs=0.15)
    pipe.update(train[:8])
    assert not pipe.awaits_training and nlp(texts[0]).cats == clone(nlp)(texts[0]).cats


@pytest.fixture(scope="module")
def corrected():
    return correct(bag_of_words(FOOTER), shortcuts=["Sent from my iPhone"])


@pytest.mark.parametrize(
    "text", ["Omar says the soup was excellent. Sent from my iPhone", "Omar", ""]
)
def test_values_after_correction_explain_the_final_scores(text, corrected):
    doc = corrected(text)
    after = doc._.stereotype.after
    values = [token._.stereotype_shap_after for token in doc]
    assert after.cats_before == pytest.approx(doc.cats, abs=1e-6)
    assert after.base_value + sum(values) == pytest.approx(after.value, abs=1e-5)
    assert [record.shap for record in after.tokens] == values
    assert all(token._.stereotype_shap_after == 0 for token in doc._.stereotype.words)


def test_both_decisions_are_shown_and_stored(corrected):
    doc = corrected("The soup was excellent. Sent from my iPhone")
    page = doc._.stereotype._repr_html_()
    assert "Before correction: negative" in page and "After correction: positive" in page
    assert doc[-1]._.stereotype_shap > 0 == doc[-1]._.stereotype_shap_after
    stored = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (copy,) = DocBin().from_bytes(stored).get_docs(doc.vocab)
    assert (copy._.stereotype.label, copy._.stereotype.after.label) == ("negative", "positive")


@pytest.mark.parametrize("threshold", [0.0, 1.0])
def test_the_thresholds_that_spacy_tries_first_and_last(threshold, invariant, tmp_path):
    invariant.to_disk(tmp_path)
    settings = {"threshold": threshold, "positive_label": "positive"}
    nlp = spacy.load(tmp_path, config={"components": {"debiased_textcat": settings}})
    assert round(nlp("We saw a room.").cats["positive"]) == 1 - threshold


def test_the_external_component_has_an_error_handler():
    nlp, seen = correct(lambda texts: [0.5 / (text != "bad") for text in texts]), []
    pipe = nlp.get_pipe("external_textcat")
    pipe.set_error_handler(lambda name, *_: seen.append(name))
    docs = pipe.pipe(map(nlp.make_doc, ["bad", "good"]), batch_size=1)
    assert [doc.text for doc in docs] == ["good"] and seen == ["external_textcat"]


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_detector_learns_from_fewer_texts_than_it_has_folds(baseline, count):
    nlp = clone(baseline)
    data = examples(nlp, n=count)
    detector = nlp.add_pipe("stereotype_detector", config={"vectors": None})
    detector.initialize(lambda: data, nlp=nlp)
    assert len(nlp("Omar was kind.")._.stereotype.words) <= 1 and not detector.table.removed
