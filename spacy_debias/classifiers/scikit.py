"""A scikit-learn pipeline that reads raw texts. It is stored with skops, not pickle."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import DebiasError
from ..task import Task
from .base import PROBES, Adapter

# skops trusts most of these packages' types already. Any other type could run any code on loading.
TRUSTED_PACKAGES = ("sklearn.", "scipy.sparse.", "numpy.dtype")


class ScikitClassifier(Adapter):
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
        names = tuple(map(str, own if labels is None else labels))
        if len(names) != len(own):
            raise DebiasError(f"The model has {len(own)} labels. Give as many `label_names`.")
        self.task = Task(names, exclusive)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        if hasattr(self.estimator, "predict_proba"):
            scores = self.estimator.predict_proba(list(texts))
            # A multi-output classifier gives a (no, yes) table for each label.
            return np.array(scores)[:, :, 1].T if isinstance(scores, list) else scores
        # A support vector machine has only margins. They rank and decide as probabilities would.
        margins = self.estimator.decision_function(list(texts))
        return self.task.probabilities(np.outer(margins, [0, 1]) if margins.ndim == 1 else margins)

    def to_dict(self) -> dict[str, Any]:
        import skops.io

        data = skops.io.dumps(self.estimator)
        _trusted_types(data)
        return {"estimator": data, "labels": list(self.labels)}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "ScikitClassifier":
        return cls(load_estimator(stored["estimator"]), stored["labels"])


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
