"""Gives each kind of model that a user may hold its adapter."""

from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from ..errors import DebiasError, blame_model
from ..user_code import import_code
from .base import Adapter, ExternalAdapter, HoldsClassifier, ModelOptions
from .function import FunctionClassifier
from .huggingface import HuggingFaceClassifier
from .scikit import ScikitClassifier
from .scikit_storage import load_estimator
from .setfit import SetFitClassifier

# The first one that recognises a model takes it. Nearly anything is callable, so that comes last.
ADAPTERS: list[type[ExternalAdapter]] = [
    HuggingFaceClassifier,
    ScikitClassifier,
    SetFitClassifier,
    FunctionClassifier,
]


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


def load_model(model: Any) -> Any:
    """The object that a name or a path stands for, unless an adapter reads that itself."""
    is_name = isinstance(model, str | Path) and adapter_for(model) is None
    return _load(str(model)) if is_name else model


def open_model(model: Any, opening: ModelOptions | None = None) -> Language | Adapter:
    """A spaCy pipeline as it is, and any other model in its adapter."""
    model, opening = load_model(model), opening or ModelOptions()
    adapter = adapter_for(model)
    if opening.int8 and not (adapter and adapter.has_int8):
        raise DebiasError("`int8` works only with a Hugging Face model. Leave it out.")
    if adapter is not None:
        return adapter.open(model, opening)
    if isinstance(model, Language):
        if opening.label_names is not None:
            raise DebiasError("A spaCy pipeline names its own labels. Leave out `label_names`.")
        return model
    if isinstance(model, HoldsClassifier):
        if opening.label_names is not None:
            raise DebiasError("This model's labels are named already. Leave out `label_names`.")
        return model.as_classifier()
    raise DebiasError(
        f"Cannot use a {type(model).__name__} as a model. Give a spaCy, Hugging Face, SetFit "
        "or scikit-learn model, or a function from a list of texts to probabilities."
    )


def adapter_for(model: Any) -> type[ExternalAdapter] | None:
    """None for a spaCy pipeline, for one of our own models, and for what is no model."""
    if isinstance(model, Language | HoldsClassifier):
        return None
    return next((adapter for adapter in ADAPTERS if adapter.recognises(model)), None)


def _load(name: str) -> Any:
    file, _, attribute = name.rpartition(":")
    if file.endswith(".py"):
        with blame_model():
            module = import_code(Path(file))
        if attribute not in dir(module):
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
