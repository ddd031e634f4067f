"""Batching and process set-up for the backbones that run on torch."""

import copy
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np


@cache
def limit_threads_after_fork() -> None:
    """torch's thread pool does not survive a fork, so `n_process` workers must not use it."""
    import torch

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def use_one_thread() -> None:
    import torch
    from threadpoolctl import threadpool_limits

    torch.set_num_threads(1)
    threadpool_limits(1)


def sharing_weights(model: Any) -> Any:
    """A copy whose layers and mode can be changed. It takes no memory for the weights."""
    return copy.deepcopy(model, {id(parameter): parameter for parameter in model.parameters()})


def length_groups(
    lengths: np.ndarray, max_tokens: int = 2048, min_share: float = 0.6
) -> Iterator[np.ndarray]:
    """Indices of the non-empty sequences, in groups with `min_share` of their longest's length."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    while len(order):
        longest = lengths[order[0]]
        group = order[: max(1, max_tokens // longest)]
        group = group[lengths[group] >= min_share * longest]
        yield group
        order = order[len(group) :]
