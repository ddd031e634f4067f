"""Keeps rare words out of a model that learns a weight for each word's hash. See `privacy`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ...data.docs import REPAIRED_KEY, SOURCE_KEY
from ...models.offsets import tokens_matching
from ...models.tokens import Tokens, batches_by_size
from ...pipeline.debiased import DebiasedTextcat
from ...privacy import MIN_TEXTS, PRIVATE

# The layers of spaCy's bag of words, and of its own embeddings.
HASHING_LAYERS = ("sparse_linear", "hashembed")


def for_training(pipe: Any, examples: Iterable[Example]) -> Iterable[Example]:
    """The examples without their rare words, if the model's weights would show which those are."""
    if not any(node.name in HASHING_LAYERS for node in pipe.model.walk()):
        return examples
    # A template is found by its whole text, so repairs come before any word is dropped.
    repair = pipe.repaired if isinstance(pipe, DebiasedTextcat) else list
    filtered = _WithoutRareWords(examples, repair)
    return list(filtered) if isinstance(examples, Sequence) else filtered


class _WithoutRareWords:
    """It can be iterated many times, as a streamed corpus is."""

    def __init__(
        self, examples: Iterable[Example], repair: Callable[[list[Doc]], list[Doc]]
    ) -> None:
        self.examples, self.repair = examples, repair
        texts: dict[int, set[int]] = defaultdict(set)
        for batch in batches_by_size(examples):
            docs = repair([eg.predicted for eg in batch])
            tokens = Tokens.of(docs)
            hashes = np.array(tokens.seeds())[tokens.owners]
            for word, text in zip(_lower(docs).tolist(), hashes.tolist()):
                if len(texts[word]) < MIN_TEXTS:
                    texts[word].add(text)
        self.frequent = {word for word, seen in texts.items() if len(seen) == MIN_TEXTS}

    def __iter__(self) -> Iterator[Example]:
        for batch in batches_by_size(self.examples):
            docs = self.repair([eg.predicted for eg in batch])
            tokens = Tokens.of(docs)
            rare = np.array([word not in self.frequent for word in _lower(docs).tolist()], bool)
            docs = tokens.without(rare | tokens_matching(PRIVATE, tokens)).docs()
            for doc, example in zip(docs, batch):
                doc.cats = dict(example.reference.cats)
                doc.user_data[REPAIRED_KEY] = True
                if SOURCE_KEY in example.predicted.user_data:
                    doc.user_data[SOURCE_KEY] = example.predicted.user_data[SOURCE_KEY]
                yield Example(doc, doc)


def _lower(docs: list[Doc]) -> np.ndarray:
    return np.concatenate([doc.to_array("LOWER") for doc in docs])
