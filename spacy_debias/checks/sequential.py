"""A test of paired differences that may be looked at after every pair, and stopped at any time.

It is a betting test: the e-value is the wealth from betting that each next difference is above
zero. If neither sign is the likelier, the chance that it ever reaches 1 / alpha is at most alpha
(Ville's inequality), whatever the scores are like.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# The wealth is split among these stakes. The low one suits a noisy model, and the last a sure one.
STAKES = np.array([0.4, 0.7, 1.0])
# A difference wins the whole stake from this quantile of the sizes so far, and below it a part.
FULL_SIZE = 0.25
# Batches of other shapes round differently, which is no difference.
DECIMALS = 5


def e_value(differences: Sequence[float] | np.ndarray) -> float:
    rounded = np.round(differences, DECIMALS)
    moved = rounded[rounded != 0]
    sizes = abs(moved).tolist()
    full = [sorted(sizes[: i + 1])[int(FULL_SIZE * i)] for i in range(len(sizes))]
    return float(np.prod(1 + STAKES[:, None] * np.clip(moved / full, -1, 1), axis=1).mean())


@dataclass
class AlphaSpending:
    """Shares `alpha` among any number of tests, made one after another.

    A test that passes hands its share on, and one that fails uses it up. The shares add up to
    `alpha`, so that is the most chance that any test passes wrongly.
    """

    alpha: float
    failures: int = 0

    @property
    def needed(self) -> float:
        """The e-value that passes the next test. The first share is a fifth."""
        return (self.failures + 4) * (self.failures + 5) / (4 * self.alpha)
