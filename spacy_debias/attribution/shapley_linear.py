"""Exact Shapley values of a bag of n-grams: a sum of small games, one per window."""

from collections.abc import Callable

import numpy as np

from .result import Attribution
from .shapley_exact import all_coalitions, shapley_matrix


def explain_ngrams(
    keys: np.ndarray,
    mask: int,
    max_size: int,
    weigh: Callable[[np.ndarray], np.ndarray],
    bias: np.ndarray,
) -> Attribution:
    """`weigh` takes (n-grams, size) keys to their (n-grams, labels) weights."""
    values = np.zeros((len(keys), len(bias)))
    base = bias.astype("d")
    for size in range(1, min(max_size, len(keys)) + 1):
        windows = np.lib.stride_tricks.sliding_window_view(keys, size)
        masked = np.where(all_coalitions(size)[:, None], windows, np.uint64(mask))
        outputs = weigh(masked.reshape(-1, size)).reshape(2**size, len(windows), -1)
        base = base + outputs[0].sum(axis=0)
        for offset, shares in enumerate(np.tensordot(shapley_matrix(size), outputs, 1)):
            values[offset : offset + len(windows)] += shares
    return Attribution(values, np.zeros_like(values), base, base + values.sum(axis=0))
