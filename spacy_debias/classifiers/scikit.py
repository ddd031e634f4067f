"""A scikit-learn pipeline that reads raw texts. It is stored with skops, not pickle."""

from collections.abc import Sequence
from types import MethodType
from typing import Any, Protocol, Self, runtime_checkable

import numpy as np

from ..errors import DebiasError
from ..task import Task
from .base import PROBES, ExternalAdapter, Opening, corrected_by, renamed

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

    def __init__(self, estimator: Any, labels: Sequence[Any] | None = None) -> None:
        self.estimator, self.name = estimator, type(estimator).__name__
        try:
            predicted = np.shape(estimator.predict(list(PROBES)))
        except (ValueError, AttributeError, TypeError) as error:
            raise DebiasError(
                f"The scikit-learn model cannot score a list of texts ({error!s:.100}). Give a "
                "fitted Pipeline that starts with a vectorizer, such as TfidfVectorizer."
            ) from None
        exclusive = len(predicted) == 1
        own = estimator.classes_ if exclusive else range(predicted[1])
        self.task = Task(renamed(own, labels, self.name), exclusive)
        # Asked of the instance: a Pipeline has the method only if its last step does.
        self._has_probabilities = hasattr(estimator, "predict_proba")

    @classmethod
    def recognises(cls, model: Any) -> bool:
        return isinstance(_estimator_of(model), Estimator)

    @classmethod
    def open(cls, model: Any, opening: Opening) -> Self:
        return cls(_estimator_of(model), opening.label_names)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if self._has_probabilities:
            scores = self.estimator.predict_proba(list(texts))
            # A multi-output classifier gives a (no, yes) table for each label.
            return np.array(scores)[:, :, 1].T if isinstance(scores, list) else scores
        # A support vector machine has only margins. They rank and decide as probabilities would.
        margins = self.estimator.decision_function(list(texts))
        return self.task.probabilities(np.outer(margins, [0, 1]) if margins.ndim == 1 else margins)

    def as_corrected(self, texts: Sequence[str]) -> list[str] | None:
        return corrected_by(self.estimator, texts)

    @property
    def gives_a_table_per_label(self) -> bool:
        return self._has_probabilities and isinstance(
            self.estimator.predict_proba(list(PROBES)), list
        )

    def to_dict(self) -> dict[str, Any]:
        import skops.io

        data = skops.io.dumps(self.estimator)
        _trusted_types(data)
        return {"estimator": data, "labels": list(self.labels)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(load_estimator(stored["estimator"])).with_labels(stored["labels"])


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
