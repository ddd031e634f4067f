"""A component whose branches are not trained yet corrects the pipeline's own classifier."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from spacy.tokens import Doc

from ..adapters.base import Adapter, all_logits
from ..models.tokens import MakeDoc, Tokens
from ..shortcuts.findings import Shortcut
from .corrector import CorrectedModel, Corrector
from .offsets import MAX_TEXTS, recalibrated
from .operating_point import kept_shift
from .replacement import Replacement


def around_classifier(
    corrector: Corrector,
    classifier: Adapter,
    replacement: Replacement,
    docs: Sequence[Doc],
    truths: np.ndarray,
    shortcuts: Sequence[Shortcut],
    make_doc: MakeDoc,
) -> Corrector:
    """The corrector for a classifier that reads neutral words, at that one's operating point."""
    corrector = replace(corrector, replacement=replacement, model_has_prior=True)
    corrector = recalibrated(corrector, classifier, docs, truths, shortcuts, make_doc)
    plain = replace(corrector.calibration, sigma=0.0, thresholds={}, shift=None)
    corrected = CorrectedModel(replace(corrector, calibration=plain), classifier, make_doc)
    tokens = Tokens.of(docs[:MAX_TEXTS])
    before, after = (all_logits(model, tokens) for model in (classifier, corrected))
    shift = kept_shift(corrector.task, before, after, truths[:MAX_TEXTS])
    return replace(corrector, calibration=replace(corrector.calibration, shift=shift))


def for_branches(corrector: Corrector, replacement: Replacement) -> Corrector:
    """Undo `around_classifier`, since training starts."""
    calibration = replace(corrector.calibration, shift=None)
    return replace(
        corrector,
        replacement=replacement,
        calibration=calibration,
        model_has_prior=False,
        offsets={},
        rescaling=None,
    )
