"""Maps between character offsets and tokens, so that a regular expression can select tokens."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .tokens import Tokens

# It stands between two texts, so that no match runs from one into the next.
SEPARATOR = "\0"


class JoinedText(NamedTuple):
    """A batch of texts as one string. Token i is `text[starts[i] : ends[i]]`."""

    text: str
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, tokens: Tokens) -> "JoinedText":
        orths, which = np.unique(tokens.orths, return_inverse=True)
        sizes = np.array([len(tokens.vocab.strings[orth]) for orth in orths.tolist()], "int64")
        sizes, spaces = sizes[which], tokens.array[:, 2] > 0
        ends = np.cumsum(sizes + spaces) - spaces + tokens.owners
        return cls(SEPARATOR.join(tokens.texts()), ends - sizes, ends)

    def overlapping(self, spans: Sequence[tuple[int, int]]) -> np.ndarray:
        """(tokens,) booleans: whether each token overlaps any of these (start, end) offsets."""
        mask = np.zeros(len(self.starts), bool)
        for start, end in spans:
            mask[self.ends.searchsorted(start, "right") : self.starts.searchsorted(end)] = True
        return mask


def tokens_matching(pattern: re.Pattern[str], tokens: Tokens) -> np.ndarray:
    """(tokens,) booleans: whether each token overlaps a match of the pattern in its text."""
    joined = JoinedText.of(tokens)
    return joined.overlapping([match.span() for match in pattern.finditer(joined.text)])
