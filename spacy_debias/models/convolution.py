"""Compiled loops for TextCNN, on words that are already projected through the filters.

A projection table has a row per word. Its columns run over widths, then offsets in the window,
then filters. Windows overhang both ends of a text, where they read zeros, as they do for a mask.
"""

import numpy as np

from .compiled import compiled


@compiled(fastmath=True)
def max_pool(
    table: np.ndarray, rows: np.ndarray, bounds: np.ndarray, widths: np.ndarray, bias: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """ReLU and max over windows, and the first token of each winning window."""
    n_filters = len(bias) // len(widths)
    pooled = np.zeros((len(bounds) - 1, len(bias)), np.float32)
    winners = np.zeros(pooled.shape, np.int32)
    window = np.empty(n_filters, np.float32)
    for text in range(len(bounds) - 1):
        start, end = bounds[text], bounds[text + 1]
        column = 0
        for k, width in enumerate(widths):
            own = slice(k * n_filters, (k + 1) * n_filters)
            best, winner, own_bias = pooled[text, own], winners[text, own], bias[own]
            for first in range(start - width + 1, end):
                for f in range(n_filters):
                    window[f] = own_bias[f]
                for token in range(max(first, start), min(first + width, end)):
                    at = column + (token - first) * n_filters
                    part = table[rows[token], at : at + n_filters]
                    for f in range(n_filters):
                        window[f] += part[f]
                position = np.int32(first)
                for f in range(n_filters):
                    winner[f] = position if window[f] > best[f] else winner[f]
                    best[f] = max(best[f], window[f])
            column += width * n_filters
    return pooled, winners


@compiled(fastmath=True)
def filter_gradient(
    d_pooled: np.ndarray,
    winners: np.ndarray,
    vectors: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    widths: np.ndarray,
) -> np.ndarray:
    """Only the winning window of each filter has a gradient, so this skips all the others."""
    n_filters = d_pooled.shape[1] // len(widths)
    gradient = np.zeros((widths.sum() * n_filters, vectors.shape[1]), np.float32)
    column = 0
    for k, width in enumerate(widths):
        for f in range(n_filters):
            for text in range(len(d_pooled)):
                scale = d_pooled[text, k * n_filters + f]
                if scale == 0:
                    continue
                first = winners[text, k * n_filters + f]
                for token in range(max(first, bounds[text]), min(first + width, bounds[text + 1])):
                    target = gradient[column + (token - first) * n_filters + f]
                    vector = vectors[rows[token]]
                    for d in range(len(vector)):
                        target[d] += scale * vector[d]
        column += width * n_filters
    return gradient
