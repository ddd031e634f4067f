"""A hash of a model's weights and settings, by which the cache tells one model from another."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from inspect import isbuiltin, isfunction
from typing import Any

import numpy as np
import torch

from ..errors import DebiasError

# The objects of these packages do what their state says. Other code may read a file or call an API.
KNOWN_PACKAGES = ("builtins", "collections", "copyreg", "numpy", "scipy", "sklearn", "spacy_debias")
# scikit-learn's vectorizers keep a memory address under this name.
ADDRESS = "_stop_words_id"
FUNCTIONS_CHANGE = "a function may load other weights, or call another model, each time"


class UnknownWeights(DebiasError):
    """The model runs code whose answers do not follow from any weights that can be read."""


def weights_hash(weights: Any) -> str:
    """`weights` are what `Adapter.weights` gives. The hash is the same in every process."""
    digest = hashlib.blake2b(digest_size=16)
    for part in _parts(weights):
        digest.update(len(part).to_bytes(8) + part)
    return digest.hexdigest()


def _parts(value: Any) -> Iterator[bytes]:
    if isinstance(value, torch.Tensor):
        value = (value.dequantize() if value.is_quantized else value.detach()).cpu().float().numpy()
    if isinstance(value, bytes):
        yield value
    elif value is None or isinstance(value, str | int | float | np.generic | np.dtype | re.Pattern):
        yield ascii(getattr(value, "pattern", value)).encode()
    elif isinstance(value, np.ndarray) and value.dtype.names is None and not value.dtype.hasobject:
        yield from (ascii((value.shape, value.dtype)).encode(), value.tobytes())
    elif isinstance(value, type) or isfunction(value) or isbuiltin(value):
        if (value.__module__ or "").partition(".")[0] not in KNOWN_PACKAGES:
            raise UnknownWeights(f"it runs the code of {value.__qualname__}")
        yield f"{value.__module__}.{value.__qualname__}".encode()
    else:
        members = _members(value)
        yield str(len(members)).encode()
        for member in members:
            yield from _parts(member)


def _members(value: Any) -> list[Any]:
    """A container's items, or the state that pickle would store. Nothing is pickled."""
    if isinstance(value, Mapping):
        return [item for item in value.items() if item[0] != ADDRESS]
    if isinstance(value, set | frozenset):
        return sorted(value, key=ascii)
    if isinstance(value, np.ndarray):
        return [value[name] for name in value.dtype.names or ()] or value.ravel().tolist()
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, np.ufunc):
        return [value.__name__]
    if type(value).__module__.startswith("spacy_debias.") and hasattr(value, "weights"):
        return [value.weights()]
    try:
        return list(value.__reduce_ex__(4)[:3])
    except TypeError:
        raise UnknownWeights(f"it holds a {type(value).__name__}") from None
