"""Compiled loops for TextCNN, on words that are already projected through the filters.

A projection table has a row per word. Its columns run over widths, then offsets in the window,
then filters. Windows overhang both ends of a text, where they read zeros, as they do for a mask.
"""

import numpy as np

from .compiled import compiled

# This many words' vectors stay in the processor's nearest caches while the filters pass by.
WORDS_AT_ONCE = 32


@compiled(fastmath=True)
def project(vectors: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """`vectors @ filters.T`, two words by four filters at a time.

    BLAS first rearranges the filters, which for one text's new words takes most of its time. It
    also rounds by the size of the batch, and a word must have one projection in any batch.
    """
    table, last = np.empty((len(vectors), len(filters)), np.float32), len(filters) - 1
    for first in range(0, len(vectors), WORDS_AT_ONCE):
        for j0 in range(0, len(filters), 4):
            j1, j2, j3 = min(j0 + 1, last), min(j0 + 2, last), min(j0 + 3, last)
            f0, f1, f2, f3 = filters[j0], filters[j1], filters[j2], filters[j3]
            for i in range(first, min(first + WORDS_AT_ONCE, len(vectors)), 2):
                k = min(i + 1, len(vectors) - 1)
                a, b = vectors[i], vectors[k]
                a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = np.float32(0)
                for d in range(len(a)):
                    a0, b0 = a0 + a[d] * f0[d], b0 + b[d] * f0[d]
                    a1, b1 = a1 + a[d] * f1[d], b1 + b[d] * f1[d]
                    a2, b2 = a2 + a[d] * f2[d], b2 + b[d] * f2[d]
                    a3, b3 = a3 + a[d] * f3[d], b3 + b[d] * f3[d]
                table[i, j0], table[i, j1], table[i, j2], table[i, j3] = a0, a1, a2, a3
                table[k, j0], table[k, j1], table[k, j2], table[k, j3] = b0, b1, b2, b3
    return table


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
            of_width = slice(k * n_filters, (k + 1) * n_filters)
            best, winner, own_bias = pooled[text, of_width], winners[text, of_width], bias[of_width]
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
