"""Shapley values of a TextCNN, from its words' projections through each filter offset.

A logit is a weighted sum of filters, so each block of LANES filters is a game of its own. Blocks
walk independent permutations, each forwards and backwards, and their sampling errors largely
cancel in the sum. A step adds one token's projections to the windows that hold it, and repairs a
tree of maxima only as far up as anything changes, so a walk is linear in the text's length.
"""

import numpy as np

from ..models.compiled import compiled
from .lanes import LANES, add, add_difference, prefetch, set_max, zero_rows
from .result import Attribution

# Walks over texts this long outgrow the cache, so they load memory this many steps ahead.
LONG_TEXT, LOOKAHEAD = 1500, 4


def explain_convolution(
    table: np.ndarray,
    rows: np.ndarray,
    widths: np.ndarray,
    bias: np.ndarray,
    output: tuple[np.ndarray, np.ndarray],
    pairs: int,
    seed: int,
) -> Attribution:
    """`table` is laid out as in models/convolution.py. `output` is the last layer's (W, b)."""
    weights, intercept = output
    values, variances = _walk_blocks(table, rows, widths, bias, weights, pairs, seed)
    base = weights @ np.maximum(bias, 0) + intercept
    errors = np.sqrt(variances) if pairs > 1 else np.full(values.shape, np.nan)
    return Attribution(values, errors, base, base + values.sum(axis=0))


@compiled(fastmath=True)
def _walk_blocks(
    table: np.ndarray,
    rows: np.ndarray,
    widths: np.ndarray,
    bias: np.ndarray,
    weights: np.ndarray,
    pairs: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    n, n_labels, n_filters = len(rows), len(weights), len(bias) // len(widths)
    values, variances = np.zeros((n, n_labels)), np.zeros((n, n_labels))
    # A copy per distinct word, and not per token, keeps long texts in the cache.
    words = np.unique(rows)
    word_of = np.searchsorted(words, rows)
    parts = zero_rows(len(words) * widths.max())
    tree, gains, levels = zero_rows(2 * (n + widths.max())), zero_rows(pairs * n), zero_rows(3)
    order = np.arange(n)
    state = np.uint64(seed)
    column = 0
    for k, width in enumerate(widths):
        for first in range(0, n_filters, LANES):
            used, unit = min(LANES, n_filters - first), k * n_filters + first
            for word, row in enumerate(words):
                for offset in range(width):
                    source = table[row, column + offset * n_filters + first :]
                    for lane in range(used):
                        parts[word * width + offset, lane] = source[lane]
            # The bias is the same in every window, so it moves into the floor of the ReLU.
            for lane in range(used):
                levels[0, lane] = -bias[unit + lane]
            gains[:] = 0
            for pair in range(pairs):
                state = _shuffle(order, state)
                _walk(parts, word_of, width, order, 0, 1, tree, levels, gains, pair * n)
                _walk(parts, word_of, width, order, n - 1, -1, tree, levels, gains, pair * n)
            _collect(gains, weights, unit, used, pairs, values, variances)
        column += width * n_filters
    return values, variances


@compiled(inline="always")
def _shuffle(order: np.ndarray, state: np.uint64) -> np.uint64:
    """Fisher-Yates on a linear congruential generator, which leaves numba's own untouched."""
    for i in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        j = np.int64(((state >> np.uint64(32)) * np.uint64(i + 1)) >> np.uint64(32))
        order[i], order[j] = order[j], order[i]
    return state


@compiled(inline="always")
def _walk(
    parts: np.ndarray,
    word_of: np.ndarray,
    width: int,
    order: np.ndarray,
    start: int,
    step: int,
    tree: np.ndarray,
    levels: np.ndarray,
    gains: np.ndarray,
    at: int,
) -> None:
    """Unmask the tokens in order, and credit each with the change in the pooled activations.

    Node i of `tree` is the maximum of nodes 2i and 2i + 1; the leaves are the windows. The rows of
    `levels` are the floor, the pooled value now, and the pooled value before the step.
    """
    leaves = len(order) + width - 1
    tree[: 2 * leaves] = 0
    set_max(levels, 2, tree, 1, levels, 0)
    for i in range(len(order)):
        if len(order) > LONG_TEXT and i + LOOKAHEAD < len(order):
            soon = order[start + step * (i + LOOKAHEAD)]
            prefetch(gains, at + soon)
            for offset in range(width):
                prefetch(parts, word_of[soon] * width + offset)
            for level in range(4):
                for offset in range(-1, (width >> level) + 2):
                    prefetch(tree, ((leaves + soon) >> level) + offset)
        token = order[start + step * i]
        low = leaves + token
        high = low + width - 1
        for offset in range(width):
            add(tree, high - offset, parts, word_of[token] * width + offset)
        changed = True
        while changed and high > 1:
            low, high, changed = max(low >> 1, 1), high >> 1, False
            for node in range(high, low - 1, -1):
                changed |= set_max(tree, node, tree, 2 * node, tree, 2 * node + 1)
        set_max(levels, 1, tree, 1, levels, 0)
        add_difference(gains, at + token, levels, 1, levels, 2)


@compiled(fastmath=True, inline="always")
def _collect(
    gains: np.ndarray,
    weights: np.ndarray,
    unit: int,
    used: int,
    pairs: int,
    values: np.ndarray,
    variances: np.ndarray,
) -> None:
    """Add a block's mean over pairs to the values, and the variance of that mean."""
    n = len(values)
    for label in range(len(weights)):
        own = weights[label, unit : unit + used]
        for token in range(n):
            total = squares = 0.0
            for pair in range(pairs):
                estimate = 0.0
                for lane in range(used):
                    estimate += gains[pair * n + token, lane] * own[lane]
                total += estimate / 2
                squares += estimate**2 / 4
            values[token, label] += total / pairs
            spread = max(squares - total**2 / pairs, 0.0)
            variances[token, label] += spread / (pairs * max(pairs - 1, 1))
