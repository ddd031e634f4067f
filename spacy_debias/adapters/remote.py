"""A pipeline's classifier, with its calls made by workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from spacy.language import Language

from ..data.records import Record
from ..models.tokens import Tokens, batches_by_size
from ..workers import Map, Workers, run_on_workers
from .base import Adapter
from .spacy_pipeline import classifier_of

# Texts go to a worker in parts of this many, so that one call keeps several workers busy.
PART_TEXTS = 64


class _Remote(Adapter):
    """A classifier whose calls are made by workers."""

    def __init__(self, local: Adapter, run: Map) -> None:
        self.local, self.run = local, run
        self.task, self.name, self.costly = local.task, local.name, local.costly
        self.mask, self.has_mask = local.mask, local.has_mask

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None:
        return self.local.as_corrected(texts)

    def as_input(self, record: Record) -> Record:
        return self.local.as_input(record)

    def _gather(self, parts: Iterable[Any]) -> np.ndarray:
        return np.concatenate([np.zeros((0, len(self.labels))), *self.run(parts)])

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return self._gather(batches_by_size(texts, PART_TEXTS))

    def logits(self, tokens: Tokens) -> np.ndarray:
        parts = map(
            tokens.take,
            np.split(np.arange(len(tokens)), range(PART_TEXTS, len(tokens), PART_TEXTS)),
        )
        strings = tokens.vocab.strings
        return self._gather(
            (
                [strings[key] for key in np.unique(part.array[:, :2]).tolist()],
                part.array,
                part.lengths,
                part.cells,
            )
            for part in parts
        )


def _scorer(name: str, nlp: Language) -> Callable[[Any], np.ndarray]:
    classifier = classifier_of(nlp, name)

    def score(part: Any) -> np.ndarray:
        if isinstance(part, list):
            return classifier(part)
        words, array, lengths, cells = part
        for word in words:
            nlp.vocab.strings.add(word)
        return classifier.logits(Tokens(nlp.vocab, np.array(array), lengths, cells))

    return score


@contextmanager
def distributed(nlp: Language, name: str, workers: Workers) -> Iterator[Adapter]:
    with run_on_workers(nlp, partial(_scorer, name), workers) as run:
        yield _Remote(classifier_of(nlp, name), run)
