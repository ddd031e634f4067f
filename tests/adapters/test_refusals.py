"""A model whose scores cannot be kept is refused with the reason, and an odd one is pointed out."""

import subprocess
import sys

import numpy as np
import pytest
import spacy
import torch
import transformers
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline

from spacy_debias import DebiasError, allow, audit, correct, export
from spacy_debias.adapters.loading import open_model
from tests.adapters.owners import LABELS, PLAIN, TEXTS, THREE, network, owner_of
from tests.helpers import cli

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_swaps")]


def scikit(final, labels=LABELS):
    return make_pipeline(TfidfVectorizer(), final).fit(TEXTS, labels)


def test_a_folder_without_tokenizer_files_is_refused(tmp_path):
    network()[0].save_pretrained(tmp_path)
    with pytest.raises(DebiasError, match="tokenizer"):
        audit(f"hf:{tmp_path}")


def test_one_score_for_everything_is_no_proof_of_fairness(caplog):
    report = audit(lambda texts: [0.3] * len(texts))
    assert report.biased is None and "same score" in report.verdict[1]
    correct(lambda texts: [0.3] * len(texts))
    assert "same score" in caplog.text


def test_a_model_that_varies_only_on_the_users_texts_is_not_constant():
    def model(texts):
        return [0.9 if "zorp" in text else 0.1 for text in texts]

    assert "same score" not in str(audit(model, ["a zorp", "a blip"]))


def test_raw_logits_are_refused():
    model, tokenizer = network()
    own = transformers.pipeline(
        "text-classification", model, tokenizer=tokenizer, function_to_apply="none"
    )
    with pytest.raises(DebiasError, match="no probabilities"):
        correct(own)


def test_dropout_is_off_and_the_owners_mode_stays():
    model, tokenizer = network()
    own = transformers.pipeline("text-classification", model, tokenizer=tokenizer, device="cpu")
    model.train()
    adapter = open_model(own)
    assert (adapter(PLAIN) == adapter(PLAIN)).all() and model.training


def test_int8_without_a_kernel_runs_at_full_precision(monkeypatch, caplog):
    def missing(*_):
        raise RuntimeError("no engine")

    monkeypatch.setattr(torch.ops.onednn, "qlinear_prepack", missing)
    model = owner_of("hf bert").model
    assert correct(model, int8=True)("great").cats == correct(model)("great").cats
    assert "no `int8` kernel" in caplog.text


class Strict(LogisticRegression):
    def predict(self, X):
        return self.classes_[(self.predict_proba(X)[:, 1] > 0.99).astype(int)]


class Hesitant(LogisticRegression):
    """It never gives the second label to a text with many known words."""

    def predict(self, X):
        return np.where(X.getnnz(axis=1) > 15, self.classes_[0], super().predict(X))


@pytest.mark.parametrize(
    ("final", "labels", "reason"),
    [
        (Strict(), LABELS, "does not follow"),
        (Ridge(), THREE, "no classes|neither"),
        (MultiOutputClassifier(LogisticRegression()), np.array([THREE, THREE]).T, "other than 0"),
        (
            FixedThresholdClassifier(
                SGDClassifier(loss="modified_huber", random_state=0),
                threshold=1.0,
                response_method="decision_function",
            ),
            LABELS,
            "response_method",
        ),
    ],
)
def test_scikit_decisions_that_cannot_be_kept_are_refused(final, labels, reason):
    with pytest.raises(DebiasError, match=reason):
        correct(scikit(final, labels))


def test_a_predict_that_strays_only_on_some_texts_is_refused():
    with pytest.raises(DebiasError, match="does not follow"):
        open_model(scikit(Hesitant()))(TEXTS)


@pytest.mark.parametrize("final", [GradientBoostingClassifier(), CalibratedClassifierCV(cv=2)])
def test_an_ordinary_model_is_not(final, caplog):
    open_model(scikit(final))(TEXTS)
    assert not caplog.text


def test_a_model_with_only_predict_is_audited_by_its_labels():
    assert audit(scikit(VotingClassifier([("a", LogisticRegression())]))).biased


@pytest.mark.parametrize("to", ["sklearn", "function"])
def test_an_exported_model_keeps_its_threshold(to):
    exported = export(correct(owner_of("sklearn fixed threshold").model), to=to)
    assert open_model(exported).task.cuts == pytest.approx([0.2, 0.8], abs=1e-6)


def test_a_new_threshold_replaces_the_models_own():
    model = owner_of("sklearn fixed threshold").model
    nlp = correct(model)
    nlp.get_pipe("debiased_textcat").threshold = {"positive": 0.4}
    expected = model.predict_proba(PLAIN)[:, 1] >= 0.4
    assert ((export(nlp).predict(PLAIN) == "positive") == expected).all()


def test_scores_that_stop_adding_up_are_not_rescaled():
    nlp = correct(lambda texts: [[0.9, 0.8] if "both" in t else [0.5, 0.5] for t in texts])
    with pytest.raises(DebiasError, match="multi_label = True"):
        nlp("It is both.")


@pytest.mark.parametrize("answer", [lambda texts: None, lambda texts: [None] * len(texts)])
def test_none_is_refused(answer):
    with pytest.raises(DebiasError, match="None"):
        audit(answer)


FACTORY = """
def make(word, usual=0.1):
    return lambda texts: [0.9 if word in text else usual for text in texts]

cats, dogs = make("cat"), make("dog")
"""
LOAD = """
import spacy, spacy_debias, factory
for word, usual in (("cat", 0.1), ("dog", 0.1), ("cow", 0.2)):
    spacy_debias.allow(factory.make(word, usual))
for name in ("cats", "dogs", "cows", "hens"):
    try:
        print(round(spacy.load(name)(f"a {name[:-1]}").cats["1"], 1))
    except spacy_debias.DebiasError as error:
        print(error)
"""


def test_closures_of_one_factory_are_told_apart(tmp_path):
    (tmp_path / "factory.py").write_text(FACTORY)
    for name in ("cats", "dogs"):
        assert cli("correct", f"{tmp_path}/factory.py:{name}", "-o", tmp_path / name) == 0
    make = sys.modules["factory"].make
    correct(make("cow", 0.2)).to_disk(tmp_path / "cows")
    correct(make("hen")).to_disk(tmp_path / "hens")
    for name in ("cats", "dogs", "cows", "hens"):
        assert spacy.load(tmp_path / name)(f"a {name[:-1]}").cats["1"] == pytest.approx(0.9)
    done = subprocess.run(
        [sys.executable, "-c", LOAD], cwd=tmp_path, capture_output=True, text=True
    )
    *found, ambiguous = done.stdout.splitlines()
    assert found == ["0.9"] * 3 and "2 of the allowed functions" in ambiguous


def test_a_name_given_to_allow_is_the_one_stored():
    nlp = correct(allow(lambda texts: [len(text) % 2 for text in texts], "parity"))
    assert b"parity" in nlp.get_pipe("external_textcat").to_bytes()


def test_a_model_that_cannot_be_saved_is_refused_before_it_reads_the_texts():
    seen = []
    vectorizer = TfidfVectorizer(preprocessor=lambda text: seen.append(text) or text)
    model = make_pipeline(vectorizer, LogisticRegression()).fit(TEXTS, LABELS)
    seen.clear()
    with pytest.raises(DebiasError, match="code of its own"):
        correct(model, TEXTS, for_saving=True)
    assert not set(TEXTS) <= set(seen)
