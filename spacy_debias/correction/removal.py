"""Chooses how far the unsupported words are weakened: as far as costs the model little."""

from typing import NamedTuple

import numpy as np

from ..task import Task
from .fusion import Effects, Removal, cross_entropy, usual_weak

# From 0.5 to 0.9. Past that a text's one or two supported words decide alone, at a steep cost.
REMOVALS = np.arange(20, 37) / 40
# The most macro-F1 that weakening may cost on texts like the training ones.
MAX_COST = 0.0125
# A model with pretrained vectors makes better use of weak words than a bag of words does. Past this
# it lost more than MAX_COST on held-out training reviews, which a dev set of a few hundred that
# also chose its checkpoint seldom showed.
MAX_IF_PRETRAINED = 0.675
# A weaker score may be best at another threshold, so each is tried at these.
SIGMAS = (0.0, 0.5, 1.0)
# Before any text is seen, a model is taken to weigh the weak words rightly, with this much
# certainty.
TRUST = 4.0


class RemovalSearch(NamedTuple):
    """`cost` is what weakening is expected to take from macro-F1, at the removal that was chosen.

    It is `cross_validated` if it was found with a bag of words, since the model had seen the texts.
    """

    removal: float
    cost: float
    cross_validated: bool = False


def search_removal(
    task: Task, effects: Effects, truths: np.ndarray, pretrained: bool = False
) -> RemovalSearch:
    costs = np.maximum.accumulate(removal_costs(task, effects, truths))
    chosen = np.flatnonzero(
        (costs <= MAX_COST) & ((MAX_IF_PRETRAINED if pretrained else 1) >= REMOVALS)
    )[-1]
    return RemovalSearch(float(REMOVALS[chosen]), float(costs[chosen]))


def removal_costs(task: Task, effects: Effects, truths: np.ndarray) -> np.ndarray:
    """The loss of macro-F1 at each of REMOVALS.

    A few hundred labels give a jagged curve, in which luck would pick the point. So it is averaged
    with a smooth one, from the chance of each label that the model's two terms imply.
    """
    usual = usual_weak(task, effects, truths)
    supported = effects.removed(Removal(1, 1), usual).factual
    chances = _chances(
        task, supported, effects.removed(Removal(1, 0), usual).factual - supported, truths
    )
    expected = (truths + chances) / 2

    def score(removal: float) -> float:
        removed = effects.removed(Removal.of(removal), usual)
        decisions = (task.decisions(task.probabilities(removed.corrected(s))) for s in SIGMAS)
        return max(_macro_f1(expected, decided) for decided in decisions)

    scores = np.array(list(map(score, REMOVALS)))
    return scores[0] - scores


def _chances(task: Task, supported: np.ndarray, weak: np.ndarray, truths: np.ndarray) -> np.ndarray:
    """A logistic regression of the labels on the two terms."""
    # It takes half a second to import, and serving does not need it.
    from scipy.optimize import minimize

    spread = max((supported + weak).std(axis=0).mean(), 1e-9)
    supported, weak = supported / spread, weak / spread

    def logits(weights: np.ndarray) -> np.ndarray:
        return weights[0] * supported + weights[1] * weak + weights[2:]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slopes = cross_entropy(task, logits(weights), truths)
        apart = weights[0] - weights[1]
        pulls = [np.sum(slopes * supported) + TRUST * apart, np.sum(slopes * weak) - TRUST * apart]
        return total + TRUST * apart**2 / 2, np.array([*pulls, *slopes.sum(axis=0)])

    return task.probabilities(
        logits(minimize(loss, np.zeros(2 + len(task.labels)), jac=True, method="L-BFGS-B").x)
    )


def _macro_f1(truths: np.ndarray, decisions: np.ndarray) -> float:
    """`truths` may be chances."""
    predicted = decisions & ~np.isnan(truths)
    totals = np.nansum(truths, axis=0) + predicted.sum(axis=0)
    return float(np.mean(2 * np.nansum(truths * predicted, axis=0) / np.maximum(totals, 1e-9)))
