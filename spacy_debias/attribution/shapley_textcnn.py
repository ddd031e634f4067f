"""Shapley values of a TextCNN, from its words' projections through each filter offset.

A logit is a weighted sum of filters, so each block of LANES filters is a game of its own. Blocks
walk independent permutations, each forwards and backwards, and their sampling errors largely
cancel in the sum. A step adds one token's projections to the windows that hold it. All windows are
searched again only where that lowered the maximum, which in a random order is rare.
"""

import numpy as np

from ..models.compiled import compiled
from .result import Attribution

# The filters in a block.
LANES = 16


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
    parts = np.zeros((len(words), widths.max() * LANES), np.float32)
    windows = np.zeros((n + widths.max()) * LANES, np.float32)
    gains, levels = np.zeros((pairs, n, LANES), np.float32), np.zeros(3 * LANES, np.float32)
    floor = np.zeros(LANES, np.float32)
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
                        parts[word, (width - 1 - offset) * LANES + lane] = source[lane]
            # The bias is the same in every window, so it moves into the floor of the ReLU.
            for lane in range(used):
                floor[lane] = -bias[unit + lane]
            gains[:] = 0
            for pair in range(pairs):
                state = _shuffle(order, state)
                for back in (False, True):
                    _walk(parts, word_of, width, order, back, windows, floor, levels, gains[pair])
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


@compiled(fastmath=True)
def _walk(
    parts: np.ndarray,
    word_of: np.ndarray,
    width: int,
    order: np.ndarray,
    backwards: bool,
    windows: np.ndarray,
    floor: np.ndarray,
    levels: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Unmask the tokens in order, and add each one's change in the pooled activations to `gains`.

    `windows` is (windows, LANES), flattened, and `floor` is the floor of each filter's ReLU.
    `levels` is scratch space for three values per filter: its maximum, whether that was lowered,
    and its last pooled activation. They share an array, and indices are unsigned, so that numba
    vectorises the loops.
    """
    n, lanes = len(order), np.uint64(len(floor))
    lowered, pooled = np.uint64(LANES), np.uint64(2 * LANES)
    windows[:], levels[:] = 0, 0
    for lane in range(lanes):
        levels[pooled + lane] = max(floor[lane], np.float32(0))
    for i in range(n):
        token = np.uint64(order[n - 1 - i if backwards else i])
        word = np.uint64(word_of[token])
        for offset in range(np.uint64(width)):
            window, part = (token + offset) * lanes, offset * lanes
            for lane in range(lanes):
                old = windows[window + lane]
                new = windows[window + lane] = old + parts[word, part + lane]
                levels[lowered + lane] += (old >= levels[lane]) & (new < old)
                levels[lane] = max(levels[lane], new)
        for lane in range(lanes):
            if levels[lowered + lane]:
                largest = windows[lane]
                for other in range(np.uint64(1), np.uint64(n + width - 1)):
                    largest = max(largest, windows[other * lanes + lane])
                    # Another window may have the same value, as all do that are still masked.
                    if largest >= levels[lane]:
                        break
                levels[lane], levels[lowered + lane] = largest, 0
        for lane in range(lanes):
            now = max(levels[lane], floor[lane])
            gains[token, lane] += now - levels[pooled + lane]
            levels[pooled + lane] = now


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
        block = weights[label, unit : unit + used]
        for token in range(n):
            total = squares = 0.0
            for pair in range(pairs):
                estimate = 0.0
                for lane in range(used):
                    estimate += gains[pair, token, lane] * block[lane]
                total += estimate / 2
                squares += estimate**2 / 4
            values[token, label] += total / pairs
            spread = max(squares - total**2 / pairs, 0.0)
            variances[token, label] += spread / (pairs * max(pairs - 1, 1))
