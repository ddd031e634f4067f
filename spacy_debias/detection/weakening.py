"""Which words are weakened: all that are not evidence, in a text that has some."""

from collections.abc import Collection

import numpy as np

from ..models.tokens import CACHED_WORDS, Tokens, WordCache

# One of these is kept if evidence follows within so many tokens, or "not very good" would be
# "good".
NEGATIONS = "not n't n’t nt no never nor neither cannot without hardly barely nothing".split()
REACH = 3
# These are never evidence alone. They keep the word that they are part of, which may say anything.
CONTRACTED = ("n't", "n’t", "nt")


class Weakener:
    """`spared` words, like the evidence, are never weakened."""

    def __init__(self, evidence: Collection[str], spared: Collection[str]) -> None:
        self.evidence, self.spared = frozenset(evidence).difference(CONTRACTED), frozenset(spared)
        self._words = WordCache(self._describe, CACHED_WORDS)

    def _describe(self, forms: list[str]) -> np.ndarray:
        rows = [
            (word in self.evidence, word in self.spared, word in NEGATIONS, word.isspace())
            for word in map(str.lower, forms)
        ]
        return np.array(rows, bool).reshape(-1, 4)

    def __call__(self, tokens: Tokens) -> np.ndarray:
        """What is written as one word stays whole: another tokenizer would not read "n't" alone."""
        evidence, spared, negations, is_space = self._words(tokens).T
        kept, owners = evidence | spared, tokens.owners
        for step in range(1, REACH + 1):
            kept[:-step] |= negations[:-step] & evidence[step:] & (owners[:-step] == owners[step:])
        ends = (tokens.array[:, 2] > 0) | is_space | np.roll(is_space, -1)
        ends[tokens.bounds[1:][tokens.lengths > 0] - 1] = True
        runs = np.cumsum(ends) - ends
        has_evidence = np.bincount(owners, evidence, len(tokens)) > 0
        return (np.bincount(runs, kept) == 0)[runs] & has_evidence[owners]
