"""A corrected model that takes the calls of a `SetFitModel`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from ..data.objects import as_texts
from .base import Adapter
from .memory_zones import Zones
from .setfit import SetFitClassifier

if TYPE_CHECKING:
    from ..correction.corrector import CorrectedModel


class CorrectedSetFit:
    """`batch_size` and `show_progress_bar` are accepted, and change nothing."""

    def __init__(self, model: CorrectedModel) -> None:
        self._model, self._zones = model, Zones(model)
        self.labels: list[str] | None = list(model.labels)
        self._classes, self._table_per_label = np.arange(len(model.labels)), False
        if isinstance(inner := model.inner, SetFitClassifier):
            self._table_per_label = inner.setfit.predict_proba(["text"]).ndim == 3
            self._classes = np.array(inner.classes)
            if not inner.setfit.labels and tuple(map(str, inner.classes)) == model.labels:
                self.labels = None

    @property
    def id2label(self) -> dict[int, str]:
        return dict(enumerate(self.labels or ()))

    @property
    def label2id(self) -> dict[str, int]:
        return {label: i for i, label in self.id2label.items()}

    def predict_proba(
        self,
        inputs: str | Iterable[str],
        batch_size: int = 32,
        as_numpy: bool = False,
        show_progress_bar: bool | None = None,
    ) -> Any:
        scores = self._scores(inputs)
        scores = np.stack([1 - scores, scores], axis=2) if self._table_per_label else scores
        return _shaped(scores if as_numpy else torch.from_numpy(scores), inputs)

    def predict(
        self,
        inputs: str | Iterable[str],
        batch_size: int = 32,
        as_numpy: bool = False,
        use_labels: bool = True,
        show_progress_bar: bool | None = None,
    ) -> Any:
        task = self._model.task
        decisions = task.decisions(self._scores(inputs))
        if task.exclusive and use_labels and self.labels:
            return _shaped([self.labels[i] for i in decisions.argmax(axis=1)], inputs)
        found = self._classes[decisions.argmax(axis=1)] if task.exclusive else decisions.astype(int)
        keeps_numpy = as_numpy or found.dtype.kind == "U"
        return _shaped(found if keeps_numpy else torch.from_numpy(found), inputs)

    __call__ = predict

    def as_classifier(self) -> Adapter:
        """So that an audit of this model sees the corrected scores."""
        return self._model

    def _scores(self, inputs: str | Iterable[str]) -> np.ndarray:
        return self._zones.scores([inputs] if isinstance(inputs, str) else as_texts(inputs))


def _shaped(outputs: Any, inputs: object) -> Any:
    return outputs[0] if isinstance(inputs, str) else outputs


def export(model: CorrectedModel) -> CorrectedSetFit:
    return CorrectedSetFit(model)
