"""Weights that give labelled texts other rates of labels, and the uncertainty of a change.

A dev set may be far more or less balanced than the texts that a model will meet.
"""

import numpy as np

from ..task import Task

# A change that shows in none of n texts may still be in about this many of the next n.
UNSEEN_CHANGES = 2
# A model is taken to expect each of its two labels at least this often.
RAREST = 0.1


def with_rates(task: Task, truths: np.ndarray, rates: np.ndarray | float = 1.0) -> np.ndarray:
    """A weight for each text, with a mean of 1. By default every label counts alike.

    The labels of a multi-label task cannot be weighted apart, so its weights are all 1.
    """
    known = np.nan_to_num(truths)
    if not (task.exclusive and known.any()):
        return np.ones(len(truths))
    weights = known @ (rates / (known.sum(axis=0) + 1))
    return weights / weights.mean()


def as_the_model_expects(
    task: Task, truths: np.ndarray, logits: np.ndarray, cautious: bool = False
) -> np.ndarray:
    """Weights for the rates at which a binary model predicts each label as often as it occurs.

    `cautious` rates are no more lopsided than the texts' own.
    """
    if not task.is_binary:
        return np.ones(len(truths))
    known, predicted = np.nan_to_num(truths), task.decisions(task.probabilities(logits))
    misses = ((known * ~predicted).sum(axis=0) + 0.5) / (known.sum(axis=0) + 1)
    rarest = known.sum(axis=0).min() / max(known.sum(), 1) if cautious else RAREST
    return with_rates(task, truths, (misses[::-1] / misses.sum()).clip(rarest, 1 - rarest))


def standard_error(resampled: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of a change in a rate, from its bootstrap values in the last axis and the texts' weights.

    The bootstrap alone gives 0 where few texts happen to show no change.
    """
    effective_size = weights.sum() ** 2 / max(weights @ weights, 1e-9)
    spread = np.ma.masked_invalid(resampled).std(axis=-1)
    return np.hypot(np.ma.filled(spread, 0), UNSEEN_CHANGES / max(effective_size, UNSEEN_CHANGES))
