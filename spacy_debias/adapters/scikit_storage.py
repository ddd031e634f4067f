"""Stores a scikit-learn model with skops, which runs no code on loading."""

from copy import copy
from typing import Any

from ..errors import DebiasError

NEUTRALIZER = "spacy_debias.Neutralizer"
# skops trusts most of these packages' types already. Any other type could run any code on loading.
TRUSTED = ("sklearn.", "scipy.sparse.", "numpy.dtype", NEUTRALIZER)


def dump_estimator(estimator: Any) -> bytes:
    import skops.io

    data = skops.io.dumps(_without_searches(estimator))
    load_estimator(data)
    return data


def load_estimator(data: bytes) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(data=data)
    if others := [name for name in types if not name.startswith(TRUSTED)]:
        raise DebiasError(
            f"The scikit-learn model holds code of its own ({', '.join(others)}), which cannot be "
            "stored safely. Give a function that calls its predict_proba instead."
        )
    estimator = skops.io.loads(data, trusted=types)
    if NEUTRALIZER in types and any(
        name.rpartition("__")[2] == "pipeline" and isinstance(value, str)
        for name, value in estimator.get_params().items()
    ):
        raise DebiasError(
            "The model's Neutralizer names a `pipeline`, which is not stored with it. Make the "
            "Neutralizer without one, or give a function that calls the model."
        )
    return estimator


def _without_searches(estimator: Any) -> Any:
    """A search predicts with its best estimator. The rest may be distributions or scorers."""
    from sklearn.pipeline import Pipeline

    if isinstance(estimator, Pipeline):
        estimator = copy(estimator)
        estimator.steps = [(name, _without_searches(step)) for name, step in estimator.steps]
    best = getattr(estimator, "best_estimator_", None)
    return estimator if best is None else _without_searches(best)
