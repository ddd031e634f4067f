"""A corrected model as a function from a list of texts to their scores."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from ..data.objects import as_texts
from .function import FunctionClassifier
from .memory_zones import Zones
from .outputs import DataFrameLike

if TYPE_CHECKING:
    from ..correction.corrector import CorrectedModel


class CorrectedFunction:
    """It answers as the function inside it did. Around any other model, it gives dicts."""

    def __init__(self, model: CorrectedModel) -> None:
        self._model, self._zones = model, Zones(model)
        self.labels, self.multi_label = model.labels, not model.task.exclusive
        self.decides_at = model.task.threshold

    def __call__(self, texts: Iterable[str]) -> Any:
        scores, inner = self._zones.scores(as_texts(texts)), self._model.inner
        if isinstance(inner, FunctionClassifier):
            return _like(inner.sample, scores, self.labels)
        return [dict(zip(self.labels, row)) for row in scores.tolist()]

    def as_corrected(self, texts: Sequence[str]) -> list[str]:
        return self._zones.as_corrected(texts)

    def weights(self) -> Any:
        return self._model.weights()

    def __repr__(self) -> str:
        return f"CorrectedFunction(labels={self.labels})"


def export(model: CorrectedModel) -> CorrectedFunction:
    return CorrectedFunction(model)


def _like(sample: Any, scores: np.ndarray, labels: tuple[str, ...]) -> Any:
    """The scores in the shape and the container of `sample`, which a function returned."""
    if isinstance(sample, DataFrameLike):
        make_frame: Any = type(sample)
        return make_frame(dict(zip(_keys(sample.columns, labels), scores.T)))
    first = next(iter(sample))
    if isinstance(first, Mapping):
        return [dict(zip(_keys(first, labels), row)) for row in scores.tolist()]
    if isinstance(first, list) and isinstance(first[0], Mapping):
        ranked = (sorted(zip(row, labels), reverse=True) for row in scores.tolist())
        return [[{"label": label, "score": score} for score, label in row] for row in ranked]
    # One probability for a text is that of the second label.
    shape = tuple(np.shape(first))
    shaped = (scores if shape == (len(labels),) else scores[:, 1]).reshape(len(scores), *shape)
    if isinstance(sample, torch.Tensor):
        return sample.new_tensor(shaped)
    return shaped.tolist() if isinstance(sample, list | tuple) else shaped


def _keys(original: Iterable[Any], labels: tuple[str, ...]) -> list[Any]:
    """The function's own keys, which need not be strings, unless the user renamed them."""
    return list(original if tuple(map(str, original)) == labels else labels)
