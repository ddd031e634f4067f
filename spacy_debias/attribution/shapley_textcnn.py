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
# Up to this many tokens, searching all windows is quicker than testing when to stop.
SHORT_TEXT = 100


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
    gains, levels = np.zeros((pairs, n, LANES), np.float32), np.zeros(4 * LANES, np.float32)
    floor, touched = np.zeros(LANES, np.float32), np.zeros(n + widths.max(), np.bool_)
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
                    _walk(
                        parts,
                        word_of,
                        width,
                        order,
                        back,
                        windows,
                        touched,
                        floor,
                        levels,
                        gains[pair],
                    )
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
    touched: np.ndarray,
    floor: np.ndarray,
    levels: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Unmask the tokens in order, and add each one's change in the pooled activations to `gains`.

    `windows` is (windows, LANES), flattened, and `floor` is the floor of each filter's ReLU.
    `levels` is scratch space for four values per filter: its pooled activation, whether that was
    lowered, what it was before the step, and the least that it can be. They share an array, and
    indices are unsigned, so that numba vectorises the loops.
    """
    n, lanes = len(order), np.uint64(len(floor))
    lowered, before, least = np.uint64(LANES), np.uint64(2 * LANES), np.uint64(3 * LANES)
    windows[:], levels[:], touched[:] = 0, 0, False
    # While any window is fully masked, no maximum is below 0.
    masked = n + width - 1
    for lane in range(lanes):
        levels[lane] = levels[before + lane] = levels[least + lane] = max(floor[lane], 0)
    for i in range(n):
        token = np.uint64(order[n - 1 - i if backwards else i])
        word, had_masked = np.uint64(word_of[token]), masked > 0
        for offset in range(np.uint64(width)):
            masked -= not touched[token + offset]
            touched[token + offset] = True
            window, part = (token + offset) * lanes, offset * lanes
            for lane in range(lanes):
                old = windows[window + lane]
                new = windows[window + lane] = old + parts[word, part + lane]
                was_top = (old >= levels[lane]) & (old > levels[least + lane])
                levels[lowered + lane] += was_top & (new < old)
                levels[lane] = max(levels[lane], new)
        if had_masked and not masked:
            for lane in range(lanes):
                levels[lowered + lane] += levels[lane] <= 0
                levels[least + lane] = floor[lane]
        for lane in range(lanes):
            if levels[lowered + lane]:
                largest = levels[least + lane]
                for other in range(np.uint64(n + width - 1)):
                    largest = max(largest, windows[other * lanes + lane])
                    # A text that repeats itself has many windows of the same value.
                    if n > SHORT_TEXT and largest >= levels[lane]:
                        break
                levels[lane], levels[lowered + lane] = largest, 0
        for lane in range(lanes):
            gains[token, lane] += levels[lane] - levels[before + lane]
            levels[before + lane] = levels[lane]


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
