"""Each way to extend the package takes what docs/architecture.md says it does, and no more."""

import numpy as np
import pytest
import spacy
from scipy.sparse import csc_matrix

from spacy_debias import DebiasError, audit, correct, find_shortcuts, neutralize
from spacy_debias.adapters import loading
from spacy_debias.adapters.base import ExternalAdapter
from spacy_debias.attribution import marker
from spacy_debias.checks import assess
from spacy_debias.checks.base import Finding, SimpleFindings
from spacy_debias.mentions.base import Kind, Located
from spacy_debias.shortcuts import kinds
from spacy_debias.shortcuts.base import Candidates, ShortcutDetector
from spacy_debias.shortcuts.leaks import Leak, LeakDetector, Origin
from spacy_debias.shortcuts.repairs import Repair
from spacy_debias.task import Task
from tests.helpers import clone, examples, fair


@pytest.fixture
def register():
    added = []
    yield lambda registry, entry: (registry.insert(0, entry), added.append(registry))
    for registry in added:
        del registry[0]


class Stars(LeakDetector):
    kind = "stars"

    def candidates(self):
        holders = self.holding(lambda text: "★" in text)
        yield Leak("a rating in stars", holders, Origin.TOOL, (Repair("★+"),))


def test_a_kind_of_shortcut(register):
    register(kinds.DETECTORS, Stars)
    texts = [f"gute{'★' * (n % 5 + 1) * (n % 2)} bestellung {n}" for n in range(80)]
    labels = [n % 2 for n in range(80)]
    (found,) = find_shortcuts(texts, labels, lang="de")
    assert (found.kind, found.label, found.count, found.sure) == ("stars", "1", 40, True)
    report = audit(lambda texts: [0.1 + 0.8 * ("★" in t) for t in texts], texts, labels, lang="de")
    assert "a rating in stars" in " ".join(report.verdict) and report.leans_on_shortcuts


def test_a_detector_gets_raw_texts_and_the_other_columns(register):
    class Columns(ShortcutDetector):
        kind = "column"

        def propose(self):
            rows = [
                [1.0 * record.raw_text.startswith(" "), 1.0 * (record.columns["site"] == "b")]
                for record in self.data.records
            ]
            return Candidates(["a leading space", "site is b"], csc_matrix(rows))

    register(kinds.DETECTORS, Columns)
    rows = [
        {"text": " " * (n % 2) + f"bestellung {n}", "label": n % 2, "site": "ba"[n % 2]}
        for n in range(80)
    ]
    found = {found.text: found.label for found in find_shortcuts(rows, lang="de")}
    assert (found["a leading space"], found["site is b"]) == ("1", "0")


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


def test_a_model_adapter(register):
    register(loading.ADAPTERS, WordSet)
    model = {"stupid", "Muslim"}
    nlp = clone(correct(model))
    assert nlp("a stupid idea").cats["rude"] > 0.5 > nlp("a Muslim cook").cats["rude"]
    assert (audit(model).biased, audit(nlp).biased) == (True, False)


@pytest.mark.parametrize("verdict", [True, None, False])
def test_an_audit_check(register, verdict):
    finding = Finding(verdict, "It dislikes dialects.", 0.3)
    register(
        assess.CHECKS, lambda given: SimpleFindings("dialect", dict.fromkeys(given.models, finding))
    )
    report = audit(fair)
    assert report.to_dict()["biased"] is verdict
    for shown in (str(report), report.to_html(), report.to_markdown(), report.to_junit()):
        assert (finding.sentence in shown) == bool(verdict)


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
