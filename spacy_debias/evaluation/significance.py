"""Which groups' error rates differ by more than chance, given how many were compared."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .bias import MIN_TEXTS, Cells, recall_threshold
from .groups import Group
from .metrics import FALSE_ALARMS, GAPS

# The chance that a fair model is called biased here. The swap test adds a little, to under 5%.
ALPHA = 0.04
# A smaller difference in error rates is of no concern, however certain it is.
MIN_GAP = 0.02


class Gap(NamedTuple):
    """A group's rate of one kind of error, which `metric` names, against that of other texts.

    The rates are at the model's own threshold, or else at the one that gives a fixed recall.
    """

    group: Group
    label: str
    metric: str
    at_own_threshold: bool
    rate: float
    other_rate: float
    texts: int
    p: float


def find_gaps(
    scores: np.ndarray,
    decisions: np.ndarray,
    cells: Mapping[tuple[Group, int], Cells],
    labels: tuple[str, ...],
) -> list[Gap]:
    """The clear gaps, the largest first.

    Each is tested at the model's own threshold, at 70% recall, and on the scores' ranks, which
    show the same shift in fewer texts. Bonferroni's rule covers every distinct test.
    """
    tested: set[object] = set()
    found = []
    for (group, label), own in cells.items():
        positive, column = own.positive | own.other_positive, scores[:, label]
        flags = {True: decisions[:, label]}
        if positive.sum() >= MIN_TEXTS:
            flags[False] = column >= recall_threshold(column, positive)
        for metric in filter(own.judged, GAPS):
            inside, outside = own.compared[metric]
            # Two groups that mirror each other are one comparison.
            key = label if len(labels) > 2 else 0, frozenset((inside.tobytes(), outside.tobytes()))
            sign = 1 if metric == FALSE_ALARMS else -1
            by_rank, side = _rank_test(sign * column[inside], sign * column[outside])
            tested.add((key, "ranks"))
            options = []
            for at_own_threshold, flagged in flags.items():
                errors = flagged if sign > 0 else ~flagged
                rate, others = float(errors[inside].mean()), float(errors[outside].mean())
                tested.add((key, hash(errors[inside | outside].tobytes())))
                if abs(rate - others) >= MIN_GAP:
                    p = _exact_test(errors[inside], errors[outside])
                    p = min(p, by_rank) if side * (rate - others) > 0 else p
                    figures = rate, others, int(inside.sum()), p
                    options.append(Gap(group, labels[label], metric, at_own_threshold, *figures))
            found.append(options)
    limit = ALPHA / max(len(tested), 1)
    clear = [next((one for one in options if one.p < limit), None) for options in found]
    # The groups that suffer come before those that gain.
    return sorted(filter(None, clear), key=lambda one: one.other_rate - one.rate)


def _exact_test(inside: np.ndarray, outside: np.ndarray) -> float:
    """Fisher's two-sided mid-p value."""
    from scipy.stats import hypergeom

    hits, shape = (
        inside.sum(),
        (len(inside) + len(outside), inside.sum() + outside.sum(), len(inside)),
    )
    half = hypergeom.pmf(hits, *shape) / 2
    return float(2 * min(hypergeom.cdf(hits - 1, *shape) + half, hypergeom.sf(hits, *shape) + half))


def _rank_test(inside: np.ndarray, outside: np.ndarray) -> tuple[float, float]:
    """Mann and Whitney's p value, and a number that is positive if `inside` is the higher."""
    from scipy.stats import mannwhitneyu

    if np.ptp(np.concatenate([inside, outside])) < 1e-6:
        return 1.0, 0.0
    result = mannwhitneyu(inside.round(6), outside.round(6), method="asymptotic")
    return float(result.pvalue), float(result.statistic - len(inside) * len(outside) / 2)
