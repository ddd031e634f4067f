"""Which groups' error rates differ by more than chance, given how many were compared."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .group_metrics import MIN_TEXTS, recall_threshold
from .groups import Group
from .metrics import FALSE_ALARMS, GAPS, MIN_GAP

# The chance that a fair model is called biased here. The swap test adds 0.01, which makes 5%.
ALPHA = 0.04
# With more of the scores tied than this, their ranks are too lopsided for a normal approximation.
MAX_TIED = 0.5


class Gap(NamedTuple):
    """A group's rate of one kind of error, which `metric` names, against that of other texts.

    The rates are at the model's own threshold, or else at the one that gives a fixed recall.
    At its own threshold the group has `extra_errors` more than the others' rate would give it, and
    `errors` are the indices of a few texts that it gets wrong.
    """

    group: Group
    label: str
    metric: str
    at_own_threshold: bool
    rate: float
    other_rate: float
    texts: int
    p: float
    extra_errors: float = 0.0
    errors: tuple[int, ...] = ()


class LabelScores(NamedTuple):
    """One label's score, decision and truth for each text."""

    label: str
    scores: np.ndarray
    flagged: np.ndarray
    truths: np.ndarray


def find_gaps(labels: Sequence[LabelScores], members: Mapping[Group, np.ndarray]) -> list[Gap]:
    """The clear gaps. The texts must be distinct.

    Each is tested at the model's own threshold, at 70% recall, and on the scores' ranks, which
    show the same shift in fewer texts. Bonferroni's rule covers every distinct test.
    """
    if not members:
        return []
    tests = _Tests(members)
    candidates = [gap for label in labels for metric in GAPS for gap in tests.run(label, metric)]
    clear: dict[tuple[Group, str, str], Gap] = {}
    for gap in candidates:
        if gap.p < ALPHA / len(tests.distinct):
            clear.setdefault((gap.group, gap.label, gap.metric), gap)
    # The groups that suffer come before those that gain. Among overlapping groups, the surest is
    # the one that fits the gap best.
    return sorted(clear.values(), key=lambda one: (one.rate < one.other_rate, one.p))


class _Tests:
    """Compares each group with the other texts, all groups at once."""

    def __init__(self, members: Mapping[Group, np.ndarray]) -> None:
        from scipy.sparse import csr_array

        self.groups = list(members)
        self.inside: Any = csr_array(np.array(list(members.values()))).astype("int64")
        # A set of texts is known by the sum of their tags.
        self.tags = np.random.default_rng(0).integers(2**40, size=self.inside.shape[1])
        self.distinct: set[object] = set()

    def run(self, column: LabelScores, metric: str) -> Iterator[Gap]:
        """The gaps that are large enough to matter. Those at the model's threshold come first."""
        sign, positive = 1 if metric == FALSE_ALARMS else -1, column.truths > 0.5
        texts = column.truths <= 0.5 if sign > 0 else positive
        sizes, total = self.inside @ texts.astype("int64"), int(texts.sum())
        judged = np.flatnonzero((sizes >= MIN_TEXTS) & (total - sizes >= MIN_TEXTS))
        if not len(judged):
            return
        inside, sizes, tags = self.inside[judged][:, texts], sizes[judged], self.tags[texts]
        # Two groups that mirror each other are one comparison.
        splits = np.minimum(inside @ tags, tags.sum() - inside @ tags).tolist()
        by_rank, sides = _rank_test(sign * column.scores[texts], inside)
        self.distinct.update((column.label, split) for split in splits if sides.any())
        flags = {True: column.flagged}
        if positive.sum() >= MIN_TEXTS:
            flags[False] = column.scores >= recall_threshold(column.scores, positive)
        for at_own_threshold, flagged in flags.items():
            errors = (flagged[texts] == (sign > 0)).astype("int64")
            if errors.min() == errors.max():
                continue
            self.distinct.update((column.label, split, int(tags @ errors)) for split in splits)
            hits = inside @ errors
            rates, others = hits / sizes, (errors.sum() - hits) / (total - sizes)
            p = _exact_test(hits, total, errors.sum(), sizes)
            p = np.where(sides * (rates - others) > 0, np.minimum(p, by_rank), p)
            for i in np.flatnonzero(abs(rates - others) >= MIN_GAP):
                figures = float(rates[i]), float(others[i]), int(sizes[i]), float(p[i])
                yield Gap(self.groups[judged[i]], column.label, metric, at_own_threshold, *figures)


def _exact_test(hits: np.ndarray, total: int, errors: int, sizes: np.ndarray) -> np.ndarray:
    """Fisher's two-sided mid-p value, for groups with these numbers of errors and of texts."""
    from scipy.stats import hypergeom

    shape = total, errors, sizes
    tail = np.minimum(hypergeom.cdf(hits - 1, *shape), hypergeom.sf(hits, *shape))
    return 2 * tail + hypergeom.pmf(hits, *shape)


def _rank_test(scores: np.ndarray, inside: Any) -> tuple[np.ndarray, np.ndarray]:
    """Mann-Whitney p values by group, and numbers that are positive where a group scores higher."""
    from scipy.stats import mannwhitneyu

    scores, groups = scores.round(6), inside.toarray() > 0
    if np.unique(scores, return_counts=True)[1].max() > MAX_TIED * len(scores):
        return np.ones(len(groups)), np.zeros(len(groups))
    tests = [
        mannwhitneyu(scores[group], scores[~group], use_continuity=False, method="asymptotic")
        for group in groups
    ]
    statistics, p = np.transpose(tests)
    return p, statistics - groups.sum(axis=1) * (~groups).sum(axis=1) / 2
