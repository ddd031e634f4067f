"""A scikit-learn pipeline that reads raw texts, alone or in a data frame."""

from collections.abc import Sequence
from dataclasses import replace
from types import MethodType
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
from scipy.sparse import issparse

from ..data.records import Record
from ..errors import DebiasError
from ..plain_text import quotation
from ..task import Task
from .base import PROBES, Adapter, ExternalAdapter, ModelOptions, corrected_by, renamed
from .calling import Caller
from .frames import FrameLayout, FrameModel
from .labelling import LabelClassifier
from .scikit_decisions import (
    NUDGE,
    check_thresholds,
    counts_votes,
    own_threshold,
    vote_shares,
    votes_in_pairs,
    with_one_margin_per_class,
)
from .scikit_storage import dump_estimator, load_estimator

# On its first texts, a model's `predict` is compared with its scores. That doubles their time.
CHECKED_TEXTS = 1000


@runtime_checkable
class Estimator(Protocol):
    def get_params(self) -> dict[str, Any]: ...

    def predict(self, texts: Any) -> Any: ...


def _estimator_of(model: Any) -> Any:
    """An estimator's `predict_proba` stands for the estimator, which can be stored."""
    if isinstance(model, FrameModel):
        return model.estimator
    is_method = isinstance(model, MethodType) and model.__name__ == "predict_proba"
    return model.__self__ if is_method else model


class ScikitClassifier(ExternalAdapter):
    kind = "scikit-learn"
    # Each call checks its input and builds matrices, a cost that a large batch spreads.
    batch_texts = 2048

    def __init__(
        self, estimator: Any, labels: Sequence[Any] | None = None, layout: FrameLayout | None = None
    ) -> None:
        self.estimator, self.name, self.layout = estimator, type(estimator).__name__, layout
        predicted = _first_predictions(estimator, self._input(PROBES))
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
        has_scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
        if not (has_scores or counts_votes(estimator)):
            return _without_scores(estimator, opening)
        opened = cls(
            estimator, opening.label_names, model.layout if isinstance(model, FrameModel) else None
        )
        check_thresholds(estimator, opened._input(PROBES), opened.name)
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

    def as_input(self, record: Record) -> Record:
        return self.layout.as_input(record) if self.layout else record

    def _input(self, texts: Sequence[str]) -> Any:
        return self.layout.frame(texts) if self.layout else list(texts)

    def _scores(self, texts: list[str]) -> np.ndarray:
        if not (self._has_probabilities or self.has_margins):
            return self._following_predict(texts, vote_shares(self.estimator, self._input(texts)))
        if self._has_probabilities:
            scores = self.estimator.predict_proba(self._input(texts))
            if not isinstance(scores, list):
                if self.task.exclusive and (
                    votes_in_pairs(self.estimator) or self._has_ties(scores)
                ):
                    scores = self._following_predict(texts, scores)
                    scores /= scores.sum(axis=1, keepdims=True)
                return scores
            # A multi-output classifier gives a table for each label, with the classes that it saw.
            classes = self.estimator.classes_
            return np.column_stack([table @ (seen == 1) for table, seen in zip(scores, classes)])
        # A support vector machine has only margins. They rank and decide as probabilities would.
        margins = self.margins(texts)
        return self.task.probabilities(np.outer(margins, [0, 1]) if margins.ndim == 1 else margins)

    def _has_ties(self, scores: np.ndarray) -> bool:
        """Clipped probabilities, as of modified Huber, can tie where the margins do not."""
        several = self.has_margins and scores.shape[1] > 2
        return several and bool(
            ((scores == scores.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
        )

    def margins(self, texts: list[str]) -> np.ndarray:
        margins = self._one_per_class.decision_function(self._input(texts))
        if margins.ndim == 2 and self.task.exclusive and votes_in_pairs(self.estimator):
            return self._following_predict(texts, margins)
        return margins

    def _following_predict(self, texts: list[str], scores: np.ndarray) -> np.ndarray:
        """An SVC may predict a class whose score is not the highest. That one is raised to lead."""
        chosen = self.estimator.classes_ == self.estimator.predict(self._input(texts))[:, None]
        best = scores.max(axis=1, keepdims=True)
        has_rival = (~chosen & (scores == best)).any(axis=1, keepdims=True)
        return np.where(chosen & has_rival, best + NUDGE, scores)

    def _disagreements(self, texts: Sequence[str], scores: np.ndarray) -> list[str]:
        predicted = _dense(self.estimator.predict(self._input(texts)))
        if self.task.exclusive:
            predicted = np.asarray(self.estimator.classes_) == predicted[:, None]
        agree = (predicted == self.task.decisions(scores)).all(axis=1)
        return [text for text, agrees in zip(texts, agree) if not agrees]

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None:
        return corrected_by(self.estimator, texts)

    @property
    def gives_a_table_per_label(self) -> bool:
        return self._has_probabilities and isinstance(
            self.estimator.predict_proba(self._input(PROBES)), list
        )

    def weights(self) -> Any:
        return (self.estimator, vars(self.layout)) if self.layout else self.estimator

    def to_dict(self) -> dict[str, Any]:
        return {
            "estimator": dump_estimator(self.estimator),
            "labels": list(self.labels),
            "layout": self.layout and vars(self.layout),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        layout = FrameLayout(**stored["layout"]) if stored.get("layout") else None
        return cls(load_estimator(stored["estimator"]), None, layout).with_labels(stored["labels"])


def _dense(predicted: Any) -> np.ndarray:
    """A multi-label model that was fitted on a sparse matrix predicts one."""
    return predicted.toarray() if issparse(predicted) else np.asarray(predicted)


def _first_predictions(estimator: Any, probes: Any) -> np.ndarray:
    try:
        predicted = _dense(estimator.predict(probes))
    except (ValueError, AttributeError, TypeError, KeyError, IndexError) as error:
        raise DebiasError(
            f"The scikit-learn model cannot score a list of texts ({error!s:.100}). Give a "
            "fitted Pipeline that starts with a vectorizer, such as TfidfVectorizer, or with a "
            "ColumnTransformer that gives one a column of a data frame by its name."
        ) from None
    if predicted.ndim == 1 and not hasattr(estimator, "classes_"):
        raise DebiasError(f"{type(estimator).__name__} has no classes. Give a classifier.")
    return predicted


def _without_scores(estimator: Any, opening: ModelOptions) -> LabelClassifier:
    if _first_predictions(estimator, list(PROBES)).ndim > 1 or not opening.labels_suffice:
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
