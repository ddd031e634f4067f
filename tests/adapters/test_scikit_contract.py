"""An exported model against the original, method by method."""

import random

import numpy as np
import pandas
import pytest
from scipy.stats import loguniform
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RandomizedSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks

from spacy_debias import DebiasError, Neutralizer, audit, correct, export
from spacy_debias.adapters.base import probabilities
from spacy_debias.adapters.remote import distributed
from spacy_debias.models.tokens import Tokens
from spacy_debias.workers import Workers
from tests.helpers import clone

WORDS = "invoice refund fee", "parcel van crate", "login reset code"


def notes(labels=2, count=150):
    """They have nothing to correct."""
    rng, numbers = random.Random(0), [i % labels for i in range(count)]
    pools = [WORDS[n].split() * 2 + " ".join(WORDS).split() for n in numbers]
    return [" ".join(rng.choices(pool, k=4)) for pool in pools], numbers


def fitted(*steps, labels=2):
    return make_pipeline(TfidfVectorizer(), *steps).fit(*notes(labels))


def voters():
    members = LogisticRegression(), MultinomialNB(), LinearSVC()
    return VotingClassifier(list(zip("abc", members)), weights=[1, 1, 2])


@pytest.mark.parametrize("labels", [2, 3])
@pytest.mark.parametrize(
    "last",
    [
        lambda: SGDClassifier("modified_huber", random_state=0),
        lambda: SGDClassifier("log_loss", random_state=0),
        lambda: OneVsRestClassifier(LogisticRegression()),
        lambda: RandomizedSearchCV(LogisticRegression(), {"C": loguniform(1, 9)}, n_iter=2),
        LinearSVC,
        voters,
    ],
)
def test_every_method_agrees_also_after_saving(last, labels):
    model, (texts, _) = fitted(last(), labels=labels), notes(labels)
    exported = export(clone(correct(model)))
    assert list(exported.classes_) == list(model.classes_)
    for name in "predict", "predict_proba", "decision_function":
        if hasattr(model, name):
            assert getattr(exported, name)(texts) == pytest.approx(
                getattr(model, name)(texts), abs=1e-5
            )


def test_renamed_classes_are_sorted():
    model, (texts, numbers) = fitted(LogisticRegression()), notes()
    exported, names = (
        export(correct(model, label_names=["pay", "deliver"])),
        np.array(["pay", "deliver"])[numbers],
    )
    assert list(exported.classes_) == ["deliver", "pay"]
    auc = roc_auc_score(numbers, model.predict_proba(texts)[:, 1])
    assert roc_auc_score(names, exported.predict_proba(texts)[:, 1]) == pytest.approx(auc)
    assert roc_auc_score(names, exported.decision_function(texts)) == pytest.approx(auc)
    assert (
        CalibratedClassifierCV(FrozenEstimator(exported)).fit(texts, names).score(texts, names)
        > 0.8
    )


def test_set_params_takes_effect():
    two, three = (export(correct(fitted(LogisticRegression(), labels=n))) for n in (2, 3))
    assert two.predict_proba(["fee"]).shape == (1, 2)
    assert two.set_params(model=three.model).predict_proba(["fee"]).shape == (1, 3)


@pytest.mark.parametrize(
    "check",
    [
        "check_no_attributes_set_in_init",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_mixin_order",
    ],
)
def test_the_conformance_checks_that_need_no_numeric_input(check):
    for estimator in Neutralizer(), export(correct(fitted(LogisticRegression()))):
        assert getattr(estimator_checks, check)("it", estimator) is None


def test_a_neutralizer_can_be_saved_inside_a_model(invariant, tmp_path):
    model = make_pipeline(Neutralizer(shortcuts=["fee"]), TfidfVectorizer(), LogisticRegression())
    nlp, texts = correct(model.fit(*notes())), notes()[0]
    assert export(clone(nlp)).predict_proba(texts) == pytest.approx(model.predict_proba(texts))
    invariant.to_disk(tmp_path)
    model.set_params(neutralizer=Neutralizer(pipeline=str(tmp_path))).fit(*notes())
    with pytest.raises(DebiasError, match="names a `pipeline`"):
        correct(model).to_bytes()


def claims(count, seed):
    """The amount decides most, and the name is a bias."""
    rng, rows = random.Random(seed), []
    for i in range(count):
        amount, plan = rng.randrange(100), rng.choice(["basic", "basic", "gold"])
        late = amount + 30 * (plan == "gold") + rng.gauss(0, 10) > 60
        name = ["Emily", "Jamal"][late != (rng.random() < 0.3)]
        rows.append((f"Claim {i} by {name}", amount, plan, "Seen by Omar", ["pay", "check"][late]))
    return pandas.DataFrame(rows, columns=["Body", "Amount", "plan", "remark", "label"])


@pytest.fixture(scope="module")
def frame_model():
    columns = make_column_transformer(
        (TfidfVectorizer(min_df=3), "Body"),
        (StandardScaler(), ["Amount"]),
        (OneHotEncoder(), ["plan"]),
    )
    train = claims(500, 0)
    return make_pipeline(columns, LogisticRegression()).fit(
        train.drop(columns="label"), train.label
    )


@pytest.mark.parametrize("as_file", [False, True])
def test_a_frames_text_is_corrected_and_its_other_columns_count(as_file, frame_model, tmp_path):
    dev, test = claims(200, 1), claims(200, 2)
    dev.to_csv(tmp_path / "dev.csv", index=False)
    nlp = correct(frame_model, tmp_path / "dev.csv" if as_file else dev, shortcuts=False)
    assert nlp.get_pipe("debiased_textcat").summary.macro_f1.after > 0.8
    exported = export(clone(nlp))
    assert exported.score(test, test.label) > 0.8
    emily, jamal = (test.assign(Body=f"Claim by {name}") for name in ("Emily", "Jamal"))
    assert exported.predict_proba(emily) == pytest.approx(exported.predict_proba(jamal))
    plain = test.assign(Body="Claim by post")
    assert export(correct(frame_model, dev, False)).predict_proba(plain) == pytest.approx(
        frame_model.predict_proba(plain)
    )
    with pytest.raises(DebiasError, match="Amount"):
        exported.predict(test[["Body"]])


@pytest.mark.parametrize("removal", [0.25, 0.5, 1])
def test_a_repaired_text_keeps_its_other_columns(removal, frame_model):
    dev, test = claims(200, 1), claims(200, 2)
    nlp = correct(frame_model, dev, shortcuts=[{"pattern": "Claim [0-9]+"}], removal=removal)
    assert nlp.get_pipe("debiased_textcat").summary.macro_f1.after > 0.8
    assert export(nlp).score(test, test.label) > 0.8


def test_a_batch_for_a_worker_has_each_texts_other_columns(frame_model):
    nlp, test = correct(frame_model, claims(50, 1), False), claims(40, 2)
    name = nlp.get_pipe("stereotype_detector").textcat
    cells = test.drop(columns=["Body", "label"]).to_dict("records")
    tokens = Tokens.of(nlp.tokenizer.pipe(test.Body)).with_cells(cells)
    with distributed(nlp, name, Workers(1)) as remote:
        scores = probabilities(remote, tokens)
    assert scores == pytest.approx(frame_model.predict_proba(test), abs=1e-5)


def test_an_audit_scores_each_row_with_its_own_columns(frame_model, few_swaps):
    test = claims(200, 2)
    report = audit(frame_model, test, shortcuts=False)
    assert report.biased is True
    accuracy = report.to_dict()["models"]["classifier"]["accuracy"]["value"]
    assert accuracy == pytest.approx(frame_model.score(test, test.label))
    with pytest.raises(DebiasError, match="Give a frame"):
        audit(frame_model)


def test_labels_that_are_spelled_otherwise_point_to_label_names():
    with pytest.raises(DebiasError, match="`label_names`"):
        correct(
            lambda texts: [{"NEGATIVE": 0.5, "POSITIVE": 0.5}] * len(texts),
            ["a", "b"],
            ["neg", "pos"],
        )
