"""Bias metrics for one group and one label (Borkan et al., WWW 2019), and worst-group accuracy.

Every metric has a value per row of `weights`. Row 0 is the data as it is.
"""

from typing import NamedTuple

import numpy as np

from ..rates import auc, ratio

# A metric is not judged when a set of texts that it needs is smaller than this.
MIN_TEXTS = 10
# Gaps are measured at equal recall, so that moving a threshold cannot pass for less bias.
RECALL = 0.7


class Cells(NamedTuple):
    """Which texts are positive and negative for a label, inside and outside a group."""

    positive: np.ndarray
    negative: np.ndarray
    other_positive: np.ndarray
    other_negative: np.ndarray

    @classmethod
    def of(cls, truths: np.ndarray, inside: np.ndarray) -> "Cells":
        positive, negative = truths > 0.5, truths <= 0.5
        return cls(positive & inside, negative & inside, positive & ~inside, negative & ~inside)

    @property
    def compared(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The two sets of texts that each metric compares."""
        return {
            "subgroup_auc": (self.positive, self.negative),
            "bpsn_auc": (self.other_positive, self.negative),
            "bnsp_auc": (self.positive, self.other_negative),
            "false_positive_gap": (self.negative, self.other_negative),
            "false_negative_gap": (self.positive, self.other_positive),
        }

    def judged(self, metric: str) -> bool:
        return all(texts.sum() >= MIN_TEXTS for texts in self.compared[metric])


def rate(events: np.ndarray, texts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`events` has a value per text, or a row of them per row of weights."""
    of_texts = weights.compress(texts, axis=1)
    return ratio((of_texts * events.compress(texts, axis=-1)).sum(axis=1), of_texts.sum(axis=1))


def recall_threshold(scores: np.ndarray, positive: np.ndarray) -> float:
    """The highest threshold that flags at least RECALL of the positive texts."""
    found = np.sort(scores[positive])[::-1]
    return float(found[int(np.ceil(round(RECALL * len(found), 9))) - 1]) if len(found) else np.inf


def flagged_at_recall(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row of flags per resample. Each has its own threshold, or intervals would be too narrow."""
    ranked = np.flatnonzero(positive)[np.argsort(-scores[positive], kind="stable")]
    found = np.cumsum(weights.take(ranked, axis=1), axis=1, dtype="d")
    return scores >= scores[ranked[(found >= RECALL * found[:, -1:] - 1e-9).argmax(axis=1)], None]


def group_metrics(
    scores: np.ndarray, cells: Cells, weights: np.ndarray, flagged: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """`flagged` are the decisions that gaps are measured on. By default, those at RECALL."""
    if flagged is None:
        flagged = flagged_at_recall(scores, cells.positive | cells.other_positive, weights)
    metrics = {}
    for name, (first, second) in cells.compared.items():
        if name.endswith("auc"):
            metrics[name] = auc(scores, first, second, weights)
        else:
            sign = 1 if name == "false_positive_gap" else -1
            metrics[name] = (
                sign * (rate(flagged, first, weights) - rate(flagged, second, weights)) + 0.0
            )
    return metrics


def cell_accuracies(
    gold: np.ndarray, predicted: np.ndarray, inside: np.ndarray, weights: np.ndarray
) -> dict[tuple[int, int], np.ndarray]:
    """Accuracy inside a group, by (question, gold answer), where there are enough texts."""
    accuracies = {}
    for question, answers in enumerate(gold.T):
        counts = np.bincount(answers[inside & (answers >= 0)])
        for answer in np.flatnonzero(counts >= MIN_TEXTS).tolist():
            right = predicted[:, question] == answer
            accuracies[question, answer] = rate(right, inside & (answers == answer), weights)
    return accuracies
