"""The settings of a correction, and the corrector that they lead to."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..adapters.base import Adapter
from ..attribution.marker import AnyMarker
from ..errors import DebiasError, check_choice
from ..mentions.stand_ins import default_stand_ins
from .calibration import Calibration, check_strength
from .corrector import Corrector
from .methods import ALL_METHODS, SUBSTITUTE
from .neutrality import choose_stand_ins
from .replacement import NEUTRAL, STYLES, Replacement

# Those that need no training, so that a config may change them when a pipeline is loaded. A
# threshold is for the positive label, and so comes after it.
ADJUSTABLE = ("sigma", "strength", "removal", "alpha", "positive_label", "threshold")
EXTREME = 1e-12
# The same words with opposite meanings. Only a model that ignores their order scores them alike.
REORDERED = ["it was not good but bad", "it was not bad but good"]


@dataclass(frozen=True)
class CorrectionSettings:
    """Those of `debiased_textcat`, whose factory describes them. None is left to the data."""

    method: str
    detector: str
    sigma: float | None
    alpha: float
    warm_start: bool
    strength: float | None
    placeholders: str
    word_dropout: float
    threshold: float | Mapping[str, float] | None = None
    positive_label: str | None = None
    removal: float | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, ALL_METHODS)
        check_choice("placeholders setting", self.placeholders, STYLES)
        if not 0 <= self.word_dropout < 1:
            raise DebiasError("The setting `word_dropout` must be at least 0 and below 1.")
        Calibration(sigma=self.sigma or 0.0)
        check_strength(self.removal, "removal")
        if self.threshold == {}:
            object.__setattr__(self, "threshold", None)
        elif self.threshold in (0, 1):
            # `spacy find-threshold` tries both ends, where the log-odds are infinite.
            object.__setattr__(self, "threshold", 1 - EXTREME if self.threshold else EXTREME)
        elif self.threshold is not None:
            given = self.threshold if isinstance(self.threshold, Mapping) else {"": self.threshold}
            Calibration(thresholds=given)

    def adjustable(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ADJUSTABLE}


def make_corrector(
    classifier: Adapter,
    marker: AnyMarker,
    lang: str,
    truths: np.ndarray,
    settings: CorrectionSettings,
) -> Corrector:
    """An uncalibrated one. `truths` are the labels of some texts, and may be empty."""
    task, labelled = classifier.task, bool(len(truths))
    return Corrector(
        task,
        marker,
        replacement_for(classifier if settings.method == SUBSTITUTE else None, settings, lang),
        prior=tuple(task.prior_logits(truths).tolist()),
        positive_label=task.default_positive(truths) if labelled else None,
        blank_gets_prior=labelled,
        model_ignores_order=marker.weakener is not None and _ignores_order(classifier),
        alpha=settings.alpha,
    )


def replacement_for(
    classifier: Adapter | None, settings: CorrectionSettings, lang: str
) -> Replacement:
    """What a given classifier reads, or with None the branches that are trained."""
    if classifier is None:
        style, stand_ins = settings.placeholders, default_stand_ins(lang)
    else:
        style, stand_ins = NEUTRAL, choose_stand_ins(classifier, lang)
    # A strength that is chosen on dev closes gaps between groups. One that the user set for
    # training is about every mention.
    return Replacement(style, stand_ins, counts_every_mention=settings.strength is not None)


def _ignores_order(classifier: Adapter) -> bool:
    first, second = classifier.task.logits(classifier(REORDERED))
    return bool(np.allclose(first, second, rtol=0, atol=1e-5))
