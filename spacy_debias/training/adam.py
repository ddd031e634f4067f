"""Thinc's Adam step in one pass over the weights, where Thinc makes about ten."""

from typing import Any

import numpy as np
from thinc.api import Optimizer

from ..models.compiled import compiled

# The limit of Thinc's `update_averages`.
MAX_AVERAGE_DECAY = 0.9999
# A step on fewer weights than this is too quick to be worth compiling a loop for.
MIN_WEIGHTS = 10_000


class FusedAdam:
    """Stands in for an optimizer, and keeps its state there. Other kinds of step are left to it."""

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer

    def __getattr__(self, name: str) -> Any:
        return getattr(self.optimizer, name)

    def __call__(self, key: tuple[int, str], weights: Any, gradient: Any, **options: Any) -> Any:
        own: Any = self.optimizer
        if options or not self._fuses(key, weights, gradient):
            return own(key, weights, gradient, **options)
        own.nr_update[key] += 1
        step = own.nr_update[key]
        rate = own.learn_rate * (1 - own.b2**step) ** 0.5 / (1 - own.b1**step)
        newest_share = 1 - min((1 + step) / (10 + step), MAX_AVERAGE_DECAY)
        numbers = own.b1, own.b2, own.eps, rate, own.learn_rate * own.L2, newest_share
        _step(
            *(weights.ravel(), gradient.ravel(), own.mom1[key], own.mom2[key]),
            own.averages[key].ravel(),
            *map(np.float32, numbers),
        )
        return weights, gradient

    def _fuses(self, key: tuple[int, str], *arrays: Any) -> bool:
        """The optimizer takes a parameter's first step itself, and so sets up its state."""
        own: Any = self.optimizer
        if type(own) is not Optimizer or key not in own.mom1 or key not in (own.averages or ()):
            return False
        if own.use_radam or own.grad_clip or (own.L2 and not own.L2_is_weight_decay):
            return False
        return all(
            isinstance(one, np.ndarray) and one.flags.carray and one.size >= MIN_WEIGHTS
            for one in arrays
        )


@compiled(error_model="numpy")
def _step(
    weights: np.ndarray,
    gradient: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    averages: np.ndarray,
    beta1: np.float32,
    beta2: np.float32,
    eps: np.float32,
    rate: np.float32,
    decay: np.float32,
    newest_share: np.float32,
) -> None:
    one = np.float32(1)
    for i in range(len(weights)):
        mean = beta1 * means[i] + (one - beta1) * gradient[i]
        square = beta2 * squares[i] + (one - beta2) * (gradient[i] * gradient[i])
        weight = weights[i] - rate * (mean / (np.sqrt(square) + eps))
        weight -= decay * weight
        averages[i] -= newest_share * (averages[i] - weight)
        weights[i], gradient[i], means[i], squares[i] = weight, 0, mean, square
