"""How the branches' logits are fused in training and corrected in prediction."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..checks.label_rates import with_rates
from ..task import TINY, Task

# The weights of L_x and L_s beside L_f. They are the authors'; their paper omits them.
TEXT_LOSS_WEIGHT = 0.2
STEREOTYPE_LOSS_WEIGHT = 0.05
# Levels are fitted for up to this many mentions, and shrunk toward zero by this ridge penalty.
LEVELS, LEVEL_SHRINKAGE = 3, 5.0
Levels = list[list[float]] | None
# Each step toward a shift shrinks its error, and this many leave none that a score would show.
SHIFT_STEPS, SETTLED = 200, 1e-6
# A label that no text has would need an endless shift.
RAREST = 1e-4
# The `removal` that deletes the shortcuts and weakens no other word.
SHORTCUTS_ONLY = 0.5


class Removal(NamedTuple):
    """The two controls behind the user's `removal`. Each is the share of an effect that goes.

    Attributes:
        deletion: For the shortcuts. It rises from 0 to 1 as `removal` goes from 0 to 0.5.
        weakening: For all words without support. It does so as `removal` goes from 0.5 to 1.
    """

    deletion: float
    weakening: float

    @classmethod
    def of(cls, removal: float) -> "Removal":
        beyond = max(removal - SHORTCUTS_ONLY, 0)
        return cls(min(removal / SHORTCUTS_ONLY, 1), beyond / (1 - SHORTCUTS_ONLY))


class Effects(NamedTuple):
    """The logits for each text, and what remains of them when the text is fully masked.

    `mentions` is each text's number of placeholders, for the methods that have them. A text
    that is `blank` has nothing else, so it gets the class prior, which no calibration moves.

    `factual` is for the text with its shortcuts hidden, and `shortcuts` is what they would add.
    `weak` is what the unsupported words add, and NaN where none is weakened.
    """

    factual: np.ndarray
    counterfactual: np.ndarray
    mentions: np.ndarray | None = None
    blank: np.ndarray | None = None
    shortcuts: np.ndarray | None = None
    weak: np.ndarray | None = None

    @classmethod
    def join(cls, parts: Sequence["Effects"]) -> "Effects":
        columns: list[Any] = [
            None if column[0] is None else np.concatenate(column) for column in zip(*parts)
        ]
        return cls(*columns)

    def take(self, rows: np.ndarray) -> "Effects":
        columns: list[Any] = [None if column is None else column[rows] for column in self]
        return Effects(*columns)

    def removed(self, removal: Removal, usual: Sequence[float] | None) -> "Effects":
        """Weakened words count at their usual effect, so that no label becomes rarer."""
        if self.shortcuts is None and self.weak is None:
            return self
        logits = self.factual
        if self.shortcuts is not None:
            logits = logits + (1 - removal.deletion) * self.shortcuts
        if self.weak is not None:
            unusual = np.nan_to_num(self.weak - np.array(usual or 0.0))
            logits = logits - removal.weakening * unusual
        return self._replace(factual=logits, shortcuts=None, weak=None)

    def corrected(self, sigma: float, levels: Levels = None) -> np.ndarray:
        logits = self.factual - sigma * self.counterfactual
        if levels is not None and self.mentions is not None:
            logits = logits - np.array(levels)[np.minimum(self.mentions, len(levels) - 1)]
        if self.blank is not None:
            logits = np.where(self.blank[:, None], self.counterfactual, logits)
        return logits


def fit_levels(effects: Effects, truths: np.ndarray, strength: float = 1.0) -> Levels:
    """What 0, 1, 2 and more mentions add to the logits of texts that have the same gold labels.

    A `strength` below 1 gives that share of it.
    """
    if effects.mentions is None or not effects.mentions.any():
        return None
    reached = effects.mentions[:, None] > np.arange(LEVELS)
    gold = np.column_stack([np.nan_to_num(truths, nan=0.5), np.ones(len(truths))])
    both = np.column_stack([reached, effects.factual])
    within = both - gold @ np.linalg.lstsq(gold, both, rcond=None)[0]
    x, y = within[:, :LEVELS], within[:, LEVELS:]
    steps = np.linalg.solve(x.T @ x + LEVEL_SHRINKAGE * np.eye(LEVELS), x.T @ y)
    levels = np.cumsum(np.pad(steps, [(1, 0), (0, 0)]), axis=0)
    return (np.clip(strength, 0, 1) * levels).tolist()


def shift_to(
    task: Task, rates: np.ndarray, logits: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """What must be added to the logits for each label's mean score to be its rate."""
    wanted = task.logits(rates.clip(RAREST, 1 - RAREST))
    shift = wanted - logits.mean(axis=0)
    for _ in range(SHIFT_STEPS):
        means = np.average(task.probabilities(logits + shift), axis=0, weights=weights)
        shift = shift + (step := wanted - task.logits(means))
        if abs(step).max() < SETTLED:
            break
    return shift


def rescaled(logits: np.ndarray, rescaling: Sequence[float] | None) -> np.ndarray:
    """`rescaling` is a factor, and then a term for each label."""
    return rescaling[0] * logits + rescaling[1:] if rescaling else logits


def usual_weak(task: Task, effects: Effects, truths: np.ndarray | None) -> list[float] | None:
    """The shift with which the supported words alone give each label as often as the model does.

    With `truths`, the labels count alike. Lopsided texts would otherwise pull every text one way.
    """
    if effects.weak is None or not (weakened := ~np.isnan(effects.weak[:, 0])).any():
        return None
    logits, supported = effects.factual[weakened], (effects.factual - effects.weak)[weakened]
    weights = None if truths is None else with_rates(task, truths[weakened])
    rates = np.average(task.probabilities(logits), axis=0, weights=weights)
    return shift_to(task, rates, supported, weights).tolist()


def cross_entropy(task: Task, logits: np.ndarray, truths: np.ndarray) -> tuple[float, np.ndarray]:
    """The summed loss and its gradient. Missing labels, which are NaN, add to neither."""
    scores = task.probabilities(logits)
    losses = truths * np.log(np.maximum(scores, TINY))
    if not task.exclusive:
        losses = losses + (1 - truths) * np.log(np.maximum(1 - scores, TINY))
    return -float(np.nansum(losses)), np.nan_to_num(scores - truths)


def paper_effects(y_x: np.ndarray, y_masked: np.ndarray, y_s: np.ndarray, alpha: float) -> Effects:
    stereotype = alpha * np.tanh(y_s)
    return Effects(y_x + stereotype, y_masked + stereotype)


def paper_loss(
    task: Task, y_x: np.ndarray, y_s: np.ndarray, truths: np.ndarray, alpha: float
) -> tuple[float, np.ndarray, np.ndarray]:
    """L_f + 0.2 L_x + 0.05 L_s, and its gradients for y_x and y_s."""
    squashed = np.tanh(y_s)
    fused, d_fused = cross_entropy(task, y_x + alpha * squashed, truths)
    text, d_text = cross_entropy(task, y_x, truths)
    stereotype, d_stereotype = cross_entropy(task, y_s, truths)
    return (
        fused + TEXT_LOSS_WEIGHT * text + STEREOTYPE_LOSS_WEIGHT * stereotype,
        d_fused + TEXT_LOSS_WEIGHT * d_text,
        d_fused * alpha * (1 - squashed**2) + STEREOTYPE_LOSS_WEIGHT * d_stereotype,
    )
