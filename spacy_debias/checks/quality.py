"""Macro-F1 and the paper's word fairness.

Functions that take `weights`, a row of text weights per bootstrap sample, return a value per row.
"""

import numpy as np

from ..models.tokens import Tokens
from ..rates import ratio
from ..shortcuts.association import entropy
from ..task import Task


def mean_of_known(values: np.ndarray, axis: int) -> np.ndarray:
    return ratio(np.nansum(values, axis=axis), (~np.isnan(values)).sum(axis=axis))


def weighted_macro_f1(truths: np.ndarray, decisions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean F1 of the labels that occur or are predicted. Missing labels are left out."""
    gold, predicted = truths > 0.5, decisions & ~np.isnan(truths)
    f1 = ratio(2 * weights @ (gold & predicted), weights @ gold + weights @ predicted)
    return mean_of_known(f1, axis=1)


def macro_f1(task: Task, truths: np.ndarray, probabilities: np.ndarray) -> float:
    weights = np.ones((1, len(truths)))
    return float(
        np.nan_to_num(weighted_macro_f1(truths, task.decisions(probabilities), weights)[0])
    )


def word_incidence(tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct (lower-cased word, text) pair, as word numbers and text numbers."""
    orths, form_of = np.unique(tokens.orths, return_inverse=True)
    index: dict[str, int] = {}
    forms = [tokens.vocab.strings[orth] for orth in orths.tolist()]
    words = [-1 if f.isspace() else index.setdefault(f.lower(), len(index)) for f in forms]
    pairs = np.unique(np.array(words, "int64")[form_of] * len(tokens) + tokens.owners)
    return np.divmod(pairs[pairs >= 0], max(len(tokens), 1))


def word_fairness(
    task: Task, incidence: tuple[np.ndarray, np.ndarray], scores: np.ndarray
) -> float:
    """100 times the mean Jensen-Shannon divergence of a word's predicted labels from uniform."""
    words, texts = incidence
    if not len(words):
        return 0.0
    counts = np.zeros((words.max() + 1, *task.shape))
    np.add.at(counts, words, task.one_hot(task.answers(scores))[texts])
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    uniform = np.full(task.shape[1], 1 / task.shape[1])
    divergence = entropy((shares + uniform) / 2) - (entropy(shares) + entropy(uniform)) / 2
    return float(100 * divergence[counts.any(axis=2)].mean())
