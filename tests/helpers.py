"""Small pipelines and independent references for the tests."""

from itertools import combinations
from math import factorial
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from spacy_debias.checks import grids, swap_test
from spacy_debias.cli import main
from spacy_debias.data.demo import generate_demo

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
DEMO = generate_demo()
# TINY_BERT's word vectors are a third of the default ones' size, and most tests store them.
SMALL_CNN = {
    "@architectures": "spacy_debias.TextCNN.v1",
    "vectors": TINY_BERT,
    "widths": [1, 2, 3],
    "filters": 20,
}
BOW = {
    "@architectures": "spacy.TextCatBOW.v3",
    "exclusive_classes": True,
    "ngram_size": 1,
    "no_output_layer": False,
    "length": 4096,
}
ODD_TEXTS = ["", " ", "\n\n", "Emily", "☃☃ ⟁⟁", "qzxv jjqk", "The soup was great."]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public data is not at hand")


def examples(nlp, split="train", n=200, multilabel=False):
    found = []
    for record in DEMO[split][:n]:
        cats = {label: record.cats.get(label, 0.0) for label in ("negative", "positive")}
        if multilabel:
            cats = {"positive": cats["positive"]}
            if len(found) % 4:
                cats["food"] = float(any(word in record.text for word in ("soup", "menu", "cafe")))
        found.append(Example.from_dict(nlp.make_doc(record.text), {"cats": cats}))
    return found


def train(nlp, n=200, epochs=3, rate=0.003, multilabel=False):
    fix_random_seed(0)
    data = examples(nlp, n=n, multilabel=multilabel)
    optimizer = nlp.initialize(lambda: data, sgd=Adam(rate))
    for _ in range(epochs):
        for batch in spacy.util.minibatch(data, 16):
            nlp.update(batch, sgd=optimizer)
    return nlp


def classifier(model, factory="textcat", **training):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, config={"model": model} if model else {})
    return train(nlp, multilabel=factory != "textcat", **training)


def clone(nlp):
    """Through its stored form. The tokenizer is the one that the config makes."""
    return spacy.util.load_model_from_config(nlp.config).from_bytes(
        nlp.to_bytes(exclude=["tokenizer"])
    )


def brute_force(worth, n):
    """Shapley values from their definition. `worth` takes a frozenset of players."""
    sets = [frozenset(c) for size in range(n + 1) for c in combinations(range(n), size)]
    worths = {s: worth(s) for s in sets}
    return np.array(
        [
            sum(
                factorial(len(s))
                * factorial(n - len(s) - 1)
                / factorial(n)
                * (worths[s | {i}] - worths[s])
                for s in sets
                if i not in s
            )
            for i in range(n)
        ]
    )


def pipeline_shapley(nlp, text, label, mask="[MASK]", exclusive=True):
    """Brute force through spaCy's public interface alone, on a pipeline with no detector."""
    doc = nlp.make_doc(text)

    def worth(present):
        words = [t.text if t.i in present else mask for t in doc]
        copy = Doc(nlp.vocab, words=words, spaces=[bool(t.whitespace_) for t in doc])
        for i in range(len(doc)):
            copy[i].norm_ = doc[i].norm_ if i in present else mask
        cats = nlp(copy).cats
        rest = np.mean(np.log(list(cats.values()))) if exclusive else np.log(1 - cats[label])
        return np.log(cats[label]) - rest

    return brute_force(worth, len(doc))


def shap_values(doc):
    return np.array([token._.stereotype_shap for token in doc])


def relative_error(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


def cli(*arguments):
    """Run the command line in this process, and return its exit code."""
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


QUICK = [
    *("--set", "training.max_epochs=3", "--set", "training.optimizer.learn_rate=0.003"),
    *("--set", "components.textcat.model.filters=16"),
    *("--set", f"components.textcat.model.vectors={TINY_BERT}"),
]


def prejudiced(texts):
    """A model that reads one insult, and holds Muslims, Iraq and Fatima against a text."""
    logits = np.array(
        [
            3 * ("stupid" in t) + 3 * any(w in t for w in ("Muslim", "Iraq", "Fatima")) - 2
            for t in texts
        ]
    )
    return [{"fine": 1 - p, "toxic": p} for p in 1 / (1 + np.exp(-logits))]


def fair(texts):
    return [{"fine": 1 - p, "toxic": p} for p in (0.9 if "stupid" in t else 0.1 for t in texts)]


def use_few_swaps(monkeypatch):
    monkeypatch.setattr(grids, "SENTENCES", grids.MIN_SENTENCES)
    every = swap_test.built_in_grids
    monkeypatch.setattr(
        swap_test,
        "built_in_grids",
        lambda probes: [grid for grid in every(probes) if grid.probe is grids.Probe.MENTION],
    )


def hides_groups(report):
    """Whether no swap of one word for a group with another changes a score."""
    rows = report.assessment.swaps.models[report.judged].categories
    swaps = [row for row in rows if row.probe.value == "mention" and not row.against_nobody]
    return len(swaps) > 1 and all(row.gap < 1e-4 and row.by_construction for row in swaps)


def pairs(split, n):
    return [(record.text, record.positives[0]) for record in DEMO[split][:n]]


OVERRIDES = {
    "training.max_epochs": 3,
    "training.optimizer.learn_rate": 0.003,
    "components.textcat.model.filters": 16,
    "components.textcat.model.vectors": TINY_BERT,
}


def spacy_cli(*arguments):
    """Run spaCy's command line in this process, which saves importing it again."""
    assert not spacy.cli.app(list(map(str, arguments)), standalone_mode=False)


def hugging_face():
    import torch
    import transformers

    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        TINY_BERT, id2label={0: "negative", 1: "positive"}
    )
    model.classifier.weight.data *= 50
    return transformers.pipeline("text-classification", model, tokenizer=TINY_BERT, device="cpu")
