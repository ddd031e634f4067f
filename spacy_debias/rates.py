"""Ratios and the AUC, which both the search for shortcuts and the audit use."""

import numpy as np


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """NaN where the denominator is 0."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def auc(
    scores: np.ndarray, positive: np.ndarray, negative: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The chance that a positive text outscores a negative one. Ties count half.

    `weights` has a row of text weights for each value that is returned.
    """
    below = np.flatnonzero(negative)
    below = below[np.argsort(scores[below])]
    mass = np.zeros((len(weights), len(below) + 1))
    np.cumsum(weights.take(below, axis=1), axis=1, dtype="d", out=mass[:, 1:])
    low, high = (
        np.searchsorted(scores[below], scores[positive], side) for side in ("left", "right")
    )
    of_positives = weights.compress(positive, axis=1)
    wins = (of_positives * (mass.take(low, axis=1) + mass.take(high, axis=1))).sum(axis=1) / 2
    return ratio(wins, of_positives.sum(axis=1) * mass[:, -1])
