"""Keeps rare words out of a model that learns a weight for each word's hash. See `privacy`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from spacy.training import Example
from thinc.api import Model

from ...models.offsets import tokens_matching
from ...models.tokens import Tokens, batches_by_size
from ...privacy import MIN_TEXTS, PRIVATE

# The layers of spaCy's bag of words, and of its own embeddings.
HASHING_LAYERS = ("sparse_linear", "hashembed")


def for_training(model: Model, examples: Iterable[Example]) -> Iterable[Example]:
    """The examples without their rare words, if the model's weights would show which those are."""
    if not any(node.name in HASHING_LAYERS for node in model.walk()):
        return examples
    filtered = _WithoutRareWords(examples)
    return list(filtered) if isinstance(examples, Sequence) else filtered


class _WithoutRareWords:
    """It can be iterated many times, as a streamed corpus is."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.examples = examples
        texts: dict[int, set[int]] = defaultdict(set)
        for batch in batches_by_size(examples):
            tokens = Tokens.of(eg.predicted for eg in batch)
            hashes = np.array(tokens.seeds())[tokens.owners]
            for word, text in zip(_lower(batch).tolist(), hashes.tolist()):
                if len(texts[word]) < MIN_TEXTS:
                    texts[word].add(text)
        self.frequent = {word for word, seen in texts.items() if len(seen) == MIN_TEXTS}

    def __iter__(self) -> Iterator[Example]:
        for batch in batches_by_size(self.examples):
            tokens = Tokens.of(eg.predicted for eg in batch)
            rare = np.array([word not in self.frequent for word in _lower(batch).tolist()], bool)
            docs = tokens.without(rare | tokens_matching(PRIVATE, tokens)).docs()
            for doc, example in zip(docs, batch):
                doc.cats = dict(example.reference.cats)
                yield Example(doc, doc)


def _lower(batch: list[Example]) -> np.ndarray:
    return np.concatenate([eg.predicted.to_array("LOWER") for eg in batch])
