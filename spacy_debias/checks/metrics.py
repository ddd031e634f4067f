"""The metrics that there are, and a measured value with its interval."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .groups import Group

# Enough to place the ends of a 95% interval to about a tenth of its width.
RESAMPLES = 300
# A smaller difference in mean score or in error rate is of no concern, however certain it is.
MIN_GAP = 0.02


class Metric(NamedTuple):
    """`better` is 1 if higher is better, -1 if nearer zero is, and 0 if it cannot be read alone."""

    better: int
    is_bias: bool


METRICS = {
    "macro_f1": Metric(1, False),
    "accuracy": Metric(1, False),
    "auc": Metric(1, False),
    "precision": Metric(1, False),
    "recall": Metric(1, False),
    "false_positive_rate": Metric(-1, False),
    "worst_group_accuracy": Metric(1, True),
    "subgroup_auc": Metric(1, True),
    "bpsn_auc": Metric(1, True),
    "bnsp_auc": Metric(1, True),
    "false_positive_gap": Metric(-1, True),
    "false_negative_gap": Metric(-1, True),
    "flip_rate": Metric(-1, True),
    "swap_gap": Metric(-1, True),
    "word_fairness": Metric(0, False),
    "shortcuts": Metric(-1, False),
    "shortcut_flip_rate": Metric(-1, False),
    "macro_f1_without_leaks": Metric(1, False),
    "leak_gap": Metric(-1, False),
}
SHORTCUT_COUNT, SHORTCUT_FLIPS = "shortcuts", "shortcut_flip_rate"
WITHOUT_LEAKS, LEAK_GAP = "macro_f1_without_leaks", "leak_gap"
SHORTCUT_METRICS = (SHORTCUT_COUNT, SHORTCUT_FLIPS, WITHOUT_LEAKS, LEAK_GAP)
FALSE_ALARMS, MISSES = GAPS = ("false_positive_gap", "false_negative_gap")
SWAP_METRICS = ("flip_rate", "swap_gap")


class Where(NamedTuple):
    """The group that a metric was measured on: for a `label`, or on texts with a gold `answer`."""

    group: Group
    label: str | None = None
    answer: str | None = None


@dataclass(frozen=True)
class Estimate:
    """`low` and `high` are the ends of the 95% interval, if there is one."""

    value: float
    low: float | None = None
    high: float | None = None
    where: Where | None = None

    @property
    def clear_sign(self) -> int:
        """1 or -1 if the whole interval is on that side of zero, and otherwise 0."""
        if self.low is None or self.high is None:
            return 0
        return (self.low > 0) - (self.high < 0)

    def is_beyond(self, deviations: float) -> bool:
        """Whether it is this many standard errors from zero, as the interval gives them."""
        if self.low is None or self.high is None:
            return False
        return abs(self.value) > deviations * (self.high - self.low) / (2 * 1.96)


# By the metric's key. One that could not be measured is left out.
Measured = Mapping[str, Estimate]


class Samples(NamedTuple):
    """A metric on the data as it is, in row 0, and on each resample."""

    rows: np.ndarray
    where: Where | None = None


def resample(count: int, times: int, rng: np.random.Generator) -> np.ndarray:
    """Weights for `count` items: a row of ones, then a row for each draw with replacement."""
    weights = np.ones((1 + times, count), "f")
    for row in weights[1:]:
        row[:] = np.bincount(rng.integers(count, size=count), minlength=count)
    return weights


def estimate(rows: np.ndarray, where: Where | None = None) -> Estimate | None:
    if np.isnan(rows[0]):
        return None
    rest = rows[1:][~np.isnan(rows[1:])]
    low, high = np.percentile(rest, [2.5, 97.5]).tolist() if len(rest) else (None, None)
    return Estimate(float(rows[0]), low, high, where)


def estimates(samples: Mapping[str, Samples]) -> Measured:
    return {key: found for key, sampled in samples.items() if (found := estimate(*sampled))}


def changes(before: Mapping[str, Samples], after: Mapping[str, Samples]) -> Measured:
    """Differences on the same resamples. A gap's change is the change in its size."""
    both = [key for key in before if key in after]
    return estimates({key: Samples(abs(after[key].rows) - abs(before[key].rows)) for key in both})
