"""The words and phrases that are judged, with the texts that hold each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import hstack

from .. import privacy
from .association import LabelCounts
from .phrases import Phrase, find_phrases
from .thresholds import Thresholds
from .word_index import WordIndex

# The most frequent words that are in two texts or more. Each costs a few milliseconds to encode.
# With half as many, support agrees less with people on abuse, as it skips words that they judged.
MAX_WORDS, MIN_TEXTS = 8000, 2


@dataclass(frozen=True)
class Terms:
    """The single words come first, and then the phrases.

    Attributes:
        n_words: How many are single words.
        doc_term_matrix: A column per term, with 1 for each text that holds it.
        outside_phrases: The same, but a word does not count where it is in a phrase.
        places: Where each term stands in the `index`, and then the symbols that go with it.
        forms: Its other spellings, such as with the punctuation that goes with it.
        parts: The numbers of a phrase's words.
    """

    index: WordIndex
    texts: list[str]
    n_words: int
    doc_term_matrix: Any
    outside_phrases: Any
    is_stop: np.ndarray
    places: list[np.ndarray]
    forms: list[tuple[str, ...]]
    parts: list[np.ndarray]

    def __len__(self) -> int:
        return len(self.texts)

    def companions(self, chosen: np.ndarray, jaccard: float) -> dict[int, list[int]]:
        """Group the `chosen` terms that stand in the same texts, under the longest of each group.

        They are the pieces of a template with gaps, as in "Order 17 was sent by post".
        """
        columns = self.doc_term_matrix[:, chosen]
        shared = (columns.T @ columns).toarray()
        either = shared.diagonal()[:, None] + shared.diagonal() - shared
        left, found = np.ones(len(chosen), bool), {}
        for i in np.argsort([-len(self.texts[term]) for term in chosen], kind="stable"):
            if left[i]:
                left[i] = False
                together = left & (shared[i] >= jaccard * either[i])
                found[int(chosen[i])], left = chosen[together].tolist(), left & ~together
        return found

    def word_matrix_without(self, removed: np.ndarray) -> Any:
        """The (texts, single words) matrix, if the uses of the `removed` terms are deleted."""
        free = np.ones(len(self.index.ids), bool)
        for i in np.flatnonzero(removed):
            free[self.places[i]] = False
        ids = self.index.ids[[places[0] for places in self.places[: self.n_words]]]
        return self.index.doc_term_matrix(free)[:, ids]

    @cached_property
    def rare_words(self) -> set[str]:
        """Those that are in too few texts to be stored."""
        is_rare = self.doc_term_matrix.getnnz(axis=0) < privacy.MIN_TEXTS
        return set(compress(self.texts[: self.n_words], is_rare))

    @property
    def normalised_words(self) -> list[str]:
        """The single words as an encoder should read them: "n't" is "not"."""
        tokens, positions = self.index.tokens, self.index.positions
        norms = (tokens.array[positions[places[0]], 1] for places in self.places[: self.n_words])
        return [
            tokens.vocab.strings[int(norm)] if {"'", "’"} & set(word) else word
            for word, norm in zip(self.texts, norms)
        ]


def find_terms(index: WordIndex, labels: LabelCounts, thresholds: Thresholds) -> Terms:
    found_phrases, doc_term_matrix = (
        find_phrases(index, labels, thresholds),
        index.doc_term_matrix(),
    )
    texts = doc_term_matrix.getnnz(axis=0)
    chosen = np.sort(np.argsort(-texts, kind="stable")[: min(MAX_WORDS, sum(texts >= MIN_TEXTS))])
    number = np.full(len(index.words), -1)
    number[chosen] = np.arange(len(chosen))
    uses = np.bincount(index.ids, minlength=len(index.words))
    places = np.split(np.argsort(index.ids, kind="stable"), np.cumsum(uses)[:-1])
    free, signed = np.ones(len(index.ids), bool), {}
    for phrase in found_phrases:
        free[phrase.places] = False
        if phrase.length == 1:
            free[phrase.starts] = True
            word = index.ids[phrase.starts[0]]
            signed[word] = _with_symbols(index, phrase)
            signs = np.setdiff1d(phrase.places, phrase.starts)
            places[word] = np.concatenate([places[word], signs])
    phrases = [phrase for phrase in found_phrases if phrase.length > 1]
    inner = [index.ids[phrase.starts[0] : phrase.starts[0] + phrase.length] for phrase in phrases]
    columns = index.matrix_of([phrase.starts for phrase in phrases])
    return Terms(
        index,
        [index.words[i] for i in chosen] + [index.spelling(p.starts[0], p.length) for p in phrases],
        len(chosen),
        hstack([doc_term_matrix[:, chosen], columns], "csc"),
        hstack([index.doc_term_matrix(free)[:, chosen], columns], "csc"),
        np.concatenate([index.is_stop[chosen], np.zeros(len(phrases), bool)]),
        [places[i] for i in chosen] + [phrase.places for phrase in phrases],
        [signed.get(i, ()) for i in chosen]
        + [
            (
                *_with_symbols(index, phrase),
                *_owned(
                    index, words, len(phrase.starts) >= thresholds.phrase_owns_word * uses[words]
                ),
            )
            for phrase, words in zip(phrases, inner)
        ],
        [np.zeros(0, "int64")] * len(chosen)
        + [number[phrase_words][number[phrase_words] >= 0] for phrase_words in inner],
    )


def _with_symbols(index: WordIndex, phrase: Phrase) -> tuple[str, ...]:
    length = phrase.before + phrase.length + phrase.after
    if length == phrase.length:
        return ()
    return (index.spelling(phrase.with_symbols[0] - phrase.before, length),)


def _owned(index: WordIndex, words: np.ndarray, mostly_inside: np.ndarray) -> Sequence[str]:
    owned = mostly_inside & ~index.is_stop[words] & ~index.is_symbol[words]
    return [index.words[word] for word in words[owned]]
