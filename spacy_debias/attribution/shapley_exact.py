"""Exact Shapley values of small games, by enumeration."""

from functools import lru_cache
from math import comb

import numpy as np


def all_coalitions(n: int) -> np.ndarray:
    """(2**n, n) booleans. The first row is empty and the last is full."""
    return (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(bool)


@lru_cache(maxsize=16)
def shapley_matrix(n: int) -> np.ndarray:
    """The (n, 2**n) matrix that takes the outputs of `all_coalitions` to Shapley values."""
    present = all_coalitions(n)
    sizes = present.sum(axis=1, keepdims=True)
    weights = np.array([1 / (n * comb(n - 1, size)) for size in range(n)] + [0.0])
    return np.where(present, weights[sizes - 1], -weights[sizes]).T
