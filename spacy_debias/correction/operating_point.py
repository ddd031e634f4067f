"""Keeps a corrected model's decision threshold where the model's owner had put it."""

from collections.abc import Callable

import numpy as np

from ..checks.label_rates import as_the_model_expects
from ..task import Task

# A text near the threshold counts partly as flagged, over this share of the scores' spread. Plain
# counts would let one or two texts decide the shift.
SMOOTHING = 0.5
BISECTIONS = 30


def kept_shift(
    task: Task, before: np.ndarray, after: np.ndarray, truths: np.ndarray
) -> list[float]:
    """What to add to the logits `after`, so that they have the operating point of those `before`.

    Among three or more exclusive labels the highest score wins, and there is no threshold to keep.
    """
    shift = np.zeros(len(task.labels))
    if task.is_binary or not task.exclusive:
        weights = as_the_model_expects(task, truths, before, cautious=True)
        columns = task.margins(before).T, task.margins(after).T, truths.T
        for label in [1] if task.is_binary else range(len(shift)):
            known = ~np.isnan(truths[:, label])
            was, now, gold = (column[label][known] for column in columns)
            if known.any() and not np.allclose(was, now, atol=1e-6):
                shift[label] = _shift(was, now, gold > 0.5, weights[known])
    return task.centre(shift).tolist()


def _shift(was: np.ndarray, now: np.ndarray, positive: np.ndarray, weights: np.ndarray) -> float:
    """Keep the recall of the answer that the model misses more, as a model of rare cases does.

    If that would take more false alarms than misses, the recall was owed to what is now removed.
    The share of texts that are flagged is then kept instead.
    """
    # The model's own confidence stands in for the positive texts that a small dev set lacks.
    yes, no = positive + _sigmoid(was) ** 2, ~positive + _sigmoid(-was) ** 2

    reach = abs(now).max() + abs(was).max()

    def rate(margins: np.ndarray, among: np.ndarray, shift: float = 0.0) -> float:
        flagged = _sigmoid((margins + shift) / max(SMOOTHING * margins.std(), 1e-3))
        return float(flagged @ among / among.sum())

    def lead(margins: np.ndarray, shift: float = 0.0) -> float:
        """How far the recall of the positive texts is above that of the negative ones."""
        return rate(margins, 1.0 * positive, shift) + rate(margins, 1.0 * ~positive, shift) - 1

    if 0 < positive.sum() < len(positive):
        among = yes if lead(was) < 0 else no
        recall = rate(was, among)
        shift = _root(lambda shift: rate(now, among, shift) - recall, reach)
        if lead(was) * lead(now, shift) > 0:
            return shift
    flagged = rate(was, weights)
    return _root(lambda shift: rate(now, weights, shift) - flagged, reach)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(x / 2)) / 2


def _root(rising: Callable[[float], float], reach: float) -> float:
    low, high = -reach, reach
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return float(low + high) / 2
