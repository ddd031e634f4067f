"""One data set, backbone and seed, with the baseline and SHAP values that its methods share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_debias.adapters.base import probabilities
from spacy_debias.adapters.spacy_pipeline import classifier_of
from spacy_debias.attribution.learning import count_words
from spacy_debias.attribution.stats import WordStats
from spacy_debias.checks.base import AuditInput
from spacy_debias.checks.error_test import compare_error_rates
from spacy_debias.checks.quality import macro_f1, word_fairness, word_incidence
from spacy_debias.data.datasets import PLANTED_NAMES, identity_terms, load_dataset
from spacy_debias.data.docs import as_examples, make_docs
from spacy_debias.data.outputs import replacing
from spacy_debias.data.splits import fit_to_task, infer_task
from spacy_debias.jobs.training.configs import baseline_config, method_config
from spacy_debias.jobs.training.steps import train_baseline
from spacy_debias.models.tokens import Tokens
from spacy_debias.pipeline.assembly import add_detector, blank_pipeline
from spacy_debias.pipeline.detector import StereotypeDetector
from spacy_debias.task import Task

from .store import CACHE, commit

# Models are kept apart by the commit that trained them.
TRAINED = CACHE / commit()
USES_IDENTITY_TERMS = ("stormfront", "edos")
# Test sets that are scored with another set's models.
EXTRA_TESTS = {
    "stormfront": ["hatecheck"],
    "imdb": ["imdb_counterfactual"],
    "planted": ["planted_unseen"],
}
POSITIVE_LABELS = {"stormfront": "hate", "edos": "sexist"}
# The paper's selection needs whole texts explained. These backbones take long for each.
EXPLAINED = {
    "components.stereotype_detector.max_explained": 200,
    "components.stereotype_detector.budget": 32,
}
SLOW_BACKBONES = ("textrcnn", "roberta")


@dataclass
class Logits:
    """A model that is only a function of tokens."""

    task: Task
    logits: Callable[[Tokens], np.ndarray]


class Trial:
    def __init__(self, dataset: str, backbone: str, seed: int, source: Path | None) -> None:
        self.dataset, self.backbone, self.seed, self.source = dataset, backbone, seed, source
        splits = load_dataset(dataset, CACHE, source)
        self.task = infer_task(splits, dataset)
        splits[dataset] = splits.pop("test")
        splits |= {n: load_dataset(n, CACHE, source)["test"] for n in EXTRA_TESTS.get(dataset, ())}
        self.records = {name: fit_to_task(own, self.task, dataset) for name, own in splits.items()}
        self.folder = TRAINED / f"{dataset}-{backbone}-{seed}"
        trained = self.folder.exists()
        self.nlp = spacy.load(self.folder) if trained else self.blank()
        self.docs = {name: list(make_docs(self.nlp, own)) for name, own in self.records.items()}
        self.train, self.dev = as_examples(self.docs["train"]), as_examples(self.docs["dev"])
        if not trained:
            train_baseline(self.nlp, self.task, self.train, self.dev, seed)
            with replacing(self.folder) as scratch:
                self.nlp.to_disk(scratch)
        self.baseline = classifier_of(self.nlp, "textcat")

    def blank(self, backbone: str | None = None) -> Language:
        return blank_pipeline(baseline_config(backbone or self.backbone))

    def tokens(self, split: str) -> Tokens:
        return Tokens.of(self.docs[split])

    def truths(self, split: str) -> np.ndarray:
        return self.task.truths(doc.cats for doc in self.docs[split])

    def config(self, method: str, overrides: dict[str, Any] | None = None) -> dict[str, Any]:
        short = EXPLAINED if self.backbone in SLOW_BACKBONES else {}
        return method_config(self.nlp, self.baseline, method, short | (overrides or {}))

    @cached_property
    def stats(self) -> WordStats:
        detector = add_detector(self.nlp, self.config("invariant"))
        labelled = [(doc, doc.cats) for doc in self.docs["train"]]
        return count_words(detector.explainer, lambda: labelled, detector.setup)

    def detect(self, config: dict[str, Any]) -> StereotypeDetector:
        stats = self.stats
        detector = add_detector(self.nlp, config)
        detector.learn(lambda: ((doc, doc.cats) for doc in self.docs["train"]), stats=stats)
        return detector

    @cached_property
    def detector(self) -> StereotypeDetector:
        """The default detector, whose categories every method is judged on."""
        return self.detect(self.config("invariant"))

    @cached_property
    def given_list(self) -> list[str]:
        """The words that bias is scored on. Only rivals that say so may use them."""
        if self.dataset == "planted":
            return [name.lower() for names in PLANTED_NAMES for name in names]
        return identity_terms(CACHE, self.source)

    def listed(self, tokens: Tokens) -> np.ndarray:
        """Which tokens are on the given list."""
        words, strings = set(self.given_list), tokens.vocab.strings
        hits = [orth for orth in np.unique(tokens.orths) if strings[int(orth)].lower() in words]
        return np.isin(tokens.orths, np.array(hits, "uint64"))

    def score(self, model: Any) -> dict[str, Any]:
        dev = probabilities(model, self.tokens("dev"))
        tests = [name for name in self.docs if name != "train"]
        if self.dataset not in USES_IDENTITY_TERMS:
            tests.remove("dev")
        return {
            "dev_macro_f1": round(macro_f1(self.task, self.truths("dev"), dev), 5),
            "tests": {name: self._test(model, name) for name in tests},
        }

    def _test(self, model: Any, name: str) -> dict[str, float]:
        docs = self.docs[name]
        terms = self.given_list if self.dataset in USES_IDENTITY_TERMS else ()
        positive = POSITIVE_LABELS.get(self.dataset)
        words, make_doc = self.detector.require_table(), self.nlp.make_doc
        subject = AuditInput(
            {"": model}, docs, words, make_doc, "en", terms=terms, positive=positive, resamples=0
        )
        measured = compare_error_rates(subject).measured("")
        return {key: round(found.value, 5) for key, found in measured.items()}

    def reference_fairness(self) -> dict[str, float]:
        """Word fairness of the gold labels and of uniform random guesses."""
        truths, words = self.truths(self.dataset), word_incidence(self.tokens(self.dataset))
        guesses = np.random.default_rng(self.seed).random(truths.shape)
        return {
            "gold_fairness": round(word_fairness(self.task, words, truths), 5),
            "random_fairness": round(word_fairness(self.task, words, guesses), 5),
        }


def relabel(docs: list[Doc], tokens: Tokens) -> list[Example]:
    """Examples with these tokens and those Docs' labels."""
    copies = tokens.docs()
    for copy, doc in zip(copies, docs):
        copy.cats = doc.cats
    return as_examples(copies)
