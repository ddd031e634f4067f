"""Which gaps in error rates grew or shrank from one version of a model to the next."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .metrics import MIN_GAP, estimate
from .significance import Gap

# This many of a version's gaps are compared, each at this many standard errors. Chance then makes
# one of them worse in about 1% of comparisons.
COMPARED, DEVIATIONS = 10, 3.1


class GapChange(NamedTuple):
    """How much more often a group had the error that `gap` is about, in each version."""

    gap: Gap
    before: float
    after: float


def gap_changes(
    before: Sequence[Gap], after: Sequence[Gap], sizes: Callable[[Gap], Sequence[np.ndarray]]
) -> list[GapChange]:
    """A gap can have grown only if the new version has it, and shrunk only if the old one had.

    `sizes` gives a gap's size in each version, on every resample.
    """
    found = []
    for sign, gaps in ((1, after), (-1, before)):
        for gap in [wider for wider in gaps if wider.rate > wider.other_rate][:COMPARED]:
            was, now = sizes(gap)
            # A gap that turned round has not shrunk, unless its size has.
            change = estimate(now - was if sign > 0 else abs(now) - was)
            if change and sign * change.value >= MIN_GAP and change.is_beyond(DEVIATIONS):
                found.append(GapChange(gap, float(was[0]), float(now[0])))
    return found
