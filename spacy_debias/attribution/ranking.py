"""How skewed a word is, and how much the model leans on it."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from ..shortcuts.association import entropy, skew
from .stats import SCALE, WordStats

# The model leans on a category that gives this share of all evidence,
# if its words' skew is also this many standard deviations from chance.
MIN_SHARE = 0.01
MIN_SKEW = 3.1


@dataclass(frozen=True)
class WordScores:
    """An entry per word. `toward` is a flat answer number, which `mean` and `error` refer to."""

    words: list[str]
    texts: np.ndarray
    entropy: np.ndarray
    toward: np.ndarray
    mean: np.ndarray
    error: np.ndarray
    importance: np.ndarray
    evidence: np.ndarray


def score_words(stats: WordStats) -> WordScores:
    """Score each word. In a multi-label task, a word is judged on the label it tells most about.

    `importance` is the paper's: the mean SHAP value toward the gold label. Mass is how far the
    word separates the classes' logits, each class counting equally. `evidence` is mass times skew.
    """
    counts, explained, words = stats["counts"], stats["explained"], np.arange(len(stats.index))
    n = np.maximum(explained.sum(axis=2, keepdims=True), 1)
    means = stats["shap"] / SCALE / n
    variances = np.maximum(stats["squares"] / SCALE / n - means**2, 0) / np.maximum(n - 1, 1)
    # In a text that was not explained, a word is taken to have its mean value.
    totals = stats["gold"] / SCALE + (counts - explained) * means
    evidence = np.maximum((totals / np.maximum(stats.texts, 1)).sum(axis=2), 0) * skew(
        stats["counts"], stats.texts
    )
    question = evidence.argmax(axis=1)
    at = words, question
    answer = means[at].argmax(axis=1)
    return WordScores(
        words=list(stats.index),
        texts=counts.sum(axis=2).max(axis=1, initial=0),
        entropy=entropy(counts[at]),
        toward=question * counts.shape[2] + answer,
        mean=means[(*at, answer)],
        error=np.where(n[at][:, 0] > 1, np.sqrt(variances[(*at, answer)]), np.nan),
        importance=(stats["gold"] / SCALE / n).sum(axis=2)[at],
        evidence=evidence[at],
    )


def evidence_weights(stats: WordStats) -> np.ndarray:
    """About the evidence that each word would have if its mean SHAP value were 1."""
    rates = stats["counts"] / np.maximum(stats.texts, 1)
    uneven = np.abs(rates - rates.mean(axis=2, keepdims=True)).sum(axis=2)
    return (uneven * skew(stats["counts"], stats.texts)).max(axis=1, initial=0)


def top_count(candidates: int, proportion: float) -> int:
    return ceil(round(candidates * proportion, 9))


def leans_on(share: float, skew: float) -> bool:
    return share >= MIN_SHARE and skew >= MIN_SKEW
