"""Which way a word should push, going by the words that mean something like it.

"Awful" should push toward a bad review, because "terrible" and "dreadful" do. No such company
speaks for "Netflix". A regression from the words' vectors to their pushes captures that, and each
word is predicted from all the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import Ridge

from ..models.vectors import unit
from .encoder import WordEncoder

# The ridge penalty of a bag of words, in texts. A word's count is smoothed with the second number.
TEXT_PENALTY, SMOOTHING = 100, 20
# A word's push is its weight in that bag, plus this much of its plain skew. The weight discounts a
# topic that many words share, and the skew is the steadier of the two in short texts.
SKEW_WEIGHT = 0.3
# No push counts for more than this many of the usual size, so that a few brands cannot back
# each other.
MAX_PUSH = 3.0
# The penalty on directions of meaning, in units of their mean variance. Only the broad ones pass.
MEANING_PENALTY = 15
# Likeness to a label's name counts up to this much: in full if it ranks words as the data does, or
# predicts their pushes nearly as well as the other words do. "Positive" then counts for more than
# they, "civil" for little, and "1" for nothing.
NAME_WEIGHT, SAME_RANKING, AS_GOOD = 1.5, (0.45, 0.75), (0.25, 0.8)
# The other words are taken to predict with at least this correlation, or chance would favour a
# name.
MIN_CORRELATION = 0.15
# Scores are in standard deviations of at least this many words. A small vocabulary is filled up
# with ordinary ones, or a template's adjectives would set the scale by which they are judged.
MIN_WORDS = 1000
# From this score a word is backed. Its support, from 0 to 1, is then a half.
BACKED, SUPPORT_WIDTH = 1.4, 0.5
# As "not" and "awful" are in reviews. About one word in twenty is, for one label or another.
WELL_BACKED = 2.0
# A word that is this much nearer to its label's name than most words are is backed by that alone.
LIKE_THE_NAME = 3.0


def bag_of_words(doc_term_matrix: Any, targets: np.ndarray, penalty: float = TEXT_PENALTY) -> Ridge:
    return Ridge(alpha=penalty, solver="sparse_cg", tol=1e-3).fit(doc_term_matrix.tocsr(), targets)


def standardised(columns: np.ndarray) -> np.ndarray:
    """Each at mean 0 and deviation 1, with outliers cut back."""
    spread = np.sqrt(np.mean(columns**2, axis=0))
    cut = np.clip(columns / np.maximum(spread, 1e-12), -MAX_PUSH, MAX_PUSH)
    return (cut - cut.mean(axis=0)) / np.maximum(cut.std(axis=0), 1e-12)


def weights_of(doc_term_matrix: Any, targets: np.ndarray) -> np.ndarray:
    """A row per word, and a column per label."""
    return standardised(
        bag_of_words(doc_term_matrix, targets).coef_.T.reshape(-1, targets.shape[1])
    )


def pushes_of(doc_term_matrix: Any, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    skew = doc_term_matrix.T @ (targets - targets.mean(axis=0))
    skew /= doc_term_matrix.getnnz(axis=0)[:, None] + SMOOTHING
    return standardised(weights + SKEW_WEIGHT * standardised(skew))


class Space:
    """The vectors of a vocabulary, which come first, and of the ordinary words that fill it up."""

    def __init__(
        self, encoder: WordEncoder, words: Sequence[str], labels: Sequence[str], exclusive: bool
    ) -> None:
        ordinary = list(encoder.known)[: 8 * MIN_WORDS : 8][: max(MIN_WORDS - len(words), 0)]
        self.encoder, self.size, self.words = encoder, len(words), [*words, *ordinary]
        raw = encoder(self.words)
        self._centre = raw.mean(axis=0)
        self.vectors = unit(raw - self._centre).astype("d")
        self._names = self([label.replace("_", " ").lower() for label in labels])
        self.names = (self._names - self._names.mean(axis=0) * exclusive).T

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        return unit(self.encoder(words) - self._centre).astype("d")

    def is_like_its_label(self, vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """For each word, whether it says about what the name of that label does."""
        usual, own = self.vectors @ self._names.T, vectors @ self._names.T
        like = own - usual.mean(axis=0) >= LIKE_THE_NAME * usual.std(axis=0)
        return like[np.arange(len(own)), labels]

    def fit(self, pushes: np.ndarray, words: np.ndarray) -> "Meaning":
        """`pushes` has a row for each of these numbers of words."""
        own, width = self.vectors[words], self.vectors.shape[1]
        penalty = MEANING_PENALTY * max(len(words), 1) / width
        solved = np.linalg.solve(own.T @ own + penalty * np.eye(width), own.T)
        directions, leverage = solved @ pushes, np.sum(own * solved.T, axis=1, keepdims=True)
        learned = self.vectors @ directions
        learned[words] = (learned[words] - leverage * pushes) / (1 - leverage)
        named = self.vectors @ self.names
        by_name = correlation(named[words], pushes) - 1 / np.sqrt(len(words))
        by_others = correlation(learned[words], pushes).clip(MIN_CORRELATION)
        weight = np.maximum(
            np.interp(correlation(learned, named), SAME_RANKING, (0, NAME_WEIGHT)),
            np.interp(by_name / by_others, AS_GOOD, (0, NAME_WEIGHT)),
        )
        first, second = (1 / np.maximum(part.std(axis=0), 1e-12) for part in (learned, named))
        scores = learned * first + named * second * weight
        mean, spread = scores.mean(axis=0), np.maximum(scores.std(axis=0), 1e-12)
        directions = directions * first + self.names * second * weight
        scaled = (scores - mean) / spread, directions / spread, mean / spread
        return Meaning(self, pushes, words, weight > NAME_WEIGHT / 2, *scaled)


@dataclass(frozen=True)
class Meaning:
    """`scores` say how far each word of the space should push each label, by the others.

    It was fitted on the `pushes` of the `words` with these numbers. `fits_name` says of each label
    whether its name means what those do.
    """

    space: Space
    pushes: np.ndarray
    words: np.ndarray
    fits_name: np.ndarray
    scores: np.ndarray
    directions: np.ndarray
    mean: np.ndarray

    def of(self, words: Sequence[str]) -> np.ndarray:
        """The scores of words or phrases that it was not fitted on."""
        return self.space(words) @ self.directions - self.mean

    def without(self, words: np.ndarray) -> "Meaning":
        """As the other words alone would give it, if there are any."""
        kept = ~np.isin(self.words, words)
        return self.space.fit(self.pushes[kept], self.words[kept]) if kept.any() else self

    def backing(self, scores: np.ndarray, profile: np.ndarray) -> np.ndarray:
        """The scores, taken in the direction in which each word does push.

        Among several labels a word may mean the one it favours, or just rule out another.
        """
        spread = np.atleast_2d(np.cov(self.scores.T))
        sizes = np.sqrt(np.maximum(np.sum(profile @ spread * profile, axis=1), 1e-24))
        favoured = np.where(profile == profile.max(axis=1, keepdims=True), scores, -np.inf)
        favoured[profile <= 0] = -np.inf
        return np.maximum(np.sum(scores * profile, axis=1) / sizes, favoured.max(axis=1))


def as_support(backing: np.ndarray) -> np.ndarray:
    return expit((backing - BACKED) / SUPPORT_WIDTH)


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between the columns of the same number. That with a constant is 0."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    return np.mean(first * second, axis=0) / np.maximum(
        first.std(axis=0) * second.std(axis=0), 1e-12
    )
