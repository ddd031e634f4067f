"""Finds given shortcuts in texts."""

from collections.abc import Iterable

import numpy as np

from ..mentions.phrases import PhraseFinder
from ..models.tokens import CACHED_WORDS, Tokens, WordCache


class Hider:
    """`spellings` are words and phrases in lower case, with single spaces."""

    def __init__(self, spellings: Iterable[str]) -> None:
        self.spellings = frozenset(spellings)
        # Only a tokenizer can tell a word from a phrase, so each is looked for as both.
        self._phrases = PhraseFinder(self.spellings)
        self._words = WordCache(self._describe, CACHED_WORDS)

    def _describe(self, forms: list[str]) -> np.ndarray:
        rows = [(form.lower() in self.spellings, form.isspace()) for form in forms]
        return np.array(rows, bool).reshape(-1, 2)

    def __call__(self, tokens: Tokens) -> np.ndarray:
        """Which tokens are in one. The blank line above a signature counts as a part of it."""
        found, is_space = self._words(tokens).T.copy()
        for start, end, _ in self._phrases(tokens):
            found[start:end] = True
        found[:-1] |= is_space[:-1] & found[1:] & (tokens.owners[1:] == tokens.owners[:-1])
        return found

    def holders(self, tokens: Tokens) -> np.ndarray:
        """The numbers of the texts that hold one."""
        return np.unique(tokens.owners[self(tokens)])
