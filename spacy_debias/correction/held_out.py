"""A corrected model's scores on dev texts, each from a calibration that did not see that text."""

import numpy as np

from .corrector import CorrectedModel
from .fusion import Effects
from .offsets import fit_rescaling
from .search import DevSet

FOLDS = 5


def held_out_logits(
    model: CorrectedModel,
    effects: Effects,
    truths: np.ndarray,
    before: np.ndarray,
    removal: float | None,
    strength: float | None,
) -> np.ndarray:
    """Whichever of `removal` and `strength` is None is chosen again in each fold."""
    folds, logits = np.zeros(len(truths), "int64"), np.zeros(before.shape)
    folds[np.lexsort(model.task.answers(truths).T)] = np.arange(len(truths)) % FOLDS
    for held in (folds == fold for fold in range(FOLDS)):
        refitted = _with_new_rescaling(model, effects, truths, ~held)
        dev = DevSet.of_effects(model, refitted.take(~held), truths[~held], removal, before[~held])
        calibration = dev.calibration(dev.choose_strength()[0] if strength is None else strength)
        logits[held] = calibration.logits(model.task, refitted.take(held))
    return logits


def _with_new_rescaling(
    model: CorrectedModel, effects: Effects, truths: np.ndarray, rows: np.ndarray
) -> Effects:
    """The corrector's own was fitted on all the texts. It is undone, and fitted on these `rows`."""
    old = model.corrector.rescaling
    if not (old and model.corrector.repairs_texts) or effects.shortcuts is not None:
        return effects
    plain = (effects.factual - old[1:]) / old[0]
    new = fit_rescaling(model.task, plain[rows], truths[rows])
    weak = None if effects.weak is None else effects.weak * new[0] / old[0]
    return effects._replace(factual=new[0] * plain + new[1:], weak=weak)
