"""TextRCNN (Lai et al., 2015) on frozen word vectors.

torch does the arithmetic, but the weights are Thinc parameters. They are therefore saved without
pickle, and Thinc's optimizer and parameter averaging apply to them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy import registry
from thinc.api import Model, torch2xp, xp2torch

from .head import build_classifier
from .pretrained import init_vectors
from .tokens import Tokens
from .torch_support import length_groups, limit_threads_after_fork
from .vectors import DEFAULT_VECTORS, WordVectors, layer_vectors

DIRECTIONS = ("forward", "backward")
LSTM_PARAMS = ("weight_ih_l0", "weight_hh_l0", "bias_ih_l0", "bias_hh_l0")


@registry.architectures("spacy_debias.TextRCNN.v1")
def build_textrcnn(
    exclusive_classes: bool = True,
    vectors: str = DEFAULT_VECTORS,
    hidden: int = 256,
    scale: float = 5.0,
    nO: int | None = None,
) -> Model:
    """A BiLSTM; its states and the vectors go through a ReLU layer and max-pooling."""
    limit_threads_after_fork()
    names = [f"{d}.{p}" for d in DIRECTIONS for p in LSTM_PARAMS] + ["W", "b"]
    features: Model = Model(
        "recur_and_pool",
        _forward,
        init=_init,
        dims={"nO": hidden},
        params=dict.fromkeys(names),
        attrs={"source": vectors, "vectors": WordVectors(), "scale": scale},
    )
    return build_classifier("spacy_debias.textrcnn", features, exclusive_classes, nO)


def _init(layer: Model, X: Any = None, Y: Any = None) -> None:
    width, hidden = init_vectors(layer).width, layer.get_dim("nO")
    gates = 4 * hidden
    shapes: dict[str, Any] = {
        f"{direction}.{name}": (shape, hidden)
        for direction in DIRECTIONS
        for name, shape in zip(LSTM_PARAMS, [(gates, width), (gates, hidden), (gates,), (gates,)])
    }
    joined = width + 2 * hidden
    shapes |= {"W": ((hidden, joined), joined), "b": ((hidden,), joined)}
    for name, (shape, fan_in) in shapes.items():
        values: Any = np.random.uniform(-1, 1, shape) / np.sqrt(fan_in)
        layer.set_param(name, layer.ops.asarray_f(values))


def _encode(params: dict[str, Any], vectors: Any, lengths: Any) -> Any:
    """Pool a padded batch. Each direction meets the padding last, so it never affects a state."""
    import torch

    steps = torch.arange(vectors.shape[1], device=vectors.device)
    real = steps < lengths[:, None]
    texts = torch.arange(len(vectors), device=vectors.device)[:, None]
    mirror = torch.where(real, lengths[:, None] - 1 - steps, steps)
    start = [vectors.new_zeros((1, len(vectors), len(params["b"])))] * 2

    def states(direction: str, inputs: Any) -> Any:
        # The function behind torch.nn.LSTM. A module would hold state that threads would share.
        weights = [params[f"{direction}.{name}"] for name in LSTM_PARAMS]
        return torch.lstm(
            inputs, start, weights, True, 1, 0.0, weights[0].requires_grad, False, True
        )[0]

    backward = states("backward", vectors[texts, mirror])[texts, mirror]
    joined = torch.cat([states("forward", vectors), vectors, backward], dim=2)
    hidden = torch.relu(torch.nn.functional.linear(joined, params["W"], params["b"]))
    return (hidden * real[:, :, None]).amax(dim=1)


def _forward(layer: Model, docs: Any, is_train: bool) -> tuple[Any, Callable]:
    import torch

    tokens = Tokens.of(docs)
    table, rows = layer_vectors(layer).cache.rows(tokens)
    params: dict[str, Any] = {
        n: xp2torch(layer.get_param(n), requires_grad=is_train) for n in layer.param_names
    }
    device = params["W"].device
    pooled = torch.zeros((len(tokens), layer.get_dim("nO")), device=device)
    for group in length_groups(tokens.lengths):
        lengths = tokens.lengths[group]
        at = tokens.bounds[group, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
        vectors = torch.as_tensor(table[rows[at]], device=device) * layer.attrs["scale"]
        pooled[group] = _encode(params, vectors, torch.as_tensor(lengths, device=device))

    def backprop(d_pooled: Any) -> list:
        if pooled.requires_grad:
            pooled.backward(xp2torch(d_pooled))
            for name, param in params.items():
                gradient: Any = torch2xp(param.grad, ops=layer.ops)
                layer.inc_grad(name, gradient)
        return []

    return torch2xp(pooled.detach(), ops=layer.ops), backprop
