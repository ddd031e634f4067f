"""Chooses how far the unsupported words are weakened: as far as costs the model little."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..checks.label_rates import standard_error, with_rates
from ..checks.metrics import resample
from ..checks.quality import weighted_macro_f1
from ..task import Task
from .fusion import Effects, Removal, cross_entropy, usual_weak

# From 0.5 to 0.9. Past that a text's one or two supported words decide alone, at a steep cost.
REMOVALS = np.arange(20, 37) / 40
# The most macro-F1 that weakening may cost on texts like the training ones.
MAX_COST = 0.0125
# The most that it may cost at one standard error more. Few texts of some label rule it out.
MAX_LIKELY_COST, RESAMPLES = 0.035, 100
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
    task: Task,
    effects: Effects,
    truths: np.ndarray,
    pretrained: bool = False,
    sigmas: Sequence[float] = SIGMAS,
) -> RemovalSearch:
    """The most at which both the expected cost and its upper confidence bound are low."""
    costs, errors = removal_costs(task, effects, truths, sigmas)
    allowed = np.logical_and.accumulate((costs <= MAX_COST) & (costs + errors <= MAX_LIKELY_COST))
    allowed &= (MAX_IF_PRETRAINED if pretrained else 1) >= REMOVALS
    chosen = np.flatnonzero(allowed).max(initial=0)
    return RemovalSearch(float(REMOVALS[chosen]), float(costs[: chosen + 1].max()))


def removal_costs(
    task: Task, effects: Effects, truths: np.ndarray, sigmas: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The loss of macro-F1 at each of REMOVALS, and its standard error.

    The loss is the larger of that at the texts' own rates of labels, and that at equal rates.
    A few hundred labels give a jagged curve, in which luck would pick the point. So it is averaged
    with a smooth one, from the chance of each label that the model's two terms imply.
    """
    usual = usual_weak(task, effects, truths)
    supported = effects.removed(Removal(1, 1), usual).factual
    chances = _chances(
        task, supported, effects.removed(Removal(1, 0), usual).factual - supported, truths
    )
    expected, balanced = (truths + chances) / 2, with_rates(task, truths)
    resamples = balanced * resample(len(truths), RESAMPLES, np.random.default_rng(0))
    rates = [np.ones(len(task.labels)), 1 / (np.nansum(truths, axis=0) + 1)][: 1 + task.exclusive]
    scores, resampled = [], []
    for removal in REMOVALS.tolist():
        removed = effects.removed(Removal.of(removal), usual)
        decisions = [task.decisions(task.probabilities(removed.corrected(s))) for s in sigmas]
        scores.append(
            [max(_macro_f1(expected, decided, r) for decided in decisions) for r in rates]
        )
        resampled.append(weighted_macro_f1(truths, decisions[0], resamples))
    costs = (np.array(scores[0]) - scores).max(axis=1)
    return costs, standard_error(resampled[0] - np.array(resampled), balanced)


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


def _macro_f1(truths: np.ndarray, decisions: np.ndarray, weights: np.ndarray) -> float:
    """`truths` may be chances. `weights` are for the texts of each exclusive label."""
    predicted, gold = decisions & ~np.isnan(truths), np.nan_to_num(truths) * weights
    texts = gold.sum(axis=1) if np.ptp(weights) else np.ones(len(gold))
    totals = gold.sum(axis=0) + texts @ predicted
    return float(np.mean(2 * (gold * predicted).sum(axis=0) / np.maximum(totals, 1e-9)))
