"""The output layers that our architectures share."""

from collections.abc import Callable
from functools import partial
from typing import Any

from thinc.api import Dropout, Model, chain, glorot_uniform_init, zero_init
from thinc.layers import linear


def build_classifier(name: str, features: Model, exclusive: bool, nO: int | None) -> Model:
    """Features, dropout, a linear layer, then softmax or sigmoid.

    The model reads Docs or `Tokens`. Its `logits` ref stops before the activation.
    """
    output: Model = Model(
        "linear",
        _linear,
        init=partial(linear.init, glorot_uniform_init, zero_init),
        dims={"nO": nO, "nI": None},
        params={"W": None, "b": None},
    )
    logits: Model = chain(features, Dropout(0.0), output)
    return with_activation(
        name, logits, _init, exclusive, nO, features=features, output_layer=output
    )


def _linear(layer: Model, features: Any, is_train: bool) -> tuple[Any, Callable]:
    """Thinc's `Linear`, whose matrix product takes longer to set up than one text's sums do."""
    if is_train or layer.ops.device_type != "cpu":
        return linear.forward(layer, features, is_train)
    weights: Any = layer.get_param("W")
    # A product for each text rounds alike in any batch.
    logits = (features[:, None] @ weights.T)[:, 0] + layer.get_param("b")
    return logits, lambda d_logits: linear.forward(layer, features, is_train)[1](d_logits)


def with_activation(
    name: str, logits: Model, init: Callable, exclusive: bool, nO: int | None, **refs: Model
) -> Model:
    return Model(
        name,
        _forward,
        init=init,
        layers=[logits],
        dims={"nO": nO},
        refs={**refs, "logits": logits},
        attrs={"multi_label": not exclusive, "reads_tokens": True},
    )


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    features, output = model.get_ref("features"), model.get_ref("output_layer")
    if Y is not None and not model.has_dim("nO"):
        model.set_dim("nO", Y.shape[1])
    features.initialize(X)
    output.set_dim("nI", features.get_dim("nO"))
    output.set_dim("nO", model.get_dim("nO"))
    output.initialize()


def _forward(model: Model, docs: Any, is_train: bool) -> tuple[Any, Callable]:
    logits, backprop = model.layers[0](docs, is_train)
    ops = model.ops
    scores = ops.sigmoid(logits) if model.attrs["multi_label"] else ops.softmax(logits)
    if not is_train and isinstance(docs, list):
        # `textcat` scores a batch of empty Docs as zeros, so one in a mixed batch gets zeros too.
        scores[ops.xp.asarray([len(doc) == 0 for doc in docs], dtype="bool")] = 0
    # spaCy passes back scores - truths, which is the cross-entropy gradient of the logits.
    return scores, backprop
