"""Chooses a calibration on dev data: levels, then strength, then sigma, then any threshold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil, floor
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from ..errors import DebiasError
from ..evaluation.bias import MIN_TEXTS, Cells, recall_threshold
from ..evaluation.quality import macro_f1
from ..task import Task
from .calibration import Calibration
from .fusion import Effects, Levels, fit_levels

SIGMAS = np.arange(41) / 20
STRENGTHS = np.arange(21) / 20
# A text near the threshold counts partly as flagged, over this share of the scores' spread. Plain
# counts would let one or two texts decide the strength.
SMOOTHING = 0.2
TOO_SMALL = "Dev has too few texts with and without mentions to show a gap, so nothing is shifted."
NO_GAP = "Dev shows no clear gap between texts with and without mentions, so nothing is shifted."
BALANCED = "This strength makes the larger of the two gaps on dev smallest, allowing for noise."
GIVEN = "You set this strength."


class SigmaSearch(NamedTuple):
    """`curve` is dev macro-F1 at each of SIGMAS, and `macro_f1` is its value at `sigma`."""

    sigma: float
    macro_f1: float
    curve: list[float]
    levels: Levels


def search_sigma(
    task: Task, effects: Effects, truths: np.ndarray, strength: float = 1.0
) -> SigmaSearch:
    """Ties go to the smallest correction."""
    levels = fit_levels(effects, truths, strength)
    logits = (effects.corrected(sigma, levels) for sigma in SIGMAS)
    curve = [macro_f1(task, truths, task.probabilities(own)) for own in logits]
    best = int(np.argmax(curve))
    return SigmaSearch(float(SIGMAS[best]), curve[best], curve, levels)


@dataclass
class DevSet:
    """A model's effects on labelled texts. `focus` are the labels whose errors are balanced."""

    task: Task
    effects: Effects
    truths: np.ndarray
    focus: list[int]

    def __post_init__(self) -> None:
        self.levels = fit_levels(self.effects, self.truths)
        counts = self.effects.mentions
        inside = np.zeros(len(self.truths), bool) if counts is None else counts > 0
        cells = {label: Cells.of(self.truths[:, label], inside) for label in self.focus}
        self.cells = {k: c for k, c in cells.items() if min(map(np.sum, c)) >= MIN_TEXTS}

    def _flagged(self, strength: float) -> Iterator[list[np.ndarray]]:
        """For each label that can be judged, how far the texts of each cell are flagged."""
        logits = Calibration(0, self.levels, strength).logits(self.task, self.effects)
        margins = self.task.margins(logits)
        for label, cells in self.cells.items():
            own = margins[:, label]
            above = own - recall_threshold(own, cells.positive | cells.other_positive)
            width = SMOOTHING * own.std()
            flagged = (1 + np.tanh(above / width)) / 2 if width else 1.0 * (above >= 0)
            yield [flagged[cell] for cell in cells]

    def gaps(self, strength: float) -> np.ndarray:
        """A (false-positive gap, false-negative gap) row for each label that can be judged."""
        rates = np.array([list(map(np.mean, cells)) for cells in self._flagged(strength)])
        positive, negative, other_positive, other_negative = rates.T
        return np.column_stack([negative - other_negative, other_positive - positive])

    def choose_strength(self) -> tuple[float, str]:
        """The strength, and why. With no gap to close, a shift could only do harm."""
        if not self.cells:
            return 0.0, TOO_SMALL
        if not self._shows_a_gap():
            return 0.0, NO_GAP
        # Dev has few positive texts with no mention, and their noise must not outvote a clear gap.
        errors = self._errors()
        larger = [(np.abs(self.gaps(strength)) - errors).max() for strength in STRENGTHS]
        return float(STRENGTHS[np.argmin(larger)]), BALANCED

    def _errors(self) -> np.ndarray:
        """The standard error of each of `gaps`."""
        variances = np.array(
            [[own.var() / len(own) for own in cells] for cells in self._flagged(0)]
        )
        return np.sqrt(variances[:, [1, 0]] + variances[:, [3, 2]])

    def _shows_a_gap(self) -> bool:
        needed = NormalDist().inv_cdf(1 - 0.025 / len(self.cells))
        return bool((np.abs(self.gaps(0)) > needed * self._errors()).any())

    def search(self, strength: float | None) -> tuple[Calibration, SigmaSearch, str]:
        strength, reason = self.choose_strength() if strength is None else (strength, GIVEN)
        found = search_sigma(self.task, self.effects, self.truths, strength)
        return Calibration(found.sigma, self.levels, strength), found, reason

    def trade_off(self) -> list[dict[str, Any]]:
        """Macro-F1 and the larger of each kind of gap, at each strength."""
        points = []
        for strength in STRENGTHS.tolist() if self.cells else ():
            gaps = self.gaps(strength)
            worst = gaps[np.abs(gaps).argmax(axis=0), [0, 1]].tolist()
            best = search_sigma(self.task, self.effects, self.truths, strength).macro_f1
            points.append(
                {"strength": strength, "macro_f1": best}
                | dict(zip(("false_positive_gap", "false_negative_gap"), worst))
            )
        return points

    def meet_goal(
        self,
        calibration: Calibration,
        max_false_positive_rate: float | None,
        min_recall: float | None,
    ) -> Calibration:
        """The calibration with the thresholds at which these texts just meet the goal."""
        name, goal = ("min_recall", min_recall)
        if max_false_positive_rate is not None:
            name, goal = "max_false_positive_rate", max_false_positive_rate
        if goal is None or not 0 < goal < 1:
            raise DebiasError(f"`{name}` is {goal}. Give a share between 0 and 1, such as 0.05.")
        if self.task.exclusive and len(self.focus) > 1:
            raise DebiasError(f"Say which label `{name}` is for, with `positive_label`.")
        margins = self.task.margins(
            replace(calibration, thresholds={}).logits(self.task, self.effects)
        )
        thresholds = {}
        for label in self.focus:
            wanted = self.truths[:, label] == (name == "min_recall")
            ranked = np.sort(margins[wanted, label])[::-1]
            if len(ranked) * min(goal, 1 - goal) < 1 - 1e-9:
                raise DebiasError(
                    f"To measure `{name}` = {goal:g} for {self.task.labels[label]!r} takes "
                    f"{ceil(1 / min(goal, 1 - goal) - 1e-9)} texts "
                    f"{'with' if min_recall else 'without'} "
                    f"that label, and there are {len(ranked)}. Give more labelled texts."
                )
            count = round(goal * len(ranked), 9)
            # The step keeps the text at the edge on the right side, whatever rounding does.
            edge = ranked[ceil(count) - 1] - 1e-4 if min_recall else ranked[floor(count)] + 1e-4
            cut = 0.5 if self.task.exclusive else self.task.threshold
            odds = np.exp(np.clip(edge, -30, 30)) * cut / (1 - cut)
            thresholds[self.task.labels[label]] = float(odds / (1 + odds))
        return replace(calibration, thresholds=thresholds)
