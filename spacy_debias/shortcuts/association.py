"""How closely words and other features follow the labels. The word table uses this too."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import chdtrc, xlogy

from ..task import Task
from .thresholds import Thresholds

# Counts are smoothed with this many texts at the class prior.
SMOOTHING = 10
# With more labels, a feature of one label says next to nothing about them all.
MAX_LABELS = 60


@dataclass(frozen=True)
class Association:
    """An entry per feature. In a multi-label task, each is for the label that it says most about.

    Attributes:
        share: Its mutual information with the label, divided by the label's entropy.
        p: The p value of the G-test.
        toward: The index, in `Task.answer_names`, of the answer that it is commonest in.
        log_odds: How much commoner it is there than where it is rarest.
        direction: (features, labels), positive for the labels that it points to.
        rate: The share of the texts with that answer that hold it.
    """

    share: np.ndarray
    p: np.ndarray
    toward: np.ndarray
    log_odds: np.ndarray
    direction: np.ndarray
    rate: np.ndarray

    def is_notable(self, thresholds: Thresholds) -> np.ndarray:
        """Which features are large enough to list, and significant after Bonferroni's rule."""
        return (
            (self.p < thresholds.alpha / max(len(self.p), 1))
            & (self.share >= thresholds.suspect_share)
            & (self.log_odds >= thresholds.suspect_log_odds)
        )


class LabelCounts:
    """The labels of some texts. `answers` are as `Task.answers` gives them."""

    def __init__(self, task: Task, answers: np.ndarray) -> None:
        self.task = task
        self.has_answer = task.one_hot(answers).reshape(len(answers), np.prod(task.shape))
        self.totals = self.has_answer.sum(axis=0, dtype="d").reshape(task.shape)
        self._sparse = csr_matrix(self.has_answer, dtype="d")

    def association(self, matrix: Any) -> Association:
        """`matrix` is (texts, features), with 1 where a text has a feature."""
        if len(self.task.labels) > MAX_LABELS:
            return self.one_against_rest(matrix)
        totals, texts = self.totals, np.maximum(self.totals.sum(axis=1, keepdims=True), 1)
        counts = (matrix.T @ self._sparse).toarray().reshape(-1, *totals.shape)
        table = np.stack([counts, totals - counts])
        expected = table.sum(axis=3, keepdims=True) * totals / texts
        g = 2 * xlogy(table, table / np.maximum(expected, 1e-9)).sum(axis=(0, 3)).clip(0)
        most = np.maximum(-2 * xlogy(totals, totals / texts).sum(axis=1), 1e-9)
        words, question = np.arange(len(g)), g.argmax(axis=1)
        observed, sizes = counts[words, question], totals[question]
        # One text at the word's usual rate keeps a small label's zero from being extreme.
        usual = (observed.sum(axis=1, keepdims=True) + 0.5) / (texts[question] + 1)
        rates = (observed + 0.5) / (sizes + 0.5 / usual)
        odds, answer = (
            np.log(rates / np.maximum(1 - rates, 0.5 / (sizes + 1))),
            rates.argmax(axis=1),
        )
        if self.task.exclusive:
            direction = rates - rates.mean(axis=1, keepdims=True)
        else:
            direction = np.eye(len(totals))[question] * (2 * answer - 1)[:, None]
        freedom = np.maximum((sizes > 0).sum(axis=1) - 1, 1)
        return Association(
            share=(g / most)[words, question],
            p=chdtrc(freedom, g[words, question]) * len(totals),
            toward=question * totals.shape[1] + answer,
            log_odds=odds.max(axis=1) - odds.min(axis=1),
            direction=direction,
            rate=(observed / np.maximum(sizes, 1))[words, answer],
        )

    def one_against_rest(self, matrix: Any) -> Association:
        """The same for each feature's best answer against all others, with no `direction`."""
        width, n_features = self.task.shape[1], matrix.shape[1]
        counts = (matrix.T @ self._sparse).tocoo()
        feature, answer, hits = counts.row, counts.col, counts.data
        _, pair = np.unique(
            feature * np.int64(len(self.totals)) + answer // width, return_inverse=True
        )
        uses, size = np.bincount(pair, hits)[pair], self.totals.ravel()[answer]
        texts = self.totals.sum(axis=1)[answer // width]
        table = np.stack([hits, uses - hits, size - hits, texts - size - uses + hits])

        def plogp(*parts: np.ndarray) -> np.ndarray:
            return sum((xlogy(part, part / texts) for part in parts), np.zeros(len(hits)))

        most = -2 * plogp(size, texts - size)
        g = (2 * plogp(*table) - 2 * plogp(uses, texts - uses) + most).clip(0)
        g *= hits * texts > uses * size
        # Half a text for the smaller side keeps a zero from being extreme.
        added = np.stack([size, texts - size] * 2) / np.maximum(
            2 * np.minimum(size, texts - size), 1
        )
        log_odds = [1, -1, -1, 1] @ np.log(table + added.clip(0.5))
        share, best = g / np.maximum(most, 1e-9), np.full(n_features, -1)
        order = np.lexsort((g, feature))
        best[feature[order]] = order

        def of_best(values: np.ndarray) -> np.ndarray:
            return np.append(values, 0)[best]

        return Association(
            share=of_best(share),
            p=chdtrc(1, of_best(g)) * len(self.task.labels),
            toward=of_best(answer),
            log_odds=of_best(log_odds),
            direction=np.zeros((n_features, 0)),
            rate=of_best(hits / size),
        )


def entropy(counts: np.ndarray) -> np.ndarray:
    """H in nats, over the last axis. No counts at all give 0."""
    p = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return -(p * np.log(np.where(p > 0, p, 1))).sum(axis=-1) + 0.0


def skew(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """(words, questions): how far below the maximum the entropy of each word's labels is.

    `counts` are (words, questions, answers), and `totals` the same for all texts. Each label is
    weighted to be equally common.
    """
    prior = (totals + 1) / (totals + 1).sum(axis=1, keepdims=True)
    return np.maximum(np.log(totals.shape[1]) - entropy((counts + SMOOTHING * prior) / prior), 0)


def skew_sigmas(counts: np.ndarray, texts: np.ndarray) -> float:
    """How far from chance a set of words follows the labels, one by one or taken together."""
    prior = texts / np.maximum(texts.sum(axis=1, keepdims=True), 1)
    frequent = counts.sum(axis=2).max(axis=1, initial=0) >= 5
    apart = np.concatenate([counts[frequent], counts[~frequent].sum(axis=0, keepdims=True)])
    sigmas = []
    for table in (apart, counts.sum(axis=0, keepdims=True)):
        expected = table.sum(axis=2, keepdims=True) * prior
        chi2 = ((table - expected) ** 2 / np.maximum(expected, 0.5)).sum(axis=(0, 2))
        freedom = np.maximum((table.sum(axis=2) > 0).sum(axis=0), 1) * (table.shape[2] - 1)
        # Wilson and Hilferty's normal approximation to chi-squared.
        spread = 2 / (9 * freedom)
        sigmas.append((np.cbrt(chi2 / freedom) - 1 + spread) / np.sqrt(spread))
    return float(np.max(sigmas))
