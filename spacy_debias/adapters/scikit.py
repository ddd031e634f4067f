"""A scikit-learn pipeline that reads raw texts. It is stored with skops, not pickle."""

from collections.abc import Sequence
from dataclasses import replace
from types import MethodType
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from scipy.sparse import issparse

from ..errors import DebiasError
from ..plain_text import quotation
from ..task import Task
from .base import PROBES, Adapter, ExternalAdapter, ModelOptions, corrected_by, renamed
from .calling import Caller
from .labelling import LabelClassifier
from .scikit_decisions import (
    NUDGE,
    check_thresholds,
    own_threshold,
    votes_in_pairs,
    with_one_margin_per_class,
)

# On its first texts, a model's `predict` is compared with its scores. That doubles their time.
CHECKED_TEXTS = 1000
# skops trusts most of these packages' types already. Any other type could run any code on loading.
TRUSTED_PACKAGES = ("sklearn.", "scipy.sparse.", "numpy.dtype")


@runtime_checkable
class Estimator(Protocol):
    def get_params(self) -> dict[str, Any]: ...

    def predict(self, texts: Any) -> Any: ...


def _estimator_of(model: Any) -> Any:
    """An estimator's `predict_proba` stands for the estimator, which can be stored."""
    is_method = isinstance(model, MethodType) and model.__name__ == "predict_proba"
    return model.__self__ if is_method else model


class ScikitClassifier(ExternalAdapter):
    kind = "scikit-learn"
    # Each call checks its input and builds matrices, a cost that a large batch spreads.
    batch_texts = 2048

    def __init__(self, estimator: Any, labels: Sequence[Any] | None = None) -> None:
        self.estimator, self.name = estimator, type(estimator).__name__
        predicted = _first_predictions(estimator)
        exclusive = predicted.ndim == 1
        original_labels = estimator.classes_ if exclusive else range(predicted.shape[1])
        # Asked of the instance: a Pipeline has the method only if its last step does.
        self._has_probabilities = hasattr(estimator, "predict_proba")
        self.has_margins = hasattr(estimator, "decision_function")
        self._one_per_class, self._unchecked = with_one_margin_per_class(estimator), 0
        task = Task(renamed(original_labels, labels, self.name), exclusive)
        self.task = replace(task, threshold=own_threshold(estimator, task))

    @classmethod
    def recognises(cls, model: Any) -> bool:
        return isinstance(_estimator_of(model), Estimator)

    @classmethod
    def open(cls, model: Any, opening: ModelOptions) -> Adapter:
        estimator = _estimator_of(model)
        if not (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")):
            return _without_scores(estimator, opening)
        opened = cls(estimator, opening.label_names)
        check_thresholds(estimator, opened.name)
        if isinstance(classes := getattr(estimator, "classes_", None), list) and any(
            not set(np.ravel(output)) <= {0, 1} for output in classes if np.ndim(output)
        ):
            raise DebiasError(
                f"{opened.name} has several outputs with classes other than 0 and 1. Give one of "
                "them, as a function that returns its probabilities."
            )
        opened._unchecked = CHECKED_TEXTS
        opened(PROBES)
        return opened

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        scores = self._scores(list(texts))
        if checked := texts[: self._unchecked]:
            self._unchecked -= len(checked)
            if others := self._disagreements(checked, scores[: len(checked)]):
                raise DebiasError(
                    f"The predict of {self.name} does not follow from its scores, as for "
                    f"{quotation(others[0], 60)}, so its decisions cannot be kept. Set a threshold "
                    "with FixedThresholdClassifier, or give a function."
                )
        return scores

    def _scores(self, texts: list[str]) -> np.ndarray:
        if self._has_probabilities:
            scores = self.estimator.predict_proba(texts)
            if not isinstance(scores, list):
                if self.task.exclusive and votes_in_pairs(self.estimator):
                    scores = self._following_predict(texts, scores)
                    scores /= scores.sum(axis=1, keepdims=True)
                return scores
            # A multi-output classifier gives a table for each label, with the classes that it saw.
            classes = self.estimator.classes_
            return np.column_stack([table @ (seen == 1) for table, seen in zip(scores, classes)])
        # A support vector machine has only margins. They rank and decide as probabilities would.
        margins = self.margins(texts)
        return self.task.probabilities(np.outer(margins, [0, 1]) if margins.ndim == 1 else margins)

    def margins(self, texts: list[str]) -> np.ndarray:
        margins = self._one_per_class.decision_function(texts)
        if margins.ndim == 2 and self.task.exclusive and votes_in_pairs(self.estimator):
            return self._following_predict(texts, margins)
        return margins

    def _following_predict(self, texts: list[str], scores: np.ndarray) -> np.ndarray:
        """An SVC may predict a class whose score is not the highest. That one is raised to lead."""
        chosen = self.estimator.classes_ == self.estimator.predict(texts)[:, None]
        best = scores.max(axis=1, keepdims=True)
        return np.where(chosen & (scores < best), best + NUDGE, scores)

    def _disagreements(self, texts: Sequence[str], scores: np.ndarray) -> list[str]:
        predicted = _dense(self.estimator.predict(list(texts)))
        if self.task.exclusive:
            predicted = np.asarray(self.estimator.classes_) == predicted[:, None]
        agree = (predicted == self.task.decisions(scores)).all(axis=1)
        return [text for text, agrees in zip(texts, agree) if not agrees]

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None:
        return corrected_by(self.estimator, texts)

    @property
    def gives_a_table_per_label(self) -> bool:
        return self._has_probabilities and isinstance(
            self.estimator.predict_proba(list(PROBES)), list
        )

    def weights(self) -> Any:
        return self.estimator

    def to_dict(self) -> dict[str, Any]:
        return {"estimator": dump_estimator(self.estimator), "labels": list(self.labels)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(load_estimator(stored["estimator"])).with_labels(stored["labels"])


def _dense(predicted: Any) -> np.ndarray:
    """A multi-label model that was fitted on a sparse matrix predicts one."""
    return predicted.toarray() if issparse(predicted) else np.asarray(predicted)


def _first_predictions(estimator: Any) -> np.ndarray:
    try:
        predicted = _dense(estimator.predict(list(PROBES)))
    except (ValueError, AttributeError, TypeError) as error:
        raise DebiasError(
            f"The scikit-learn model cannot score a list of texts ({error!s:.100}). Give a "
            "fitted Pipeline that starts with a vectorizer, such as TfidfVectorizer."
        ) from None
    if predicted.ndim == 1 and not hasattr(estimator, "classes_"):
        raise DebiasError(f"{type(estimator).__name__} has no classes. Give a classifier.")
    return predicted


def _without_scores(estimator: Any, opening: ModelOptions) -> LabelClassifier:
    if _first_predictions(estimator).ndim > 1 or not opening.labels_suffice:
        raise DebiasError(
            f"{type(estimator).__name__} has neither predict_proba nor decision_function. Give a "
            "classifier that has one, or use `neutralize` on its texts."
        )
    classes = list(estimator.classes_)
    names = dict(zip(classes, renamed(classes, opening.label_names, type(estimator).__name__)))

    def predict(texts: list[str]) -> list[str]:
        return [names[predicted] for predicted in estimator.predict(texts)]

    adapter = LabelClassifier(predict, {}, list(names.values()), opening.caller or Caller())
    adapter.name, adapter.estimator = type(estimator).__name__, estimator
    return adapter


def dump_estimator(estimator: Any) -> bytes:
    import skops.io

    data = skops.io.dumps(estimator)
    _trusted_types(data)
    return data


def load_estimator(data: bytes) -> Any:
    import skops.io

    return skops.io.loads(data, trusted=_trusted_types(data))


def _trusted_types(data: bytes) -> list[str]:
    import skops.io

    types = skops.io.get_untrusted_types(data=data)
    if others := [name for name in types if not name.startswith(TRUSTED_PACKAGES)]:
        raise DebiasError(
            f"The scikit-learn model holds code of its own ({', '.join(others)}), which cannot be "
            "stored safely. Give a function that calls its predict_proba instead."
        )
    return types
