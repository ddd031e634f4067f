"""How a scikit-learn model gets from its scores to its `predict`, if not by the highest score."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from scipy.special import expit

from ..errors import DebiasError
from ..task import Task
from .base import TOLERANCE, Corrected, threshold_of

# Decides a tie as the model does, whatever rounding does to the scores. Forests often have ties.
NUDGE = 1e-7
# The attributes in which a search and a stack keep the one that decides.
INNER = ("best_estimator_", "final_estimator_")


def deciding(estimator: Any) -> Any:
    """The estimator whose `predict` this one passes on."""
    from sklearn.frozen import FrozenEstimator
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline):
        return deciding(estimator[-1])
    if isinstance(estimator, FrozenEstimator):
        return deciding(estimator.estimator)
    inner = [getattr(estimator, name) for name in INNER if hasattr(estimator, name)]
    return deciding(inner[0]) if inner else estimator


def own_threshold(estimator: Any, task: Task) -> float | Sequence[float]:
    """In the form that `Task` has it."""
    from sklearn.multioutput import MultiOutputClassifier

    last = deciding(estimator)
    if isinstance(last, Corrected):
        return threshold_of(last)
    if task.exclusive:
        return _second_labels_cut(last) or 0.5
    # At exactly a half, scikit-learn says no.
    if isinstance(last, MultiOutputClassifier):
        return [_second_labels_cut(deciding(member)) or 0.5 + NUDGE for member in last.estimators_]
    return 0.5 + NUDGE


def _second_labels_cut(estimator: Any) -> float | None:
    if (threshold := _threshold(estimator)) is None:
        return None
    is_tuned = hasattr(estimator, "best_threshold_")
    # A tuned classifier has no public way to ask which label its scorer took for the positive one.
    positive = estimator._curve_scorer._get_pos_label() if is_tuned else estimator.pos_label
    cut = float(expit(threshold) if _cuts_margins(estimator) else threshold) - NUDGE
    return 1 - cut if positive == estimator.classes_[0] else cut


def _threshold(estimator: Any) -> float | None:
    from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV

    if isinstance(estimator, TunedThresholdClassifierCV):
        return estimator.best_threshold_
    if not isinstance(estimator, FixedThresholdClassifier):
        return None
    return (
        0.5 * (not _cuts_margins(estimator))
        if estimator.threshold == "auto"
        else estimator.threshold
    )


def _cuts_margins(estimator: Any) -> bool:
    method = estimator.response_method
    return method == "decision_function" or not hasattr(estimator, "predict_proba")


def check_thresholds(estimator: Any, probes: Any, name: str) -> None:
    """A threshold on margins is one on probabilities only if those are the margins' sigmoid."""
    last = deciding(estimator)
    if _threshold(last) is not None and _cuts_margins(last) and hasattr(last, "predict_proba"):
        margins, scores = estimator.decision_function(probes), estimator.predict_proba(probes)
        if not np.allclose(expit(margins), scores[:, 1], atol=TOLERANCE):
            raise DebiasError(
                f"The threshold of {name} is on its decision_function, which its probabilities do "
                'not follow. Set it with response_method="predict_proba".'
            )


def counts_votes(estimator: Any) -> bool:
    return getattr(deciding(estimator), "voting", None) == "hard" and hasattr(
        estimator, "transform"
    )


def vote_shares(estimator: Any, inputs: Any) -> np.ndarray:
    """The scores of a hard VotingClassifier. Each class starts with half a vote, so none has 0."""
    voting, votes = deciding(estimator), estimator.transform(inputs)
    given = voting.weights if voting.weights is not None else [1] * len(voting.estimators)
    weights = np.array([w for w, (_, voter) in zip(given, voting.estimators) if voter != "drop"])
    counts = weights @ np.eye(len(voting.classes_))[np.asarray(votes, int)] + weights.mean() / 2
    return counts / counts.sum(axis=1, keepdims=True)


def votes_in_pairs(estimator: Any) -> bool:
    """As an SVC does: each pair of classes has a classifier."""
    return hasattr(deciding(estimator), "decision_function_shape")


def with_one_margin_per_class(estimator: Any) -> Any:
    """The estimator, or a copy if it gives a margin for each pair of classes."""
    if getattr(deciding(estimator), "decision_function_shape", None) == "ovo":
        estimator = deepcopy(estimator)
        deciding(estimator).decision_function_shape = "ovr"
    return estimator
