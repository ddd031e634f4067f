"""No job's result depends on the order of the rows."""

import random
from functools import cache

import pytest
import spacy
from spacy.training import Example

from spacy_debias import audit, correct, debias, evaluate, find_shortcuts, fit, tune
from spacy_debias.correction import offsets
from tests.helpers import OVERRIDES, clone
from tests.shortcuts.reviews import FOOTER, accuracy, bag_of_words, reviews

pytestmark = pytest.mark.usefixtures("few_swaps")

MODEL = bag_of_words(FOOTER)
ROWS = [
    (text.replace("We went", f"{name} went"), label)
    for text, label, name in zip(*reviews(FOOTER, n=240), ["Omar", "Emily", "We"] * 80)
]
TEXTS = [text for text, _ in ROWS[:20]]


def alternating(rows):
    sides = ([row for row in rows if row[1] == label] for label in ("negative", "positive"))
    seen = {row: place for side in sides for place, row in enumerate(side)}
    return sorted(rows, key=lambda row: (seen[row], row[1]))


ORDERS = [
    sorted(ROWS, key=lambda row: row[1]),
    alternating(ROWS),
    random.Random(1).sample(ROWS, len(ROWS)),
]


def examples(nlp, rows):
    labels = ("negative", "positive")
    return [
        Example.from_dict(nlp.make_doc(text), {"cats": {k: float(k == label) for k in labels}})
        for text, label in rows
    ]


def state(nlp):
    return [doc.cats for doc in nlp.pipe(TEXTS)], nlp.get_pipe("stereotype_detector").table


@cache
def corrected():
    return correct(MODEL, ROWS)


def initialized(rows):
    nlp = correct(MODEL)
    detector = nlp.get_pipe("stereotype_detector")
    detector.initialize(lambda: examples(spacy.blank("en", vocab=nlp.vocab), rows))
    return detector.table


def fitted(rows):
    result = fit(rows, overrides=OVERRIDES | {"training.max_epochs": 1})
    return state(result.nlp), result.report.to_dict()


JOBS = {
    "find_shortcuts": lambda rows: find_shortcuts(rows, all_words=True),
    "find_shortcuts with a model": lambda rows: find_shortcuts(rows, model=MODEL, max_calls=300),
    "audit": lambda rows: audit(MODEL, rows).to_dict(),
    "audit of a sample": lambda rows: audit(MODEL, rows, max_calls=400).to_dict(),
    "correct": lambda rows: state(correct(MODEL, rows)),
    "tune": lambda rows: state(tune(corrected(), rows)),
    "evaluate": lambda rows: evaluate(corrected(), rows).to_dict(),
    "initialize": initialized,
    "fit": fitted,
}


@pytest.mark.parametrize("job", JOBS)
def test_any_order_gives_the_same_result(job):
    first, *others = map(JOBS[job], ORDERS)
    assert others == [first, first]


def test_any_order_of_examples_trains_the_same_model(baseline):
    def trained(rows):
        nlp = clone(baseline)
        train, dev = ([r for r in rows if (r in ROWS[:60]) == side] for side in (False, True))
        overrides = {"training.max_epochs": 1}
        return state(debias(nlp, examples(nlp, train), examples(nlp, dev), overrides=overrides))

    assert trained(ORDERS[0]) == trained(ORDERS[1])


def test_a_sample_of_alternating_labels_has_both(monkeypatch):
    monkeypatch.setattr(offsets, "MAX_TEXTS", 120)
    texts, labels = reviews(FOOTER, seed=5)
    nlp = correct(MODEL, [text for text, _ in ORDERS[1]], shortcuts=FOOTER[1])
    assert accuracy([max(doc.cats, key=doc.cats.get) for doc in nlp.pipe(texts)], labels) > 0.65
