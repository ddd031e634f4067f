"""Finds given phrases, however the tokenizer splits them."""

from collections.abc import Collection, Iterator

import numpy as np

from ..models.tokens import CACHED_WORDS, Tokens, WordCache


class PhraseFinder:
    """`phrases` are in lower case, with single spaces.

    They are compared letter by letter, since "St. Louis" and "st. louis" give other tokens.
    """

    def __init__(self, phrases: Collection[str]) -> None:
        self.phrases = phrases
        beginnings = {phrase[:end] for phrase in phrases for end in range(1, len(phrase))}
        self._beginnings = beginnings
        self._begins_one = WordCache(
            lambda forms: np.array([form.lower() in beginnings for form in forms], bool),
            CACHED_WORDS,
        )

    def __call__(self, tokens: Tokens) -> Iterator[tuple[int, int, str]]:
        """The start, the end and the phrase of each match of two tokens or more."""
        starts = np.flatnonzero(self._begins_one(tokens))
        limits = tokens.bounds[tokens.bounds.searchsorted(starts, "right")]
        for start, limit in zip(starts.tolist(), limits.tolist()):
            text = ""
            for i in range(start, limit):
                orth, _, spaced = tokens.array[i].tolist()
                form = tokens.vocab.strings[orth].lower()
                if form.isspace():
                    text = text.rstrip() + " "
                else:
                    if i > start and text + form in self.phrases:
                        yield start, i + 1, text + form
                    text += form + " " * spaced
                if text not in self._beginnings:
                    break
