"""What every engine returns."""

from typing import NamedTuple

import numpy as np


class Attribution(NamedTuple):
    """Shapley values of one text: `base + values.sum(axis=0) == value` for each label.

    `values` and their standard `errors` are (tokens, labels); an error is NaN where the engine
    cannot estimate it. `group_size` is above 1 when neighbouring tokens shared one value.
    """

    values: np.ndarray
    errors: np.ndarray
    base: np.ndarray
    value: np.ndarray
    group_size: int = 1


def token_groups(n_tokens: int, n_players: int) -> np.ndarray:
    """The player that each token belongs to: runs of neighbours, as equal in size as possible."""
    return np.arange(n_tokens) * n_players // max(n_tokens, 1)


def share_out(grouped: Attribution, groups: np.ndarray) -> Attribution:
    """Split each group's value evenly among its tokens."""
    sizes = np.bincount(groups)[groups, None]
    values, errors = grouped.values[groups] / sizes, grouped.errors[groups] / sizes
    return Attribution(values, errors, grouped.base, grouped.value, int(sizes.max(initial=1)))
