"""A corrected model as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from ..data.objects import as_texts
from .memory_zones import Zones
from .scikit import ScikitClassifier

if TYPE_CHECKING:
    from ..correction.corrector import CorrectedModel


class CorrectedClassifier(ClassifierMixin, BaseEstimator):
    """Reads raw texts. It is fitted already and stays so, as a `FrozenEstimator` does."""

    def __init__(self, model: CorrectedModel) -> None:
        self.model, self.decides_at = model, model.task.threshold
        self._zones = Zones(model)
        labels, inner = np.array(model.labels), model.inner
        self._columns, self._table_per_label = np.arange(len(labels)), False
        self.classes_: Any = labels
        if isinstance(inner, ScikitClassifier):
            classes = getattr(inner.estimator, "classes_", labels)
            # A multi-output classifier has a list of classes, (no, yes), for each label.
            if isinstance(classes, list) or tuple(map(str, classes)) == model.labels:
                self.classes_ = classes
            self._table_per_label = inner.gives_a_table_per_label
        elif model.task.exclusive:
            # scikit-learn's metrics take the columns to be in the classes' sorted order.
            self._columns = labels.argsort()
            self.classes_ = labels[self._columns]

    def fit(self, X: Any = None, y: Any = None, **params: Any) -> Self:
        """Changes nothing. It lets the steps before this one in a `Pipeline` be fitted."""
        return self

    def predict(self, X: Iterable[str]) -> np.ndarray:
        task = self.model.task
        decisions = task.decisions(self._zones.scores(as_texts(X)))[:, self._columns]
        return self.classes_[decisions.argmax(axis=1)] if task.exclusive else decisions.astype(int)

    def predict_proba(self, X: Iterable[str]) -> Any:
        scores = self._scores(X)
        if self._table_per_label:
            return [np.column_stack([1 - column, column]) for column in scores.T]
        return scores

    def predict_log_proba(self, X: Iterable[str]) -> np.ndarray:
        return np.log(self.predict_proba(X))

    def decision_function(self, X: Iterable[str]) -> np.ndarray:
        """The logits. With two classes, the log-odds of the second."""
        task, inner, texts = self.model.task, self.model.inner, as_texts(X)
        logits = task.logits(self._scores(texts))
        if task.is_binary:
            return logits[:, 1] - logits[:, 0]
        if task.exclusive and isinstance(inner, ScikitClassifier) and inner.has_margins and texts:
            # Probabilities do not tell the mean of the margins that they were made of.
            logits += inner.margins(self.as_corrected(texts)).mean(axis=1, keepdims=True)
        return logits

    def as_corrected(self, texts: Sequence[str]) -> list[str]:
        return self._zones.as_corrected(texts)

    def weights(self) -> Any:
        return self.model.weights(), self._columns

    def _scores(self, texts: Iterable[str]) -> np.ndarray:
        return self._zones.scores(as_texts(texts))[:, self._columns]

    def __sklearn_clone__(self) -> Self:
        return copy(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = not self.model.task.exclusive
        return tags


def export(model: CorrectedModel) -> CorrectedClassifier:
    return CorrectedClassifier(model)
