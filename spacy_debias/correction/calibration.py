"""Everything about a corrected model's scores that can be changed without training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from numbers import Real
from types import MappingProxyType
from typing import Any

import numpy as np

from ..errors import DebiasError, check_choice
from ..task import Task, log_odds
from .fusion import SHORTCUTS_ONLY, Effects, Removal


@dataclass(frozen=True)
class Calibration:
    """
    Attributes:
        sigma: How much of the class prior is taken away.
        levels: What 0, 1, 2 and more mentions still add to each label's logit.
        strength: How much of the levels is taken away, from 0 to 1.
        thresholds: For each label that has one, the score that it takes to be predicted. Scores
            are shifted to put it where decisions are made, so any reader of `doc.cats` obeys it.
        removal: At 0 shortcuts count in full, at 0.5 they do not count, and at 1 only the supported
            words do.
        usual_weak: What the unsupported words usually add to each logit.
        shift: What is added to each logit, to keep the operating point of the model inside. It is
            None if the threshold was tuned instead.
    """

    sigma: float = 0.0
    levels: Sequence[Sequence[float]] | None = None
    strength: float = 1.0
    thresholds: Mapping[str, float] = field(default_factory=dict, hash=False)
    removal: float = SHORTCUTS_ONLY
    usual_weak: Sequence[float] | None = None
    shift: Sequence[float] | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.sigma, Real) and isfinite(self.sigma)):
            raise DebiasError(f"`sigma` is {self.sigma}. Give a number.")
        check_strength(self.strength)
        check_strength(self.removal, "removal")
        for value in self.thresholds.values():
            if not (isinstance(value, Real) and 0 < value < 1):
                raise DebiasError(f"`threshold` is {value}. Give a number between 0 and 1.")
        levels = None if self.levels is None else tuple(map(tuple, self.levels))
        object.__setattr__(self, "levels", levels)
        object.__setattr__(self, "usual_weak", self.usual_weak and tuple(self.usual_weak))
        object.__setattr__(self, "shift", self.shift and tuple(self.shift))
        object.__setattr__(self, "thresholds", MappingProxyType(dict(self.thresholds)))

    @property
    def controls(self) -> Removal:
        return Removal.of(self.removal)

    @property
    def applied_levels(self) -> list[list[float]] | None:
        if not self.levels:
            return None
        return (self.strength * np.array(self.levels)).tolist()

    def with_threshold(
        self, threshold: float | Mapping[str, float], task: Task, positive: str | None
    ) -> "Calibration":
        """A single number is for the positive label, or for every label of a multi-label task."""
        if not isinstance(threshold, Mapping):
            if task.exclusive and positive is None:
                positive = _named_positive(task)
            threshold = dict.fromkeys([positive] if positive else task.labels, threshold)
        for label in threshold:
            check_choice("label", label, task.labels)
        return replace(self, thresholds=threshold)

    def logits(self, task: Task, effects: Effects) -> np.ndarray:
        effects = effects.removed(self.controls, self.usual_weak)
        if self.shift:
            effects = effects._replace(factual=effects.factual + self.shift)
        logits = effects.corrected(self.sigma, self.applied_levels)
        if self.thresholds:
            wanted = np.array(list(map(self.thresholds.get, task.labels, task.cuts)))
            logits = task.centre(logits + log_odds(task.cuts) - log_odds(wanted))
        return logits

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"thresholds": dict(self.thresholds)}

    def __reduce__(self) -> tuple[Any, ...]:
        return Calibration, tuple(self.to_dict().values())


def check_strength(strength: float | None, name: str = "strength") -> None:
    if strength is not None and not (isinstance(strength, Real) and 0 <= strength <= 1):
        raise DebiasError(f"`{name}` is {strength}. Give a number from 0 to 1.")


def _named_positive(task: Task) -> str:
    if (positive := task.named_positive) is None:
        raise DebiasError(
            "It is not clear which label `threshold` is for. Set `positive_label` beside it, to "
            f"one of: {', '.join(task.labels)}."
        )
    return positive
