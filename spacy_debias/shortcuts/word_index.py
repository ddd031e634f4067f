"""Texts as numbered words, and which texts hold which."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_matrix

from ..models.tokens import Tokens

# These count as stop words. Any other, such as an emoji, may mean something.
PUNCTUATION = set(".,!?;:'\"()-’“”")


@dataclass(frozen=True)
class WordIndex:
    """White space is left out. A *place* is an index into `ids`, `owners` and `positions`.

    Attributes:
        words: In lower case.
        ids: The number of the word at each place.
        positions: The number of the token there, among all of `tokens`.
    """

    tokens: Tokens
    words: list[str]
    ids: np.ndarray
    positions: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens) -> "WordIndex":
        orths, form_of = np.unique(tokens.orths, return_inverse=True)
        forms = [tokens.vocab.strings[orth].lower() for orth in orths.tolist()]
        words = sorted({form for form in forms if not form.isspace()})
        numbers = {word: number for number, word in enumerate(words)}
        ids = np.array([numbers.get(form, -1) for form in forms], "int64")[form_of]
        return cls(tokens, words, ids[ids >= 0], np.flatnonzero(ids >= 0))

    @cached_property
    def owners(self) -> np.ndarray:
        return self.tokens.owners[self.positions]

    @cached_property
    def is_stop(self) -> np.ndarray:
        """For each word, whether it is a stop word or plain punctuation."""
        vocab = self.tokens.vocab
        return np.array([word in PUNCTUATION or vocab[word].is_stop for word in self.words], bool)

    @cached_property
    def is_symbol(self) -> np.ndarray:
        return np.array([not any(map(str.isalnum, word)) for word in self.words], bool)

    def doc_term_matrix(self, free: np.ndarray | None = None) -> csc_matrix:
        """1 where a text holds a word. Only the places that are `free` count."""
        at = slice(None) if free is None else free
        return incidence(self.owners[at], self.ids[at], (len(self.tokens), len(self.words)))

    def matrix_of(self, groups: Sequence[np.ndarray]) -> csc_matrix:
        """A column for each group of places, with 1 for the texts that they are in."""
        places = np.concatenate([np.zeros(0, "int64"), *groups])
        columns = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        return incidence(self.owners[places], columns, (len(self.tokens), len(groups)))

    def spelling(self, start: int, length: int) -> str:
        """The words from a place on, in lower case and with single spaces."""
        first, last = self.positions[[start, start + length - 1]]
        part = Tokens(
            self.tokens.vocab, self.tokens.array[first : last + 1], np.array([last + 1 - first])
        )
        return " ".join(part.texts()[0].lower().split())


def incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csc_matrix:
    matrix = csc_matrix((np.ones(len(rows)), (rows, columns)), shape)
    matrix.data[:] = 1
    return matrix
