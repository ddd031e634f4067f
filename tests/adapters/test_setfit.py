"""A SetFit model is read by its probabilities, and exported with its own calls."""

import numpy as np
import pytest
import spacy
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier

from spacy_debias import DebiasError, audit, correct, export
from tests.adapters.owners import LABELS, PLAIN, setfit_model

setfit = pytest.importorskip("setfit")
pytestmark = pytest.mark.slow

NUMBERS = [int(label == "positive") for label in LABELS]
SEVERAL = np.column_stack([NUMBERS, np.arange(len(LABELS)) % 3 == 0])
MODELS = {
    "numbers": (lambda: setfit_model(NUMBERS), ("0", "1")),
    "labels": (lambda: setfit_model(NUMBERS, labels=["worse", "better"]), ("worse", "better")),
    "strings": (
        lambda: setfit_model(LABELS, labels=["positive", "negative"]),
        ("negative", "positive"),
    ),
    "torch head": (
        lambda: setfit_model(None, setfit.SetFitHead(128, 3, device="cpu"), labels=list("abc")),
        tuple("abc"),
    ),
    **{
        strategy: (
            lambda head=head, strategy=strategy: setfit_model(
                SEVERAL, head(LogisticRegression()), multi_target_strategy=strategy
            ),
            ("0", "1"),
        )
        for strategy, head in (
            ("one-vs-rest", OneVsRestClassifier),
            ("multi-output", MultiOutputClassifier),
        )
    },
}


@pytest.mark.parametrize("kind", MODELS)
def test_scores_labels_and_predictions_are_the_models(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_debias.correction.neutrality.SENTENCES", 1)
    make, labels = MODELS[kind]
    model = make()
    correct(model, never_correct=["SEP"]).to_disk(tmp_path)
    assert tuple(spacy.load(tmp_path)("Fine.").cats) == labels
    served = export(tmp_path)
    expected = model.predict_proba(PLAIN, as_numpy=True)
    assert served.predict_proba(PLAIN, as_numpy=True) == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(served(PLAIN), model(PLAIN))
    assert np.array_equal(served.predict(PLAIN[0]), model.predict(PLAIN[0]))


def test_an_audit_sees_its_scores_and_knows_it_by_its_weights(tmp_path):
    models = [setfit_model(own, labels=["a", "b"]) for own in (NUMBERS, NUMBERS, NUMBERS[::-1])]
    runs = [audit(model, cache=tmp_path, max_calls=60) for model in models]
    assert not runs[0].labels_only and runs[0].to_dict()["labels"] == ["a", "b"]
    assert [bool(own.model_calls) for own in runs] == [True, False, True]


class Predicts:
    labels = ["fine", "toxic"]

    def __call__(self, texts):
        return self.predict_proba(texts).argmax(dim=1)

    def predict_proba(self, texts):
        return torch.tensor([[0.3, 0.7] if "stupid" in text else [0.8, 0.2] for text in texts])


def test_predictions_are_never_corrected_as_probabilities():
    assert correct(Predicts())("How stupid.").cats["toxic"] == pytest.approx(0.7)
    with pytest.raises(DebiasError, match="Return probabilities"):
        correct(lambda texts: Predicts()(texts))
