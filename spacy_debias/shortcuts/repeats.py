"""Finds the fixed phrases that follow a label, such as a signature or a line of a template."""

from typing import NamedTuple

import numpy as np

from .sample import Sample, incidence
from .skew import Labels

# A pair of words is grown into a phrase if it is in this many texts, and this unlikely by chance.
MIN_TEXTS, MAX_P = 5, 0.01
# The most skewed pairs are enough: a long phrase uses up all of its own at once.
MAX_SEEDS = 1000
# A phrase takes in the next word if that stands there in this share of its uses.
FIXED = 0.75
# A phrase must hold this share of the uses of its rarest word. A short one with one content word
# must be FIXED, or "the iPhone" would be told apart from "iPhone".
COHESION, SHORT = 0.25, 3
# Words at an end are only a frame, as in "I saw it on Netflix", if they have less than this share
# of the skew that the phrase alone would give them.
FRAME = 0.2
# A word that tells this much of the label, and this many times what a phrase does, is no part of
# it. In "awful on Netflix", the brand would go free in the company of evidence.
STRONG, OUTWEIGHS = 0.1, 1.5
SENTENCE_ENDS, ARTICLES = (".", "!", "?"), ("a", "an", "the")


class Repeat(NamedTuple):
    """`starts` are places in a sample.

    `signed` are those of them that have its usual signs, so many `before` it and `after` it.
    """

    starts: np.ndarray
    length: int
    signed: np.ndarray = np.zeros(0, "int64")
    before: int = 0
    after: int = 0

    @property
    def places(self) -> np.ndarray:
        signs = self.signed[:, None] + np.arange(-self.before, self.length + self.after)
        return np.union1d(self.starts[:, None] + np.arange(self.length), signs)


def find_repeats(sample: Sample, labels: Labels) -> list[Repeat]:
    """No two share a place. One of a single word is that word with its usual punctuation."""
    finder = _Finder(sample, labels)
    found: list[Repeat] = []
    seeds = finder.seeds()
    # A phrase may hold enough of a word's uses only once another phrase has taken the rest.
    for shortest in (2, 2, 1):
        found += filter(None, (finder.grow(starts, shortest) for starts in seeds))
    return found


class _Finder:
    def __init__(self, sample: Sample, labels: Labels) -> None:
        self.sample, self.labels, self.ids = sample, labels, sample.ids
        self.free = np.ones(len(self.ids), bool)
        self.uses = np.bincount(self.ids, minlength=len(sample.words))
        self.shares = labels.skew(sample.holders()).share * ~sample.is_grammar
        order = np.argsort(self.ids, kind="stable")
        self.places_of = np.split(order, np.cumsum(self.uses)[:-1])

    def seeds(self) -> list[np.ndarray]:
        """The places of each skewed pair of words, the most skewed first."""
        sample, owners = self.sample, self.sample.owners
        at = np.flatnonzero(owners[1:] == owners[:-1])
        keys = self.ids[at] * len(sample.words) + self.ids[at + 1]
        _, pair, uses = np.unique(keys, return_inverse=True, return_counts=True)
        common = uses[pair] >= MIN_TEXTS
        at, (pairs, pair) = at[common], np.unique(pair[common], return_inverse=True)
        skew = self.labels.skew(incidence(owners[at], pair, (len(sample.tokens), len(pairs))))
        best = np.argsort(-skew.share, kind="stable")[:MAX_SEEDS]
        groups = np.split(at[np.argsort(pair, kind="stable")], np.cumsum(np.bincount(pair))[:-1])
        return [groups[i] for i in best if skew.p[i] < MAX_P]

    def grow(self, starts: np.ndarray, shortest: int) -> Repeat | None:
        starts, length = starts[self.free[starts] & self.free[starts + 1]], 2
        if len(starts) < MIN_TEXTS:
            return None
        while (kept := self._same_neighbour(starts, length)) is not None:
            starts, length = kept, length + 1
        while (kept := self._same_neighbour(starts, -1)) is not None:
            starts, length = kept - 1, length + 1
        repeat = self._without_signs(Repeat(starts, length))
        if repeat is None or not self._holds_together(repeat):
            return None
        repeat = self._without_frame(repeat)
        if repeat is None or repeat.length < shortest or len(repeat.places) == len(repeat.starts):
            return None
        starts = self._runs(self._words(repeat), 1)[-1]
        starts = starts[self.free[starts[:, None] + np.arange(repeat.length)].all(axis=1)]
        repeat = repeat._replace(starts=starts)
        skew = self.labels.skew(self.sample.holders_of([repeat.starts]))
        strongest = self.shares[self._words(repeat)].max()
        if skew.p[0] >= MAX_P or strongest >= max(STRONG, OUTWEIGHS * skew.share[0]):
            return None
        self.free[repeat.places] = False
        np.subtract.at(self.uses, self.ids[repeat.places], 1)
        return repeat

    def _neighbours(self, starts: np.ndarray, offset: int) -> tuple[np.ndarray, np.ndarray]:
        """Those starts that have a word at this distance in the same text, and its place."""
        at, owners = (starts + offset).clip(0, len(self.ids) - 1), self.sample.owners
        inside = (at == starts + offset) & (owners[at] == owners[starts])
        return starts[inside], at[inside]

    def _same_neighbour(self, starts: np.ndarray, offset: int) -> np.ndarray | None:
        kept, at = self._neighbours(starts, offset)
        kept, words = kept[self.free[at]], self.ids[at[self.free[at]]]
        if not len(kept):
            return None
        kept = kept[words == np.bincount(words).argmax()]
        return kept if len(kept) >= max(FIXED * len(starts), MIN_TEXTS) else None

    def _words(self, repeat: Repeat) -> np.ndarray:
        return self.ids[repeat.starts[0] : repeat.starts[0] + repeat.length]

    def _without_signs(self, repeat: Repeat) -> Repeat | None:
        """Signs at the ends go with it, unless they end a sentence that it is only a part of."""
        words = self._words(repeat)
        real = np.flatnonzero(~self.sample.is_sign[words])
        if not len(real):
            return None
        ends = np.flatnonzero([self.sample.words[word] in SENTENCE_ENDS for word in words])
        first, last = int(real[0]), int(real[-1])
        start = max(ends[ends < first], default=-1) + 1
        end = min(ends[ends > last], default=len(words)) if first == last else len(words)
        starts = repeat.starts + first
        return Repeat(starts, last + 1 - first, starts, first - start, end - last - 1)

    def _holds_together(self, repeat: Repeat) -> bool:
        words = self._words(repeat)
        content = int((~self.sample.is_grammar[words]).sum())
        cohesion = len(repeat.starts) / max(int(self.uses[words].min()), 1)
        if content > 1 or repeat.length > SHORT:
            return cohesion >= COHESION
        return cohesion >= FIXED and (content > 0 or repeat.length == 1)

    def _without_frame(self, repeat: Repeat) -> Repeat | None:
        words = self._words(repeat)
        left, right = self._frame(words, 1), self._frame(words[::-1], -1)
        if left + right >= repeat.length:
            # Neither end says anything alone, so it is the two together that do.
            return repeat
        if repeat.length - left - right == 2 and self.sample.words[words[left]] in ARTICLES:
            left += 1
        inner = Repeat(repeat.starts + left, repeat.length - left - right)
        return self._without_signs(inner) if left or right else repeat

    def _runs(self, words: np.ndarray, step: int) -> list[np.ndarray]:
        """Where the first of these words stands, then the first two, and so on."""
        runs = [self.places_of[words[0]]]
        for offset, word in enumerate(words[1:], 1):
            kept, at = self._neighbours(runs[-1], step * offset)
            runs.append(kept[self.ids[at] == word])
        return runs

    def _frame(self, words: np.ndarray, step: int) -> int:
        """How many words at one end, read inward, say nothing of the label."""
        holders = self.sample.holders_of(self._runs(words, step))
        share, texts = self.labels.skew(holders).share, holders.getnnz(axis=0)
        is_frame = share[:-1] < FRAME * share[-1] * texts[-1] / texts[:-1]
        # A stop word that mostly stands elsewhere is too common for its skew to tell.
        is_frame[:1] &= not self.sample.is_grammar[words[0]] or texts[-1] >= COHESION * texts[0]
        return int(np.flatnonzero(is_frame).max(initial=-1)) + 1
