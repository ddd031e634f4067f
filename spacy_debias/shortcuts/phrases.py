"""Finds the fixed phrases that follow a label, such as a signature or a line of a template."""

from typing import NamedTuple

import numpy as np

from .association import LabelCounts
from .thresholds import Thresholds
from .word_index import WordIndex, incidence

# Phrases grow from this many bigrams, those with the largest share.
MAX_SEEDS = 1000
# Up to this length, a phrase with one content word must be nearly the only use of that word. "The
# iPhone" would otherwise be told apart from "iPhone".
SHORT = 3
SENTENCE_ENDS, ARTICLES = (".", "!", "?"), ("a", "an", "the")


class Phrase(NamedTuple):
    """A sequence of `length` words that begins at each of `starts`, which are places in an index.

    `with_symbols` are the starts where its usual punctuation stands `before` and `after` it.
    """

    starts: np.ndarray
    length: int
    with_symbols: np.ndarray = np.zeros(0, "int64")
    before: int = 0
    after: int = 0

    @property
    def places(self) -> np.ndarray:
        symbols = self.with_symbols[:, None] + np.arange(-self.before, self.length + self.after)
        return np.union1d(self.starts[:, None] + np.arange(self.length), symbols)


def find_phrases(index: WordIndex, labels: LabelCounts, thresholds: Thresholds) -> list[Phrase]:
    """Grow the bigrams that follow a label into phrases. No two phrases overlap.

    A phrase of length 1 is a word with its usual punctuation.
    """
    finder = _Finder(index, labels, thresholds)
    found: list[Phrase] = []
    seeds = finder.seeds()
    # Single words come last, so that none takes a part of a phrase.
    for shortest in (2, 1):
        found += filter(None, (finder.grow(starts, shortest) for starts in seeds))
    return found


class _Finder:
    def __init__(self, index: WordIndex, labels: LabelCounts, thresholds: Thresholds) -> None:
        self.index, self.labels, self.ids = index, labels, index.ids
        self.thresholds = thresholds
        self.free = np.ones(len(self.ids), bool)
        self.uses = np.bincount(self.ids, minlength=len(index.words))
        self.shares = labels.association(index.doc_term_matrix()).share * ~index.is_stop
        order = np.argsort(self.ids, kind="stable")
        self.places_of = np.split(order, np.cumsum(self.uses)[:-1])

    def seeds(self) -> list[np.ndarray]:
        """The places of each skewed pair of words, the most skewed first."""
        index, owners = self.index, self.index.owners
        at = np.flatnonzero(owners[1:] == owners[:-1])
        keys = self.ids[at] * len(index.words) + self.ids[at + 1]
        _, pair, uses = np.unique(keys, return_inverse=True, return_counts=True)
        common = uses[pair] >= self.thresholds.phrase_texts
        at, (pairs, pair) = at[common], np.unique(pair[common], return_inverse=True)
        association = self.labels.association(
            incidence(owners[at], pair, (len(index.tokens), len(pairs)))
        )
        best = np.argsort(-association.share, kind="stable")[:MAX_SEEDS]
        groups = np.split(at[np.argsort(pair, kind="stable")], np.cumsum(np.bincount(pair))[:-1])
        return [groups[i] for i in best if association.p[i] < self.thresholds.phrase_p]

    def grow(self, starts: np.ndarray, shortest: int) -> Phrase | None:
        starts, length = starts[self.free[starts] & self.free[starts + 1]], 2
        if len(starts) < self.thresholds.phrase_texts:
            return None
        while (kept := self._same_neighbour(starts, length)) is not None:
            starts, length = kept, length + 1
        while (kept := self._same_neighbour(starts, -1)) is not None:
            starts, length = kept - 1, length + 1
        phrase = self._trim_symbols(Phrase(starts, length))
        if phrase is None or not self._holds_together(phrase):
            return None
        phrase = self._without_frame(phrase)
        if phrase is None or phrase.length < shortest or len(phrase.places) == len(phrase.starts):
            return None
        starts = self._runs(self._words(phrase), 1)[-1]
        starts = starts[self.free[starts[:, None] + np.arange(phrase.length)].all(axis=1)]
        phrase = phrase._replace(starts=starts)
        association = self.labels.association(self.index.matrix_of([phrase.starts]))
        strongest = self.shares[self._words(phrase)].max()
        if association.p[0] >= self.thresholds.phrase_p or strongest >= max(
            self.thresholds.dominant_share, self.thresholds.phrase_outweighed * association.share[0]
        ):
            return None
        self.free[phrase.places] = False
        np.subtract.at(self.uses, self.ids[phrase.places], 1)
        return phrase

    def _neighbours(self, starts: np.ndarray, offset: int) -> tuple[np.ndarray, np.ndarray]:
        """Those starts that have a word at this distance in the same text, and its place."""
        at, owners = (starts + offset).clip(0, len(self.ids) - 1), self.index.owners
        inside = (at == starts + offset) & (owners[at] == owners[starts])
        return starts[inside], at[inside]

    def _same_neighbour(self, starts: np.ndarray, offset: int) -> np.ndarray | None:
        kept, at = self._neighbours(starts, offset)
        kept, words = kept[self.free[at]], self.ids[at[self.free[at]]]
        if not len(kept):
            return None
        kept = kept[words == np.bincount(words).argmax()]
        return (
            kept
            if len(kept)
            >= max(self.thresholds.phrase_fixed * len(starts), self.thresholds.phrase_texts)
            else None
        )

    def _words(self, phrase: Phrase) -> np.ndarray:
        return self.ids[phrase.starts[0] : phrase.starts[0] + phrase.length]

    def _trim_symbols(self, phrase: Phrase) -> Phrase | None:
        """Symbols at the ends are hidden with it, unless they end a longer sentence."""
        words = self._words(phrase)
        real = np.flatnonzero(~self.index.is_symbol[words])
        if not len(real):
            return None
        ends = np.flatnonzero([self.index.words[word] in SENTENCE_ENDS for word in words])
        first, last = int(real[0]), int(real[-1])
        start = max(ends[ends < first], default=-1) + 1
        end = min(ends[ends > last], default=len(words)) if first == last else len(words)
        starts = phrase.starts + first
        return Phrase(starts, last + 1 - first, starts, first - start, end - last - 1)

    def _holds_together(self, phrase: Phrase) -> bool:
        words = self._words(phrase)
        content = int((~self.index.is_stop[words]).sum())
        cohesion = len(phrase.starts) / max(int(self.uses[words].min()), 1)
        if content > 1 or phrase.length > SHORT:
            return cohesion >= self.thresholds.phrase_cohesion
        return cohesion >= self.thresholds.phrase_fixed and (content > 0 or phrase.length == 1)

    def _without_frame(self, phrase: Phrase) -> Phrase | None:
        words = self._words(phrase)
        left, right = self._frame(words, 1), self._frame(words[::-1], -1)
        if left + right >= phrase.length:
            # Neither end says anything alone, so it is the two together that do.
            return phrase
        if phrase.length - left - right == 2 and self.index.words[words[left]] in ARTICLES:
            left += 1
        inner = Phrase(phrase.starts + left, phrase.length - left - right)
        return self._trim_symbols(inner) if left or right else phrase

    def _runs(self, words: np.ndarray, step: int) -> list[np.ndarray]:
        """Where the first of these words stands, then the first two, and so on."""
        runs = [self.places_of[words[0]]]
        for offset, word in enumerate(words[1:], 1):
            kept, at = self._neighbours(runs[-1], step * offset)
            runs.append(kept[self.ids[at] == word])
        return runs

    def _frame(self, words: np.ndarray, step: int) -> int:
        """How many words at one end, read inward, say nothing of the label."""
        doc_term_matrix = self.index.matrix_of(self._runs(words, step))
        share, texts = (
            self.labels.association(doc_term_matrix).share,
            doc_term_matrix.getnnz(axis=0),
        )
        is_frame = share[:-1] < self.thresholds.phrase_frame * share[-1] * texts[-1] / texts[:-1]
        # A stop word that mostly stands elsewhere is too common for its skew to tell.
        is_frame[:1] &= (
            not self.index.is_stop[words[0]]
            or texts[-1] >= self.thresholds.phrase_cohesion * texts[0]
        )
        return int(np.flatnonzero(is_frame).max(initial=-1)) + 1
