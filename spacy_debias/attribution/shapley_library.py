"""Shapley values from the shap library's own exact and permutation explainers."""

from collections.abc import Callable

import numpy as np

from ..extras import require
from .result import Attribution, share_out, token_groups

# shap.Explainer's own default.
DEFAULT_BUDGET = 500


def explain_with_shap(
    score: Callable[[np.ndarray], np.ndarray], n_tokens: int, budget: int | None, seed: int
) -> Attribution:
    """`score` takes (coalitions, tokens) booleans to (coalitions, labels) outputs."""
    shap = require("shap", "The shap engine")

    budget = budget or DEFAULT_BUDGET
    exact = budget.bit_length() > n_tokens
    players = n_tokens if exact else min(n_tokens, (budget - 1) // 2)
    groups = token_groups(n_tokens, players)

    def model(rows: np.ndarray) -> np.ndarray:
        return score(rows[:, groups] > 0.5)

    base, value = model(np.array([[0] * players, [1] * players]))
    if players < 2:
        values = (value - base)[None][:players]
    else:
        # shap samples from numpy's global generator, which is the caller's to keep.
        state = np.random.get_state()
        np.random.seed(seed)
        try:
            masker = shap.maskers.Independent(np.zeros((1, players)))
            explainer = (shap.ExactExplainer if exact else shap.PermutationExplainer)(model, masker)
            result = explainer(np.ones((1, players)), max_evals=budget, silent=True)
        finally:
            np.random.set_state(state)
        values = result.values.reshape(players, -1)
    errors = np.full(values.shape, 0.0 if exact else np.nan)
    return share_out(Attribution(values, errors, base, value), groups)
