"""How closely words follow the labels, and whether chance could have done that."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc, xlogy

from ..task import Task

# The chance that any word of a data set with random labels is taken to follow them.
FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Association:
    """An entry per word. In a multi-label task, each is for the label that it says most about.

    Attributes:
        share: Its mutual information with the label, as a share of the label's entropy.
        p: The chance of so uneven a count, by the G-test.
        toward: The flat number of the answer that it is commonest in. See `Task`.
        log_odds: How much commoner it is there than where it is rarest.
        profile: Which way it pushes each label.
    """

    share: np.ndarray
    p: np.ndarray
    toward: np.ndarray
    log_odds: np.ndarray
    profile: np.ndarray

    def is_significant(self, tests: int | np.ndarray) -> np.ndarray:
        return self.p < FALSE_ALARMS / np.maximum(tests, 1)


class LabelCounts:
    """The answers of some texts, as `Task.answers` gives them."""

    def __init__(self, task: Task, answers: np.ndarray) -> None:
        self.task = task
        self.held = 1.0 * task.one_hot(answers).reshape(len(answers), np.prod(task.shape))
        self.totals = self.held.sum(axis=0).reshape(task.shape)

    def association(self, doc_term_matrix: Any) -> Association:
        """`doc_term_matrix` has a row per text and a column per word."""
        totals, texts = self.totals, np.maximum(self.totals.sum(axis=1, keepdims=True), 1)
        counts = (doc_term_matrix.T @ self.held).reshape(-1, *totals.shape)
        table = np.stack([counts, totals - counts])
        expected = table.sum(axis=3, keepdims=True) * totals / texts
        g = 2 * xlogy(table, table / np.maximum(expected, 1e-9)).sum(axis=(0, 3)).clip(0)
        most = np.maximum(-2 * xlogy(totals, totals / texts).sum(axis=1), 1e-9)
        words, question = np.arange(len(g)), g.argmax(axis=1)
        own, sizes = counts[words, question], totals[question]
        # One text at the word's usual rate keeps a small label's zero from being extreme.
        usual = (own.sum(axis=1, keepdims=True) + 0.5) / (texts[question] + 1)
        rates = (own + 0.5) / (sizes + 0.5 / usual)
        odds, answer = (
            np.log(rates / np.maximum(1 - rates, 0.5 / (sizes + 1))),
            rates.argmax(axis=1),
        )
        if self.task.exclusive:
            profile = rates - rates.mean(axis=1, keepdims=True)
        else:
            profile = np.eye(len(totals))[question] * (2 * answer - 1)[:, None]
        freedom = np.maximum((sizes > 0).sum(axis=1) - 1, 1)
        return Association(
            share=(g / most)[words, question],
            p=chdtrc(freedom, g[words, question]) * len(totals),
            toward=question * totals.shape[1] + answer,
            log_odds=odds.max(axis=1) - odds.min(axis=1),
            profile=profile,
        )
