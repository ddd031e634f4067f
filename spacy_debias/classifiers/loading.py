"""Gives each kind of model that a user may hold its adapter."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from ..errors import DebiasError
from ..user_code import import_code
from .base import Adapter
from .function import FunctionClassifier
from .huggingface import HuggingFaceClassifier
from .scikit import ScikitClassifier, load_estimator

# The adapters that can be stored in a pipeline, by the name that they are stored under.
STORABLE: dict[str, Any] = {
    adapter.kind: adapter
    for adapter in (FunctionClassifier, HuggingFaceClassifier, ScikitClassifier)
}


def load_pipeline(name: str | Path) -> Language:
    """An installed package, a pipeline's folder, or the output folder of `fit`."""
    if (Path(name) / "debiased" / "config.cfg").exists():
        name = Path(name) / "debiased"
    try:
        return spacy.load(name)
    except DebiasError:
        raise
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0].split(". ")[0]
        raise DebiasError(
            f"Cannot load the pipeline {str(name)!r}: {cause}. Give an installed spaCy package or "
            "a pipeline's folder, with `code` if it has custom components."
        ) from None


def open_model(
    model: Any, label_names: Sequence[Any] | None = None, int8: bool = False
) -> Language | Adapter:
    """A spaCy pipeline as it is, and any other model in its adapter."""
    if isinstance(model, str) and model.startswith("hf:"):
        return HuggingFaceClassifier.named(model.removeprefix("hf:"), int8)
    if isinstance(model, str | Path):
        model = _load(str(model))
    if hasattr(model, "tokenizer") and hasattr(model, "task") and hasattr(model, "postprocess"):
        return HuggingFaceClassifier.of(model, int8)
    if int8:
        raise DebiasError("`int8` works only with a Hugging Face model. Leave it out.")
    if isinstance(model, Language | Adapter):
        return model
    if hasattr(model, "get_params") and hasattr(model, "predict"):
        return ScikitClassifier(model, label_names)
    if callable(model):
        owner = getattr(model, "__self__", None)
        if getattr(model, "__name__", "") == "predict_proba" and hasattr(owner, "get_params"):
            return ScikitClassifier(owner, label_names)
        return FunctionClassifier(model, label_names)
    raise DebiasError(
        f"Cannot use a {type(model).__name__} as a model. Give a spaCy, Hugging Face or "
        "scikit-learn pipeline, or a function from a list of texts to probabilities."
    )


def _load(name: str) -> Any:
    file, _, attribute = name.rpartition(":")
    if file.endswith(".py"):
        module = import_code(Path(file))
        if not hasattr(module, attribute):
            raise DebiasError(f"{file} defines no {attribute!r}. Write the model as FILE.py:NAME.")
        return getattr(module, attribute)
    if name.endswith(".skops"):
        return load_estimator(Path(name).read_bytes())
    if name.endswith((".py", ".pkl", ".pickle", ".joblib")):
        raise DebiasError(
            f"Write the model as FILE.py:NAME, where NAME is a function or a model that the file "
            f"defines. A pickle is never opened for you, so load {name} in that file if it is one."
        )
    return load_pipeline(name)
