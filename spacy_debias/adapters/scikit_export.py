"""A corrected model as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from ..data.objects import as_texts, has_columns
from .base import TOLERANCE
from .frames import FrameLayout
from .memory_zones import Zones
from .scikit import ScikitClassifier

if TYPE_CHECKING:
    from ..correction.corrector import CorrectedModel


class _Serving:
    """All that follows from a corrected model, and is worked out once."""

    def __init__(self, model: CorrectedModel) -> None:
        self.model, self.zones = model, Zones(model)
        self.inner = inner = model.inner if isinstance(model.inner, ScikitClassifier) else None
        labels = np.array(model.labels)
        classes = getattr(inner.estimator, "classes_", labels) if inner else None
        # A multi-output classifier has a list of classes, (no, yes), for each label.
        is_kept = isinstance(classes, list) or (
            classes is not None and tuple(map(str, classes)) == model.labels
        )
        # scikit-learn's metrics take the columns to be in the classes' sorted order.
        self.columns = (
            labels.argsort() if model.task.exclusive and not is_kept else np.arange(len(labels))
        )
        self.classes: Any = classes if is_kept else labels[self.columns]
        self.table_per_label = bool(inner and inner.gives_a_table_per_label)


class CorrectedClassifier(ClassifierMixin, BaseEstimator):
    """Reads raw texts, or the frames that its model read.

    It is fitted already and stays so, as a `FrozenEstimator` does.
    """

    _served: _Serving | None = None

    def __init__(self, model: CorrectedModel) -> None:
        self.model = model

    @property
    def _serving(self) -> _Serving:
        if self._served is None or self._served.model is not self.model:
            self._served = _Serving(self.model)
        return self._served

    @property
    def classes_(self) -> Any:
        return self._serving.classes

    @property
    def decides_at(self) -> float | Sequence[float]:
        return self.model.task.threshold

    @property
    def frame_layout(self) -> FrameLayout | None:
        return inner.layout if (inner := self._serving.inner) else None

    def fit(self, X: Any = None, y: Any = None, **params: Any) -> Self:
        """Changes nothing. It lets the steps before this one in a `Pipeline` be fitted."""
        return self

    def predict(self, X: Any) -> np.ndarray:
        task, serving = self.model.task, self._serving
        decisions = task.decisions(serving.zones.scores(self._texts(X)))[:, serving.columns]
        return self.classes_[decisions.argmax(axis=1)] if task.exclusive else decisions.astype(int)

    def predict_proba(self, X: Any) -> Any:
        serving = self._serving
        scores = serving.zones.scores(self._texts(X))[:, serving.columns]
        if serving.table_per_label:
            return [np.column_stack([1 - column, column]) for column in scores.T]
        return scores

    def predict_log_proba(self, X: Any) -> np.ndarray:
        return np.log(self.predict_proba(X))

    def decision_function(self, X: Any) -> np.ndarray:
        """The model's own margins, moved as far as the correction moves its logits.

        A model with none gives its logits. With two classes, either is for the second.
        """
        task, serving, texts = self.model.task, self._serving, self._texts(X)
        logits = margins = task.logits(serving.zones.scores(texts))
        if (inner := serving.inner) and inner.has_margins and texts:
            read = self.as_corrected(texts)
            raw, moved = inner.margins(read), logits - task.logits(inner(read))
            margins = (np.outer(raw, [0, 1]) if task.is_binary else raw) + moved
            # The two scales may differ, and the margins must not contradict the decision.
            if task.exclusive:
                differs = margins.argmax(axis=1) != logits.argmax(axis=1)
                differs &= abs(moved).max(axis=1) > TOLERANCE
                margins = np.where(differs[:, None], logits, margins)
        margins = margins[:, serving.columns]
        return margins[:, 1] - margins[:, 0] if task.is_binary else margins

    def as_corrected(self, texts: Sequence[str]) -> list[str]:
        return self._serving.zones.as_corrected(texts)

    def weights(self) -> Any:
        return self.model.weights(), self._serving.columns

    def _texts(self, X: Any) -> list[str]:
        layout = self.frame_layout
        return layout.texts(X) if layout and has_columns(X) else as_texts(X)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        return copy(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = not self.model.task.exclusive
        return tags


def export(model: CorrectedModel) -> CorrectedClassifier:
    return CorrectedClassifier(model)
