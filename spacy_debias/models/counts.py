"""The invariant method's default stereotype branch: how often each placeholder occurs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from spacy import registry
from thinc.api import Model

from .head import build_classifier
from .tokens import Tokens


@registry.architectures("spacy_debias.MentionCounts.v1")
def build_mention_counts(
    exclusive_classes: bool = True, kinds: int = 96, nO: int | None = None
) -> Model:
    """A linear model on whether a text has at least 1, 2, 3, 5, 8 … mentions, per kind and in all.

    `kinds` is the number of buckets that distinct placeholders are hashed into.
    """
    steps = [1, 2, 3, 5, 8, 13, 21, 34]
    features: Model = Model(
        "count_mentions",
        _forward,
        dims={"nO": (kinds + 1) * len(steps)},
        attrs={"kinds": kinds, "steps": steps},
    )
    return build_classifier("spacy_debias.mention_counts", features, exclusive_classes, nO)


def _forward(layer: Model, docs: Any, is_train: bool) -> tuple[Any, Callable]:
    tokens, kinds = Tokens.of(docs), layer.attrs["kinds"]
    counts = np.zeros((len(tokens), kinds + 1))
    np.add.at(counts, (tokens.owners, (tokens.orths % np.uint64(kinds)).astype(int)), 1)
    counts[:, kinds] = tokens.lengths - 1  # The first token only marks the start.
    reached = counts[:, :, None] >= np.array(layer.attrs["steps"])
    features: Any = reached.reshape(len(tokens), -1).astype("f")
    return layer.ops.asarray(features), lambda d_output: []
