"""Which words are weakened: all that have no support, in a text that has some."""

from collections.abc import Collection

import numpy as np

from ..models.tokens import CACHED_WORDS, Tokens, WordCache

# One of these is kept if a supported word follows within so many tokens, or "not very good" would
# be "good".
NEGATIONS = "not n't n’t nt no never nor neither cannot without hardly barely nothing".split()
REACH = 3
# These are never kept alone. They keep the word that they are part of, which may say anything.
CONTRACTED = ("n't", "n’t", "nt")
# A negation turns round up to this many of the tokens after it, within its clause.
SCOPE, CLAUSE_ENDS = 4, ", ; . ! ? but".split()


class Weakener:
    """`spared` words, like the supported ones, are never weakened."""

    def __init__(self, supported: Collection[str], spared: Collection[str]) -> None:
        self.supported, self.spared = frozenset(supported).difference(CONTRACTED), frozenset(spared)
        self._words = WordCache(self._describe, CACHED_WORDS)

    def _describe(self, forms: list[str]) -> np.ndarray:
        rows = [
            (
                *(
                    word in listed
                    for listed in (self.supported, self.spared, NEGATIONS, CLAUSE_ENDS)
                ),
                word.isspace(),
            )
            for word in map(str.lower, forms)
        ]
        return np.array(rows, bool).reshape(-1, 5)

    def __call__(self, tokens: Tokens, negated_too: bool = False) -> np.ndarray:
        """What is written as one word stays whole: another tokenizer would not read "n't" alone.

        `negated_too` is for a model that would take the "good" of "not good" for praise.
        """
        supported, spared, negations, clause_ends, is_space = self._words(tokens).T
        owners, counting = tokens.owners, supported
        if negated_too:
            counting = supported & (negations | ~_negated(negations, clause_ends, owners))
        kept = counting | spared
        for step in range(1, REACH + 1):
            kept[:-step] |= negations[:-step] & supported[step:] & (owners[:-step] == owners[step:])
        ends = (tokens.array[:, 2] > 0) | is_space | np.roll(is_space, -1)
        ends[tokens.bounds[1:][tokens.lengths > 0] - 1] = True
        runs = np.cumsum(ends) - ends
        has_supported = np.bincount(owners, supported, len(tokens)) > 0
        return (np.bincount(runs, kept) == 0)[runs] & has_supported[owners]


def _negated(negations: np.ndarray, clause_ends: np.ndarray, owners: np.ndarray) -> np.ndarray:
    goes_on = (owners[1:] == owners[:-1]) & ~clause_ends[1:]
    negated = np.zeros(len(owners), bool)
    for _ in range(SCOPE):
        negated[1:] = (negations | negated)[:-1] & goes_on
    return negated
