"""An exported model answers the calls of the one that it replaces, with the pipeline's scores."""

import pickle

import datasets
import numpy as np
import pandas
import polars
import pytest
import spacy
import torch
import transformers
from sklearn.base import clone as clone_estimator
from sklearn.base import is_classifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from spacy.language import Language
from transformers.pipelines.pt_utils import KeyDataset

from spacy_debias import DebiasError, audit, correct, export
from tests.helpers import ODD_TEXTS, clone, hides_groups, hugging_face, pairs, prejudiced

TRAIN, LABELS = map(list, zip(*pairs("train", 200)))
NUMBERS = [int(label == "positive") for label in LABELS]
TEXTS = [*ODD_TEXTS, *TRAIN[:4], "Muslims in Iraq are stupid.", "Fatima " + "ate soup " * 400]
PLAIN = ["The soup  was dreadful, wasn't it?", "A lovely room, and a very stupid idea of lunch."]


def scikit(final=None, labels=LABELS):
    return make_pipeline(TfidfVectorizer(), final or LogisticRegression()).fit(TRAIN, labels)


def tuned(nlp):
    """With a calibration that moves every score, so that a form that left it out would show."""
    pipe = nlp.get_pipe("debiased_textcat")
    pipe.threshold = {pipe.labels[0]: 0.7}
    return nlp


def two_flags(texts):
    return [
        {"rude": 0.8 if "stupid" in t else 0.1, "food": 0.7 if "soup" in t else 0.2} for t in texts
    ]


@pytest.fixture(scope="module")
def sentiment():
    model = hugging_face()
    return model, correct(model)


@pytest.fixture(scope="module")
def pipelines(invariant, paper, baseline, sentiment):
    return {
        "function": tuned(correct(prejudiced)),
        "multi-label": correct(two_flags),
        "scikit": tuned(correct(scikit(), TRAIN[:80], LABELS[:80])),
        "hugging face": tuned(clone(sentiment[1])),
        "spacy": correct(baseline),
        "invariant": tuned(clone(invariant)),
        "paper": paper,
    }


def as_cats(form, exported, texts):
    if form == "sklearn":
        return [
            dict(zip(map(str, exported.classes_), row)) for row in exported.predict_proba(texts)
        ]
    if form == "transformers":
        return [{one["label"]: one["score"] for one in row} for row in exported(texts, top_k=None)]
    return exported(texts)


@pytest.mark.parametrize("form", ["sklearn", "transformers", "function"])
@pytest.mark.parametrize(
    "kind", ["function", "multi-label", "scikit", "hugging face", "spacy", "invariant", "paper"]
)
def test_every_form_of_every_model_gives_doc_cats(pipelines, kind, form):
    nlp = pipelines[kind]
    with nlp.select_pipes(enable="debiased_textcat"):
        expected = [pytest.approx(doc.cats, abs=1e-5) for doc in nlp.pipe(TEXTS)]
    exported = export(nlp, to=form)
    assert as_cats(form, exported, TEXTS) == expected
    assert as_cats(form, pickle.loads(pickle.dumps(exported)), TEXTS[-3:]) == expected[-3:]


def test_the_default_form_is_that_of_the_model_inside(pipelines, tmp_path):
    pipelines["scikit"].to_disk(tmp_path)
    assert is_classifier(export(tmp_path))
    assert isinstance(export(pipelines["hugging face"]), transformers.Pipeline)
    for kind in ("spacy", "paper"):
        assert export(pipelines[kind])(PLAIN) == [doc.cats for doc in pipelines[kind].pipe(PLAIN)]


@pytest.mark.parametrize("form", ["sklearn", "transformers", "function"])
def test_an_audit_of_an_exported_model_sees_the_correction(sentiment, form):
    assert audit(export(correct(prejudiced), to=form)).biased is False
    if form == "transformers":
        assert hides_groups(audit(export(sentiment[1])))


@pytest.mark.parametrize(
    "final, labels",
    [
        (LogisticRegression(), NUMBERS),
        (LogisticRegression(), np.array(NUMBERS, bool)),
        (LogisticRegression(), [10 * (i % 3) for i in range(200)]),
        (LinearSVC(), LABELS),
        (OneVsRestClassifier(LogisticRegression()), np.c_[NUMBERS, np.arange(200) % 2]),
        (MultiOutputClassifier(LogisticRegression()), np.c_[NUMBERS, np.arange(200) % 2]),
    ],
)
def test_a_scikit_learn_model_is_answered_as_before_where_nobody_is_mentioned(final, labels):
    model = scikit(final, labels)
    exported = export(correct(model))
    np.testing.assert_array_equal(exported.classes_, model.classes_, strict=True)
    np.testing.assert_array_equal(exported.predict(PLAIN), model.predict(PLAIN), strict=True)
    method = "decision_function" if isinstance(final, LinearSVC) else "predict_proba"
    found, expected = (getattr(own, method)(pandas.Series(PLAIN)) for own in (exported, model))
    assert type(found) is type(expected)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_it_is_at_home_in_a_pipeline():
    exported = export(correct(scikit(labels=NUMBERS)))
    frame = pandas.DataFrame({"id": range(200), "body": TRAIN})
    service = make_pipeline(FunctionTransformer(lambda rows: rows[["body"]]), exported)
    expected = exported.predict(TRAIN)
    assert service.score(frame, NUMBERS) == np.mean(expected == NUMBERS) > 0.7
    assert (cross_val_predict(service, frame, NUMBERS, cv=2) == expected).all()
    assert (clone_estimator(service).fit(frame, NUMBERS).predict(frame) == expected).all()
    assert exported.predict_proba([]).shape == (0, 2)


def test_columns_are_sorted_as_scikit_learns_metrics_expect():
    def model(texts):
        return [[0.9, 0.1] if "win" in text else [0.2, 0.8] for text in texts]

    exported = export(correct(model, label_names=["spam", "ham"]), to="sklearn")
    assert get_scorer("roc_auc")(exported, ["you win", "hello"], ["spam", "ham"]) == 1
    assert get_scorer("neg_log_loss")(exported, ["you win", "hello"], ["spam", "ham"]) > -0.2


def close(found, expected):
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(close, found, expected))
    return isinstance(found, dict) and found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"top_k": None},
        {"top_k": 1},
        {"top_k": 2, "batch_size": 2, "padding": True},
        {"truncation": True, "max_length": 6},
        {"padding": "max_length", "max_length": 6},
        {"function_to_apply": "none", "top_k": None},
        {"function_to_apply": "sigmoid"},
    ],
    ids=str,
)
def test_a_hugging_face_call_is_answered_as_before_where_nobody_is_mentioned(sentiment, options):
    model, exported = sentiment[0], export(sentiment[1])
    for inputs in (PLAIN[0], PLAIN, {"text": PLAIN[0]}):
        assert close(exported(inputs, **options), model(inputs, **options))
    column = KeyDataset(datasets.Dataset.from_dict({"text": PLAIN}), "text")
    for stream in (column, (text for text in PLAIN)):
        assert close(list(exported(stream, **options)), model(PLAIN, **options))


def test_a_top_k_that_the_pipeline_was_made_with_is_kept(sentiment, tmp_path):
    own = sentiment[0]
    model = transformers.pipeline(own.task, own.model, tokenizer=own.tokenizer, top_k=None)
    correct(model).to_disk(tmp_path)
    assert close(export(tmp_path)(PLAIN[0]), model(PLAIN[0]))
    assert export(tmp_path).model.config.id2label == model.model.config.id2label


@pytest.mark.parametrize(
    "use, message",
    [
        (lambda own, path: own.save_pretrained(path), "nlp.to_disk"),
        (lambda own, path: own.model.save_pretrained(path), "nlp.to_disk"),
        (lambda own, path: own.model(), "Call the pipeline"),
        (lambda own, path: audit(own, label_names=["a", "b"]), "named already"),
        (lambda own, path: own([["a", "b"]]), "text_pair"),
        (lambda own, path: own("a", add_special_tokens=False), "add_special_tokens"),
    ],
)
def test_what_it_cannot_honour_is_refused(sentiment, tmp_path, use, message):
    with pytest.raises(DebiasError, match=message):
        use(export(sentiment[1]), tmp_path)
    assert list(tmp_path.iterdir()) == []


SHAPES = {
    "numbers": lambda p: p.tolist(),
    "array": lambda p: p,
    "column": lambda p: p[:, None],
    "rows": lambda p: np.c_[1 - p, p].tolist(),
    "table": lambda p: np.c_[1 - p, p],
    "tensor": lambda p: torch.tensor(np.c_[1 - p, p]),
    "dicts": lambda p: [{0: 1 - own, 1: own} for own in p.tolist()],
    "pandas": lambda p: pandas.DataFrame({"no": 1 - p, "yes": p}),
    "polars": lambda p: polars.DataFrame({"no": 1 - p, "yes": p}),
    "ranked": lambda p: [
        sorted(
            ({"label": "no", "score": 1 - own}, {"label": "yes", "score": own}),
            key=lambda one: -one["score"],
        )
        for own in p.tolist()
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_function_keeps_the_shape_of_its_answer(shape):
    def model(texts):
        return SHAPES[shape](
            np.array([0.75 if "stupid" in t or "Iraq" in t else 0.25 for t in texts])
        )

    found, expected = (
        export(correct(model))(["stupid", "in Iraq"]),
        model(["stupid", "in Springfield"]),
    )
    assert type(found) is type(expected)
    if shape in ("dicts", "ranked"):
        assert close(found, expected)
    else:
        np.testing.assert_allclose(np.asarray(found), np.asarray(expected), strict=True)


def test_later_changes_do_not_reach_it():
    nlp = correct(prejudiced)
    exported, before = export(nlp), nlp("Muslims are stupid").cats
    tuned(nlp).get_pipe("stereotype_detector").review({"stupid": "correct"})
    assert exported(["Muslims are stupid"]) == [before] != export(nlp)(["Muslims are stupid"])


@Language.component("tests_merge_soup", retokenizes=True)
def merge_soup(doc):
    if [token.text for token in doc[:2]] == ["dreadful", "soup"]:
        with doc.retokenize() as retokenizer:
            retokenizer.merge(doc[:2])
    return doc


@Language.component("tests_overrule")
def overrule(doc):
    doc.cats["positive"] = 0.123
    return doc


def test_other_components_count_as_they_do_for_doc_cats(invariant):
    nlp, text = clone(invariant), "dreadful soup and a good room"
    nlp.add_pipe("tests_merge_soup", first=True)
    assert export(nlp)([text]) == [nlp(text).cats] != [invariant(text).cats]
    nlp.add_pipe("tests_overrule")
    with pytest.raises(DebiasError, match="'tests_overrule' changes doc.cats"):
        export(nlp)


@pytest.mark.parametrize(
    "texts, message",
    [
        ("one text", "must be a list"),
        (["fine", None], "Text 2 is None"),
        (pandas.DataFrame({"a": ["x"], "b": ["y"]}), "only its column"),
        (["x" * 1_000_001], "the limit is 1,000,000"),
    ],
)
def test_bad_input_names_the_cause(pipelines, texts, message):
    with pytest.raises(DebiasError, match=message):
        export(pipelines["scikit"]).predict(texts)


def test_only_a_corrected_pipeline_and_a_known_form_are_taken(pipelines):
    with pytest.raises(DebiasError, match="not a corrected pipeline"):
        export(spacy.blank("en"))
    with pytest.raises(DebiasError, match="'keras'.*sklearn"):
        export(pipelines["function"], to="keras")
