"""Logits, and their gradient, from any textcat architecture."""

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model

from ..task import ALMOST_ONE, TINY, Task
from .tokens import MASK, Tokens
from .vectors import WordVectors

Backprop = Callable[[np.ndarray], object]


def mask_word(*models: Model) -> str:
    """A transformer's own mask string if there is one in the models, and ours otherwise."""
    for model in models:
        for node in model.walk():
            if mask := getattr(getattr(node, "tokenizer", None), "mask_token", None):
                return str(mask)
    return MASK


def vectors_of(*models: Model) -> WordVectors | None:
    """The word vectors in the models, if one is of our architectures."""
    held = (node.attrs.get("vectors") for model in models for node in model.walk())
    return next((vectors for vectors in held if isinstance(vectors, WordVectors)), None)


def is_costly(model: Model) -> bool:
    """Whether the model holds a pretrained encoder."""
    return any(node.shims or "encoder" in node.attrs for node in model.walk())


def run_branch(
    model: Model,
    tokens: Tokens,
    task: Task,
    is_train: bool = False,
    prepare: Callable[[list[Doc]], list[Doc]] | None = None,
) -> tuple[np.ndarray, Backprop]:
    """Logits for each text, and a callback that takes their gradient.

    An empty text gets zeros without reaching the model, since several architectures raise on one.
    `prepare` adds the annotations that the model needs to the Docs made for it.
    """
    logits = np.zeros((len(tokens), len(task.labels)))
    filled = tokens.lengths.nonzero()[0]
    if not len(filled):
        return logits, lambda d_logits: None
    if len(filled) < len(tokens):
        tokens = Tokens(tokens.vocab, tokens.array, tokens.lengths[filled])
    ops = model.ops
    slope: Any = 1.0
    if model.attrs.get("reads_tokens"):
        output, backprop = model.get_ref("logits")(tokens, is_train)
        logits[filled] = ops.to_numpy(output)
    else:
        docs = tokens.docs()
        output, backprop = model(prepare(docs) if prepare else docs, is_train)
        scores = ops.to_numpy(output).astype("d")
        logits[filled] = scores if gives_logits(model) else task.logits(scores)
        slope = _activation_slope(model, scores) if is_train else 1.0
    return logits, lambda d_logits: backprop(ops.asarray((d_logits[filled] / slope).astype("f")))


def gives_logits(model: Model) -> bool:
    """True of a bag of words with `no_output_layer`."""
    return _last_layer(model).name == "sparse_linear"


def _last_layer(model: Model) -> Model:
    while model.layers:
        model = model.layers[-1]
    return model


def _activation_slope(model: Model, scores: np.ndarray) -> Any:
    """What the last layer multiplies a gradient by. Thinc's `Softmax` passes it on unchanged."""
    name = _last_layer(model).name
    if name == "softmax_activation":
        return np.maximum(scores, TINY)
    if name == "logistic":
        return np.maximum(scores, TINY) * (1 - np.minimum(scores, ALMOST_ONE))
    return 1.0
