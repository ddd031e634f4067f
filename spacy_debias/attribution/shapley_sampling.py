"""Shapley values of any model, by regression on pairs of complementary coalitions.

Pairing cancels every two-way interaction, so only higher-order ones add noise (Covert and Lee,
AISTATS 2021). Planning is apart from solving so that a caller can batch across texts.
"""

from dataclasses import dataclass

import numpy as np

from .result import Attribution, share_out, token_groups
from .shapley_exact import all_coalitions, shapley_matrix

MIN_BUDGET = 8
# With no budget given, a text gets this many model calls per token, within these limits.
CALLS_PER_TOKEN = 6
AUTOMATIC_BUDGET = (32, 512)
# Fewer pairs than this per player give a regression that mostly fits its own noise.
PAIRS_PER_PLAYER = 2
MAX_PLAYERS = 1024


def budget_for(n_tokens: int, budget: int | None) -> int:
    """The number of model calls that a text of this length takes."""
    low, high = AUTOMATIC_BUDGET
    allowed = budget or min(max(CALLS_PER_TOKEN * n_tokens, low), high)
    return min(allowed, 2 ** min(n_tokens, 40))


@dataclass(frozen=True)
class Plan:
    """The coalitions to evaluate for a text. `weights` is None when they are all of them."""

    groups: np.ndarray
    coalitions: np.ndarray
    weights: np.ndarray | None

    def present(self, rows: slice = slice(None)) -> np.ndarray:
        """(coalitions, tokens) booleans."""
        return self.coalitions[rows][:, self.groups]

    def solve(self, outputs: np.ndarray) -> Attribution:
        """`outputs` is the model's (coalitions, labels) output."""
        if self.weights is None:
            values = shapley_matrix(self.coalitions.shape[1]) @ outputs
            errors = np.zeros_like(values)
        else:
            values, errors = _regress(self.coalitions[1:-1:2], self.weights, outputs)
        return share_out(Attribution(values, errors, outputs[0], outputs[-1]), self.groups)


def make_plan(n_tokens: int, budget: int | None, seed: int) -> Plan:
    calls = budget_for(n_tokens, budget)
    n_pairs = (calls - 2) // 2
    players = n_tokens
    if calls.bit_length() <= n_tokens:
        players = max(
            min(n_tokens, n_pairs // PAIRS_PER_PLAYER, MAX_PLAYERS), calls.bit_length() - 1
        )
    groups = token_groups(n_tokens, players)
    if 2**players <= calls:
        return Plan(groups, all_coalitions(players), None)
    halves, weights = _sample_pairs(players, n_pairs, np.random.default_rng(seed))
    pairs = np.stack([halves, ~halves], axis=1).reshape(-1, players)
    ends = np.zeros((1, players), bool)
    return Plan(groups, np.concatenate([ends, pairs, ~ends]), weights)


def _sample_pairs(n: int, n_pairs: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Every single player, then random coalitions whose sizes follow the Shapley kernel."""
    sizes = np.arange(2, n // 2 + 1)
    mass = np.where(2 * sizes == n, 0.5, 1) / (sizes * (n - sizes))
    quantiles = (np.arange(n_pairs - n) + rng.random()) / (n_pairs - n)
    drawn = sizes[np.searchsorted(np.cumsum(mass)[:-1] / mass.sum(), quantiles)]
    sampled = np.zeros((len(drawn), n), bool)
    used = np.zeros(n)
    for row, size in zip(sampled, drawn):
        # Favouring the players that were drawn least keeps the design balanced.
        row[np.argsort(used + 2 * rng.random(n))[:size]] = True
        used += row
    weights = np.repeat([1 / (n * (n - 1)), mass.sum() / len(drawn)], [n, len(drawn)])
    return np.concatenate([np.eye(n, dtype=bool), sampled]), weights


def _regress(
    halves: np.ndarray, weights: np.ndarray, outputs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted least squares in which the values must add up, with sandwich standard errors."""
    n = halves.shape[1]
    total = outputs[-1] - outputs[0]
    shares = halves.mean(axis=1, keepdims=True)
    design = halves - shares
    targets = (outputs[1:-1:2] - outputs[2:-1:2]) / 2 - (shares - 0.5) * total
    weighted = design.T * weights
    solver = np.linalg.solve(weighted @ design + weights.mean(), weighted)
    deviations = solver @ targets
    leverage = np.einsum("ij,ji->i", design, solver)[:, None]
    noise = (targets - design @ deviations) ** 2 / np.maximum(1 - leverage, 0.05) ** 2
    # The single players are enumerated, so only the other rows carry sampling noise.
    return total / n + deviations, np.sqrt(solver[:, n:] ** 2 @ noise[n:])
