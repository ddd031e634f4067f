"""TextCNN (Kim, 2014) on frozen word vectors."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from spacy import registry
from thinc.api import Model

from ..errors import DebiasError
from .head import build_classifier
from .pretrained import init_vectors
from .tokens import Tokens, WordCache
from .torch_support import limit_threads_after_fork
from .vectors import DEFAULT_VECTORS, WordVectors, layer_vectors

NAME = "spacy_debias.textcnn"
# About 22,000 words, at the default size.
CACHE_BYTES = 128 * 2**20
# About this many weights are compared in each call, to tell whether the filters were trained since.
SAMPLED = 64


@registry.architectures("spacy_debias.TextCNN.v1")
def build_textcnn(
    exclusive_classes: bool = True,
    vectors: str = DEFAULT_VECTORS,
    widths: Sequence[int] = (1, 2, 3, 4, 5),
    filters: int = 100,
    scale: float = 5.0,
    nO: int | None = None,
) -> Model:
    """`filters` filters of each width, ReLU and max-pooling. `scale` is each vector's length."""
    if not widths or min(*widths, filters) < 1:
        raise DebiasError("TextCNN needs at least one width, and widths and filters of 1 or more.")
    limit_threads_after_fork()
    features: Model = Model(
        "convolve_and_pool",
        _forward,
        init=_init,
        dims={"nO": len(widths) * filters},
        params={"W": None, "b": None},
        attrs={
            "source": vectors,
            "vectors": WordVectors(),
            "widths": list(widths),
            "scale": scale,
            "memo": _Memo(),
        },
    )
    return build_classifier(NAME, features, exclusive_classes, nO)


@cache
def _max_pool() -> Callable:
    """numba is slow to import, and an import statement takes too long to run for each text."""
    from .convolution import max_pool

    return max_pool


class _Projector:
    """Projects words through one state of a layer's filters."""

    def __init__(self, layer: Model) -> None:
        self.vectors = layer_vectors(layer)
        self.scale = layer.attrs["scale"]
        weights: Any = layer.get_param("W")
        self.weights, self.filters = weights, layer.ops.to_numpy(weights)
        # A view, which shows what later happens to the weights.
        self.watched = weights[:: len(weights) // SAMPLED | 1].diagonal()
        self.sample = self.watched.tobytes()

    def is_current(self, layer: Model) -> bool:
        # Optimizers update in place, and move nearly every weight, so a sample shows it.
        return layer.get_param("W") is self.weights and self.watched.tobytes() == self.sample

    def __call__(self, words: list[str]) -> np.ndarray:
        from .convolution import project

        return project(self.vectors.embed(words) * np.float32(self.scale), self.filters)


class _Memo:
    """A layer's cached projections. Thinc does not save an attribute of an unknown type."""

    def __init__(self) -> None:
        self.state: tuple[_Projector, WordCache] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Memo, ()


def projections(layer: Model, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
    """A projection table and each token's row in it, cached until the weights change."""
    state = layer.attrs["memo"].state
    if state is None or not state[0].is_current(layer):
        projector = _Projector(layer)
        limit = CACHE_BYTES // (4 * len(projector.weights))
        state = layer.attrs["memo"].state = projector, WordCache(projector, limit)
    return state[1].rows(tokens)


def _init(layer: Model, X: Any = None, Y: Any = None) -> None:
    width = init_vectors(layer).width
    widths = layer.attrs["widths"]
    filters = layer.get_dim("nO") // len(widths)
    blocks = [np.random.uniform(-1, 1, (w * filters, width)) / np.sqrt(w * width) for w in widths]
    weights: Any = np.concatenate(blocks)
    layer.set_param("W", layer.ops.asarray2f(weights))
    layer.set_param("b", layer.ops.alloc1f(layer.get_dim("nO")))


def _forward(layer: Model, docs: Any, is_train: bool) -> tuple[Any, Callable]:
    ops: Any = layer.ops
    tokens = Tokens.of(docs)
    widths = np.array(layer.attrs["widths"])
    if is_train:
        layer.attrs["memo"].state = None
        known, found = layer_vectors(layer).cache.rows(tokens)
        # A product rounds by a row's place, so the order must not be that of the shared cache.
        _, firsts, rows = np.unique(tokens.orths, return_index=True, return_inverse=True)
        vectors = known[found[firsts]] * np.float32(layer.attrs["scale"])
        # On a CPU, numpy multiplies several times as fast as Thinc, and on AMD's faster than torch.
        table = ops.to_numpy(ops.asarray(vectors) @ layer.get_param("W").T)
    else:
        table, rows = projections(layer, tokens)
    bias = ops.to_numpy(layer.get_param("b"))
    pooled, winners = _max_pool()(table, rows, tokens.bounds, widths, bias)

    def backprop(d_output: Any) -> list:
        from .convolution import filter_gradient

        d_pooled = (ops.to_numpy(d_output) * (pooled > 0)).astype("f")
        d_weights = filter_gradient(d_pooled, winners, vectors, rows, tokens.bounds, widths)
        layer.inc_grad("W", ops.asarray(d_weights))
        layer.inc_grad("b", ops.asarray(d_pooled.sum(axis=0)))
        return []

    return ops.asarray(pooled), backprop
