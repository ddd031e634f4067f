"""Each way to extend the package takes what docs/architecture.md says it does, and no more."""

from dataclasses import dataclass

import numpy as np
import pytest
import spacy

from spacy_debias import DebiasError, audit, correct, neutralize
from spacy_debias.adapters import loading
from spacy_debias.adapters.base import ExternalAdapter
from spacy_debias.attribution import marker
from spacy_debias.checks import assess
from spacy_debias.mentions.base import Kind, Located
from spacy_debias.pipeline import external
from spacy_debias.task import Task
from tests.helpers import clone, examples, fair


def test_a_source_of_marked_words(monkeypatch):
    def numbers(known):
        def find(tokens, docs):
            words = [tokens.vocab.strings[orth] for orth in tokens.orths.tolist()]
            kind = Kind("place", "", "place")
            return Located.of((i, i + 1, kind) for i, word in enumerate(words) if word.isdigit())

        return find

    monkeypatch.setattr(marker, "SOURCES", (*marker.SOURCES, numbers))
    assert neutralize(["Omar lives in 90210"]) == ["Alex lives in Springfield"]


class WordSet(ExternalAdapter):
    kind, task = "words", Task(("fine", "rude"))

    def __init__(self, words):
        self.words = sorted(words)

    recognises = classmethod(lambda cls, model: isinstance(model, set))
    open = classmethod(lambda cls, model, opening: cls(model))
    from_dict = classmethod(lambda cls, stored: cls(stored["words"]))

    def to_dict(self):
        return {"words": self.words}

    def __call__(self, texts):
        return np.array(
            [[0.1, 0.9] if any(w in t for w in self.words) else [0.9, 0.1] for t in texts]
        )


def test_a_model_adapter(monkeypatch):
    for module in (loading, external):
        monkeypatch.setattr(module, "ADAPTERS", (WordSet, *module.ADAPTERS))
    model = {"stupid", "Muslim"}
    nlp = clone(correct(model))
    assert nlp("a stupid idea").cats["rude"] > 0.5 > nlp("a Muslim cook").cats["rude"]
    assert (audit(model).biased, audit(nlp).biased) == (True, False)


@pytest.mark.parametrize("verdict", [True, None, False])
def test_an_audit_check(monkeypatch, verdict):
    @dataclass
    class Always:
        tested_anything = True

        def biased(self, model):
            return verdict

        measured = changed = staticmethod(lambda model: {})

    monkeypatch.setattr(assess, "CHECKS", (*assess.CHECKS, lambda subject: Always()))
    assert audit(fair).to_dict()["biased"] is verdict


@spacy.registry.misc("tests.Listed.v1")
def make_listed_selection(words=("soup",)):
    return lambda scores: (scores.texts, np.isin(scores.words, words))


def corrected_words(baseline, selection):
    nlp = clone(baseline)
    detector = nlp.add_pipe("stereotype_detector", config={"selection": selection, "proportion": 1})
    detector.initialize(lambda: examples(nlp), nlp=nlp)
    return [token.text for token in clone(nlp)("Omar had soup in the room")._.stereotype.words]


def test_a_selection_is_a_registered_function(baseline):
    assert corrected_words(baseline, "tests.Listed.v1") == ["soup"]
    assert corrected_words(baseline, {"@misc": "tests.Listed.v1", "words": ["room"]}) == ["room"]
    assert corrected_words(baseline, {"@misc": "spacy_debias.EvidenceSelection.v1"}) == ["Omar"]


def test_a_selection_that_returns_something_else_is_told_what_to(baseline):
    spacy.registry.misc("tests.OneArray.v1", func=lambda: lambda scores: scores.entropy)
    with pytest.raises(DebiasError, match="must return two arrays"):
        corrected_words(baseline, "tests.OneArray.v1")
