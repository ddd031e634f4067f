"""Chooses a calibration on dev data: removal, levels, strength, sigma, then any threshold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import ceil, floor
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..adapters.base import all_logits
from ..checks.group_metrics import MIN_TEXTS, Cells, recall_threshold
from ..checks.quality import macro_f1
from ..errors import DebiasError
from ..models.tokens import Tokens, batches_by_size
from ..task import Task
from .calibration import Calibration
from .corrector import CorrectedModel
from .fusion import SHORTCUTS_ONLY, Effects, Levels, Removal, fit_levels, usual_weak
from .operating_point import kept_shift
from .removal import SIGMAS as REMOVAL_SIGMAS
from .removal import RemovalSearch, search_removal

SIGMAS = np.arange(41) / 20
STRENGTHS = np.arange(21) / 20
# A text near the threshold counts partly as flagged, over this share of the scores' spread. Plain
# counts would let one or two texts decide the strength.
SMOOTHING = 0.2
# Where cross-validation has measured the gaps closely, they are closed no further than to this.
# The last part of a shift costs the most accuracy, and tends to turn the gap in misses around.
TOLERATED_GAP = 0.1


class SigmaSearch(NamedTuple):
    """`curve` is dev macro-F1 at each of SIGMAS, and `macro_f1` is its value at `sigma`."""

    sigma: float
    macro_f1: float
    curve: list[float]
    levels: Levels


class StrengthBasis(Enum):
    """How the strength was arrived at."""

    TOO_FEW_TEXTS = auto()
    NO_GAP = auto()
    BALANCED = auto()
    GIVEN = auto()
    CROSS_VALIDATED = auto()


class TradeOff(NamedTuple):
    """Macro-F1, and the larger of each kind of gap, at one strength."""

    strength: float
    macro_f1: float
    false_positive_gap: float
    false_negative_gap: float


class StrengthSearch(NamedTuple):
    basis: StrengthBasis
    points: list[TradeOff]


def search_sigma(
    task: Task,
    effects: Effects,
    truths: np.ndarray,
    strength: float = 1.0,
    given: float | None = None,
) -> SigmaSearch:
    """Ties go to the smallest correction. A sigma that is `given` is only measured."""
    levels = fit_levels(effects, truths, strength)

    def score(sigma: float) -> float:
        return macro_f1(task, truths, task.probabilities(effects.corrected(sigma, levels)))

    curve = list(map(score, SIGMAS))
    sigma = float(SIGMAS[np.argmax(curve)] if given is None else given)
    return SigmaSearch(sigma, score(sigma), curve, levels)


def effects_on(model: CorrectedModel, docs: Sequence[Doc], removal: float) -> Effects:
    """With the terms that this removal needs."""
    corrector = replace(model.corrector, calibration=Calibration(removal=removal))
    batches = batches_by_size(docs)
    return Effects.join(
        [
            corrector.effects(model.inner, Tokens.of(batch), batch, model.make_doc)
            for batch in batches
        ]
    )


@dataclass
class DevSet:
    """A model's effects on labelled texts. `focus` are the labels whose errors are balanced.

    The effects are those at `removal`. If `cross_validated`, they include training texts. With the
    logits from `before` the correction, their operating point is kept, and no threshold is tuned.
    """

    task: Task
    effects: Effects
    truths: np.ndarray
    focus: list[int]
    removal: float = SHORTCUTS_ONLY
    usual_weak: Sequence[float] | None = None
    removal_search: RemovalSearch | None = None
    cross_validated: bool = False
    before: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.levels = fit_levels(self.effects, self.truths)
        counts = self.effects.mentions
        inside = np.zeros(len(self.truths), bool) if counts is None else counts > 0
        cells = {label: Cells.of(self.truths[:, label], inside) for label in self.focus}
        self.cells = {k: c for k, c in cells.items() if min(map(np.sum, c)) >= MIN_TEXTS}

    @classmethod
    def of(
        cls,
        model: CorrectedModel,
        examples: Sequence[Example],
        removal: float | None,
        keeps_threshold: bool = False,
    ) -> "DevSet":
        """One pass through the model serves every search. With no `removal`, one is chosen."""
        if not examples:
            raise DebiasError("The search for sigma needs dev examples, and got none.")
        docs = [eg.predicted for eg in examples]
        effects = effects_on(model, docs, 1 if removal is None else removal)
        truths = model.task.truths(eg.reference.cats for eg in examples)
        before = all_logits(model.reader, Tokens.of(docs)) if keeps_threshold else None
        return cls.of_effects(model, effects, truths, removal, before)

    @classmethod
    def of_effects(
        cls,
        model: CorrectedModel,
        effects: Effects,
        truths: np.ndarray,
        removal: float | None,
        before: np.ndarray | None,
    ) -> "DevSet":
        task, corrector, search = model.task, model.corrector, None
        usual: Sequence[float] | None = usual_weak(task, effects, truths)
        if removal is None and usual:
            pretrained = model.reader.costly or model.vectors is not None
            sigmas = REMOVAL_SIGMAS if before is None else [0.0]
            search = search_removal(task, effects, truths, pretrained, sigmas)
        if removal is None:
            removal = search.removal if search else SHORTCUTS_ONLY
        usual = usual or corrector.calibration.usual_weak
        effects = effects.removed(Removal.of(removal), usual)
        focus = task.focus(truths, corrector.positive_label)
        return cls(task, effects, truths, focus, removal, usual, search, before=before)

    def _flagged(self, strength: float) -> Iterator[list[np.ndarray]]:
        """For each label that can be judged, how far the texts of each cell are flagged."""
        logits = Calibration(0, self.levels, strength).logits(self.task, self.effects)
        margins = self.task.margins(logits)
        for label, cells in self.cells.items():
            of_label = margins[:, label]
            above = of_label - recall_threshold(of_label, cells.positive | cells.other_positive)
            width = SMOOTHING * of_label.std()
            flagged = (1 + np.tanh(above / width)) / 2 if width else 1.0 * (above >= 0)
            yield [flagged[cell] for cell in cells]

    def gaps(self, strength: float) -> np.ndarray:
        """A (false-positive gap, false-negative gap) row for each label that can be judged."""
        rates = np.array([list(map(np.mean, cells)) for cells in self._flagged(strength)])
        positive, negative, other_positive, other_negative = rates.T
        return np.column_stack([negative - other_negative, other_positive - positive])

    def choose_strength(self) -> tuple[float, StrengthBasis]:
        """The strength, and why. With no gap to close, a shift could only do harm."""
        if not self.cells:
            return 0.0, StrengthBasis.TOO_FEW_TEXTS
        if not self._shows_a_gap():
            return 0.0, StrengthBasis.NO_GAP
        # Dev has few positive texts with no mention, and their noise must not outvote a clear gap.
        errors = self._errors()
        gaps = np.abs([self.gaps(strength) for strength in STRENGTHS])
        balanced = float(STRENGTHS[(gaps - errors).max(axis=(1, 2)).argmin()])
        if not self.cross_validated:
            return balanced, StrengthBasis.BALANCED
        enough = STRENGTHS[(gaps + errors).max(axis=(1, 2)) <= TOLERATED_GAP].tolist()
        return min([balanced, *enough]), StrengthBasis.CROSS_VALIDATED

    def _errors(self) -> np.ndarray:
        """The standard error of each of `gaps`."""
        variances = np.array(
            [[cell.var() / len(cell) for cell in cells] for cells in self._flagged(0)]
        )
        return np.sqrt(variances[:, [1, 0]] + variances[:, [3, 2]])

    def _shows_a_gap(self) -> bool:
        needed = NormalDist().inv_cdf(1 - 0.025 / len(self.cells))
        return bool((np.abs(self.gaps(0)) > needed * self._errors()).any())

    def search(
        self, strength: float | None, sigma: float | None = None
    ) -> tuple[Calibration, SigmaSearch, StrengthBasis]:
        """Choose whichever of the two is not given."""
        basis = StrengthBasis.GIVEN
        if strength is None:
            strength, basis = self.choose_strength()
        calibration = self.calibration(strength, sigma)
        effects = self.effects._replace(factual=self.effects.factual + (calibration.shift or 0))
        found = search_sigma(self.task, effects, self.truths, strength, calibration.sigma)
        return calibration, found, basis

    def calibration(self, strength: float, sigma: float | None = None) -> Calibration:
        """With the threshold that is kept, or else the one with the best macro-F1."""
        plain = Calibration(0, self.levels, strength, {}, self.removal, self.usual_weak)
        if self.before is None:
            found = search_sigma(self.task, self.effects, self.truths, strength, sigma)
            return replace(plain, sigma=found.sigma)
        shift = kept_shift(
            self.task, self.before, plain.logits(self.task, self.effects), self.truths
        )
        return replace(plain, sigma=sigma or 0.0, shift=shift)

    def trade_off(self, sigma: float | None = None) -> list[TradeOff]:
        points = []
        for strength in STRENGTHS.tolist() if self.cells else ():
            gaps = self.gaps(strength)
            worst = gaps[np.abs(gaps).argmax(axis=0), [0, 1]].tolist()
            logits = self.calibration(strength, sigma).logits(self.task, self.effects)
            score = macro_f1(self.task, self.truths, self.task.probabilities(logits))
            points.append(TradeOff(strength, score, *worst))
        return points

    def meet_goal(
        self,
        calibration: Calibration,
        positive: str | None,
        max_false_positive_rate: float | None,
        min_recall: float | None,
    ) -> Calibration:
        """The calibration with the thresholds at which these texts just meet the goal."""
        name, goal = ("min_recall", min_recall)
        if max_false_positive_rate is not None:
            name, goal = "max_false_positive_rate", max_false_positive_rate
        if goal is None or not 0 < goal < 1:
            raise DebiasError(f"`{name}` is {goal}. Give a share between 0 and 1, such as 0.05.")
        if self.task.exclusive and positive is None:
            raise DebiasError(f"Say which label `{name}` is for, with `positive_label`.")
        margins = self.task.margins(
            replace(calibration, thresholds={}).logits(self.task, self.effects)
        )
        thresholds = {}
        for label in self.task.focus(self.truths, positive):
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
            cut = self.task.cuts[label]
            odds = np.exp(np.clip(edge, -30, 30)) * cut / (1 - cut)
            thresholds[self.task.labels[label]] = float(odds / (1 + odds))
        return replace(calibration, thresholds=thresholds)
