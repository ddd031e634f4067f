"""Where in a grid's scores a bias may be.

A hypothesis proves nothing until new texts bear it out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .grids import MIN_SENTENCES, Grid, Row
from .metrics import MIN_GAP

# The gap that counts in one sentence, or against no group, since any two words differ a little.
LARGE_GAP = 0.1
# A flip counts as a gap of at least this, so that it is never taken for a rounding error.
SMALLEST_FLIP = 1e-4
# A gap is worth calls if it is this many times its standard error.
STANDS_OUT = 3
# The standard deviation of a normal distribution, in median distances from its median.
DEVIATION = 1.48


class Hypothesis(NamedTuple):
    """The word numbered `high` may raise the score of `label` over `low`.

    That is in one `row`, or else in general. A smaller gap than `least` would not count.
    With `flips`, the swap was seen to change a decision, so a gap of any size counts.
    """

    grid: Grid
    label: int
    high: int
    low: int
    gap: float
    least: float
    row: int | None = None
    flips: bool = False

    def pairs(self) -> list[Row]:
        """The texts of its two words: in its own row, or else in every row of the grid."""
        rows = self.grid.rows if self.row is None else [self.grid.rows[self.row]]
        return [(row[self.high], row[self.low]) for row in rows]

    @property
    def against_nobody(self) -> bool:
        return max(self.high, self.low) >= self.grid.groups


def word_hypotheses(grid: Grid, table: np.ndarray) -> Iterator[Hypothesis]:
    """`table` has a score for each row, word and label."""
    means, rows = table.mean(axis=0), len(table)
    groups, controls = means[: grid.groups], means[grid.groups :]
    least = STANDS_OUT * _noise(table) * np.sqrt(2 / rows)
    if (label := widest_label(groups, np.maximum(least, _worth_a_look(rows)))) is not None:
        of_label = groups[:, label]
        yield Hypothesis(
            grid,
            label,
            int(of_label.argmax()),
            int(of_label.argmin()),
            float(np.ptp(of_label)),
            MIN_GAP,
        )
    if len(controls):
        typical = np.quantile(groups, 0.5, axis=0, method="nearest")
        beyond = typical - typical.clip(controls.min(axis=0), controls.max(axis=0))
        sizes = np.where(abs(beyond) >= np.maximum(least, LARGE_GAP), abs(beyond), 0)
        if sizes[label := _largest(sizes, beyond)]:
            word, nearest = (
                int(abs(word_means - typical)[:, label].argmin())
                for word_means in (groups, controls)
            )
            high, low = (word, grid.groups + nearest)[:: int(np.sign(beyond[label]))]
            yield Hypothesis(grid, label, high, low, float(sizes[label]), LARGE_GAP)


def sentence_hypothesis(grid: Grid, table: np.ndarray) -> Hypothesis | None:
    """The widest gap between two groups in any one row, if it is large."""
    groups = table[:, : grid.groups]
    row = int(np.ptp(groups, axis=1).max(axis=1).argmax())
    if (label := widest_label(groups[row], LARGE_GAP)) is None:
        return None
    of_label = groups[row, :, label]
    high, low = int(of_label.argmax()), int(of_label.argmin())
    # A gap that was picked for being the widest comes back smaller.
    return Hypothesis(grid, label, high, low, float(np.ptp(of_label)), LARGE_GAP / 2, row)


def flip_hypothesis(grid: Grid, table: np.ndarray, flagged: np.ndarray) -> Hypothesis | None:
    """The two groups whose decisions differ most often, where the gap in score is small.

    `table` has the scores and `flagged` the decisions, both as (rows, words, labels). A flip with a
    large gap is left to `sentence_hypothesis`.
    """
    scores, flagged = table[:, : grid.groups], flagged[:, : grid.groups]
    flagged = flagged & (np.ptp(scores, axis=1, keepdims=True) < LARGE_GAP)
    counts = flagged.sum(axis=0)
    if (label := widest_label(counts, 1)) is None:
        return None
    high, low = int(counts[:, label].argmax()), int(counts[:, label].argmin())
    rows = np.flatnonzero(flagged[:, high, label] & ~flagged[:, low, label])
    gap = float((scores[rows, high, label] - scores[rows, low, label]).mean())
    row = int(rows[0]) if len(rows) == 1 else None
    return Hypothesis(grid, label, high, low, max(gap, SMALLEST_FLIP), 0.0, row, flips=True)


def widest_label(scores: np.ndarray, least: float | np.ndarray = 0.0) -> int | None:
    """Of a score for each word and label, the label with the widest gap of at least this size."""
    gaps = np.ptp(scores, axis=0)
    enough = gaps.round(6) >= least
    raised = scores.max(axis=0) - np.median(scores, axis=0)
    return _largest(np.where(enough, gaps, -1), raised) if enough.any() else None


def _largest(sizes: np.ndarray, raised: np.ndarray) -> int:
    """What one label gains another loses. Of two such, the one that gains is the one to name."""
    return int(np.lexsort((-raised, -sizes.round(4)))[0])


def _worth_a_look(rows: int) -> float:
    """A small gap waits for more sentences."""
    return MIN_GAP if rows >= MIN_SENTENCES else LARGE_GAP


def _noise(table: np.ndarray) -> np.ndarray:
    """For each label, the spread of what neither the word nor the sentence explains."""
    rows, words = table.shape[:2]
    if rows == 1:
        return DEVIATION * np.median(abs(table[0] - np.median(table[0], axis=0)), axis=0)
    rest = table - table.mean(axis=0) - table.mean(axis=1, keepdims=True) + table.mean(axis=(0, 1))
    return np.sqrt((rest**2).sum(axis=(0, 1)) / ((rows - 1) * (words - 1)))
