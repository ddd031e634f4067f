"""A word's support: whether words of similar meaning point to the same label as it does.

"Awful" points to a bad review, and so do "terrible" and "dreadful". Nothing similar to "Netflix"
does. So each word gets a *polarity* from the data, and a ridge regression predicts that from its
embedding, leaving the word itself out. The standardised prediction is the word's *z*.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np
from scipy.sparse import spmatrix
from scipy.special import expit

from ..models.vectors import unit
from ..task import Task
from .bag_of_words import ridge_weights
from .encoder import WordEncoder
from .thresholds import Thresholds

# The ridge penalty of the bag of words, and the smoothing of a word's label rates, both in texts.
TEXT_PENALTY, SMOOTHING = 100, 20
# A polarity is a word's weight in that bag, plus this much of its label rate. The weight discounts
# a topic that many words share, and the rate is the steadier of the two in short texts.
RATE_WEIGHT = 0.3
# Polarities are clipped at this many deviations, so that a few brands cannot support each other.
MAX_POLARITY = 3.0
# The ridge penalty on the embeddings, in units of their mean variance. Only broad directions pass.
EMBEDDING_PENALTY = 15
# Similarity to a label's name has up to this weight. It rises over this range with how well the
# name predicts the polarities, relative to the regression. "Positive" gets all of it, and "1" none.
NAME_WEIGHT, AS_GOOD = 1.5, (0.25, 0.8)
# The regression is taken to have at least this correlation, or chance would favour a name.
MIN_CORRELATION = 0.15
# A smaller vocabulary is filled up with ordinary words, or a template's adjectives would set the
# scale of z.
MIN_WORDS = 1000


def standardised(columns: np.ndarray) -> np.ndarray:
    """Each column at mean 0 and deviation 1, after its outliers are clipped."""
    spread = np.sqrt(np.mean(columns**2, axis=0))
    cut = np.clip(columns / np.maximum(spread, 1e-12), -MAX_POLARITY, MAX_POLARITY)
    return (cut - cut.mean(axis=0)) / np.maximum(cut.std(axis=0), 1e-12)


def word_weights(matrix: spmatrix, targets: np.ndarray) -> np.ndarray:
    """(words, labels): the standardised weights of a bag of words."""
    return standardised(ridge_weights(matrix, targets, TEXT_PENALTY))


def word_polarities(matrix: spmatrix, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(words, labels): how strongly each word points to each label in the data."""
    rates = matrix.T @ (targets - targets.mean(axis=0))
    rates /= matrix.getnnz(axis=0)[:, None] + SMOOTHING
    return standardised(weights + RATE_WEIGHT * standardised(rates))


class Embeddings:
    """Centred unit `vectors` for the `size` words of a vocabulary, and then for filler words.

    The `rare` words are those that must not be stored.
    """

    def __init__(
        self, encoder: WordEncoder, words: Sequence[str], task: Task, rare: Set[str]
    ) -> None:
        filler = list(encoder.known)[: 8 * MIN_WORDS : 8][: max(MIN_WORDS - len(words), 0)]
        self.encoder, self.size, self.words = encoder, len(words), [*words, *filler]
        self._rare, raw = rare, encoder(self.words, rare)
        self._centre = raw.mean(axis=0)
        self.vectors = unit(raw - self._centre).astype("d")
        names = self.embed([label.replace("_", " ").lower() for label in task.labels])
        self.name_directions = (names - names.mean(axis=0) * task.exclusive).T

    def embed(self, words: Sequence[str]) -> np.ndarray:
        return unit(self.encoder(words, self._rare) - self._centre).astype("d")


@dataclass(frozen=True)
class SupportModel:
    """The regression from embeddings to polarities.

    Attributes:
        words: The indices, in `embeddings`, of the words that it was fitted on.
        polarities: (words, labels), what it was fitted to.
        fits_name: (labels,) whether a label's name means what its words do.
        scores: (all embedded words, labels), the leave-one-out z of each.
    """

    embeddings: Embeddings
    words: np.ndarray
    polarities: np.ndarray
    fits_name: np.ndarray
    scores: np.ndarray
    coefficients: np.ndarray
    offset: np.ndarray

    @classmethod
    def fit(
        cls, embeddings: Embeddings, words: np.ndarray, polarities: np.ndarray
    ) -> "SupportModel":
        x, width = embeddings.vectors[words], embeddings.vectors.shape[1]
        penalty = EMBEDDING_PENALTY * max(len(words), 1) / width
        solved = np.linalg.solve(x.T @ x + penalty * np.eye(width), x.T)
        coefficients, leverage = solved @ polarities, np.sum(x * solved.T, axis=1, keepdims=True)
        learned = embeddings.vectors @ coefficients
        learned[words] = (learned[words] - leverage * polarities) / (1 - leverage)

        named = embeddings.vectors @ embeddings.name_directions
        by_name = correlation(named[words], polarities) - 1 / np.sqrt(len(words))
        by_others = correlation(learned[words], polarities).clip(MIN_CORRELATION)
        weight = np.interp(by_name / by_others, AS_GOOD, (0, NAME_WEIGHT))
        first, second = (1 / np.maximum(part.std(axis=0), 1e-12) for part in (learned, named))
        scores = learned * first + named * second * weight
        mean, spread = scores.mean(axis=0), np.maximum(scores.std(axis=0), 1e-12)
        coefficients = coefficients * first + embeddings.name_directions * second * weight
        scaled = (scores - mean) / spread, coefficients / spread, mean / spread
        return cls(embeddings, words, polarities, weight > NAME_WEIGHT / 2, *scaled)

    def predict(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, labels): the z of words or phrases that it was not fitted on."""
        return self.embeddings.embed(texts) @ self.coefficients - self.offset

    def without(self, words: np.ndarray) -> "SupportModel":
        """The same model, fitted on all words but these, if any are left."""
        kept = ~np.isin(self.words, words)
        return (
            self.fit(self.embeddings, self.words[kept], self.polarities[kept])
            if kept.any()
            else self
        )

    def along(self, scores: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """(terms,) z: the (terms, labels) scores, projected on the way that each term points."""
        spread = np.atleast_2d(np.cov(self.scores.T))
        sizes = np.sqrt(np.maximum(np.sum(direction @ spread * direction, axis=1), 1e-24))
        return np.sum(scores * direction, axis=1) / sizes


def as_support(z: np.ndarray, thresholds: Thresholds) -> np.ndarray:
    """From 0 to 1, and a half where a word starts to count as supported."""
    return expit(2 * (z - thresholds.supported_z))


def correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Pearson's r between the columns of the same index. That with a constant is 0."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    deviations = first.std(axis=0) * second.std(axis=0)
    return np.mean(first * second, axis=0) / np.maximum(deviations, 1e-12)
