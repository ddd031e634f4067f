"""Finds given shortcuts in texts."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from ..mentions.phrases import PhraseFinder
from ..models.tokens import CACHED_WORDS, Tokens, WordCache


def _describe(spellings: frozenset[str], forms: list[str]) -> np.ndarray:
    rows = [(form.lower() in spellings, form.isspace()) for form in forms]
    return np.array(rows, bool).reshape(-1, 2)


class Hider:
    """`spellings` are words and phrases in lower case, with single spaces."""

    def __init__(self, spellings: Iterable[str]) -> None:
        known = frozenset(spellings)
        # Only a tokenizer can tell a word from a phrase, so each is looked for as both.
        self._phrases = PhraseFinder(known)
        # A cache that referred to its owner would keep its megabytes until a full collection.
        self._words = WordCache(partial(_describe, known), CACHED_WORDS)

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


def holders_of_each(shortcuts: Sequence[Sequence[str]], tokens: Tokens) -> list[np.ndarray]:
    """The numbers of the texts that hold each shortcut, given as its spellings.

    A Hider looks at every word that it meets, so it is shown only the texts that have the letters.
    """
    texts = [" ".join(text.casefold().split()) for text in tokens.texts()] if shortcuts else []
    found = []
    for spellings in shortcuts:
        at = [i for s in map(str.casefold, spellings) for i, text in enumerate(texts) if s in text]
        likely = np.unique(np.array(at, "int64"))
        found.append(likely[Hider(spellings).holders(tokens.take(likely))] if at else likely)
    return found
